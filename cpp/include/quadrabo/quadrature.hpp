// Gaussian quadrature rules.
#pragma once

#include "quadrabo/array.hpp"
#include "quadrabo/runtime.hpp"

namespace quadrabo {

inline constexpr Size max_quadrature_nodes = 4096;

struct Quadrature {
  Vector nodes;  // ascending, and symmetric about 0
  Vector weights;
};

// For the weight exp(-z^2) on the real line. Weights too small for a double come out as 0.
QUADRABO_API Quadrature gauss_hermite(Size count);

// For the weight 1 on [-1, 1].
QUADRABO_API Quadrature gauss_legendre(Size count);

}  // namespace quadrabo
