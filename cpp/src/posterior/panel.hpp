// An upper triangular matrix stored as panels of four columns.
#pragma once

#include "base/simd.hpp"

namespace quadrabo {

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
  return dot_four(panel, height, x, height);
}

// y += panel f
inline void panel_add(const double* panel, Size height, Four f, double* y) {
  add_four(panel, height, f, y, height);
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
