// The marginal likelihood of a bounded sample of the data, in its n x n form.
//
//   n, p     the rows of the sample, and the free parameters
//   z        (n)     the latents: the warped and standardised values
//   K        (n, n)  the kernel matrix, with the noise on its diagonal; K = L L^T
//   alpha    (n)     K^-1 z
//   dK_p     (n, n)  the derivative of K by the log of parameter p
#pragma once

#include "surrogate/additive/fit/triangle.hpp"
#include "surrogate/additive/hyper.hpp"
#include "surrogate/observation/data.hpp"

namespace quadrabo {

struct Sample {
  Matrix points;       // (n, dim)
  Vector values, sds;  // (n)
  Points by_knob;

  Sample(const AdditiveOptions& options, const Data& data, const Indices& rows);
};

class Likelihood {
 public:
  // Also standardises the warp on the sample, and brings what the options fix into its units.
  // Sums over the knobs are taken from `like`, which has the same sample, where they differ from
  // its own only by a factor.
  Likelihood(const Sample& sample, const AdditiveOptions& options, Hyper hyper,
             const Likelihood* like = nullptr);

  const Hyper& hyper() const { return hyper_; }
  // -log p(values) = z . alpha / 2 + sum_a log L_aa - log |dz / dvalues|, up to a constant.
  // Infinite if K could not be factorised.
  double value() const { return value_; }
  double log_jacobian() const { return log_jacobian_; }  // log |dz / dvalues|
  const Matrix& factor() const { return factor_; }       // L, with L L^T = K
  const Vector& alpha() const { return alpha_; }         // K^-1 latents

  // gradient (p)   += (trace(K^-1 dK_p) - alpha . dK_p alpha) / 2, that of value().
  // hessian (p, p) += (dK_p alpha)^T K^-1 (dK_q alpha) / 2, in its lower half. This is the average
  // information (Gilmour, Thompson and Cullis 1995), which needs no second derivative of K.
  void differentiate(const std::vector<Parameter>& parameters, Vector& gradient,
                     Matrix& hessian) const;

 private:
  struct Shortcut;
  // One tile's stretch of row a, in K and in the triangles.
  void fill(Size a, Size first, const Shortcut& shortcut);
  // Row a of dK_p. For a parameter of one part, `height` holds that row of the group's values, or
  // of the remainder's steepness.
  void derivative_row(const Parameter& parameter, Size a, const double* height, double* out) const;

  const Sample* sample_;
  Hyper hyper_;
  Vector latents_, alpha_;
  Matrix factor_;
  // With these, the derivatives by tied parameters need no second pass over the knobs.
  Triangle knobs_, knob_slopes_;  // the one-knob groups' sum; its slope by log(lengthscale) / ln 4
  Triangle distances_, roots_;    // of the remainder, as in Stretch
  double log_jacobian_;
  double value_ = HUGE_VAL;
};

struct Fit {
  Likelihood likelihood;
  double score;         // the likelihood's value plus the prior's penalty: lower is better
  double latitude = 0;  // if the knobs are untied, what that freedom gains by chance: see untie()
};

// The most probable hyperparameters near `start`, by damped Newton steps. What is tied stays so.
Fit fit(const Sample& sample, const AdditiveOptions& options, const Hyper& start, Size iterations,
        const Likelihood* like = nullptr);

// Gives each knob of a tied fit its own hyperparameters, if the data can tell them apart.
void untie(const Sample& sample, const AdditiveOptions& options, Size iterations, Fit& fitted);

}  // namespace quadrabo
