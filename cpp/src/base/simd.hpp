// Elementary functions that the compiler can vectorise. libm's cannot be, and Eigen 3.4 has no
// vectorised double-precision sine.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

#include "quadrabo/array.hpp"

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

// exp(-x) for x >= 0. It stops falling at 1e-35, which keeps products clear of slow subnormals.
[[gnu::always_inline]] inline double decay(double x) {
  constexpr double ln2_high = 0x1.62e42feep-1;
  constexpr double ln2_low = 1.9082149292705877e-10;
  const double capped = x < 80 ? x : 80;
  const double shifted = integer_shift - capped * std::numbers::log2e;
  const double power = shifted - integer_shift;
  const double rest = (-capped - power * ln2_high) - power * ln2_low;
  // The even and the odd terms are two short chains, which run side by side.
  const double series = taylor<0, 2, 12>(rest * rest) + rest * taylor<1, 2, 11>(rest * rest);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(series) +
                               (std::bit_cast<std::uint64_t>(shifted) << 52));
}

inline double dot(const double* a, const double* b, Size count) {
  // Two sums, because one would wait for each addition to finish.
  const Size half = count / (2 * simd_width) * simd_width;
  double front = 0, back = 0;
#pragma omp simd reduction(+ : front, back)
  for (Size i = 0; i < half; ++i) {
    front += a[i] * b[i];
    back += a[half + i] * b[half + i];
  }
  for (Size i = 2 * half; i < count; ++i) back += a[i] * b[i];
  return front + back;
}
inline double dot(View a, View b) { return dot(a.data(), b.data(), a.size()); }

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
