#include "surrogate/additive/covariance.hpp"

#include <algorithm>
#include <cmath>

#include "features/spectrum.hpp"
#include "surrogate/additive/stretch.hpp"

namespace quadrabo {
namespace {

// Minus the derivative of log(correlation) by the offset, for one axis of a Matern group.
double matern_slope(double nu, double lengthscale, double offset) {
  const double rate = std::sqrt(2 * nu) / lengthscale, s = rate * std::abs(offset);
  const double ratio = nu < 1 ? (s > 0) : nu < 2 ? s / (1 + s) : s * (1 + s) / (3 + s * (3 + s));
  return std::copysign(rate * ratio, offset);
}

}  // namespace

double Kernel::variance(View x, Span gradient) const {
  double total = constant_variance;
  for (const Group& part : parts) total += part.variance;
  const double scale = 12.0 / x.size();
  double root = 1;
  for (Size i = 0; i < x.size(); ++i) root += choices[i] ? 0 : scale * square(x[i] - 0.5);
  for (Size i = 0; i < gradient.size(); ++i) {
    gradient[i] += choices[i] ? 0 : 4 * trend * root * scale * (x[i] - 0.5);
  }
  return total + trend * square(root);
}

double Kernel::remainder_variance() const {
  if (!remainder) return 0;
  double distance = 0;  // two uniform coordinates lie sqrt(1/6) apart, in the root mean square
  for (double lengthscale : parts.back().lengthscales) distance += 1 / (6 * square(lengthscale));
  return parts.back().variance * (1 - correlation(2.5, std::sqrt(distance))) + trend;
}

void Points::append(View x) {
  for (Size i = 0; i < x.size(); ++i) {
    knobs_[i].resize(round_up(size_ + 1, block));
    knobs_[i][size_] = x[i];
  }
  ++size_;
}

void Column::evaluate(const Kernel& kernel, View x, const Points& points, Size count) {
  x_.assign(x.begin(), x.end());
  count_ = count, stride_ = round_up(count, Points::block);
  reuse(data_, (4 + kernel.parts.size()) * stride_);
  const Stretch stretch(kernel, x, points, 0, stride_);
  const Size padded = stretch.count();
  double *total = write(0), *trend = write(1), *root = write(2), *steepness = write(3);
  stretch.trend_roots(root);
  for (Size j = 0; j < padded; ++j) {
    trend[j] = kernel.trend * square(root[j]);
    total[j] = constant_variance + trend[j];
  }
  for (Size index = 0; index < kernel.groups(); ++index) {
    stretch.values(kernel.parts[index], write(4 + index));
    add_scaled(1, {write(4 + index), padded}, {total, padded});
  }
  if (!kernel.remainder) return;
  const double variance = kernel.parts.back().variance;
  double* out = write(4 + kernel.groups());
  stretch.distances(kernel.parts.back(), out);
#pragma omp simd
  for (Size j = 0; j < padded; ++j) {
    const Radial term = radial(variance, out[j]);
    steepness[j] = term.steepness;
    total[j] += out[j] = term.value;
  }
}

void Column::pull_back(const Kernel& kernel, const Points& points, View coefficients,
                       Span gradient) const {
  const double* c = coefficients.data();
  for (Size index = 0; index < kernel.parts.size(); ++index) {
    const Group& group = kernel.parts[index];
    const double* height = (kernel.is_remainder(index) ? row(3) : part(index)).data();
    for (Size axis = 0; axis < group.knobs.size(); ++axis) {
      const Size knob = group.knobs[axis];
      if (kernel.choices[knob]) continue;
      const double lengthscale = group.lengthscales[axis], at = x_[knob], *p = points.knob(knob);
      double sum = 0;
      if (kernel.is_remainder(index) || group.nu == squared_exponential) {
#pragma omp simd reduction(+ : sum)
        for (Size j = 0; j < count_; ++j) sum += c[j] * height[j] * (at - p[j]);
        sum /= square(lengthscale);
      } else {
        for (Size j = 0; j < count_; ++j) {
          sum += c[j] * height[j] * matern_slope(group.nu, lengthscale, at - p[j]);
        }
      }
      gradient[knob] -= sum;
    }
  }
  const double* root = row(2).data();
  for (Size knob = 0; knob < x_.size() && kernel.trend > 0; ++knob) {
    const double* p = points.knob(knob);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size j = 0; j < count_; ++j) sum += c[j] * root[j] * (p[j] - 0.5);
    if (!kernel.choices[knob]) gradient[knob] += 24.0 / x_.size() * kernel.trend * sum;
  }
}

}  // namespace quadrabo
