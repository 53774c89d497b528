#include "surrogate/formula.hpp"

#include <cmath>

#include "base/check.hpp"
#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr Size blur_samples = 16;
// A finite difference's step: this part of the reading's sd, and of its size against rounding.
constexpr double step_by_sd = 1e-3, step_by_size = 1e-10;

}  // namespace

Formula::Formula(Vector targets, Vector weights)
    : width_(targets.size()), targets_(std::move(targets)), weights_(std::move(weights)) {
  if (!width_ || weights_.size() != width_) refuse("each target needs its weight");
}

Formula::Formula(Size width, Batch batch)
    : width_(width), batch_(std::move(batch)), normals_(normals(blur_samples, width)) {
  if (!width_) refuse("a formula needs a reading");
}

Matrix Formula::normals(Size samples, Size width) {
  Matrix all(samples, width);
  Random random(0);
  Vector half(samples / 2);
  for (Size i = 0; i < width; ++i) {
    random.fill_normal(half);
    const double scale = std::sqrt(half.size() / dot(half, half));
    for (Size s = 0; s < half.size(); ++s) all[2 * s + 1][i] = -(all[2 * s][i] = scale * half[s]);
  }
  return all;
}

void Formula::evaluate(Rows readings, Span values) const {
  if (readings.width != width_) refuse("the formula takes ", width_, " readings");
  check_output(values, readings.count);
  if (batch_) return batch_(readings, values);
  for (Size row = 0; row < readings.count; ++row) {
    values[row] = 0;
    for (Size i = 0; i < width_; ++i) {
      values[row] += weights_[i] * std::abs(readings[row][i] - targets_[i]);
    }
  }
}

// E |d + sd Z| = d erf(z) + sd sqrt(2 / pi) exp(-z^2), with z = d / (sd sqrt 2).
double Formula::blurred(View mean, View sd, Span by_mean, Span by_sd) const {
  if (batch_) return sampled(mean, sd, by_mean, by_sd);
  double total = 0;
  for (Size i = 0; i < width_; ++i) {
    const double d = mean[i] - targets_[i], z = d == 0 ? 0 : d / (std::numbers::sqrt2 * sd[i]);
    const double lean = std::erf(z), hump = std::sqrt(2 / std::numbers::pi) * std::exp(-z * z);
    total += weights_[i] * (d * lean + sd[i] * hump);
    if (!by_mean.empty()) by_mean[i] = weights_[i] * lean, by_sd[i] = weights_[i] * hump;
  }
  return total;
}

// One batch holds each sample, and behind it the same with each reading moved a little.
double Formula::sampled(View mean, View sd, Span by_mean, Span by_sd) const {
  const Size stride = 1 + by_mean.size();
  Matrix readings(blur_samples * stride, width_);
  Vector values(readings.rows()), steps(width_);
  for (Size i = 0; i < width_; ++i) {
    steps[i] = step_by_sd * sd[i] + step_by_size * std::abs(mean[i]) + 1e-300;
    for (Size row = 0; row < readings.rows(); ++row) {
      const double moved = row % stride == 1 + i ? steps[i] : 0;
      readings[row][i] = mean[i] + sd[i] * normals_[row / stride][i] + moved;
    }
  }
  batch_(readings, values);
  double total = 0;
  for (Size i = 0; i < by_mean.size(); ++i) by_mean[i] = by_sd[i] = 0;
  for (Size s = 0; s < blur_samples; ++s) {
    total += values[s * stride] / blur_samples;
    for (Size i = 0; i < by_mean.size(); ++i) {
      const double slope = (values[s * stride + 1 + i] - values[s * stride]) / steps[i];
      if (!std::isfinite(slope)) continue;
      by_mean[i] += slope / blur_samples, by_sd[i] += slope * normals_[s][i] / blur_samples;
    }
  }
  return total;
}

}  // namespace quadrabo
