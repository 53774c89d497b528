// Fourier features of a kernel's groups, for drawing from their prior and for global search.
#pragma once

#include <memory>

#include "model/covariance.hpp"
#include "quadrabo/features.hpp"

namespace quadrabo {

struct GroupFeatures {
  std::shared_ptr<const FourierFeatures> all;
  // The first blocks of `all`, which are quadrature features. The others belong to groups too large
  // for those: they are random, and good for a prior draw but not for expanding a kernel.
  std::shared_ptr<const FourierFeatures> accurate;
};

GroupFeatures features_of_groups(const Kernel& kernel);

}  // namespace quadrabo
