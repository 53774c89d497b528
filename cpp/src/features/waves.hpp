// The inner loop that features and paths share.
#pragma once

#include <algorithm>

#include "base/simd.hpp"
#include "quadrabo/features.hpp"

namespace quadrabo {

inline constexpr Size wave_chunk = 128;

// Calls use(first, count, phases) for consecutive runs of the block's padded nodes, where
// phases[j] = frequency[first + j] . x. `use` may overwrite the phases.
template <class Use>
[[gnu::always_inline]] inline void for_phases(const Block& block, View x, const Use& use) {
  alignas(64) double phases[wave_chunk];
  const Indices& knobs = block.group.knobs;
  for (Size first = 0; first < block.amplitudes.size(); first += wave_chunk) {
    const Size count = std::min(wave_chunk, block.amplitudes.size() - first) & ~(simd_width - 1);
    for (Size axis = 0; axis < knobs.size(); ++axis) {
      const double* frequency = block.frequencies[axis].data() + first;
      const double coordinate = x[knobs[axis]];
      if (axis == 0) {
#pragma omp simd
        for (Size j = 0; j < count; ++j) phases[j] = frequency[j] * coordinate;
      } else {
#pragma omp simd
        for (Size j = 0; j < count; ++j) phases[j] += frequency[j] * coordinate;
      }
    }
    use(first, count, phases);
  }
}

}  // namespace quadrabo
