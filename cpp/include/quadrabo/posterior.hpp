// The Gaussian process posterior on fixed Fourier features, with zero prior mean.
#pragma once

#include "quadrabo/path.hpp"
#include "quadrabo/weights.hpp"

namespace quadrabo {

// A smaller noise is raised to this fraction of the prior sd.
inline constexpr double noise_floor = 1e-9;

// The derivatives of a prediction by the point; each (dim), or empty if it is not wanted.
struct Slopes {
  Span mean;
  Span variance;
};

class QUADRABO_API Posterior {
 public:
  Posterior(std::shared_ptr<const FourierFeatures> features, double noise);

  const std::shared_ptr<const FourierFeatures>& features() const { return features_; }
  double noise() const { return noise_; }
  const Weights& weights() const { return weights_; }
  double information_gain() const { return weights_.information_gain(); }

  // One row, in O(size^2) and with no allocation. Returns the prediction from before.
  Moments update(View x, double value);
  void update(Rows points, View values);
  // The same for measurements with an sd of their own, which counts where it exceeds the noise.
  Moments update(View x, double value, double sd);
  void update(Rows points, View values, View sds);  // sds is (n), or empty

  // Of the function, without the noise.
  Moments predict(View x, Slopes slopes = {}) const;
  // mean and sd are (n). The gradients are both (n, dim), or both empty.
  void predict(Rows points, Span mean, Span sd, Span mean_gradients = {},
               Span sd_gradients = {}) const;

  // mean + scale * (draw - mean). The second form reuses `path`, and allocates nothing.
  Path sample(std::uint64_t seed, double scale = 1) const;
  void sample(std::uint64_t seed, double scale, Path& path) const;

 private:
  std::shared_ptr<const FourierFeatures> features_;
  double noise_;
  Weights weights_;
};

}  // namespace quadrabo
