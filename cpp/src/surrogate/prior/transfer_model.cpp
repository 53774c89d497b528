// What a TransferModel can be asked.
#include "surrogate/prior/transfer_model.hpp"

#include "base/linalg.hpp"

namespace quadrabo {
namespace {

constexpr double curvature_step = 1e-5;

thread_local Column to_rows;

}  // namespace

struct TransferModel::Reference {
  Points point;
  Vector features, covariances;
  double mean;
};

void TransferModel::features(View x, Span out) const {
  if (!source_) return;
  Vector moved(x.begin(), x.end()), slopes(shifted_.empty() ? 0 : x.size());
  for (Size i = 0; i < shifted_.size(); ++i) moved[shifted_[i]] += weights_[1 + i];
  out[0] = source_->at(moved, slopes);
  for (Size i = 0; i < shifted_.size(); ++i) out[1 + i] = weights_[0] * slopes[shifted_[i]];
}

Vector TransferModel::best(View other) const {
  Vector x = source_->best(other);
  for (Size i = 0; i < shifted_.size(); ++i) x[shifted_[i]] -= weights_[1 + i];
  return x;
}

double TransferModel::latent_mean(View x, Span gradient) const {
  Vector own(weights_.size());
  features(x, own);
  for (Size i = 0; i < shifted_.size() && !gradient.empty(); ++i)
    gradient[shifted_[i]] += own[1 + i];
  to_rows.evaluate(kernel_, x, points_, points_.size());
  if (!gradient.empty()) to_rows.pull_back(kernel_, points_, alpha_, gradient);
  double mean = source_ ? weights_[0] * own[0] : 0;
  for (Size row = 0; row < alpha_.size(); ++row) {
    mean += alpha_[row] * (to_rows.values()[row] + level_variance);
  }
  return mean;
}

Belief TransferModel::difference_from(View centre) const {
  Reference from{Points(kernel_.geometry), Vector(weights_.size()), {}, latent_mean(centre)};
  from.point.append(centre);
  from.covariances.assign(to_rows.values().begin(), to_rows.values().end());
  features(centre, from.features);
  return [this, from](View x, Slopes slopes) { return moments(x, &from, slopes); };
}

// With w = L^-1 k, g = features - F L^-T w, and A the weights' precision, the variance is
// k(x, x) - w . w + g . A^-1 g. For a difference, k and the features are differences too.
Moments TransferModel::moments(View x, const Reference* from, Slopes slopes) const {
  std::ranges::fill(slopes.mean, 0), std::ranges::fill(slopes.variance, 0);
  const bool with_slopes = !slopes.mean.empty();
  Moments found{0, kernel_.variance(x) + level_variance};
  if (from) {
    to_rows.evaluate(kernel_, x, from->point, 1);
    found = {-from->mean, 2 * (kernel_.variance(x) - to_rows.values()[0])};
    if (with_slopes) to_rows.pull_back(kernel_, from->point, std::array{-2.0}, slopes.variance);
  }
  Vector own(weights_.size()), w(points_.size());
  features(x, own);
  to_rows.evaluate(kernel_, x, points_, points_.size());
  for (Size row = 0; row < w.size(); ++row) {
    found.mean += alpha_[row] * (to_rows.values()[row] + level_variance);
    w[row] = to_rows.values()[row] + (from ? -from->covariances[row] : level_variance);
  }
  if (source_) found.mean += weights_[0] * own[0];
  if (!w.empty()) solve(factor_, w);
  Vector g = own;
  for (Size i = 0; i < g.size(); ++i) g[i] -= dot(whitened_[i], w) + (from ? from->features[i] : 0);
  if (!g.empty()) solve(precision_, g);
  found.variance = std::max(found.variance - dot(w, w), 0.0) + dot(g, g) + 1e-18;
  if (!with_slopes) return found;

  if (!g.empty()) solve_transposed(precision_, g);
  for (Size i = 0; i < g.size(); ++i) add_scaled(g[i], whitened_[i], w);
  if (!w.empty()) solve_transposed(factor_, w);
  for (double& entry : w) entry *= -2;
  to_rows.pull_back(kernel_, points_, alpha_, slopes.mean);
  to_rows.pull_back(kernel_, points_, w, slopes.variance);
  if (shifted_.empty()) return found;

  // The shifts' features have m's Hessian for their slope. One more gradient gives its product.
  const double length = std::sqrt(dot(View(g).subspan(1), View(g).subspan(1))) + 1e-300;
  Vector moved(x.begin(), x.end()), there(own.size());
  for (Size i = 0; i < shifted_.size(); ++i)
    moved[shifted_[i]] += curvature_step * g[1 + i] / length;
  features(moved, there);
  const double per_gain = weights_[0] ? g[0] / weights_[0] : 0;
  for (Size i = 0; i < shifted_.size(); ++i) {
    slopes.mean[shifted_[i]] += own[1 + i];
    slopes.variance[shifted_[i]] +=
        2 * (per_gain * own[1 + i] + length * (there[1 + i] - own[1 + i]) / curvature_step);
  }
  return found;
}

}  // namespace quadrabo
