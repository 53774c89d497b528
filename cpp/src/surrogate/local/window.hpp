// The bounded set of rows from which the local models learn, so that a step's cost stays flat.
#pragma once

#include "region/geometry.hpp"

namespace quadrabo {

struct Row {
  Vector point;
  // Per column of the measurements, and last the outcome. NaN if not measured.
  Vector values, sds;
  double time = 0;
  double epoch = 0;            // how many jumps of the system came before it
  bool kept = false;           // whether it was measured to keep every limit
  bool broken = false;         // whether it failed, or was measured to break a limit
  bool disappointing = false;  // whether, under drift, it read far worse than was foreseen

  bool failed() const { return values.back() > 0; }
};

using Window = std::vector<Row>;  // the oldest first

// A moment at which the system is asked about.
struct Instant {
  double time = 0, epoch = 0;
};

// Those of a column that were measured.
Vector values_of(const Window& window, Size column);

// The rows that stay when only `capacity` may, ascending. If the system stands still, old rows go
// that lie far from `centre`. A few that broke a limit stay on, so that they are not tried again.
Indices rows_to_keep(const Geometry& geometry, const Window& window, Size capacity, View centre,
                     bool by_age);

}  // namespace quadrabo
