// The few best points of all that were offered, from which searches start.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "quadrabo/array.hpp"

namespace quadrabo {

// Allocates only when it is made.
class Elite {
 public:
  static constexpr Size capacity = 12;

  explicit Elite(Size dim) : points_(capacity, dim) {}

  Rows points() const { return Rows(points_).slice(0, count_); }  // the lowest value first
  void clear() { count_ = 0; }

  void offer(View point, double value) {
    if (!(value < (count_ < capacity ? HUGE_VAL : values_.back()))) return;
    Size place = count_ < capacity ? count_++ : capacity - 1;
    for (; place > 0 && value < values_[place - 1]; --place) {
      values_[place] = values_[place - 1];
      std::ranges::copy(points_[place - 1], points_[place].begin());
    }
    values_[place] = value;
    std::ranges::copy(point, points_[place].begin());
  }

 private:
  Matrix points_;
  std::array<double, capacity> values_{};
  Size count_ = 0;
};

}  // namespace quadrabo
