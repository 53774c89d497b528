// Steps that go by the latest measurements, where the model cannot be trusted to lead.
//
// On a rough objective, a run that settles gives the model only one cluster of points. It then
// holds every move away for harmful, even that of a knob with no effect there, and never learns
// otherwise. Yet such idle knobs can be searched for another gain at almost no loss.
#pragma once

#include "policy/auto_policy.hpp"

namespace quadrabo {

// Writes the first of these that it can offer to the search's scratch, or returns false:
// - A point beside the position, if that has just measured well below its forecast.
// - If the plan roams, the best of the elite and the latest points, with some knobs drawn anew:
//   those that have done no harm far from there, and now and then one that has not been tried.
bool scout(Search& search, const Plan& plan);

}  // namespace quadrabo
