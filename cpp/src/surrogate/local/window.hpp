// The bounded set of rows from which the local models learn, so that a step's cost stays flat.
#pragma once

#include "region/geometry.hpp"

namespace quadrabo {

// In a row's objective. From `suspect` on, no model sees it.
enum class Trust {
  usual,
  confirmed,  // by a repeat
  suspect,    // it is surprisingly good, and waits for a repeat
  outlier,    // the other rows contradict it, for now
  refuted,    // by a repeat
};

struct Row {
  Vector point;
  // Per column of the measurements, and last the outcome. NaN if not measured, or not believed.
  Vector values, sds;
  double time = 0;
  double epoch = 0;   // how many jumps of the system came before it
  double serial = 0;  // how many rows did
  Vector told;        // the values, believed or not
  Trust trust = Trust::usual;
  double expected = NAN, error = NAN;  // the objective's forecast, and the miss in sds
  bool was_kept = false;               // whether it was measured to keep every limit
  bool kept = false;                   // and no later change of the system speaks against that
  bool broken = false;                 // whether it failed, or was measured to break a limit
  bool disappointing = false;          // whether it read far worse than was foreseen

  bool is_doubted(Size column) const {
    return std::isnan(values[column]) && !std::isnan(told[column]);
  }
  bool failed() const { return values.back() > 0; }
};

using Window = std::vector<Row>;  // the oldest first

// A moment at which the system is asked about.
struct Instant {
  double time = 0, epoch = 0;
};

// Those of a column that were measured.
Vector values_of(const Window& window, Size column);

Indices every_row(const Window& window);

// The rows that stay when only `capacity` may, ascending. If the system stands still, old rows go
// that lie far from `centre`. A few that broke a limit stay on, so that they are not tried again.
Indices rows_to_keep(const Geometry& geometry, const Window& window, Size capacity, View centre,
                     bool by_age);

}  // namespace quadrabo
