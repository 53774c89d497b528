// Learning which pairs of knobs interact.
#pragma once

#include "likelihood.hpp"

namespace quadrabo {

// The fit's score plus a charge for each found pair, so that fits with other pairs compare.
double charged_score(const Fit& fitted, const ModelOptions& options);

// Drops found pairs that no longer earn their charge, and adds those that do. `turn` counts the
// calls, so that the costly tests can take turns.
void revise_pairs(const Sample& sample, const ModelOptions& options, Size turn, Fit& fitted);

}  // namespace quadrabo
