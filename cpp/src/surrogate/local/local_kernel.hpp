// The prior of a local model: a quadratic with every coupling, a rough remainder, and drift.
//
// With u = stretch * (x - centre), g = u . u', q = u . u, and m the Matern 5/2 kernel:
//
//   k = level^2 + slope^2 g + coupling^2 g^2 + bowl^2 q q' + rough^2 m(|u - u'| / length)
//       + m(|t - t'| / period) (glide_level^2 + glide_slope^2 g + glide_rough^2 m(...))
//       + exp(-|t - t'| / period) (walk_level^2 + walk_slope^2 g)
//
// The last two lines are for drift, smooth and jagged, and are zero across a jump. They leave the
// curvature alone, so it is not forgotten along with the optimum's position.
//
// A choice's values are the corners of a simplex, with the centre's at 0. So its entry of u is the
// stretch or 0, and its term of g is halved between two different values.
#pragma once

#include <memory>

#include "surrogate/local/window.hpp"

namespace quadrabo {

struct LocalKernel {
  // Places in `logs`. Each knob's stretch follows them.
  enum Term : Size {
    level,
    slope,
    coupling,
    bowl,
    rough,
    noise,
    glide_level,
    glide_slope,
    glide_rough,
    walk_level,
    walk_slope,
    length,
    period,
    stretch
  };

  std::shared_ptr<const Geometry> geometry;
  Vector centre;
  Vector logs;  // of the parameters above
  bool drifts = false;
};

// A kernel on the rows of a window, n of them.
class Gram {
 public:
  Gram() = default;
  Gram(const LocalKernel& kernel, const Window& window);

  Size size() const { return rows_.rows(); }
  double noise_variance() const { return variances_[LocalKernel::noise]; }

  // (n, n) in the lower half, with the noise on the diagonal.
  Matrix matrix() const;
  // Adds the derivatives of sum_ij weights_ij k_ij / 2 by the kernel's `logs`. weights is (n, n).
  void add_derivatives(const Matrix& weights, Span derivatives) const;

  // A point as the kernel sees it, with its covariances to the rows.
  struct Probe {
    Vector u, labels;  // the second has the values of the choices
    double square = 0;
    Vector covariances;            // (n)
    Vector by_product, by_square;  // (n): their derivatives by g, and by this point's q
  };
  Probe probe(View x, Instant when) const;
  // Adds the derivative by x of weights . covariances.
  void add_slopes(const Probe& at, View weights, Span gradient) const;
  // The prior covariance at one instant. Adds `factor` times its derivative by the first point.
  double between(const Probe& a, const Probe& b, double factor, Span gradient) const;

 private:
  struct Pairs;
  void place(View x, Span u, Span labels) const;
  Pairs pairs(View u, View labels, Instant when, Size count) const;

  bool drifts_ = false;
  std::array<double, LocalKernel::length> variances_{};
  double length_ = 1, period_ = 1;
  Vector centre_, stretch_;
  Indices periodic_, choices_;       // the knobs that are
  Matrix labels_;                    // (n, choices)
  Matrix rows_, columns_;            // u as (n, dim), and as (dim, n)
  Vector squares_, times_, epochs_;  // (n)
};

}  // namespace quadrabo
