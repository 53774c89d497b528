#include "bandwidth.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <quadrabo/array.hpp>

double seconds_per_pass(std::size_t count, Access access) {
  // Integers, whose sums the compiler may reorder, and so vectorise.
  std::vector<std::uint64_t, quadrabo::AlignedAllocator<std::uint64_t>> words(count, 1);
  benchmark::DoNotOptimize(words.data());
  const std::size_t passes = 1 + 4000000 / count;
  double best = HUGE_VAL;
  for (int timing = 0; timing < 7; ++timing) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t pass = 0; pass < passes; ++pass) {
      if (access == Access::read) {
        std::uint64_t sum = 0;
#pragma GCC unroll 8
        for (std::uint64_t word : words) sum += word;
        benchmark::DoNotOptimize(sum);
      } else {
#pragma GCC unroll 8
        for (std::uint64_t& word : words) ++word;
      }
      benchmark::ClobberMemory();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / passes);
  }
  return best;
}
