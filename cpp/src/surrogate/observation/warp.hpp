// The increasing map from measured values to the model's units.
#pragma once

#include <cmath>

#include "quadrabo/array.hpp"

namespace quadrabo {

// With u = (value - origin) / spread: w = knee * log(1 + u / knee), and latent = (w - mean) / sd.
// So it is linear below the knee and logarithmic above. Below the origin it stays linear.
struct Warp {
  double floor = -HUGE_VAL, ceiling = HUGE_VAL;  // values are clipped to these first
  double origin = 0, spread = 1;
  double knee = HUGE_VAL;
  double mean = 0, sd = 1;
  double least_knee = 0;    // for a fit
  bool holds_knee = false;  // against a fit

  double to_latent(double value) const;
  double to_value(double latent) const;
  double slope(double latent) const;  // value per latent unit

  // Sets the first four, so that a few wild values do not set the scale, and the least knee.
  void cover(View values, double least_spread);

  // After cover(): leaves the better half of the values nearly as it is, and compresses the rest.
  void bend_at_median(View values);

  // After cover(): lets no value be clipped across this limit, or onto it.
  void keep_apart(double limit, View values);

  // Sets mean and sd from `values`, and writes their latents. Returns the log of the Jacobian, up
  // to a term that does not depend on the knee, less a charge for bending.
  double standardize(View values, Span latents);
};

}  // namespace quadrabo
