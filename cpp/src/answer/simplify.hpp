// Takes a recommendation's needless changes back, and bounds what is left to gain.
#pragma once

#include "strategy/step.hpp"

namespace quadrabo {

// The step's recommendation, with knobs back at the region's start. With `keep`, as many go back as
// leave that share of the gain. Without it, those whose change is not expected to pay.
Vector simple_recommendation(Step& step, View weights, std::optional<double> keep);

// How much lower than at `point` the objective may be somewhere in the region, as a 90% upper
// bound. It is infinite while the rows are too few, and NaN for several objectives.
double potential(Step& step, View point);

}  // namespace quadrabo
