// What an AdditiveModel can be asked.
#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "quadrabo/quadrature.hpp"
#include "surrogate/additive/additive_model.hpp"

namespace quadrabo {
namespace {

constexpr Size share_points = 2048;
constexpr Size fewest_to_judge = 10;  // forecasts
constexpr Size unjudged_rows = 10;    // the longest initial design

}  // namespace

// Fitted hyperparameters are treated as known, which makes intervals too narrow. This is the least
// factor on the variance with which 95% intervals would have held 95% of the recent measurements.
double AdditiveModel::widening() const {
  const std::vector<Forecast>& forecasts = state_.forecasts;
  if (forecasts.size() < 20 || options_.groups[0].variance != learned) return 1;
  Vector needed;
  for (const Forecast& forecast : forecasts) needed.push_back(forecast.widening);
  // The rank that covers a new measurement 95% of the time, as in conformal prediction.
  const auto quantile =
      needed.begin() + static_cast<Size>(std::ceil(0.95 * (needed.size() + 1)) - 1);
  std::ranges::nth_element(needed, quantile);
  return std::clamp(*quantile, 1.0, 9.0);
}

void AdditiveModel::predict(Rows points, Span mean, Span sd) const {
  check_points(points, dim());
  check_output(mean, points.count);
  check_output(sd, points.count);
  static const Quadrature rule = gauss_hermite(12);
  const Warp& warp = state_.hyper.warp;
  const double factor = widening();
  parallel_rows(points.count, 200.0 * std::min<Size>(size(), 500), [&](Size row) {
    const Moments latent = solver_->predict(points[row], {}, false);
    const double centre = warp.to_value(latent.mean), width = std::sqrt(factor * latent.variance);
    double shift = 0, squares = square(warp.sd * width);
    if (std::isfinite(warp.knee)) {
      squares = 0;
      for (Size i = 0; i < rule.nodes.size(); ++i) {
        const double value =
            warp.to_value(latent.mean + std::numbers::sqrt2 * width * rule.nodes[i]);
        const double weight = rule.weights[i] * std::numbers::inv_sqrtpi;
        shift += weight * (value - centre) / warp.spread;
        squares += weight * square((value - centre) / warp.spread);
      }
    }
    mean[row] = centre + warp.spread * shift;
    sd[row] = warp.spread * std::sqrt(std::max(0.0, squares - square(shift)));
  });
}

Belief AdditiveModel::difference_from(View centre) const {
  return [this, from = Vector(centre.begin(), centre.end()), level = latent_mean(centre)](
             View x, Slopes slopes) {
    constexpr double step = 1e-5;  // of a central difference
    Vector moved(x.begin(), x.end());
    const auto variance_with = [&](Size knob, double shift) {
      moved[knob] = x[knob] + shift;
      const double variance = solver_->contrast_variance(moved, from);
      moved[knob] = x[knob];
      return variance;
    };
    for (Size knob = 0; knob < slopes.mean.size(); ++knob) {
      slopes.mean[knob] = 0;
      slopes.variance[knob] = (variance_with(knob, step) - variance_with(knob, -step)) / (2 * step);
    }
    return Moments{latent_mean(x, slopes.mean) - level, solver_->contrast_variance(x, from)};
  };
}

double AdditiveModel::noise() const {
  return options_.noise.value_or(latent_noise() * state_.hyper.warp.slope(0));
}

double AdditiveModel::recent_error() const {
  const std::span<const Forecast> all = state_.forecasts;
  const auto recent = all.last(std::min<Size>(all.size(), 30));
  double sum = 0;
  for (const Forecast& f : recent) sum += square(to_latent(f.measured) - to_latent(f.expected));
  return recent.empty() ? 0 : sum / recent.size();
}

std::span<const Forecast> AdditiveModel::fair_forecasts() const {
  const std::span<const Forecast> all = state_.forecasts;
  return all.last(std::min(all.size(), size() - std::min(size(), unjudged_rows)));
}

Skill AdditiveModel::skill() const {
  const std::span<const Forecast> all = fair_forecasts();
  if (all.size() < fewest_to_judge) return {};
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &Forecast::measured);
  const double range = highest.measured - lowest.measured;  // dividing by it keeps squares finite
  double mean = 0, covered = 0, errors = 0, variation = 0;
  for (const Forecast& f : all) mean += f.measured / all.size(), covered += f.covered;
  for (const Forecast& f : all) {
    errors += square((f.measured - f.expected) / range);
    variation += square((f.measured - mean) / range);
  }
  variation =
      std::max(variation, all.size() * variance_ * square(state_.hyper.warp.spread / range));
  return {range > 0 ? 1 - errors / variation : NAN, covered / all.size()};
}

const Draw& AdditiveModel::draw(std::uint64_t seed, double scale) {
  if (!(scale >= 0 && scale <= 1e100)) refuse("scale is ", scale, "; expected 0 or more");
  return solver_->draw(seed, scale);
}

Draw AdditiveModel::lasting_draw(std::uint64_t seed, double scale) {
  Draw copy = draw(seed, scale);
  if (copy.whole) {
    copy.whole = [kept = solver_, whole = copy.whole](View x, Span to) { return whole(x, to); };
  }
  return copy;
}

std::vector<Group> AdditiveModel::groups() const {
  const Kernel& kernel = state_.hyper.kernel;
  return {kernel.parts.begin(), kernel.parts.begin() + kernel.groups()};
}

// A part's share is its covariance with the whole, so the shares add up to 1 even where parts
// overlap and partly cancel.
Vector AdditiveModel::shares() const {
  const Size parts = state_.hyper.kernel.groups() + 1;
  Matrix values(share_points, parts);
  Vector x(dim()), totals(share_points), shares(parts);
  Random random(0);
  double mean = 0, variance = 0;
  for (Size row = 0; row < share_points; ++row) {
    check_interrupt();
    for (Size i = 0; i < dim(); ++i) {
      const double u = random.uniform(), choices = options_.choices[i];
      x[i] = choices > 1 ? std::floor(u * choices) / (choices - 1) : u;
    }
    solver_->add_parts(x, values[row]);
    for (double value : values[row]) totals[row] += value;
    mean += totals[row] / share_points;
  }
  for (Size row = 0; row < share_points; ++row) add_scaled(totals[row] - mean, values[row], shares);
  for (double& share : shares) variance += share = std::max(share, 0.0);
  for (double& share : shares) share = variance > 1e-20 ? share / variance : 0;
  return shares;
}

}  // namespace quadrabo
