// Elementary functions that the compiler can vectorise. libm's cannot be, and Eigen 3.4 has no
// vectorised double-precision sine.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

#include "base/packet.hpp"

namespace quadrabo {

#ifdef __AVX512F__
inline constexpr Size simd_width = 8;
#else
inline constexpr Size simd_width = 4;
#endif

constexpr Size round_up(Size count, Size multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Adding this rounds a double to an integer, and leaves that integer in its low bits.
inline constexpr double integer_shift = 0x1.8p52;

inline constexpr auto inverse_factorials = [] {
  std::array<double, 23> values{1};
  long double factorial = 1;
  for (Size n = 1; n < values.size(); ++n) values[n] = static_cast<double>(1 / (factorial *= n));
  return values;
}();

// sum_{n = First, First + Step, ..., Last} x^((n - First) / Step) / n!
template <Size First, Size Step, Size Last>
[[gnu::always_inline]] inline double taylor(double x) {
  if constexpr (First == Last) {
    return inverse_factorials[Last];
  } else {
    return inverse_factorials[First] + x * taylor<First + Step, Step, Last>(x);
  }
}

struct SinCos {
  double sin;
  double cos;
};

// Absolute error below 5e-16 for |x| < 3e6; beyond, that of rounding x.
[[gnu::always_inline]] inline SinCos sin_cos(double x) {
  constexpr double pi_high = 0x1.921fb544p1;  // 33 bits, so that turns * pi_high is exact
  constexpr double pi_low = 1.2154201013012384e-10;
  const double shifted = x * std::numbers::inv_pi + integer_shift;
  const double turns = shifted - integer_shift;
  const double rest = (x - turns * pi_high) - turns * pi_low;
  const std::uint64_t sign = std::bit_cast<std::uint64_t>(shifted) << 63;
  const double sine = rest * taylor<1, 2, 21>(-rest * rest);
  const double cosine = taylor<0, 2, 20>(-rest * rest);
  return {std::bit_cast<double>(std::bit_cast<std::uint64_t>(sine) ^ sign),
          std::bit_cast<double>(std::bit_cast<std::uint64_t>(cosine) ^ sign)};
}

// 2^-x for x >= 0, with a relative error below 1e-15. It stops falling at 1e-35, which keeps
// products clear of slow subnormals.
[[gnu::always_inline]] inline double halving(double x) {
  const double capped = x < 116 ? x : 116;
  const double shifted = integer_shift - capped;
  const double r = (integer_shift - shifted) - capped, s = r * r;
  // The Chebyshev fit of 2^r on [-1/2, 1/2]. Its even and its odd terms run side by side.
  const double even = 1 + s * (0.24022650695910097 +
                               s * (0.009618129107606888 +
                                    s * (1.540353044173605e-4 +
                                         s * (1.321544258792169e-6 + s * 7.072585949269223e-9))));
  const double odd =
      0.69314718055995 +
      s * (0.05550410866444772 +
           s * (0.0013333558230164974 + s * (1.5252657260200837e-5 + s * 1.0208690299958306e-7)));
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(even + r * odd) +
                               (std::bit_cast<std::uint64_t>(shifted) << 52));
}

// exp(-x) in the same way.
[[gnu::always_inline]] inline double decay(double x) { return halving(x * std::numbers::log2e); }

// y += factor * x
inline void add_scaled(double factor, View x, Span y) {
#pragma omp simd
  for (Size i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

constexpr double square(double x) { return x * x; }

// A per-thread buffer that only grows, so that a steady loop allocates nothing.
inline Span reuse(AlignedVector& buffer, Size count) {
  if (buffer.size() < count) buffer.resize(count);
  return {buffer.data(), count};
}

}  // namespace quadrabo
