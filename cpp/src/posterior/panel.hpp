// An upper triangular matrix stored as panels of four columns. Working on four columns at once
// reads and writes the vectors beside them a quarter as often.
#pragma once

#include "base/simd.hpp"

namespace quadrabo {

using Four = std::array<double, 4>;

// Of the panel that holds the last of `columns` columns. Each column starts a cache line.
constexpr Size panel_height(Size columns) { return round_up(columns, 8); }

// Entries before the panel that starts at column `first`, a multiple of 4.
constexpr Size panel_offset(Size first) {
  const Size pairs = first / 8;
  return 32 * pairs * (pairs + 1) + (first % 8) * 8 * (pairs + 1);
}

constexpr Size column_offset(Size index) {
  return panel_offset(index / 4 * 4) + index % 4 * panel_height(index + 1);
}

// panel^T x
inline Four panel_dot(const double* panel, Size height, const double* x) {
  const double *c0 = panel, *c1 = c0 + height, *c2 = c1 + height, *c3 = c2 + height;
  double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
#pragma omp simd reduction(+ : s0, s1, s2, s3)
  for (Size i = 0; i < (height & ~Size{7}); ++i) {
    s0 += c0[i] * x[i];
    s1 += c1[i] * x[i];
    s2 += c2[i] * x[i];
    s3 += c3[i] * x[i];
  }
  return {s0, s1, s2, s3};
}

// y += panel f
inline void panel_add(const double* panel, Size height, Four f, double* y) {
  const double *c0 = panel, *c1 = c0 + height, *c2 = c1 + height, *c3 = c2 + height;
#pragma omp simd
  for (Size i = 0; i < (height & ~Size{7}); ++i) {
    y[i] += (f[0] * c0[i] + f[1] * c1[i]) + (f[2] * c2[i] + f[3] * c3[i]);
  }
}

// For each column in turn: (column, e) <- (keep column - mix e, e + f column).
inline void panel_rotate(double* panel, Size height, Four f, Four keep, Four mix, double* e) {
  double *c0 = panel, *c1 = c0 + height, *c2 = c1 + height, *c3 = c2 + height;
#pragma omp simd
  for (Size i = 0; i < (height & ~Size{7}); ++i) {
    const double e0 = e[i];
    const double e1 = e0 + f[0] * c0[i];
    const double e2 = e1 + f[1] * c1[i];
    const double e3 = e2 + f[2] * c2[i];
    e[i] = e3 + f[3] * c3[i];
    c0[i] = keep[0] * c0[i] - mix[0] * e0;
    c1[i] = keep[1] * c1[i] - mix[1] * e1;
    c2[i] = keep[2] * c2[i] - mix[2] * e2;
    c3[i] = keep[3] * c3[i] - mix[3] * e3;
  }
}

}  // namespace quadrabo
