// Today's reading as a source's function m, rescaled and shifted, and a process of its own:
//
//   latent(x) = level + gain * m(x + shift) + residual(x)
//
// A simulator or yesterday's machine is mostly wrong by an offset of each knob, so its curvature
// holds although its optimum does not. The posterior is Laplace's, around the most probable gain
// and shift.
#pragma once

#include "surrogate/prior/source_model.hpp"

namespace quadrabo {

class TransferModel final : public Surrogate {
 public:
  // Without a source it is the residual alone, against which a source is judged.
  TransferModel(const AdditiveOptions& options, std::shared_ptr<const SourceModel> source);

  // Fits it to these rows, from where the last fit ended. In transfer_fit.cpp.
  void update(const Data& data);
  // What the fits have found. After reading, it needs the rows of that time.
  void serialize(Serializer& io);
  void restore(const Data& data);

  // The log of the marginal likelihood, with the hyperparameters' prior.
  double evidence() const { return evidence_; }
  // The chance that the gain is above 0, times the part of the rows' spread that m accounts for.
  double relevance() const { return relevance_; }
  // Where the source's best point has moved to. The knobs that it lacks are as in `other`.
  Vector best(View other) const;

  Moments latent(View x, Slopes slopes = {}) const override { return moments(x, nullptr, slopes); }
  double latent_mean(View x, Span gradient = {}) const override;
  Belief difference_from(View centre) const override;
  double latent_noise() const override { return std::exp(logs_[noise]); }
  double to_latent(double value) const override { return warp_.to_latent(value); }
  double to_value(double latent) const override { return warp_.to_value(latent); }
  double slope(double latent) const override { return warp_.slope(latent); }

 private:
  enum Log : Size { unit, shift_sd, residual_sd, residual_length, noise, count };
  struct Reference;
  class Fitter;
  void conclude(Fitter& fitter,
                const Data& data);  // at the weights and hyperparameters as they are

  // The derivatives of gain * m(x + shift) by the gain and by each shift. The first is m itself.
  void features(View x, Span out) const;
  Moments moments(View x, const Reference* from, Slopes slopes) const;

  std::shared_ptr<const SourceModel> source_;
  Indices shifted_;        // knobs
  Kernel usual_, kernel_;  // the residual's: with a variance of 1, and as fitted
  Vector weights_;         // the gain, and then the shifts
  std::array<double, count> logs_{};
  Size fitted_rows_ = 0;

  Warp warp_;
  double evidence_ = 0, relevance_ = 1;
  Points points_;
  // With C = L L^T the covariance of the residual and the noise, and F (weights, n) the features:
  Matrix factor_, whitened_;  // L, and F L^-T
  Matrix precision_;          // a factor of that of the weights
  Vector alpha_;              // C^-1 (latents - gain * m)
};

// Of the level. It is flat beside latents that have a spread of about 1.
inline constexpr double level_variance = 100;

}  // namespace quadrabo
