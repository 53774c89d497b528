// The global minimum of a path plus a movement cost, with a proof.
#pragma once

#include "quadrabo/domain.hpp"
#include "quadrabo/path.hpp"

namespace quadrabo {

struct SearchOptions {
  double tolerance = 1e-6;     // on value - lower_bound
  Size max_work = 1000000000;  // waves evaluated per group, after which the search gives up proving
  bool thorough = true;  // false: for overlapping groups, a coarser grid and only a crude bound
};

struct Minimum {
  Vector x;
  double value = 0;        // of the path plus the cost
  double lower_bound = 0;  // true whether or not `certified`
  bool certified = false;  // value - lower_bound <= tolerance
};

QUADRABO_API Minimum minimize(const Path& path, const Domain& domain,
                              const SearchOptions& options = {});

// Reuses `found`. With disjoint groups, it allocates nothing once its buffers have grown.
QUADRABO_API void minimize(const Path& path, const Domain& domain, const SearchOptions& options,
                           Minimum& found);

}  // namespace quadrabo
