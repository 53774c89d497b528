#include "surrogate/observation/failures.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr Size recent_outcomes = 32, outcomes_to_compare = 100;

}  // namespace

Bound failure_bound(const Surrogate& model, Rows points, View outcomes, double risk) {
  const Size count = outcomes.size();
  double safest = HUGE_VAL;
  for (Size row = count - std::min(count, recent_outcomes); row < count; ++row) {
    if (outcomes[row] > 0) continue;
    safest = std::min(safest, model.to_value(model.latent_mean(points[row])));
  }
  // Outcomes run from -1 to 1, so a chance counts twice.
  return {&model, safest == HUGE_VAL ? 0 : std::max(-1.0, safest) + 2 * risk, 1};
}

bool failures_lie_together(const Geometry& geometry, Rows points, View outcomes) {
  const Size count = outcomes.size(), first = count - std::min(count, outcomes_to_compare);
  double mean = 0, agreement = 0, variance = 0;
  for (Size row = first; row < count; ++row) mean += outcomes[row] / (count - first);
  for (Size row = first + 1; row < count; ++row) {
    double nearest = HUGE_VAL, neighbour = 0;
    for (Size earlier = first; earlier < row; ++earlier) {
      const double apart = geometry.separation(points[row], points[earlier]);
      if (apart < nearest) nearest = apart, neighbour = outcomes[earlier] - mean;
    }
    agreement += (outcomes[row] - mean) * neighbour;
    variance += (1 - square(mean)) * square(neighbour);
  }
  return agreement > std::sqrt(variance);
}

}  // namespace quadrabo
