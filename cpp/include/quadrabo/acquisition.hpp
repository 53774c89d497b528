// The terms that policies add up and minimise. Each refers to its model, which must outlive it.
#pragma once

#include "quadrabo/model.hpp"

namespace quadrabo {

// weight * (mean - beta * sd), in the model's units.
QUADRABO_API Function lower_confidence_bound(const Model& model, double beta, double weight = 1);

// -log P(f <= limit), with the limit in the values' units.
QUADRABO_API Function log_feasibility(const Model& model, double limit);

QUADRABO_API Function sum(std::vector<Function> terms);

// The minimum of a draw, plus `penalty` if there is one, plus the domain's movement cost. The
// groups are searched globally, and the whole is polished from there and from `starts`.
QUADRABO_API Vector minimize(const Draw& draw, const Function& penalty, const Domain& domain,
                             Rows starts, std::uint64_t seed);

}  // namespace quadrabo
