#include "search/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

constexpr Size memory = 10;
constexpr double first_step = 0.05;  // of the unit cube's side

struct Pair {
  Vector step, change;  // of the point and of the gradient
  double curvature;     // step . change
};

// The two-loop recursion: `direction` goes in as the gradient, and comes out as H^-1 times it.
void apply_inverse_hessian(const std::deque<Pair>& pairs, Vector& direction) {
  std::array<double, memory> factors;
  for (Size i = pairs.size(); i-- > 0;) {
    factors[i] = dot(pairs[i].step, direction) / pairs[i].curvature;
    add_scaled(-factors[i], pairs[i].change, direction);
  }
  const double scale = pairs.empty()
                           ? first_step / std::sqrt(dot(direction, direction))
                           : pairs.back().curvature / dot(pairs.back().change, pairs.back().change);
  for (double& entry : direction) entry *= scale;
  for (Size i = 0; i < pairs.size(); ++i) {
    add_scaled(factors[i] - dot(pairs[i].change, direction) / pairs[i].curvature, pairs[i].step,
               direction);
  }
}

}  // namespace

double lbfgs(const Function& function, View lower, View upper, Vector& x, Size iterations) {
  const Size dim = x.size();
  Vector gradient(dim), direction(dim), next(dim), next_gradient(dim);
  std::deque<Pair> pairs;
  double value = function(x, gradient);
  const double start_value = value;
  const auto pinned = [&](Size i) {
    return (x[i] <= lower[i] && gradient[i] >= 0) || (x[i] >= upper[i] && gradient[i] <= 0);
  };

  for (Size iteration = 0; iteration < iterations; ++iteration) {
    check_interrupt();
    for (Size i = 0; i < dim; ++i) direction[i] = pinned(i) ? 0 : gradient[i];
    apply_inverse_hessian(pairs, direction);
    if (!std::isfinite(dot(direction, direction))) break;  // also where the gradient is zero

    double length = 1, next_value = value;
    bool accepted = false;
    for (int attempt = 0; attempt < 10 && !accepted; ++attempt) {
      double expected = 0;
      for (Size i = 0; i < dim; ++i) {
        next[i] = pinned(i) ? x[i] : std::clamp(x[i] - length * direction[i], lower[i], upper[i]);
        expected += gradient[i] * (next[i] - x[i]);
      }
      std::ranges::fill(next_gradient, 0);
      next_value = function(next, next_gradient);
      accepted = next_value < value + 1e-4 * std::min(expected, 0.0);
      const double parabola = -expected / (2 * (next_value - value - expected));
      length *= parabola > 0.1 ? std::min(parabola, 0.5) : 0.1;
    }
    if (!accepted) {
      if (pairs.empty()) break;
      pairs.clear();
      continue;
    }

    Pair pair{next, next_gradient, 0};
    add_scaled(-1, x, pair.step);
    for (Size i = 0; i < dim; ++i) pair.change[i] = pinned(i) ? 0 : pair.change[i] - gradient[i];
    pair.curvature = dot(pair.step, pair.change);
    if (pair.curvature > 0) {
      if (pairs.size() == memory) pairs.pop_front();
      pairs.push_back(std::move(pair));
    }
    const double gain = value - next_value;
    x.swap(next);
    gradient.swap(next_gradient);
    value = next_value;
    // A caller that allows many iterations wants many digits.
    if (gain < (iterations > 100 ? 1e-12 : 1e-5) * (start_value - value)) break;
  }
  return value;
}

}  // namespace quadrabo
