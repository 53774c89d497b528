// Where a step may go: linear constraints, rules and candidates.
#include "region/region.hpp"

#include <pybind11/functional.h>

#include "base/check.hpp"
#include "convert.hpp"
#include "region/descriptors.hpp"

namespace quadrabo::bindings {

Function total(const std::vector<Term>& terms, Size dim) {
  Function all;
  for (const Term& term : terms) {
    if (term.dim != dim) throw py::value_error("a term and the domain differ in their knobs");
    all = plus(all, term.function);
  }
  return all;
}

Vector checked_point(const Array& point, Size dim) {
  if (view(point).size() != dim) throw py::value_error("a point has the wrong length");
  check_points(one_row(view(point)), dim);
  return {point.data(), point.data() + dim};
}

namespace {

using PointMap = std::function<py::object(Array)>;
using Nodes = std::vector<std::tuple<std::string, double, Size, Size>>;

Linear make_linear(Indices knobs, PointMap repair, PointMap scatter,
                   std::function<Term(double, Array)> penalty) {
  const auto of_points = [](PointMap map) {
    return [map](View x) {
      const py::gil_scoped_acquire acquire;
      return checked_point(map(to_array(x)), x.size());
    };
  };
  return {knobs, of_points(repair), of_points(scatter), [penalty](double stiffness, View near) {
            const py::gil_scoped_acquire acquire;
            return total({penalty(stiffness, to_array(near))}, near.size());
          }};
}

Expression make_expression(const Nodes& listed, Size dim) {
  std::vector<Node> nodes;
  for (const auto& [name, number, first, second] : listed) {
    const auto found = std::ranges::find(operation_names, name);
    if (found == operation_names.end()) refuse("there is no operation ", name);
    nodes.push_back({Operation(found - operation_names.begin()), number, first, second});
  }
  return {nodes, dim};
}

// The rules, and what they see of a setting: a number, or for a choice the code of its value.
struct SettingRules {
  std::shared_ptr<Rules> rules;
  std::vector<Vector> codes;

  // Per setting: the first expression that it breaks, or -1; and which of its knobs are at rest.
  auto judge(const Array& settings) const {
    const Rows in = rows(settings);
    if (in.width != codes.size()) throw py::value_error("the settings have the wrong width");
    py::array_t<int> broken(in.count);
    py::array_t<bool> resting({in.count, in.width});
    std::fill_n(resting.mutable_data(), resting.size(), false);
    Vector values(in.width);
    for (Size row = 0; row < in.count; ++row) {
      for (Size knob = 0; knob < in.width; ++knob) {
        values[knob] = codes[knob].empty() ? in[row][knob] : codes[knob].at(in[row][knob]);
      }
      for (const Size knob : rules->rest_values(values)) resting.mutable_at(row, knob) = true;
      const std::optional<Size> first = rules->first_broken(values);
      broken.mutable_at(row) = first ? static_cast<int>(*first) : -1;
    }
    return std::pair(broken, resting);
  }
};

SettingRules make_rules(const std::vector<Units>& units, std::vector<Vector> codes,
                        const std::vector<Nodes>& texts,
                        const std::vector<std::tuple<Size, Nodes, double, double>>& when,
                        const std::function<bool(Array)>& function) {
  if (codes.size() != units.size()) throw py::value_error("expected one per knob");
  std::vector<Expression> expressions;
  std::vector<When> conditions;
  for (const Nodes& nodes : texts) expressions.push_back(make_expression(nodes, units.size()));
  for (const auto& [knob, nodes, rest, value] : when) {
    conditions.push_back({knob, make_expression(nodes, units.size()), rest, value});
  }
  const Rules::Predicate predicate = [function, units, codes](View x) {
    Vector setting(x.size());
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Size choices = codes[knob].size();
      setting[knob] = choices ? std::round(x[knob] * (choices - 1)) : units[knob].value(x[knob]);
    }
    const py::gil_scoped_acquire acquire;
    return function(to_array(setting));
  };
  return {std::make_shared<Rules>(units, expressions, conditions, function ? predicate : nullptr),
          std::move(codes)};
}

void bind_restrictions(py::module_& module) {
  module.attr("first_symbol") = first_symbol;
  module.attr("most_candidates") = most_candidates;
  py::class_<Units>(module, "Units")
      .def(py::init<double, double, bool, bool, double, Vector, Vector>());
  py::class_<SettingRules>(module, "Rules")
      .def(py::init(&make_rules))
      .def("judge", &SettingRules::judge)
      .def("find_examples", [](SettingRules& self, const Domain& whole) {
        check_domain(whole, self.codes.size());
        return released(1, [&] { return self.rules->find_examples(whole); });
      });
  py::class_<Candidates, std::shared_ptr<Candidates>>(module, "Candidates")
      .def(py::init([](std::vector<Knob> knobs, const Array& points) {
        return released(1, [&, in = rows(points)] { return Candidates(Geometry(knobs), in); });
      }))
      .def("find", [](const Candidates& self, const Array& points) {
        const Rows in = rows(points);
        check_points(in, self.dim());
        py::array_t<std::int64_t> found(in.count);
        for (Size row = 0; row < in.count; ++row) {
          const std::optional<Size> own = self.find(in[row]);
          found.mutable_at(row) = own ? static_cast<std::int64_t>(*own) : -1;
        }
        return found;
      });
  py::class_<Matrix, std::shared_ptr<Matrix>>(module, "Descriptors")
      .def(py::init([](const Array& table, Size choices) {
        Matrix reduced = released(1, [in = rows(table)] { return reduce_descriptors(in); });
        reduced.resize_rows(choices);  // a retired choice lies in the middle
        return reduced;
      }));
}

Region make_region(const Domain& domain, bool placed, std::optional<Linear> linear,
                   const SettingRules* rules, std::shared_ptr<Candidates> candidates, Vector start,
                   std::optional<Size> most_changes, std::optional<Term> exact_cost,
                   Vector charges) {
  charges.resize(domain.size());
  if (!start.empty() && start.size() != domain.size()) throw py::value_error("wrong length");
  return {domain,
          placed,
          exact_cost ? total({*exact_cost}, domain.size()) : Function(),
          std::move(charges),
          std::move(linear),
          rules ? rules->rules : nullptr,
          std::move(candidates),
          std::move(start),
          most_changes};
}

}  // namespace

void bind_region(py::module_& module) {
  py::class_<Knob>(module, "Knob")
      .def(py::init<std::string, Size, bool, bool, double, double, bool, Vector,
                    std::shared_ptr<Matrix>>());
  bind_restrictions(module);
  py::class_<Linear>(module, "Linear")
      .def(py::init(&make_linear), "knobs"_a, "repair"_a, "scatter"_a, "penalty"_a);
  py::class_<Region>(module, "Region")
      .def(py::init(&make_region), "domain"_a, "placed"_a, "linear"_a, "rules"_a, "candidates"_a,
           "start"_a, "most_changes"_a, "exact_cost"_a = py::none(), "charges"_a = Vector())
      .def("legal", [](const Region& region, const Array& point) {
        const Vector x = checked_point(point, region.domain.size());
        return to_array(released(1, [&] { return region.legal(x); }));
      });
}

}  // namespace quadrabo::bindings
