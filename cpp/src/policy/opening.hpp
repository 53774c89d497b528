// The first few points, before a model has anything to learn from.
#pragma once

#include "policy/choose.hpp"

namespace quadrabo {

bool is_opening(const Models& models, const Situation& now);

// Where the knobs stand, and then a Latin hypercube: over all that is legal, or close by if moves
// have a cost. Both write to the search's scratch.
Span opening_point(Search& search, const Situation& now);
Span random_point(Search& search);

}  // namespace quadrabo
