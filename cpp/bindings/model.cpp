// A campaign's plan and models.
#include "acquisition/safe_set.hpp"
#include "convert.hpp"
#include "strategy/plan.hpp"

namespace quadrabo::bindings {
namespace {

Models make_models(Indices choices, std::vector<Group> groups, bool find_pairs, bool remainder,
                   bool warp, std::optional<double> noise, Size memory,
                   std::optional<std::shared_ptr<FourierFeatures>> features,
                   const std::vector<std::pair<double, double>>& ends, bool has_cost,
                   bool keeps_rows, std::optional<Formula> formula, Vector references,
                   const Plan* plan,
                   const std::vector<std::vector<std::shared_ptr<SourceModel>>>& listed) {
  std::vector<Source> sources;
  for (const auto& each : listed) sources.emplace_back(each.begin(), each.end());
  const AdditiveOptions objective{{choices.size(), choices, std::move(groups), find_pairs,
                                   remainder, warp, noise, memory, features.value_or(nullptr)},
                                  plan ? plan->geometry : nullptr};
  std::vector<Limit> limits;
  for (const auto& [low, high] : ends) limits.push_back({low, high});
  return Models({objective, limits, has_cost, keeps_rows, std::move(formula), std::move(references),
                 plan ? plan->local : std::nullopt, sources});
}

bool allows_move(Models& models, const Array& start, const Array& end, double time) {
  const View from = view(start), to = view(end);
  if (from.size() != models.dim() || to.size() != models.dim()) {
    throw py::value_error("a point has the wrong length");
  }
  if (!models.local() || models.local()->window().empty()) return false;
  models.set_time(time);
  return released(1, [&] { return SafeSet(*models.local()).allows(from, to); });
}

void bind_plan(py::module_& module) {
  module.attr("few_values") = few_values;
  py::class_<Plan>(module, "Plan")
      .def(py::init([](std::vector<Knob> knobs, Vector x0, bool safe, int drift, bool has_cost,
                       bool has_formula, bool has_front, std::optional<double> noise, bool kernel,
                       bool features, bool groups, bool initial_groups, bool policy,
                       std::shared_ptr<Candidates> candidates, bool has_prior) {
             return make_plan({knobs, x0, safe, static_cast<Drift>(drift), has_cost, has_formula,
                               has_front, noise, kernel, features, groups, initial_groups, policy,
                               candidates, has_prior});
           }),
           "knobs"_a, "x0"_a, "safe"_a, "drift"_a, "has_cost"_a, "has_formula"_a, "has_front"_a,
           "noise"_a, "kernel"_a, "features"_a, "groups"_a, "initial_groups"_a, "policy"_a,
           "candidates"_a, "has_prior"_a)
      .def_readonly("reads_pending", &Plan::reads_pending)
      .def_readonly("warnings", &Plan::warnings)
      .def_property_readonly("is_discrete",
                             [](const Plan& plan) { return plan.geometry->is_discrete(); })
      .def_property_readonly("local", [](const Plan& plan) {
        if (!plan.local) return Vector();
        const LocalOptions& own = *plan.local;
        Vector numbers{1.0 * own.safe, 1.0 * int(own.drift), 1.0 * int(own.lead), own.least_radius};
        numbers.insert(numbers.end(), own.start.begin(), own.start.end());
        return numbers;
      });
}

void bind_additive_model(py::module_& module) {
  py::class_<AdditiveModel>(module, "Model")
      .def_property_readonly("size", &AdditiveModel::size)
      .def_property_readonly("fits", &AdditiveModel::fits)
      .def_property_readonly("feature_count", &AdditiveModel::feature_count)
      .def_property_readonly("noise", &AdditiveModel::noise)
      .def_property_readonly("latent_noise", &AdditiveModel::latent_noise)
      .def_property_readonly("unit", &AdditiveModel::unit)
      .def_property_readonly("information_gain", &AdditiveModel::information_gain)
      .def_property_readonly("groups", &AdditiveModel::groups)
      .def("shares",
           [](const AdditiveModel& self) { return released(1, [&] { return self.shares(); }); })
      .def("forecasts",
           [](const AdditiveModel& self) {
             Vector measured, expected;
             for (const Forecast& f : self.fair_forecasts()) {
               measured.push_back(f.measured), expected.push_back(f.expected);
             }
             const Skill skill = self.skill();
             return std::tuple(skill.r2, skill.coverage, to_array(expected), to_array(measured));
           })
      .def("predict", [](const AdditiveModel& self, const Array& points, int threads) {
        const Rows in = rows(points);
        Array mean = empty(in.count), sd = empty(in.count);
        released(threads, [&, m = span(mean), s = span(sd)] { self.predict(in, m, s); });
        return std::pair(mean, sd);
      });
}

}  // namespace

void bind_model(py::module_& module) {
  bind_additive_model(module);
  module.def("model_margin", model_margin);
  module.attr("largest_safe_radius") = largest_safe_radius;
  std::vector<std::string_view> vouched;
  for (Size i = 0; i < reason_names.size(); ++i) {
    if (is_vouched_for(static_cast<Reason>(i))) vouched.push_back(reason_names[i]);
  }
  module.attr("vouched_reasons") = vouched;
  bind_plan(module);
  module.attr("most_sources") = most_sources;
  module.attr("most_source_rows") = most_source_rows;
  py::class_<SourceModel, std::shared_ptr<SourceModel>>(module, "SourceModel")
      .def(py::init([](const Plan& plan, const Indices& shared, const Indices& choices,
                       const Array& points, const Array& values, int threads) {
        std::vector<Knob> others;
        for (const Size count : choices) others.push_back({.choices = count});
        return released(threads, [&, x = rows(points), y = view(values)] {
          return std::make_shared<SourceModel>(*plan.geometry, shared, others, x, y);
        });
      }));
  py::class_<Models>(module, "Models")
      .def(py::init(&make_models), "choices"_a, "groups"_a, "find_pairs"_a, "remainder"_a, "warp"_a,
           "noise"_a, "memory"_a, "features"_a, "limits"_a, "has_cost"_a, "keeps_rows"_a,
           "formula"_a, "references"_a, "plan"_a, "sources"_a)
      .def("trust",
           [](const Models& self) { return self.priors() ? self.priors()->trust() : Vector(); })
      .def_property_readonly("size", &Models::size)
      .def_property_readonly("objective", py::overload_cast<>(&Models::objective))
      .def("column", &Models::column, py::return_value_policy::reference_internal)
      .def("distrusted", &Models::distrusted)
      .def("has_values", &Models::has_values)
      .def("allows_move", allows_move)
      .def("set_pending", [](Models& self, const Array& points) { self.set_pending(rows(points)); })
      .def(
          "add",
          [](Models& self, const Array& points, const Array& values, const Array& sds,
             const Array& failed, const Array& times, const Array& trusted) {
            self.add(
                {rows(points), rows(values), rows(sds), view(failed), view(times), view(trusted)});
          },
          "points"_a, "values"_a, "sds"_a, "failed"_a, "times"_a = Vector(), "trusted"_a = Vector())
      .def("predict",
           [](Models& self, Size column, const Array& points, double time, int threads) {
             self.set_time(time);
             const Rows in = rows(points);
             Array mean = empty(in.count), sd = empty(in.count);
             released(threads,
                      [&, m = span(mean), s = span(sd)] { self.predict(column, in, m, s); });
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
