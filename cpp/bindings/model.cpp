// The learning model.
#include "quadrabo/model.hpp"

#include "convert.hpp"

namespace quadrabo::bindings {
namespace {

Model make_model(Size dim, Indices choices, std::vector<Group> groups, bool find_pairs,
                 bool remainder, bool warp, std::optional<double> noise, Size memory,
                 std::optional<std::shared_ptr<FourierFeatures>> features) {
  return Model({dim, std::move(choices), std::move(groups), find_pairs, remainder, warp, noise,
                memory, features.value_or(nullptr)});
}

void bind_queries(py::class_<Model>& model) {
  model.def_property_readonly("size", &Model::size)
      .def_property_readonly("fits", &Model::fits)
      .def_property_readonly("feature_count", &Model::feature_count)
      .def_property_readonly("noise", &Model::noise)
      .def_property_readonly("latent_noise", &Model::latent_noise)
      .def_property_readonly("unit", &Model::unit)
      .def_property_readonly("information_gain", &Model::information_gain)
      .def_property_readonly("groups", &Model::groups)
      .def("shares", [](const Model& self) { return released(1, [&] { return self.shares(); }); })
      .def("forecasts",
           [](const Model& self) {
             std::vector<std::array<double, 3>> table;
             for (const Forecast& f : self.forecasts()) {
               table.push_back({f.measured, f.expected, f.covered ? 1.0 : 0.0});
             }
             return table;
           })
      .def(
          "predict",
          [](const Model& self, const Array& points, int threads) {
            const Rows in = rows(points);
            Array mean = empty(in.count), sd = empty(in.count);
            released(threads, [&, m = span(mean), s = span(sd)] { self.predict(in, m, s); });
            return std::pair(mean, sd);
          },
          "points"_a, "threads"_a);
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Model> model(module, "Model");
  model
      .def(py::init(&make_model), "dim"_a, "choices"_a, "groups"_a, "find_pairs"_a, "remainder"_a,
           "warp"_a, "noise"_a, "memory"_a, "features"_a)
      .def(
          "add",
          [](Model& self, const Array& points, const Array& values, int threads) {
            released(threads, [&, x = rows(points), y = view(values)] { self.add(x, y); });
          },
          "points"_a, "values"_a, "threads"_a)
      .def("take_warning", &Model::take_warning)
      .def("snapshot", [](const Model& self) { return to_array(self.snapshot()); })
      .def(
          "restore",
          [](Model& self, const Array& points, const Array& values, const Array& snapshot,
             int threads) {
            released(threads, [&, x = rows(points), y = view(values), state = view(snapshot)] {
              self.restore(x, y, state);
            });
          },
          "points"_a, "values"_a, "snapshot"_a, "threads"_a);
  bind_queries(model);
}

}  // namespace quadrabo::bindings
