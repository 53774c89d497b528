#include "surrogate/additive/covariance.hpp"

#include <algorithm>
#include <cmath>

#include "features/spectrum.hpp"
#include "surrogate/additive/stretch.hpp"

namespace quadrabo {
namespace {

constexpr double descriptor_distance = 0.5;  // between two values, in the root mean square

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
  const auto lever = [&](Size i) { return has_trend(i) ? (*geometry)[i].rank(x[i]) - 0.5 : 0; };
  double root = 1;
  for (Size i = 0; i < x.size(); ++i) root += scale * square(lever(i));
  for (Size i = 0; i < gradient.size(); ++i) gradient[i] += 4 * trend * root * scale * lever(i);
  return total + trend * square(root);
}

double Kernel::remainder_variance() const {
  if (!remainder) return 0;
  double distance = 0;  // two uniform coordinates lie sqrt(1/6) apart, in the root mean square
  for (double lengthscale : parts.back().lengthscales) distance += 1 / (6 * square(lengthscale));
  return parts.back().variance * (1 - correlation(2.5, std::sqrt(distance))) + trend;
}

Points::Points(std::shared_ptr<const Geometry> geometry)
    : geometry_(std::move(geometry)), knobs_(geometry_->dim()) {
  for (const Knob& knob : geometry_->knobs()) {
    coordinates_.emplace_back(knob.descriptors ? knob.descriptors->cols() : 2 * knob.is_periodic);
  }
}

void Points::locate(const Knob& knob, double x, double* coordinates) {
  if (knob.is_periodic) {
    const auto [sine, cosine] = sin_cos(2 * std::numbers::pi * x);
    coordinates[0] = cosine / (2 * std::numbers::pi),
    coordinates[1] = sine / (2 * std::numbers::pi);
  } else if (knob.descriptors) {
    const Size last = knob.descriptors->rows() - 1;
    const View row = (*knob.descriptors)[std::lround(std::clamp(x, 0.0, 1.0) * last)];
    for (Size i = 0; i < row.size(); ++i) coordinates[i] = descriptor_distance * row[i];
  }
}

void Points::append(View x) {
  const auto put = [&](AlignedVector& column, double value) {
    column.resize(round_up(size_ + 1, block));
    column[size_] = value;
  };
  for (Size i = 0; i < x.size(); ++i) {
    double own[most_coordinates];
    locate((*geometry_)[i], x[i], own);
    put(knobs_[i], (*geometry_)[i].rank(x[i]));
    for (Size k = 0; k < coordinates_[i].size(); ++k) put(coordinates_[i][k], own[k]);
  }
  ++size_;
}

void Column::evaluate(const Kernel& kernel, View x, const Points& points, Size count, Size first) {
  x_.assign(x.begin(), x.end());
  first_ = first, count_ = count, stride_ = round_up(count, Points::block);
  reuse(data_, (4 + kernel.parts.size()) * stride_);
  const Stretch stretch(kernel, x, points, first, stride_);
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
  thread_local AlignedVector buffer;
  const Span weights = reuse(buffer, count_);
  // Sets the weights to the coefficients times a row, and returns their sum.
  const auto weigh = [c = coefficients.data(), weights](View heights) {
#pragma omp simd
    for (Size j = 0; j < weights.size(); ++j) weights[j] = c[j] * heights[j];
    return dot(c, heights.data(), weights.size());
  };
  for (Size index = 0; index < kernel.parts.size(); ++index) {
    const Group& group = kernel.parts[index];
    const bool is_smooth = kernel.is_remainder(index) || group.nu == squared_exponential;
    const double total = weigh(kernel.is_remainder(index) ? row(3) : part(index));
    for (Size axis = 0; axis < group.knobs.size(); ++axis) {
      const Size knob = group.knobs[axis];
      if (kernel.choices[knob]) continue;
      const double lengthscale = group.lengthscales[axis], *p = points.knob(knob) + first_;
      const Knob& kind = (*kernel.geometry)[knob];
      const double at = kind.rank(x_[knob]);  // whose slope is taken as 1
      double sum = 0;
      if (kind.is_periodic) {
        for (Size j = 0; j < count_; ++j) {
          const auto [sine, cosine] = sin_cos(std::numbers::pi * (at - p[j]));
          const double chord = sine / std::numbers::pi;
          sum += weights[j] * cosine *
                 (is_smooth ? chord / square(lengthscale)
                            : matern_slope(group.nu, lengthscale, chord));
        }
      } else if (is_smooth) {
        sum = (at * total - dot(weights.data(), p, count_)) / square(lengthscale);
      } else {
        for (Size j = 0; j < count_; ++j) {
          sum += weights[j] * matern_slope(group.nu, lengthscale, at - p[j]);
        }
      }
      gradient[knob] -= sum;
    }
  }
  if (!(kernel.trend > 0)) return;
  const double total = weigh(row(2));
  for (Size knob = 0; knob < x_.size(); ++knob) {
    if (!kernel.has_trend(knob)) continue;
    const double sum = dot(weights.data(), points.knob(knob) + first_, count_) - total / 2;
    gradient[knob] += 24.0 / x_.size() * kernel.trend * sum;
  }
}

}  // namespace quadrabo
