#include "quadrabo/quadrature.hpp"

#include <cmath>
#include <numbers>

#include "base/check.hpp"
#include "base/linalg.hpp"

namespace quadrabo {
namespace {

// The outermost weights are some 1e6 times more sensitive than their nodes.
using Wide = long double;

// The orthonormal polynomials obey b[k] p[k+1] = z p[k] - b[k-1] p[k-1], and the weight function
// integrates to `mass`. The nodes are the eigenvalues of that recurrence (Golub and Welsch 1969),
// refined by Newton's method. A node's weight is 1 / sum_k p[k]^2.
template <class Recurrence>
Quadrature gauss(Size count, Wide mass, const Recurrence& coefficient) {
  if (count < 1 || count > max_quadrature_nodes) {
    refuse("asked for ", count, " nodes; expected 1 to ", max_quadrature_nodes);
  }
  std::vector<Wide> b(count), inverse(count);
  for (Size k = 0; k < count; ++k) inverse[k] = 1 / (b[k] = coefficient(Wide(k + 1)));
  Quadrature rule{tridiagonal_eigenvalues(Vector(b.begin(), b.end() - 1)), Vector(count)};

  for (Size i = count / 2; i < count; ++i) {
    Wide z = 2 * i + 1 == count ? 0 : rule.nodes[i];
    Wide weight = 0;
    for (int pass = 0; pass < 2; ++pass) {
      Wide previous = 0, value = 1, sum = 0;
      int shifts = 0;  // Hermite polynomials outgrow every floating-point type
      for (Size k = 0; k < count; ++k) {
        if (std::abs(value) > 0x1p200L) {
          value *= 0x1p-200L, previous *= 0x1p-200L, sum *= 0x1p-400L;
          ++shifts;
        }
        sum += value * value;
        const Wide next = (z * value - (k ? b[k - 1] * previous : 0)) * inverse[k];
        previous = value;
        value = next;
      }
      weight = std::ldexp(mass / sum, -400 * shifts);
      // At a root, Christoffel-Darboux gives the derivative: sum = b[n-1] p[n]' p[n-1].
      z -= value * b[count - 1] * previous / sum;
    }
    rule.nodes[count - 1 - i] = static_cast<double>(-z);
    rule.nodes[i] = static_cast<double>(z);
    rule.weights[i] = rule.weights[count - 1 - i] = static_cast<double>(weight);
  }
  return rule;
}

}  // namespace

Quadrature gauss_hermite(Size count) {
  return gauss(count, std::sqrt(std::numbers::pi_v<Wide>), [](Wide k) { return std::sqrt(k / 2); });
}

Quadrature gauss_legendre(Size count) {
  return gauss(count, 2, [](Wide k) { return k / std::sqrt(4 * k * k - 1); });
}

}  // namespace quadrabo
