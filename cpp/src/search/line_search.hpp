// The global optimiser for one continuous knob, where interpolation bounds a path far more tightly
// than a box's centre does.
#pragma once

#include "quadrabo/search.hpp"
#include "search/frontier.hpp"

namespace quadrabo {

// Whether search_line can take this axis: it is continuous, and its cost is linear.
inline bool is_line(const Axis& axis) {
  return !axis.levels && (axis.growth <= 0 || axis.weight == 0);
}

// As branch_and_bound, for blocks that have `knob` as their only one.
Bounds search_line(const Path& path, std::span<const Size> blocks, Size knob, const Axis& axis,
                   double tolerance, Size max_work, Span x);

}  // namespace quadrabo
