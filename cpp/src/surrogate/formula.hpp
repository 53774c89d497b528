// An objective that is a known function of several readings. It is minimised.
#pragma once

#include <functional>

#include "quadrabo/array.hpp"

namespace quadrabo {

class Formula {
 public:
  // Fills values (n) from readings (n, width), with NaN where it has none.
  using Batch = std::function<void(Rows readings, Span values)>;

  // The sum of weight * |reading - target|.
  Formula(Vector targets, Vector weights);
  Formula(Size width, Batch batch);

  Size width() const { return width_; }
  void evaluate(Rows readings, Span values) const;

  // Its mean when each reading is normal, which rounds off its kinks. Unless they are empty, the
  // last two get the derivatives. It is NaN if the formula has no value at some of those readings.
  double blurred(View mean, View sd, Span by_mean, Span by_sd) const;

  // (samples, width): fixed standard normal numbers, in pairs of opposite sign.
  static Matrix normals(Size samples, Size width);

 private:
  double sampled(View mean, View sd, Span by_mean, Span by_sd) const;

  Size width_;
  Vector targets_, weights_;
  Batch batch_;
  Matrix normals_;
};

}  // namespace quadrabo
