#include "model/covariance.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "features/spectrum.hpp"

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
  for (Size i = 0; i < x.size(); ++i) knobs_[i].push_back(x[i]);
}

void Column::evaluate(const Kernel& kernel, View x, const Points& points, Size count) {
  dim_ = x.size(), count_ = count, stride_ = round_up(count, 8);
  reuse(data_, (4 + dim_ + kernel.parts.size()) * stride_);
  double *total = write(0), *trend = write(1), *root = write(2);
  std::fill_n(root, stride_, 1);
  for (Size i = 0; i < dim_; ++i) {
    const double* p = points.knob(i);
    double* offset = write(4 + i);
    const double at = x[i], lever = 12.0 / dim_ * (at - 0.5);
    std::fill(offset + count, offset + stride_, 0);
    if (kernel.choices[i]) {
      for (Size j = 0; j < count; ++j) offset[j] = at != p[j];
      continue;
    }
#pragma omp simd
    for (Size j = 0; j < count; ++j) {
      offset[j] = at - p[j];
      root[j] += lever * (p[j] - 0.5);
    }
  }
  for (Size j = 0; j < stride_; ++j) {
    trend[j] = kernel.trend * square(root[j]);
    total[j] = constant_variance + trend[j];
  }
  for (Size index = 0; index < kernel.parts.size(); ++index) add_part(kernel, index);
}

void Column::add_part(const Kernel& kernel, Size index) {
  const Group& group = kernel.parts[index];
  const Size count = stride_ & ~Size{7};
  const double variance = group.variance;
  double *total = write(0), *out = write(4 + dim_ + index);
  const bool product_matern = !kernel.is_remainder(index) && group.nu != squared_exponential;

  for (Size axis = 0; axis < group.knobs.size(); ++axis) {
    const double* offset = write(4 + group.knobs[axis]);
    if (product_matern) {
      const double rate = std::sqrt(2 * group.nu) / group.lengthscales[axis];
      const double linear = group.nu > 1, quadratic = (group.nu > 2) / 3.0;
      if (axis == 0) std::fill_n(out, count, variance);
#pragma omp simd
      for (Size j = 0; j < count; ++j) {
        const double s = rate * std::abs(offset[j]);
        out[j] *= (1 + s * (linear + s * quadratic)) * decay(s);
      }
    } else {
      const double rate = 0.5 / square(group.lengthscales[axis]);
#pragma omp simd
      for (Size j = 0; j < count; ++j) out[j] = (axis ? out[j] : 0) + rate * square(offset[j]);
    }
  }

  if (product_matern) {
    add_scaled(1, {out, count}, {total, count});
  } else if (kernel.is_remainder(index)) {
    double* steepness = write(3);
#pragma omp simd
    for (Size j = 0; j < count; ++j) {
      const double s = std::sqrt(10 * out[j]), tail = variance * decay(s);
      steepness[j] = 5.0 / 3 * (1 + s) * tail;
      total[j] += out[j] = (1 + s + s * s * (1.0 / 3)) * tail;
    }
  } else {
#pragma omp simd
    for (Size j = 0; j < count; ++j) total[j] += out[j] = variance * decay(out[j]);
  }
}

void Column::pull_back(const Kernel& kernel, const Points& points, View coefficients,
                       Span gradient) const {
  const double* c = coefficients.data();
  for (Size index = 0; index < kernel.parts.size(); ++index) {
    const Group& group = kernel.parts[index];
    const double* height = steepness(kernel, index).data();
    for (Size axis = 0; axis < group.knobs.size(); ++axis) {
      const Size knob = group.knobs[axis];
      const double lengthscale = group.lengthscales[axis];
      const double* offset = offsets(knob).data();
      double sum = 0;
      if (kernel.is_remainder(index) || group.nu == squared_exponential) {
#pragma omp simd reduction(+ : sum)
        for (Size j = 0; j < count_; ++j) sum += c[j] * height[j] * offset[j];
        sum /= square(lengthscale);
      } else {
        for (Size j = 0; j < count_; ++j) {
          sum += c[j] * height[j] * matern_slope(group.nu, lengthscale, offset[j]);
        }
      }
      if (!kernel.choices[knob]) gradient[knob] -= sum;
    }
  }
  const double* root = row(2).data();
  for (Size knob = 0; knob < dim_ && kernel.trend > 0; ++knob) {
    const double* p = points.knob(knob);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size j = 0; j < count_; ++j) sum += c[j] * root[j] * (p[j] - 0.5);
    if (!kernel.choices[knob]) gradient[knob] += 24.0 / dim_ * kernel.trend * sum;
  }
}

}  // namespace quadrabo
