// Under step limits there may be little to gain within reach, and much a few steps further on.
#pragma once

#include "policy/search.hpp"

namespace quadrabo {

// The knob's whole range, unless it is held still.
Axis without_step_limit(Axis axis);
// Whether step limits keep this step from a part of some knob's range.
bool is_step_limited(const Region& region);

// The point within reach that gains most, or the first step toward a point further off, if that
// gains more for each step of the way. `log_loss` is minus the log of a point's gain.
View best_gain_per_step(Search& search, const Function& log_loss, Rows starts);

}  // namespace quadrabo
