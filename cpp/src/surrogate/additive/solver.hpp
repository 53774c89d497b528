// The posterior under fixed hyperparameters, in the model's units.
#pragma once

#include "surrogate/additive/hyper.hpp"
#include "surrogate/observation/data.hpp"

namespace quadrabo {

class Solver {
 public:
  virtual ~Solver() = default;

  // Takes the first rows, the most telling in front. A feature solver takes later ones too.
  // Their sds, if they have any, are those of their whole noise.
  virtual void load(const Data& latents) = 0;
  // Takes one more, and returns what was predicted for it.
  virtual Moments add(View x, double latent, double noise_variance) = 0;

  virtual double mean(View x, Span gradient) const = 0;  // adds to `gradient`
  // The same at measured points that are asked about in every step.
  virtual Vector means(Rows points) {
    Vector found;
    for (Size row = 0; row < points.count; ++row) found.push_back(mean(points[row], {}));
    return found;
  }
  // With `learnable`, the variance leaves out what further measurements could not reduce.
  virtual Moments predict(View x, Slopes slopes, bool learnable) const = 0;
  // The variance of f(x) - f(y).
  virtual double contrast_variance(View x, View y) const = 0;
  // Adds each group's mean at x to `parts`, and the remainder's to its last entry.
  virtual void add_parts(View x, Span parts) const = 0;
  virtual const Draw& draw(std::uint64_t seed, double scale) = 0;
  virtual const Weights& weights() const = 0;
  virtual std::shared_ptr<Solver> copy() const = 0;
};

// On the given features, scaled to the kernel's total variance: Mutny and Krause's model.
std::shared_ptr<Solver> make_feature_solver(const FourierFeatures& features, const Hyper& hyper);

// On a capped number of Nystrom features of the whole kernel.
std::shared_ptr<Solver> make_inducing_solver(const Hyper& hyper);

}  // namespace quadrabo
