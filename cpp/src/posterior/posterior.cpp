#include "quadrabo/posterior.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace quadrabo {
namespace {

thread_local AlignedVector feature_buffer, weight_buffer;

double floored(const FourierFeatures* features, double noise) {
  if (!features) refuse("a posterior needs features");
  if (!(noise >= 0 && noise <= 1e100)) {
    refuse("noise is ", noise, "; expected a standard deviation from 0 to 1e100");
  }
  double variance = 0;
  for (const Block& block : features->blocks()) variance += block.group.variance;
  return std::max(noise, noise_floor * std::sqrt(variance));
}

}  // namespace

Posterior::Posterior(std::shared_ptr<const FourierFeatures> features, double noise)
    : features_(std::move(features)),
      noise_(floored(features_.get(), noise)),
      weights_(features_->size()) {}

Moments Posterior::update(View x, double value) { return update(x, value, 0); }
void Posterior::update(Rows points, View values) { update(points, values, {}); }

Moments Posterior::update(View x, double value, double sd) {
  check_sds({&sd, 1}, 1);
  check_data({x.data(), 1, x.size()}, {&value, 1}, features_->dim());
  const Span row = reuse(feature_buffer, weights_.size());
  features_->evaluate(x, row);
  return weights_.update(row, value, square(std::max(noise_, sd)));
}

void Posterior::update(Rows points, View values, View sds) {
  check_sds(sds, points.count);
  const auto sd = [&](Size row) { return sds.empty() ? 0 : sds[row]; };
  check_data(points, values, features_->dim());
  if (points.count <= 8) {  // over too soon to need a copy against interrupts
    for (Size i = 0; i < points.count; ++i) update(points[i], values[i], sd(i));
    return;
  }
  weights_.update(points.count, [&](Size first, Matrix& rows) {
    for (Size i = 0; i < rows.rows(); ++i) {
      const double precision = 1 / std::max(noise_, sd(first + i));
      features_->evaluate(points[first + i], rows[i]);
      rows[i].back() = values[first + i];
      for (double& entry : rows[i]) entry *= precision;
    }
  });
}

Moments Posterior::predict(View x, Slopes slopes) const {
  check_points({x.data(), 1, x.size()}, features_->dim());
  const Span row = reuse(feature_buffer, weights_.size());
  const Span covariance = reuse(weight_buffer, slopes.variance.empty() ? 0 : weights_.size());
  features_->evaluate(x, row);
  const Moments moments{dot(row, weights_.mean()), weights_.variance(row, covariance)};
  if (!slopes.mean.empty()) features_->pull_back(row, weights_.mean(), slopes.mean);
  if (!slopes.variance.empty()) {
    features_->pull_back(row, covariance, slopes.variance);
    for (double& slope : slopes.variance) slope *= 2;
  }
  return moments;
}

void Posterior::predict(Rows points, Span mean, Span sd, Span mean_gradients,
                        Span sd_gradients) const {
  check_points(points, features_->dim());
  check_output(mean, points.count);
  check_output(sd, points.count);
  const Size width = mean_gradients.empty() ? 0 : points.width;
  check_output(mean_gradients, points.count * width);
  check_output(sd_gradients, points.count * width);
  parallel_rows(points.count, 0.06 * square(weights_.size() + 20.0), [&](Size row) {
    const Slopes slopes{mean_gradients.subspan(row * width, width),
                        sd_gradients.subspan(row * width, width)};
    const Moments moments = predict(points[row], slopes);
    mean[row] = moments.mean;
    sd[row] = std::sqrt(moments.variance);
    for (double& slope : slopes.variance) slope = sd[row] > 0 ? slope / (2 * sd[row]) : 0;
  });
}

Path Posterior::sample(std::uint64_t seed, double scale) const {
  Path path(features_);
  sample(seed, scale, path);
  return path;
}

void Posterior::sample(std::uint64_t seed, double scale, Path& path) const {
  if (!(scale >= 0 && scale <= 1e100)) refuse("scale is ", scale, "; expected 0 or more");
  if (&path.features() != features_.get()) refuse("the path has other features than the posterior");
  const Span weights = reuse(weight_buffer, weights_.size());
  std::ranges::copy(weights_.mean(), weights.begin());
  if (scale > 0) {
    const Span normals = reuse(feature_buffer, weights_.size());
    Random(seed).fill_normal(normals);
    for (double& normal : normals) normal *= scale;
    weights_.add_deviation(normals, weights);
  }
  path.assign(weights);
}

}  // namespace quadrabo
