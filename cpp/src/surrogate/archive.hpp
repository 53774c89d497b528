// A bounded choice of the rows that are on or near the front of several objectives.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

// What it holds depends only on the order of the rows, and not on how they came in batches.
class Archive {
 public:
  explicit Archive(Size objectives) : values_(0, objectives) {}

  const Indices& rows() const { return rows_; }
  // Passes over a row with a NaN among its values, which are minimised.
  void offer(Size row, View values);

 private:
  void thin();

  Indices rows_;
  Matrix values_;
};

}  // namespace quadrabo
