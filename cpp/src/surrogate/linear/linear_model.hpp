// Bayesian linear regression of many readings on the same rows, which share its factorisations.
#pragma once

#include <memory>

#include "surrogate/surrogate.hpp"

namespace quadrabo {

// The rows' points X (n, dim), less their centre, with a factor of X^T X + ridge I for each of a
// few ridges. A ridge is the noise's variance over that of a slope's prior.
class Design {
 public:
  static constexpr Size ridges = 9;

  explicit Design(Matrix points);

  Size size() const { return offsets_.rows(); }
  View centre() const { return centre_; }
  Rows offsets() const { return offsets_; }
  const Matrix& factor(Size ridge) const { return factors_[ridge]; }
  // log det(I + X^T X / ridge)
  double complexity(Size ridge) const { return complexities_[ridge]; }

  // The variance of the fitted plane at x, over the noise's. `gradient` is set unless it is empty.
  double leverage(Size ridge, View x, Span gradient) const;

  // By how many of its sds the likeness of neighbouring residuals exceeds that of pure noise. This
  // is the score test for a smooth term beside the plane. It needs more than dim + 2 rows.
  double curvature(View values);

 private:
  void prepare_test();

  Matrix offsets_;
  Vector centre_, complexities_;
  std::vector<Matrix> factors_;
  Matrix basis_, contrast_;  // for the test, made on first use
  double freedom_ = 0;
};

// One reading as mean + scale * (slopes . (x - centre) + noise). The likelihood picks the ridge.
struct LinearModel final : Surrogate {
  // `least_noise` is an sd, in the values' units.
  LinearModel(std::shared_ptr<Design> design, View values, double least_noise);

  Moments latent(View x, Slopes slopes = {}) const override;
  double latent_mean(View x, Span gradient = {}) const override;
  Belief difference_from(View centre) const override;
  double latent_noise() const override { return noise; }
  double to_latent(double value) const override { return (value - mean) / scale; }
  double to_value(double latent) const override { return mean + scale * latent; }
  double slope(double) const override { return scale; }

  // What the plane misses in the rows near x, averaged.
  double residual_near(View x) const;

  std::shared_ptr<Design> design;
  Size ridge = 0;
  double mean = 0, scale = 1;
  Vector slopes, residuals;
  double spread = 0, noise = 0;  // the sds of the values, and of all that the plane misses
};

}  // namespace quadrabo
