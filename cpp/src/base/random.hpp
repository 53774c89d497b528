// Random numbers that cost nothing to seed and do not depend on the standard library's version.
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace quadrabo {

// SplitMix64 (Steele, Lea and Flood 2014).
class Random {
 public:
  // Hashing the seed keeps the streams of seeds that differ by the increment apart.
  explicit Random(std::uint64_t seed) : state_(seed) { state_ = next(); }

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // In (0, 1).
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  // Box-Muller.
  void fill_normal(Span out) {
    const Size pairs = out.size() / 2;
    for (Size i = 0; i < pairs; ++i) {
      out[i] = -2 * std::log(uniform());
      out[pairs + i] = 2 * std::numbers::pi * uniform();
    }
#pragma omp simd
    for (Size i = 0; i < pairs; ++i) {
      const double radius = std::sqrt(out[i]);
      const auto [sine, cosine] = sin_cos(out[pairs + i]);
      out[i] = radius * sine;
      out[pairs + i] = radius * cosine;
    }
    if (out.size() % 2) out.back() = normal();
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * sin_cos(2 * std::numbers::pi * uniform()).cos;
  }

 private:
  std::uint64_t state_;
};

}  // namespace quadrabo
