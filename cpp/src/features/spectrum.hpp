// Quadrature of one knob's spectral density: correlation(r) ~ sum_j weight_j cos(frequency_j r).
#pragma once

#include "quadrabo/features.hpp"

namespace quadrabo {

// Of two points that lie `distance` lengthscales apart.
double correlation(double nu, double distance);

// Each positive frequency stands for itself and its negative, and `weight` is that of either.
struct Line {
  double frequency;
  double weight;

  int copies() const { return frequency == 0 ? 1 : 2; }
};

struct Spectrum {
  std::vector<Line> lines;
  double error = 0;  // a bound, for offsets from -1 to 1

  Size size() const;  // nodes, counting both signs
};

// With exactly `nodes` nodes. `rule` is hermite, legendre or equispaced.
Spectrum spectrum_with_nodes(Rule rule, double nu, double lengthscale, Size nodes);

// The smallest within `tolerance`. If that takes over `most` nodes, one of that size, which misses.
Spectrum spectrum_within(Rule rule, double nu, double lengthscale, double tolerance, Size most);

// Exact for `choices` values spread evenly over [0, 1], any two of which count as a distance of 1.
Spectrum spectrum_of_choices(double nu, double lengthscale, Size choices);

// The Fourier series of the correlation at the chord sin(pi r) / pi, which holds for any offset r.
Spectrum spectrum_of_circle(double nu, double lengthscale, double tolerance);

}  // namespace quadrabo
