// How a measured value follows from a local model's latent function. Each link is increasing.
#pragma once

#include "quadrabo/weights.hpp"

namespace quadrabo {

// A Gaussian observation of the latent that stands in for a measurement, as in expectation
// propagation (Minka 2001).
struct Site {
  double value = 0, variance = 1e12;  // by default it says nothing
};

struct Link {
  enum Kind {
    straight,  // value = origin + scale * latent
    // value = origin + scale * exp(latent), or with a negative scale, exp(-latent). The origin is
    // the floor to which a signal falls. Noise in the latent grows with the signal.
    floored,
    binary,  // value = 1 where latent + standard normal noise > 0, and else -1
  };

  Kind kind = straight;
  double origin = 0, scale = 1;
  double noise = 0;  // of a floored value at its floor, in the value's units

  double to_value(double latent) const;
  double slope(double latent) const;     // value per latent unit
  double to_latent(double value) const;  // infinite at the floor, and beyond it

  // For a row that no model has judged yet. `sd` is the noise that is known of its value, or 0.
  Site first_site(double value, double sd) const;

  // By how many sds a value is above what `others` foresee of the latent.
  double error(double value, double sd, Moments others) const;

  struct Match {
    Site site;
    double log_density;  // of the value
  };
  // The site that turns `others`, the latent given all other rows, into the posterior's moments.
  Match match(double value, double sd, Moments others) const;
};

}  // namespace quadrabo
