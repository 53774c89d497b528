// Learning which pairs of knobs interact.
#pragma once

#include "surrogate/additive/fit/likelihood.hpp"

namespace quadrabo {

// The fit's score plus a charge for each found pair, so that fits with other pairs compare.
double charged_score(const Fit& fitted, const AdditiveOptions& options);

// Drops found pairs that no longer earn their charge, and adds those that do. `turn` counts the
// calls, so that the costly tests can take turns.
void revise_pairs(const Sample& sample, const AdditiveOptions& options, Size turn, Fit& fitted);

// The remainder can absorb a pair so well that adding it gains nothing. This looks for pairs with
// the remainder switched off, and keeps them if they win once it is back.
void unmask_pairs(const Sample& sample, const AdditiveOptions& options, Fit& fitted);

}  // namespace quadrabo
