// Fourier features of a kernel's groups, for drawing from their prior and for global search.
#pragma once

#include <memory>

#include "quadrabo/features.hpp"
#include "surrogate/additive/covariance.hpp"

namespace quadrabo {

// Features hold for offsets of up to 1, so they are stretched to cover points outside the cube.
class Extent {
 public:
  explicit Extent(Size dim) : low_(dim, 0), high_(dim, 1) {}

  double width(Size knob) const { return high_[knob] - low_[knob]; }
  bool cover(View x);  // true if that made it grow

 private:
  Vector low_, high_;
};

struct GroupFeatures {
  std::shared_ptr<const FourierFeatures> all;
  // The first blocks of `all`, which are quadrature features. The others belong to groups too large
  // for those: they are random, and good for a prior draw but not for expanding a kernel.
  std::shared_ptr<const FourierFeatures> accurate;
  // Of each accurate block: whether it is as exact as its group's formula, and so may stand in for
  // it. A sum over many points then costs a few waves. `rest` is the kernel without those groups.
  std::vector<bool> is_exact;
  Kernel rest;
};

GroupFeatures features_of_groups(const Kernel& kernel, const Extent& extent);

}  // namespace quadrabo
