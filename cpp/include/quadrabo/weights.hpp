// Bayesian linear regression in square-root form.
#pragma once

#include <functional>

#include "quadrabo/array.hpp"
#include "quadrabo/runtime.hpp"

namespace quadrabo {

struct Moments {
  double mean = 0;
  double variance = 0;
};

// Writes rows first, first + 1, ... of a regression into `rows` (count, size + 1): the features
// and then the value, all divided by that row's noise. May be called from several threads.
using RowSource = std::function<void(Size first, Matrix& rows)>;

// A Gaussian N(mean, S S^T) over weights, with S upper triangular. It starts as N(0, I).
class QUADRABO_API Weights {
 public:
  explicit Weights(Size size = 0);

  Size size() const { return size_; }
  View mean() const { return {mean_.data(), size_}; }
  double information_gain() const { return information_gain_; }

  // Adds one independent N(0, 1) weight.
  void append();

  // Conditions on value = features . weights + noise, in one pass over S, and returns what was
  // predicted for features . weights before.
  Moments update(View features, double value, double noise_variance);

  // Conditions on `count` rows. Changes nothing if it throws.
  void update(Size count, const RowSource& source);

  // features^T S S^T features. Unless it is empty, `covariance` gets S S^T features.
  double variance(View features, Span covariance = {}) const;

  // out += S * normals.
  void add_deviation(View normals, Span out) const;

 private:
  double* column(Size index);
  const double* column(Size index) const;
  void update_blocked(Size count, const RowSource& source);

  Size size_ = 0;
  AlignedVector mean_;
  AlignedVector root_;  // S, in panels of four columns that are padded to a common height
  double information_gain_ = 0;
};

}  // namespace quadrabo
