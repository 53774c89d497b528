// One term of an additive kernel.
#pragma once

#include <limits>

#include "quadrabo/array.hpp"

namespace quadrabo {

// The smoothness `nu` at which a Matern kernel becomes the squared exponential.
inline constexpr double squared_exponential = std::numeric_limits<double>::infinity();

// k(x, y) = variance * prod_i correlation(|x - y|[knobs[i]] / lengthscales[i]), on the unit cube.
struct Group {
  Indices knobs;
  Vector lengthscales;
  double variance = 1;
  double nu = squared_exponential;  // or 0.5, 1.5, 2.5
};

}  // namespace quadrabo
