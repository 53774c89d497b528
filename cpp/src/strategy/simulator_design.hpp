// Where a simulator is sampled, so that its rows show both its whole range and its optimum.
#pragma once

#include "region/region.hpp"

namespace quadrabo {

// The next `count` points. The first fill the region and surround its start. Later ones lie around
// the best rows, as in differential evolution (Storn and Price 1997). `ranks` are lower for better
// rows, and NaN for those without a result.
Matrix simulator_design(const Geometry& geometry, const Region& region, Rows points, View ranks,
                        Size count, std::uint64_t seed);

}  // namespace quadrabo
