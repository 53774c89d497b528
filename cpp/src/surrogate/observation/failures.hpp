// Whether a trial fails is one more limited reading, its outcome: 1 if it failed, and -1 if not.
#pragma once

#include "region/geometry.hpp"
#include "surrogate/surrogate.hpp"

namespace quadrabo {

inline constexpr double outcome_of(bool failed) { return failed ? 1 : -1; }

// The limit on the outcome, from a model of it and the trials so far. It lies `risk` above the
// chance of failure at the safest of the latest successes, because failures that strike everywhere
// alike point nowhere.
Bound failure_bound(const Surrogate& model, Rows points, View outcomes, double risk);

// Whether trials end as their nearest earlier one did, more often than chance gives by one sd.
bool failures_lie_together(const Geometry& geometry, Rows points, View outcomes);

}  // namespace quadrabo
