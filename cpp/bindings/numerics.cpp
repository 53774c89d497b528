// Quadrature, features, the posterior and its paths.
#include "convert.hpp"
#include "quadrabo/posterior.hpp"
#include "quadrabo/quadrature.hpp"
#include "quadrabo/search.hpp"

namespace quadrabo::bindings {
namespace {

template <Quadrature (*rule)(Size)>
std::pair<Array, Array> nodes_and_weights(Size count) {
  const Quadrature found = released(1, [&] { return rule(count); });
  return {to_array(found.nodes), to_array(found.weights)};
}

void bind_features(py::module_& module) {
  py::class_<Group>(module, "Group")
      .def(py::init<Indices, Vector, double, double>(), "knobs"_a, "lengthscales"_a, "variance"_a,
           "nu"_a)
      .def_readonly("knobs", &Group::knobs)
      .def_readonly("lengthscales", &Group::lengthscales)
      .def_readonly("variance", &Group::variance);

  py::class_<FourierFeatures, std::shared_ptr<FourierFeatures>>(module, "Features")
      .def(py::init([](Size dim, const std::vector<Group>& groups, int rule,
                       std::optional<double> tol, std::optional<Size> nodes, std::uint64_t seed) {
             return released(1, [&] {
               return FourierFeatures(dim, groups, {Rule{rule}, tol, nodes, seed, {}});
             });
           }),
           "dim"_a, "groups"_a, "rule"_a, "tol"_a, "nodes"_a, "seed"_a)
      .def_property_readonly("size", &FourierFeatures::size)
      .def_property_readonly("error_bound", &FourierFeatures::error_bound)
      .def(
          "evaluate",
          [](const FourierFeatures& features, const Array& points, int threads) {
            const Rows in = rows(points);
            Array result = empty(in.count, features.size());
            released(threads, [&, out = span(result)] { features.evaluate(in, out); });
            return result;
          },
          "points"_a, "threads"_a);
}

void bind_path(py::module_& module) {
  py::class_<Path>(module, "Path")
      .def(
          "evaluate",
          [](const Path& path, const Array& points, bool gradient, int threads) {
            const Rows in = rows(points);
            Array values = empty(in.count), slopes = empty(gradient ? in.count : 0, in.width);
            released(threads, [&, v = span(values), s = span(slopes)] { path.evaluate(in, v, s); });
            return std::pair(values, slopes);
          },
          "points"_a, "gradient"_a, "threads"_a)
      .def(
          "minimize",
          [](const Path& path, const Domain& domain, double tol, Size max_work, int threads) {
            const Minimum found =
                released(threads, [&] { return minimize(path, domain, {tol, max_work}); });
            return std::tuple(to_array(found.x), found.value, found.lower_bound, found.certified);
          },
          "domain"_a, "tol"_a, "max_work"_a, "threads"_a);
}

void bind_posterior(py::module_& module) {
  py::class_<Posterior>(module, "Posterior")
      .def(py::init([](std::shared_ptr<FourierFeatures> features, double noise) {
             return released(1, [&] { return Posterior(features, noise); });
           }),
           "features"_a, "noise"_a)
      .def_property_readonly("noise", &Posterior::noise)
      .def_property_readonly("information_gain", &Posterior::information_gain)
      .def(
          "update",
          [](Posterior& posterior, const Array& points, const Array& values, int threads) {
            released(threads, [&, x = rows(points), y = view(values)] { posterior.update(x, y); });
          },
          "points"_a, "values"_a, "threads"_a)
      .def(
          "predict",
          [](const Posterior& posterior, const Array& points, bool gradient, int threads) {
            const Rows in = rows(points);
            const Size count = gradient ? in.count : 0;
            Array mean = empty(in.count), sd = empty(in.count);
            Array mean_slopes = empty(count, in.width), sd_slopes = empty(count, in.width);
            released(threads, [&, m = span(mean), s = span(sd), dm = span(mean_slopes),
                               ds = span(sd_slopes)] { posterior.predict(in, m, s, dm, ds); });
            return std::tuple(mean, sd, mean_slopes, sd_slopes);
          },
          "points"_a, "gradient"_a, "threads"_a)
      .def(
          "sample",
          [](const Posterior& posterior, std::uint64_t seed, double scale) {
            return released(1, [&] { return posterior.sample(seed, scale); });
          },
          "seed"_a, "scale"_a);
}

// Each array has one entry per knob, as the field of Axis that it is named after.
Domain make_domain(const Array& lower, const Array& upper, const Array& position,
                   const std::optional<Array>& weight, const std::optional<Array>& charge,
                   const std::optional<Array>& growth, const std::map<Size, Array>& levels,
                   const Indices& periodic) {
  Domain domain(view(lower).size());
  const auto fill = [&](double Axis::* field, const std::optional<Array>& numbers) {
    if (!numbers) return;
    if (view(*numbers).size() != domain.size()) throw py::value_error("expected one per knob");
    for (Size knob = 0; knob < domain.size(); ++knob) domain[knob].*field = numbers->data()[knob];
  };
  fill(&Axis::lower, lower), fill(&Axis::upper, upper), fill(&Axis::position, position);
  fill(&Axis::weight, weight), fill(&Axis::charge, charge), fill(&Axis::growth, growth);
  for (const auto& [knob, values] : levels) {
    domain.at(knob).levels = std::make_shared<Vector>(view(values).begin(), view(values).end());
  }
  for (const Size knob : periodic) domain.at(knob).growth = Axis::circular;
  check_domain(domain, domain.size());
  return domain;
}

}  // namespace

void bind_numerics(py::module_& module) {
  module.def("gauss_hermite", nodes_and_weights<gauss_hermite>, "count"_a);
  module.def("gauss_legendre", nodes_and_weights<gauss_legendre>, "count"_a);
  py::class_<Domain>(module, "Domain")
      .def(py::init(&make_domain), py::kw_only(), "lower"_a, "upper"_a, "position"_a,
           "weight"_a = py::none(), "charge"_a = py::none(), "growth"_a = py::none(),
           "levels"_a = py::dict(), "periodic"_a = Indices());
  bind_features(module);
  bind_path(module);
  bind_posterior(module);
}

}  // namespace quadrabo::bindings
