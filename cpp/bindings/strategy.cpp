// The choice of the next point, and the terms and searches that policies are made of.
#include <pybind11/functional.h>

#include "acquisition/terms.hpp"
#include "answer/simplify.hpp"
#include "base/check.hpp"
#include "convert.hpp"
#include "region/moves.hpp"
#include "strategy/simulator_design.hpp"

namespace quadrabo::bindings {
namespace {

// `function` maps a point to its value, and with True for a second argument to that and the
// gradient.
Term python_term(std::function<py::object(Array, bool)> function, Size dim) {
  return {[function](View x, Span gradient) {
            const py::gil_scoped_acquire acquire;
            const Array result = function(to_array(x), !gradient.empty());
            if (view(result).size() != 1 + gradient.size()) throw py::value_error("wrong length");
            for (Size i = 0; i < gradient.size(); ++i) gradient[i] += result.data()[1 + i];
            return result.data()[0];
          },
          dim};
}

// The same term with its last coordinates held at `tail`.
Term with_tail(const Term& term, const Vector& tail) {
  if (tail.size() >= term.dim) throw py::value_error("the tail leaves the term no coordinate");
  return {[term, tail](View x, Span gradient) {
            Vector whole(x.begin(), x.end()), slopes(gradient.empty() ? 0 : term.dim);
            whole.insert(whole.end(), tail.begin(), tail.end());
            const double value = term.function(whole, slopes);
            for (Size i = 0; i < gradient.size(); ++i) gradient[i] += slopes[i];
            return value;
          },
          term.dim - tail.size()};
}

void bind_terms(py::module_& module) {
  py::class_<Term>(module, "Term")
      .def(py::init(&python_term), "function"_a, "dim"_a)
      .def("evaluate", [](const Term& term, const Array& points) {
        const Rows in = rows(points);
        if (in.width != term.dim) throw py::value_error("the points have the wrong width");
        Array values = empty(in.count);
        released(1, [&, out = span(values)] {
          for (Size row = 0; row < in.count; ++row) out[row] = term.function(in[row], {});
        });
        return values;
      });
  module.def("with_tail", with_tail, py::keep_alive<0, 1>());
  module.def(
      "lower_confidence_bound",
      [](const AdditiveModel& model, double beta, double weight) {
        return Term{lower_confidence_bound(model, beta, weight), model.dim()};
      },
      py::keep_alive<0, 1>());
}

// A search that is begun, on so many threads.
struct Searcher {
  const Plan& plan;
  Search search;
  Situation now;
  int threads;

  Array run(const auto& call) { return to_array(released(threads, call)); }
  Size dim() const { return search.models().dim(); }
};

py::tuple choose_point(Searcher& step, const std::optional<Array>& refused,
                       const std::function<py::object()>& policy) {
  Vector chosen;
  const Policy own = [&]() -> View {
    const py::gil_scoped_acquire acquire;
    return chosen = checked_point(policy(), step.dim());
  };
  Situation now = step.now;
  if (refused) now.refused = view(*refused);
  const Proposal proposal =
      released(step.threads, [&] { return Step(step.plan, step.search, now, own).choose(); });
  return py::make_tuple(to_array(proposal.point), reason_names[static_cast<Size>(proposal.reason)]);
}

Situation make_situation(std::uint64_t seed, Size number, Size discarded, Size budget, Size pending,
                         Size attempt, double time, const py::list& reasons) {
  Situation now{seed, number, discarded, budget, pending, attempt, time};
  for (Size i = 0; i < std::min(reasons.size(), now.latest.size()); ++i) {
    const py::object name = reasons[reasons.size() - 1 - i];
    if (name.is_none()) continue;
    const auto found = std::ranges::find(reason_names, name.cast<std::string_view>());
    if (found != reason_names.end()) now.latest[i] = Reason(found - reason_names.begin());
  }
  return now;
}

void bind_search(py::module_& module) {
  module.attr("recalled_reasons") = Situation::recalled;
  py::class_<Situation>(module, "Situation")
      .def(py::init(&make_situation))
      .def_property_readonly("step_seed", &Situation::step_seed);
  py::class_<Searcher>(module, "Search")
      .def(py::init([](const Plan& plan, Models& models, const Region& region, const Situation& now,
                       int threads) {
             auto step =
                 std::make_unique<Searcher>(Searcher{plan, Search(models, region), now, threads});
             released(threads, [&] { step->search.begin(now.step_seed(), now.time, now.pending); });
             return step;
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("choose", choose_point, "refused"_a, "policy"_a)
      .def("recommend",
           [](Searcher& step, const Vector& weights, std::optional<double> keep) {
             return step.run([&] {
               Step own(step.plan, step.search, step.now);
               return simple_recommendation(own, weights, keep);
             });
           })
      .def("potential",
           [](Searcher& step, const Array& point) {
             const Vector x = checked_point(point, step.dim());
             return released(step.threads, [&] {
               Step own(step.plan, step.search, step.now);
               return potential(own, x);
             });
           })
      .def(
          "safe_move",
          [](Searcher& step, const Array& point) {
            const Vector goal = checked_point(point, step.dim());
            return step.run([&] { return Step(step.plan, step.search, step.now).safe_move(goal); });
          })
      .def("obstacle",
           [](Searcher& step) {
             return released(step.threads,
                             [&] { return Step(step.plan, step.search, step.now).obstacle(); });
           })
      .def("unused",
           [](Searcher& step, const Array& wish, const std::function<bool(Array)>& is_used) {
             const auto found = step.search.region().unused(
                 checked_point(wish, step.dim()), [&](View x) { return is_used(to_array(x)); });
             return found ? py::object(to_array(*found)) : py::none();
           })
      .def("starts", [](Searcher& step, Size count) { return to_array(step.search.starts(count)); })
      .def(
          "penalty",
          [](Searcher& step) {
            const Function penalty = step.search.penalty();
            return Term{penalty ? penalty : sum({}), step.dim()};
          },
          py::keep_alive<0, 1>())
      .def("draw",
           [](Searcher& step, double scale, double cost_weight) {
             return step.run([&] { return step.search.draw(scale, cost_weight); });
           })
      .def("bound",
           [](Searcher& step, double beta, double cost_weight, const std::vector<Term>& terms) {
             const Function extra = total(terms, step.dim());
             return step.run([&] { return step.search.bound(beta, cost_weight, extra); });
           })
      .def("minimize", [](Searcher& step, const std::vector<Term>& terms, double cost_weight,
                          const Array& starts) {
        const Rows from = rows(starts);
        check_points(from, step.dim());
        if (terms.empty() || !from.count) throw py::value_error("needs a term and a start");
        const Function function = total(terms, step.dim());
        return step.run([&] {
          return step.search.minimize(function, cost_weight, from, step.search.step_effort());
        });
      });
}

}  // namespace

void bind_strategy(py::module_& module) {
  bind_terms(module);
  bind_search(module);
  module.def("simulator_design", [](const Plan& plan, const Region& region, const Array& points,
                                    const Array& ranks, Size count, std::uint64_t seed) {
    return to_array(released(1, [&, x = rows(points), y = view(ranks)] {
      return simulator_design(*plan.geometry, region, x, y, count, seed);
    }));
  });
  module.def("fit_price", [](const Array& distances, const Array& costs) {
    return to_array(fit_price(rows(distances), view(costs)));
  });
  module.def("short_tour", [](const Array& costs) {
    return released(1, [table = rows(costs)] { return short_tour(table); });
  });
}

}  // namespace quadrabo::bindings
