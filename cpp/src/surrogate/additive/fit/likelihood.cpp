#include "surrogate/additive/fit/likelihood.hpp"

#include <algorithm>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "surrogate/additive/stretch.hpp"

namespace quadrabo {
namespace {

// A tile's sums stay in the first cache, and its points in the second.
constexpr Size tile_rows = 16, tile_columns = 256;

// The factor by which every number in `own` exceeds that in `other`, or 0 if there is none.
double common_ratio(View own, View other) {
  if (own.empty() || own.size() != other.size()) return 0;
  const double ratio = own[0] / other[0];
  const auto agree = [=](double a, double b) { return std::abs(a / b / ratio - 1) < 1e-14; };
  return std::ranges::equal(own, other, agree) ? ratio : 0;
}

// The variances and the lengthscales of the one-knob groups.
std::pair<Vector, Vector> knob_values(const Kernel& kernel) {
  std::pair<Vector, Vector> values;
  for (const Group& group : std::span(kernel.parts).first(kernel.groups())) {
    if (group.knobs.size() > 1) continue;
    values.first.push_back(group.variance);
    values.second.push_back(group.lengthscales[0]);
  }
  return values;
}

void copy_scaled(double factor, const double* from, Size count, double* to) {
#pragma omp simd
  for (Size j = 0; j < count; ++j) to[j] = factor * from[j];
}

}  // namespace

// The factors on the triangles of `like`, or 0 where one must be worked out anew.
struct Likelihood::Shortcut {
  const Likelihood* like;
  double knobs = 0, distances = 0, roots = 0;

  Shortcut(const Kernel& own, const Likelihood* like) : like(like) {
    if (!like) return;
    const Kernel& other = like->hyper().kernel;
    const auto ours = knob_values(own), theirs = knob_values(other);
    if (ours.second == theirs.second) knobs = common_ratio(ours.first, theirs.first);
    if (!own.remainder || !other.remainder) return;
    distances =
        square(common_ratio(other.parts.back().lengthscales, own.parts.back().lengthscales));
    roots = other.trend > 0;
  }
};

Sample::Sample(const AdditiveOptions& options, const Data& data, const Indices& rows)
    : points(0, data.table.width), by_knob(options.geometry) {
  for (Size row : rows) {
    points.append(one_row(data.point(row)));
    by_knob.append(data.point(row));
    values.push_back(data.value(row));
    sds.push_back(data.sd(row));
  }
}

Likelihood::Likelihood(const Sample& sample, const AdditiveOptions& options, Hyper hyper,
                       const Likelihood* like)
    : sample_(&sample),
      hyper_(std::move(hyper)),
      latents_(sample.values.size()),
      factor_(latents_.size(), latents_.size()),
      knobs_(latents_.size()),
      knob_slopes_(latents_.size()),
      distances_(latents_.size()),
      roots_(latents_.size()),
      log_jacobian_(hyper_.warp.standardize(sample.values, latents_)) {
  apply_fixed(options, hyper_);
  const Shortcut shortcut(hyper_.kernel, like);
  const Size count = latents_.size(), bands = (count + tile_rows - 1) / tile_rows;
  parallel_for(bands, 0.3 * count * count * hyper_.kernel.parts.size(), [&](Size band) {
    const Size top = (bands - 1 - band) * tile_rows, end = std::min(top + tile_rows, count);
    for (Size first = 0; first < end; first += tile_columns) {
      for (Size a = top; a < end; ++a) fill(a, first, shortcut);
    }
  });
  for (Size a = 0; a < count; ++a) {
    factor_[a][a] +=
        nugget * factor_[a][a] + row_noise(options, hyper_, latents_[a], sample.sds[a]);
  }
  if (!cholesky(factor_)) return;
  alpha_ = latents_;
  solve(factor_, alpha_);
  value_ = dot(alpha_, alpha_) / 2 - log_jacobian_;
  for (Size a = 0; a < count; ++a) value_ += std::log(factor_[a][a]);
  solve_transposed(factor_, alpha_);
}

[[gnu::flatten]] void Likelihood::fill(Size a, Size first, const Shortcut& shortcut) {
  const Kernel& kernel = hyper_.kernel;
  const Stretch stretch(kernel, sample_->points[a], sample_->by_knob, first,
                        std::min(tile_columns, Triangle::width(a) - first));
  const Size count = stretch.count();
  double *knobs = knobs_[a] + first, *slopes = knob_slopes_[a] + first;
  double *distances = distances_[a] + first, *roots = roots_[a] + first;
  alignas(64) double total[tile_columns], values[tile_columns];
  for (double* sum : {knobs, slopes, +total}) std::fill_n(sum, count, 0);
  if (shortcut.knobs) {
    copy_scaled(shortcut.knobs, shortcut.like->knobs_[a] + first, count, knobs);
    copy_scaled(shortcut.knobs, shortcut.like->knob_slopes_[a] + first, count, slopes);
  }

  for (Size part = 0; part < kernel.groups(); ++part) {
    const Group& group = kernel.parts[part];
    if (group.knobs.size() == 1 && shortcut.knobs) continue;
    if (group.knobs.size() > 1 || group.nu != squared_exponential) {
      stretch.values(group, values);
      add_scaled(1, {values, count}, {group.knobs.size() > 1 ? total : knobs, count});
      continue;
    }
    const double variance = group.variance, rate = half_log2e / square(group.lengthscales[0]);
    stretch.along(group.knobs[0], [=](Size j, double offset) {
      const double exponent = rate * square(offset), value = variance * halving(exponent);
      knobs[j] += value;
      slopes[j] += exponent * value;
    });
  }
  if (kernel.remainder) {
    if (shortcut.distances) {
      copy_scaled(shortcut.distances, shortcut.like->distances_[a] + first, count, distances);
    } else {
      stretch.distances(kernel.parts.back(), distances);
    }
    if (shortcut.roots) {
      std::copy_n(shortcut.like->roots_[a] + first, count, roots);
    } else {
      stretch.trend_roots(roots);
    }
    const double variance = kernel.parts.back().variance, trend = kernel.trend;
#pragma omp simd
    for (Size j = 0; j < count; ++j) {
      total[j] += radial(variance, distances[j]).value + trend * square(roots[j]);
    }
  }
  double* out = factor_[a].data() + first;
  for (Size j = 0; j < std::min(count, a + 1 - first); ++j) {
    out[j] = constant_variance + total[j] + knobs[j];
  }
}

}  // namespace quadrabo
