// Minimising a smooth function plus a movement cost, with no proof.
#pragma once

#include <cstdint>
#include <functional>

#include "quadrabo/domain.hpp"

namespace quadrabo {

// Returns the value at x, and adds the derivative to `gradient` unless that is empty.
using Function = std::function<double(View x, Span gradient)>;

struct Effort {
  Size samples = 128;    // random candidates, beside the starts
  Size descents = 3;     // how many of the best candidates are polished
  Size iterations = 40;  // of L-BFGS, per descent
};

// Descends from x, which must be legal: L-BFGS on continuous knobs, and steps between the levels
// of discrete ones. Returns the function plus the cost.
QUADRABO_API double polish(const Function& function, const Domain& domain, Vector& x,
                           Size iterations);

// Polishes the best few of `starts`, their random neighbours and uniform points.
QUADRABO_API Vector multistart(const Function& function, const Domain& domain, Rows starts,
                               std::uint64_t seed, const Effort& effort = {});

}  // namespace quadrabo
