// What the default policy does in a step: which search, how wide, and at what weight of the cost.
#pragma once

#include "policy/choose.hpp"

namespace quadrabo {

struct Plan {
  bool bound = false;  // minimise mean - width * sd, and not a draw whose scale is `width`
  double width = 0;
  double cost_weight = 0;  // the part of a move's cost that counts against this one step
  bool scouts = false;     // a point from scout() goes before all that
  bool roams = false;
  double home_weight = 0;  // cost_weight, for the move to the point that it roams from
};

// Seeks the best point when moves are free, and the lowest total when they are not.
Plan auto_policy(const Models& models, const Situation& now);

}  // namespace quadrabo
