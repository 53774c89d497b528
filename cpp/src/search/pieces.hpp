// Cutting a knob's range where its movement cost has a kink or a jump.
#pragma once

#include <algorithm>
#include <cmath>

#include "quadrabo/domain.hpp"

namespace quadrabo {

// The nearest legal value on either side of x.
inline double legal_below(const Axis& axis, double x) {
  return axis.levels ? std::ranges::lower_bound(*axis.levels, x)[-1] : std::nextafter(x, -HUGE_VAL);
}
inline double legal_above(const Axis& axis, double x) {
  return axis.levels ? *std::ranges::upper_bound(*axis.levels, x) : std::nextafter(x, HUGE_VAL);
}

// Calls use(lower, upper) for intervals that cover the axis, on each of which the cost is smooth.
template <class Use>
void for_smooth_pieces(const Axis& axis, const Use& use) {
  if ((axis.weight == 0 && axis.charge == 0) || axis.lower == axis.upper ||
      axis.position < axis.lower || axis.position > axis.upper) {
    return use(axis.lower, axis.upper);
  }
  if (axis.can_stay()) use(axis.position, axis.position);
  if (axis.position > axis.lower) use(axis.lower, legal_below(axis, axis.position));
  if (axis.position < axis.upper) use(legal_above(axis, axis.position), axis.upper);
}

}  // namespace quadrabo
