// A campaign's models.
#include "convert.hpp"
#include "policy/live_policy.hpp"
#include "policy/several.hpp"

namespace quadrabo::bindings {
namespace {

Models make_models(Indices choices, std::vector<Group> groups, bool find_pairs, bool remainder,
                   bool warp, std::optional<double> noise, Size memory,
                   std::optional<std::shared_ptr<FourierFeatures>> features,
                   const std::vector<std::pair<double, double>>& ends, bool has_cost,
                   bool keeps_rows, std::optional<Formula> formula, Vector references,
                   std::optional<LiveOptions> live) {
  const ModelOptions objective{choices.size(), choices,   std::move(groups),
                               find_pairs,     remainder, warp,
                               noise,          memory,    features.value_or(nullptr)};
  std::vector<Limit> limits;
  for (const auto& [low, high] : ends) limits.push_back({low, high});
  return Models({objective, limits, has_cost, keeps_rows, std::move(formula), std::move(references),
                 std::move(live)});
}

bool allows_move(const Models& models, const Array& start, const Array& end, double time) {
  const View from = view(start), to = view(end);
  if (from.size() != models.dim() || to.size() != models.dim()) {
    throw py::value_error("a point has the wrong length");
  }
  const Neighbourhood* near = models.near();
  if (!near || near->window().empty()) return false;
  return released(1, [&] { return Guard(*near, near->instant(time)).allows(from, to); });
}

void bind_surrogate(py::module_& module) {
  py::class_<Surrogate>(module, "Model")
      .def_property_readonly("size", &Surrogate::size)
      .def_property_readonly("fits", &Surrogate::fits)
      .def_property_readonly("feature_count", &Surrogate::feature_count)
      .def_property_readonly("noise", &Surrogate::noise)
      .def_property_readonly("latent_noise", &Surrogate::latent_noise)
      .def_property_readonly("unit", &Surrogate::unit)
      .def_property_readonly("information_gain", &Surrogate::information_gain)
      .def_property_readonly("groups", &Surrogate::groups)
      .def("shares",
           [](const Surrogate& self) { return released(1, [&] { return self.shares(); }); })
      .def("forecasts",
           [](const Surrogate& self) {
             Vector measured, expected;
             for (const Forecast& f : self.fair_forecasts()) {
               measured.push_back(f.measured), expected.push_back(f.expected);
             }
             const Skill skill = self.skill();
             return std::tuple(skill.r2, skill.coverage, to_array(expected), to_array(measured));
           })
      .def("predict", [](const Surrogate& self, const Array& points, int threads) {
        const Rows in = rows(points);
        Array mean = empty(in.count), sd = empty(in.count);
        released(threads, [&, m = span(mean), s = span(sd)] { self.predict(in, m, s); });
        return std::pair(mean, sd);
      });
}

}  // namespace

void bind_model(py::module_& module) {
  bind_surrogate(module);
  module.def("model_margin", model_margin);
  module.attr("longest_safe_stride") = longest_safe_stride;
  module.attr("trusted_reasons") =
      std::vector<std::string>(std::begin(trusted_reasons), std::end(trusted_reasons));
  py::class_<LiveOptions>(module, "LiveOptions")
      .def(py::init([](Vector start, bool safe, int drift, bool climbs, double least_stride) {
        return LiveOptions{std::move(start), safe, static_cast<Drift>(drift), climbs, least_stride};
      }));
  py::class_<Models>(module, "Models")
      .def(py::init(&make_models), "choices"_a, "groups"_a, "find_pairs"_a, "remainder"_a, "warp"_a,
           "noise"_a, "memory"_a, "features"_a, "limits"_a, "has_cost"_a, "keeps_rows"_a,
           "formula"_a, "references"_a, "live"_a)
      .def_property_readonly("size", &Models::size)
      .def_property_readonly("objective", py::overload_cast<>(&Models::objective))
      .def("column", &Models::column, py::return_value_policy::reference_internal)
      .def("has_values", &Models::has_values)
      .def("allows_move", allows_move)
      .def("set_pending", [](Models& self, const Array& points) { self.set_pending(rows(points)); })
      .def("predict_formula",
           [](const Models& self, const Array& points, int threads) {
             if (!self.options().formula) throw py::value_error("there is no formula");
             const Rows in = rows(points);
             Array mean = empty(in.count), sd = empty(in.count);
             released(threads,
                      [&, m = span(mean), s = span(sd)] { predict_formula(self, in, m, s); });
             return std::pair(mean, sd);
           })
      .def(
          "add",
          [](Models& self, const Array& points, const Array& values, const Array& sds,
             const Array& failed, const Array& times, const Array& trusted) {
            self.add(
                {rows(points), rows(values), rows(sds), view(failed), view(times), view(trusted)});
          },
          "points"_a, "values"_a, "sds"_a, "failed"_a, "times"_a = Vector(), "trusted"_a = Vector())
      .def("predict",
           [](const Models& self, Size column, const Array& points, double time, int threads) {
             const Rows in = rows(points);
             Array mean = empty(in.count), sd = empty(in.count);
             released(threads,
                      [&, m = span(mean), s = span(sd)] { self.predict(column, in, time, m, s); });
             return std::pair(mean, sd);
           })
      .def("update",
           [](Models& self, int threads) {
             released(threads, [&] { self.update(); });
             return self.take_warning();
           })
      .def_property_readonly("keeps_rows", &Models::keeps_rows)
      .def("reserve", &Models::reserve)
      .def("fit_in_background", &Models::fit_in_background)
      .def_property_readonly("is_fitting", &Models::is_fitting)
      .def("drop_fits", &Models::drop_fits)
      .def("inherit", &Models::inherit)
      .def("adopt_fits",
           [](Models& self, int threads) {
             const bool adopted = released(threads, [&] { return self.adopt_fits(); });
             return std::pair(adopted, self.take_warning());
           })
      .def("snapshot", [](const Models& self) { return to_array(self.snapshot()); })
      .def("restore", [](Models& self, const Array& snapshot, int threads) {
        released(threads, [&, numbers = view(snapshot)] { self.restore(numbers); });
      });
}

}  // namespace quadrabo::bindings
