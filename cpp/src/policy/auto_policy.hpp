// The default policy's decisions, for the Python optimiser and the native Tuner alike.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

struct Situation {
  Size number;  // of this ask, from 1
  Size budget;  // 0 if it is not known
  Size dim;
  bool has_cost;
  bool pending;         // other points are being measured
  double recent_error;  // see Model
};

struct Plan {
  bool bound;  // minimise mean - width * sd, and not a draw whose scale is `width`
  double width;
  double cost_weight;   // the part of a move's cost that counts against this one step
  bool scouts = false;  // a point from scout() goes before all that
  bool roams = false;
  double home_weight = 0;  // cost_weight, for the move to the point that it roams from
};

// Seeks the best point when moves are free, and the lowest total when they are not.
Plan auto_policy(const Situation& now);

}  // namespace quadrabo
