// The Lipschitz global optimiser, for a few knobs at a time.
#pragma once

#include "quadrabo/search.hpp"
#include "search/frontier.hpp"

namespace quadrabo {

inline constexpr Size max_branched_knobs = 4;

// Minimises the sum of some blocks of `path` and the movement cost of `knobs`, which must include
// the blocks' knobs. Writes those entries of x, and no others.
Bounds branch_and_bound(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs,
                        const Domain& domain, double tolerance, Size max_work, Span x);

// No value of the block is lower than minus the sum of its amplitudes.
double crude_bound(const Path& path, Size block);

}  // namespace quadrabo
