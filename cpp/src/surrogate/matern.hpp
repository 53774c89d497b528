// The Matern-5/2 kernel, in a form that vectorises.
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace quadrabo {

struct Radial {
  double value;
  double steepness;  // -2 times the derivative by the squared distance
};

// The distance is in lengthscales.
[[gnu::always_inline]] inline Radial radial(double variance, double squared_distance) {
  const double s = std::sqrt(5 * squared_distance), tail = variance * decay(s);
  return {(1 + s + s * s * (1.0 / 3)) * tail, 5.0 / 3 * (1 + s) * tail};
}

}  // namespace quadrabo
