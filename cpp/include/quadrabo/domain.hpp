// Where a search may go, and what it costs to go there.
#pragma once

#include <memory>

#include "quadrabo/array.hpp"
#include "quadrabo/runtime.hpp"

namespace quadrabo {

// One knob, in unit coordinates. lower == upper holds it fixed.
struct QUADRABO_API Axis {
  double lower = 0;
  double upper = 1;
  // A discrete knob's legal values, ascending. `lower` and `upper` must be among them.
  std::shared_ptr<const Vector> levels;

  double position = 0.5;  // where the knob stands now
  double weight = 0;      // cost per unit moved
  double charge = 0;      // cost of moving at all
  // For a log-scaled knob, log(high / low): distances are then those of exp(growth * x).
  // For a periodic knob it is `circular`. Values a whole number apart are then the same, and the
  // bounds are at most 1 apart, anywhere.
  double growth = 0;
  static constexpr double circular = -1;

  bool is_periodic() const { return growth == circular; }
  double cost(double x) const;
  double slope(double x) const;  // of the cost, on the side above `position`; below, negate it
  double snap(double x) const;   // the nearest legal value
  bool can_stay() const { return snap(position) == position; }
  View legal_levels() const;  // those from lower to upper
};

using Domain = std::vector<Axis>;

QUADRABO_API double move_cost(const Domain& domain, View x);

// Throws std::invalid_argument unless `domain` has `dim` axes that are well formed.
QUADRABO_API void check_domain(const Domain& domain, Size dim);

}  // namespace quadrabo
