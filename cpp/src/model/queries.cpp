// What a Model can be asked.
#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "model/fit/learn.hpp"
#include "model/solver.hpp"
#include "quadrabo/quadrature.hpp"

namespace quadrabo {
namespace {

constexpr Size share_points = 2048;

}  // namespace

// Fitted hyperparameters are treated as known, which makes intervals too narrow. This is the least
// factor on the variance with which 95% intervals would have held 95% of the recent measurements.
double Model::widening() const {
  const std::vector<Forecast>& forecasts = state_->forecasts;
  if (forecasts.size() < 20 || options_.groups[0].variance != learned) return 1;
  Vector needed;
  for (const Forecast& forecast : forecasts) needed.push_back(forecast.widening);
  // The rank that covers a new measurement 95% of the time, as in conformal prediction.
  const auto quantile =
      needed.begin() + static_cast<Size>(std::ceil(0.95 * (needed.size() + 1)) - 1);
  std::ranges::nth_element(needed, quantile);
  return std::clamp(*quantile, 1.0, 9.0);
}

void Model::predict(Rows points, Span mean, Span sd) const {
  check_points(points, dim());
  check_output(mean, points.count);
  check_output(sd, points.count);
  static const Quadrature rule = gauss_hermite(12);
  const Warp& warp = state_->hyper.warp;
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

double Model::noise() const {
  return options_.noise.value_or(latent_noise() * state_->hyper.warp.slope(0));
}

Moments Model::latent(View x, Slopes slopes) const { return solver_->predict(x, slopes, true); }
double Model::latent_mean(View x, Span gradient) const { return solver_->mean(x, gradient); }
double Model::latent_noise() const { return std::sqrt(state_->hyper.noise_variance); }
double Model::to_latent(double value) const { return state_->hyper.warp.to_latent(value); }
double Model::unit() const { return state_->hyper.warp.slope(-HUGE_VAL); }
double Model::information_gain() const { return solver_->weights().information_gain(); }
Size Model::feature_count() const { return solver_->weights().size(); }
std::vector<Forecast> Model::forecasts() const { return state_->forecasts; }
Size Model::fits() const { return state_->fits; }

std::pair<Rows, View> Model::latest(Size count) const {
  count = std::min(count, values_.size());
  return {Rows(points_).slice(values_.size() - count, count), View(values_).last(count)};
}

double Model::recent_error() const {
  const std::span<const Forecast> all = state_->forecasts;
  const auto recent = all.last(std::min<Size>(all.size(), 30));
  double sum = 0;
  for (const Forecast& f : recent) sum += square(to_latent(f.measured) - to_latent(f.expected));
  return recent.empty() ? 0 : sum / recent.size();
}

Draw Model::draw(std::uint64_t seed, double scale) {
  if (!(scale >= 0 && scale <= 1e100)) refuse("scale is ", scale, "; expected 0 or more");
  return solver_->draw(seed, scale);
}

std::vector<Group> Model::groups() const {
  const Kernel& kernel = state_->hyper.kernel;
  return {kernel.parts.begin(), kernel.parts.begin() + kernel.groups()};
}

// A part's share is its covariance with the whole, so the shares add up to 1 even where parts
// overlap and partly cancel.
Vector Model::shares() const {
  const Size parts = state_->hyper.kernel.groups() + 1;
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
