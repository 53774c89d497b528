#include "surrogate/observation/warp.hpp"

#include <algorithm>

#include "base/statistics.hpp"

namespace quadrabo {
namespace {

// A value is wild if the gap that parts it from the bulk is this many times the bulk's range.
constexpr double wild_gap = 10;

constexpr double least_range = 1e-320;  // a few thousand times the smallest double

// A warp makes a sum non-additive, yet while the parts are unresolved it often fits slightly
// better. So a full warp must gain this much log likelihood per value.
constexpr double bending_charge = 0.4;

constexpr Size early_values = 6;  // as many as the design of two knobs has

// The median of the first distinct values. A penalty that many of them share counts once.
double early_level(View values) {
  Vector first(values.begin(), values.begin() + std::min(values.size(), early_values));
  std::ranges::sort(first);
  const Size distinct = std::unique(first.begin(), first.end()) - first.begin();
  return distinct ? first[(distinct - 1) / 2] : 0;
}

}  // namespace

double Warp::to_latent(double value) const {
  const double u = (std::clamp(value, floor, ceiling) - origin) / spread;
  return ((u > 0 && std::isfinite(knee) ? knee * std::log1p(u / knee) : u) - mean) / sd;
}

double Warp::to_value(double latent) const {
  const double w = mean + sd * latent;
  if (w <= 0 || !std::isfinite(knee)) return origin + spread * w;
  return std::min(origin + spread * knee * std::expm1(w / knee), ceiling);
}

double Warp::slope(double latent) const {
  return spread * sd * std::exp(std::max(0.0, mean + sd * latent) / knee);
}

void Warp::cover(View values, double least_spread) {
  Vector sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  if (sorted.empty()) sorted.push_back(0);
  const Size count = sorted.size();
  // Many high values may be wild, as with a penalty. Many low ones are a discovery.
  Size low = count < 8 ? 0 : 1 + count / 50, high = count < 4 ? count - 1 : 3 * (count - 1) / 4;
  // Once a run has converged, most values crowd at the bottom. That must not make its first ones
  // wild.
  const double early = early_level(values);
  while (count >= 2 * early_values && high + 1 < count && sorted[high + 1] <= early) ++high;
  const auto joins = [&](double gap) {
    const double range = sorted[high] - sorted[low];
    return range == 0 || gap <= wild_gap * std::max(range, least_spread);
  };
  for (bool grown = true; grown;) {
    grown = false;
    while (high + 1 < count && joins(sorted[high + 1] - sorted[high])) ++high, grown = true;
    while (low > 0 && joins(sorted[low] - sorted[low - 1])) --low, grown = true;
  }
  double range = std::max(sorted[high] - sorted[low], least_spread);
  if (range < least_range) range = std::abs(sorted[0]) > least_range ? std::abs(sorted[0]) : 1;
  floor = sorted[low] - (low > 0 ? 1 : wild_gap) * range;
  ceiling = sorted[high] + (high + 1 < count ? 1 : wild_gap) * range;
  origin = std::max(sorted.front(), floor);
  spread = std::max(std::min(sorted.back(), ceiling) - origin, range);

  // Ties at the lowest value reward a falling knee without end. So it goes very low only where
  // many different values lie that low, as when they span many decades.
  const Size distinct = std::unique(sorted.begin(), sorted.end()) - sorted.begin();
  const double low_values = (sorted[(distinct + 2) / 4] - origin) / spread;
  least_knee = low_values > 0 ? std::clamp(0.01 * low_values, 1e-15, 1e-7) : 1e-7;
  knee = std::max(knee, least_knee);
}

void Warp::bend_at_median(View values) {
  const double middle = (median(values) - origin) / spread;
  knee = middle > 0 ? std::max(middle, least_knee) : 1;
}

void Warp::keep_apart(double limit, View values) {
  if (!std::isfinite(limit) || values.empty()) return;
  // A clipped value lands as far beyond the limit as the others lie before it.
  const double top = origin + spread;
  ceiling = std::max(ceiling, limit + std::max(limit - origin, spread));
  floor = std::min(floor, limit - std::max(top - limit, spread));
  const auto [lowest, highest] = std::ranges::minmax(values);
  origin = std::min(origin, std::max(lowest, floor));
  spread = std::max(top, std::min(highest, ceiling)) - origin;
}

double Warp::standardize(View values, Span latents) {
  mean = 0, sd = 1;
  if (values.empty()) return 0;
  double sum = 0, squares = 0;
  for (Size i = 0; i < values.size(); ++i) sum += latents[i] = to_latent(values[i]);
  mean = sum / values.size();
  for (double w : latents) squares += square(w - mean);
  sd = squares > 1e-20 ? std::sqrt(squares / values.size()) : 1;
  for (double& w : latents) w = (w - mean) / sd;
  return -sum / knee - values.size() * (std::log(sd) + bending_charge / (1 + knee));
}

}  // namespace quadrabo
