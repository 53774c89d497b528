// The lower half of a symmetric matrix, laid out for loops that vectorise.
#pragma once

#include <memory>

#include "surrogate/additive/covariance.hpp"

namespace quadrabo {

// Each row runs to the end of the block that holds its diagonal. The entries start undefined.
class Triangle {
 public:
  explicit Triangle(Size rows) : data_(AlignedAllocator<double>().allocate(start(rows))) {}

  static Size width(Size row) { return (row / block + 1) * block; }
  double* operator[](Size row) { return data_.get() + start(row); }
  const double* operator[](Size row) const { return data_.get() + start(row); }

 private:
  static constexpr Size block = Points::block;
  static Size start(Size row) {
    const Size above = row / block;
    return block * block * above * (above + 1) / 2 + row % block * width(row);
  }
  struct Free {
    void operator()(double* data) const { AlignedAllocator<double>().deallocate(data, 0); }
  };

  std::unique_ptr<double[], Free> data_;
};

}  // namespace quadrabo
