// The marginal likelihood of a bounded sample of the data, in its n x n form.
#pragma once

#include "model/hyper.hpp"

namespace quadrabo {

struct Sample {
  Matrix points;
  Vector values;
  Points by_knob;

  Sample(Rows all_points, View all_values, const Indices& rows);
};

class Likelihood {
 public:
  // Also standardises the warp on the sample, and brings what the options fix into its units.
  Likelihood(const Sample& sample, const ModelOptions& options, Hyper hyper);

  const Hyper& hyper() const { return hyper_; }
  // -log p(values), up to a constant. Infinite if the kernel matrix K could not be factorised.
  double value() const { return value_; }
  const Matrix& factor() const { return factor_; }  // L, with L L^T = K
  const Vector& alpha() const { return alpha_; }    // K^-1 latents

  // Adds the gradient of value() by the parameters' logs, and the average information
  // (dK_p alpha)^T K^-1 (dK_q alpha) / 2 (Gilmour, Thompson and Cullis 1995) as its Hessian.
  void differentiate(const std::vector<Parameter>& parameters, Vector& gradient,
                     Matrix& hessian) const;

 private:
  const Sample* sample_;
  Hyper hyper_;
  Vector latents_, alpha_;
  Matrix factor_;
  double log_jacobian_;
  double value_ = HUGE_VAL;
};

struct Fit {
  Likelihood likelihood;
  double score;  // the likelihood's value plus the prior's penalty: lower is better
};

// The most probable hyperparameters near `start`, by damped Newton steps.
Fit fit(const Sample& sample, const ModelOptions& options, const Hyper& start, Size iterations);

}  // namespace quadrabo
