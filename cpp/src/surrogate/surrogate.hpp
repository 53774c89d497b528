// What every model of one reading can be asked, so that any acquisition goes with any of them.
#pragma once

#include "quadrabo/local_search.hpp"
#include "quadrabo/posterior.hpp"

namespace quadrabo {

// The moments of something at a point. It sets both slopes, unless they are empty.
using Belief = std::function<Moments(View x, Slopes slopes)>;

// A normal belief in a latent function, and the increasing transform from that to the reading.
class Surrogate {
 public:
  virtual Moments latent(View x, Slopes slopes = {}) const = 0;
  virtual double latent_mean(View x, Span gradient = {}) const = 0;  // adds to `gradient`
  // It includes what further measurements could not reduce.
  virtual double whole_variance(View x) const { return latent(x).variance; }
  // The latent at a point, less that at `centre`. It refers to the model.
  virtual Belief difference_from(View centre) const = 0;
  virtual double latent_noise() const = 0;
  // The same for a measurement of this size.
  virtual double latent_noise_at(double) const { return latent_noise(); }

  virtual double to_latent(double value) const = 0;
  virtual double to_value(double latent) const = 0;
  virtual double slope(double latent) const = 0;  // value per latent unit

 protected:
  ~Surrogate() = default;
};

// One end of a limit, and a model of its reading.
struct Bound {
  const Surrogate* model;
  double limit;
  double side;      // 1 for an upper limit, and -1 for a lower one
  Size column = 0;  // of the measurements; 0 if the reading is the outcome of a trial

  bool of_failure() const { return column == 0; }
};

}  // namespace quadrabo
