// The terms and searches that policies are made of.
#include "quadrabo/acquisition.hpp"

#include "convert.hpp"
#include "policy/scout.hpp"

namespace quadrabo::bindings {
namespace {

// A term of an acquisition function, and the number of coordinates that it reads.
struct Term {
  Function function;
  Size dim;
};

Function total(const std::vector<Term>& terms, Size dim) {
  std::vector<Function> functions;
  for (const Term& term : terms) {
    if (term.dim != dim) throw py::value_error("a term and the domain differ in their knobs");
    functions.push_back(term.function);
  }
  return functions.empty() ? Function() : sum(std::move(functions));
}

// `function` maps a point to its value, and with True for a second argument to that and the
// gradient.
Term python_term(py::function function, Size dim) {
  // Copies of the term are made without the GIL, so they must not touch the reference count.
  return {[held = std::make_shared<py::function>(std::move(function))](View x, Span gradient) {
            const py::gil_scoped_acquire acquire;
            const Array result = (*held)(to_array(x), !gradient.empty());
            if (view(result).size() != 1 + gradient.size()) throw py::value_error("wrong length");
            for (Size i = 0; i < gradient.size(); ++i) gradient[i] += result.data()[1 + i];
            return result.data()[0];
          },
          dim};
}

// The same term on a longer point, whose further coordinates it ignores.
Term padded(const Term& term, Size dim) {
  if (dim < term.dim) throw py::value_error("a term cannot lose coordinates");
  return {[term](View x, Span gradient) {
            return term.function(x.first(term.dim),
                                 gradient.first(gradient.empty() ? 0 : term.dim));
          },
          dim};
}

void bind_terms(py::module_& module) {
  py::class_<Term>(module, "Term")
      .def(py::init(&python_term), "function"_a, "dim"_a)
      .def(
          "evaluate",
          [](const Term& term, const Array& points) {
            const Rows in = rows(points);
            if (in.width != term.dim) throw py::value_error("the points have the wrong width");
            Array values = empty(in.count);
            released(1, [&, out = span(values)] {
              for (Size row = 0; row < in.count; ++row) out[row] = term.function(in[row], {});
            });
            return values;
          },
          "points"_a);
  module.def("padded", padded, "term"_a, "dim"_a, py::keep_alive<0, 1>());
  module.def(
      "lower_confidence_bound",
      [](const Model& model, double beta, double weight) {
        return Term{lower_confidence_bound(model, beta, weight), model.dim()};
      },
      "model"_a, "beta"_a, "weight"_a, py::keep_alive<0, 1>());
  module.def(
      "log_feasibility",
      [](const Model& model, double limit) {
        return Term{log_feasibility(model, limit), model.dim()};
      },
      "model"_a, "limit"_a, py::keep_alive<0, 1>());
}

void bind_auto_policy(py::module_& module) {
  py::class_<Plan>(module, "Plan")
      .def_readonly("bound", &Plan::bound)
      .def_readonly("width", &Plan::width)
      .def_readonly("cost_weight", &Plan::cost_weight)
      .def_readonly("scouts", &Plan::scouts);
  module.def(
      "auto_policy",
      [](Size number, Size budget, bool has_cost, bool pending, const Model& model) {
        return auto_policy({number, budget, model.dim(), has_cost, pending, model.recent_error()});
      },
      "number"_a, "budget"_a, "has_cost"_a, "pending"_a, "model"_a);
  module.def(
      "scout",
      [](const Model& model, const Plan& plan, const std::vector<Term>& penalties,
         const Domain& domain, const Array& starts, std::uint64_t seed) {
        const Function penalty = total(penalties, domain.size());
        const auto x = released(1, [&, from = rows(starts)] {
          return scout(model, plan, penalty, domain, from, seed);
        });
        return x ? std::optional(to_array(*x)) : std::nullopt;
      },
      "model"_a, "plan"_a, "penalties"_a, "domain"_a, "starts"_a, "seed"_a);
}

void bind_searches(py::module_& module) {
  module.def(
      "multistart",
      [](const std::vector<Term>& terms, const Domain& domain, const Array& starts,
         std::uint64_t seed, Size samples, Size descents) {
        if (terms.empty()) throw py::value_error("a search needs a term");
        const Function function = total(terms, domain.size());
        return to_array(released(1, [&, from = rows(starts)] {
          return multistart(function, domain, from, seed, {samples, descents});
        }));
      },
      "terms"_a, "domain"_a, "starts"_a, "seed"_a, "samples"_a, "descents"_a);
  module.def(
      "minimize_draw",
      [](Model& model, double scale, const std::vector<Term>& penalties, const Domain& domain,
         const Array& starts, std::uint64_t seed, int threads) {
        const Function penalty = total(penalties, domain.size());
        return to_array(released(threads, [&, from = rows(starts)] {
          return minimize(model.draw(seed, scale), penalty, domain, from, seed);
        }));
      },
      "model"_a, "scale"_a, "penalties"_a, "domain"_a, "starts"_a, "seed"_a, "threads"_a);
}

}  // namespace

void bind_acquisition(py::module_& module) {
  bind_terms(module);
  bind_auto_policy(module);
  bind_searches(module);
}

}  // namespace quadrabo::bindings
