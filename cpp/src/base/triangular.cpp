// Cholesky factors, and solves with them. Fits spend their time on matrices of 50 to 400 rows,
// where Eigen's packing of blocks costs as much as its arithmetic. So all operations on matrices
// here are one substitution, on as many right-hand sides as three vector registers hold.
#include <algorithm>
#include <cmath>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

constexpr Size strip_packets = 3, strip_width = strip_packets * packet_size;
constexpr Size small_rows = 16;      // of a factor that needs no strips
constexpr Size band_rows = 144;      // of a factor, that are worked out side by side
constexpr double fused_time = 0.06;  // nanoseconds for a multiplication and an addition, roughly

// A lower triangular matrix, with any steps between its entries.
struct Factor {
  const double* first;
  std::ptrdiff_t down, across;

  double operator()(Size i, Size k) const {
    return first[std::ptrdiff_t(i) * down + std::ptrdiff_t(k) * across];
  }
};

Factor factor_of(const Matrix& lower) { return {lower.data(), std::ptrdiff_t(lower.cols()), 1}; }

// Rows i to i + Count of a strip lose what its rows from `from` to `to` explain. With `Solves`,
// `to` is i, and they become rows of the solution.
template <Size Count, bool Solves>
void eliminate(Factor factor, Size i, Size from, Size to, Matrix& strip) {
  double* const data = strip.data();
  const auto at = [=](Size row, Size v) { return data + row * strip_width + v * packet_size; };
  Packet rest[Count][strip_packets];
#pragma GCC unroll 12
  for (Size n = 0; n < Count * strip_packets; ++n) {
    rest[n / strip_packets][n % strip_packets] = load_packet(at(i, n));
  }
  for (Size k = from; k < to; ++k) {
#pragma GCC unroll 12
    for (Size n = 0; n < Count * strip_packets; ++n) {
      const Size r = n / strip_packets, v = n % strip_packets;
      rest[r][v] -= factor(i + r, k) * load_packet(at(k, v));
    }
  }
#pragma GCC unroll 4
  for (Size r = 0; r < Count; ++r) {
    const double inverse = Solves ? 1 / factor(i + r, i + r) : 1;
#pragma GCC unroll 3
    for (Size v = 0; v < strip_packets; ++v) {
#pragma GCC unroll 4
      for (Size k = 0; k < Solves * r; ++k) rest[r][v] -= factor(i + r, i + k) * rest[k][v];
      store_packet(rest[r][v] *= inverse, at(i + r, v));
    }
  }
}

// Each column b of the strip becomes L^-1 b, in the rows from `from` to `to`. Those before them are
// solved already, and the first `zeros` are 0.
void substitute(Factor factor, Size zeros, Size from, Size to, Matrix& strip) {
  for (; from + 4 <= to; from += 4) eliminate<4, true>(factor, from, zeros, from, strip);
  for (; from < to; ++from) eliminate<1, true>(factor, from, zeros, from, strip);
}

// The strip's columns are the rows of `matrix` from `first` on, up to the column `end`.
Matrix strip_of(const Matrix& matrix, Size first, Size end) {
  Matrix strip(end, strip_width);
  for (Size j = 0; j < std::min(strip_width, matrix.rows() - first); ++j) {
    const double* row = matrix[first + j].data();
    for (Size k = 0; k < end; ++k) strip.data()[k * strip_width + j] = row[k];
  }
  return strip;
}

void write_back(const Matrix& strip, Size first, Size end, Matrix& matrix) {
  for (Size j = 0; j < std::min(strip_width, matrix.rows() - first); ++j) {
    double* row = matrix[first + j].data();
    for (Size k = 0; k < end; ++k) row[k] = strip.data()[k * strip_width + j];
  }
}

Size strips_in(Size columns) { return (columns + strip_width - 1) / strip_width; }

// Finishes the rows of L from `first` on, whose entries before that column are in their strip.
bool factorize_corner(Matrix& strip, Size first, Matrix& a) {
  const Size end = strip.rows();
  write_back(strip, first, first, a);
  Size row = first;
  for (; row + 4 <= end; row += 4) eliminate<4, false>(factor_of(a), row, 0, first, strip);
  for (; row < end; ++row) eliminate<1, false>(factor_of(a), row, 0, first, strip);
  for (row = first; row < end; ++row) {
    eliminate<1, false>(factor_of(a), row, first, row, strip);
    const Span own = strip[row];
    const double pivot = own[row - first];
    if (!(pivot > 0 && pivot < HUGE_VAL)) return false;
    const double root = std::sqrt(pivot), inverse = 1 / root;
    std::fill_n(own.begin(), row - first + 1, 0);
    for (double& entry : own) entry *= inverse;
    a[row][row] = root;
    for (Size below = row + 1; below < end; ++below) a[below][row] = own[below - first];
  }
  return true;
}

bool factorize_small(Matrix& a) {
  for (Size k = 0; k < a.rows(); ++k) {
    const double pivot = a[k][k] - dot(a[k].first(k), a[k]);
    if (!(pivot > 0 && pivot < HUGE_VAL)) return false;
    const double inverse = 1 / (a[k][k] = std::sqrt(pivot));
    for (Size i = k + 1; i < a.rows(); ++i)
      a[i][k] = (a[i][k] - dot(a[k].first(k), a[i])) * inverse;
  }
  return true;
}

// each(first, count, strip), for the columns of L^-1 in strips. Rows before `first` are 0.
template <class Each>
void for_inverse_strips(const Matrix& lower, const Each& each) {
  const Size size = lower.rows();
  parallel_for(strips_in(size), fused_time * size * size * size / 4, [&](Size index) {
    const Size first = index * strip_width, count = std::min(strip_width, size - first);
    Matrix strip(size, strip_width);
    for (Size j = 0; j < count; ++j) strip[first + j][j] = 1;
    substitute(factor_of(lower), first, first, size, strip);
    each(first, count, strip);
  });
}

}  // namespace

// Row by row: the part of a row before the diagonal solves a system with the rows above it.
bool cholesky(Matrix& a) {
  const Size size = a.rows();
  if (size <= small_rows) return factorize_small(a);
  for (Size top = 0; top < size; top += band_rows) {
    const Size height = std::min(band_rows, size - top);
    std::array<Matrix, band_rows / strip_width> strips;
    parallel_for(strips_in(height), fused_time * height * top * top / 2, [&](Size index) {
      const Size first = top + index * strip_width;
      strips[index] = strip_of(a, first, std::min(first + strip_width, size));
      substitute(factor_of(a), 0, 0, top, strips[index]);
    });
    for (Size index = 0; index < strips_in(height); ++index) {
      const Size first = top + index * strip_width;
      substitute(factor_of(a), 0, top, first, strips[index]);
      if (!factorize_corner(strips[index], first, a)) return false;
    }
  }
  return true;
}

void solve_rows(const Matrix& lower, Matrix& rows) {
  const Size size = lower.rows();
  parallel_for(strips_in(rows.rows()), fused_time * rows.rows() * size * size / 2, [&](Size index) {
    Matrix strip = strip_of(rows, index * strip_width, size);
    substitute(factor_of(lower), 0, 0, size, strip);
    write_back(strip, index * strip_width, size, rows);
  });
}

void solve(const Matrix& lower, Span b) {
  Size top = 0;
  for (; top + 4 <= b.size(); top += 4) {
    const Size whole = top / packet_size * packet_size;
    const Four known = dot_four(lower[top].data(), lower.cols(), b.data(), whole);
    for (Size i = top; i < top + 4; ++i) {
      const double* row = lower[i].data();
      double rest = b[i] - known[i - top];
      for (Size k = whole; k < i; ++k) rest -= row[k] * b[k];
      b[i] = rest * (1 / row[i]);  // the division need not wait for the sum
    }
  }
  for (Size i = top; i < b.size(); ++i) {
    b[i] = (b[i] - dot(lower[i].data(), b.data(), i)) / lower[i][i];
  }
}

void solve_transposed(const Matrix& lower, Span b) {
  Size end = b.size();
  for (; end % 4; --end) {
    add_scaled(-(b[end - 1] /= lower[end - 1][end - 1]), lower[end - 1].first(end - 1), b);
  }
  for (; end > 0; end -= 4) {
    const Size top = end - 4, whole = top / packet_size * packet_size;
    Four factors;
    for (Size i = end; i-- > top;) {
      const double* row = lower[i].data();
      const double factor = factors[i - top] = -(b[i] *= 1 / row[i]);
      for (Size k = whole; k < i; ++k) b[k] += factor * row[k];
    }
    add_four(lower[top].data(), lower.cols(), factors, b.data(), whole);
  }
}

Matrix invert_lower(const Matrix& lower) {
  Matrix inverse(lower.rows(), lower.rows());
  for_inverse_strips(lower, [&](Size first, Size count, const Matrix& strip) {
    for (Size i = first; i < lower.rows(); ++i)
      std::copy_n(strip[i].data(), count, &inverse[i][first]);
  });
  return inverse;
}

Vector inverse_diagonal(const Matrix& lower) {
  Vector diagonal(lower.rows());
  for_inverse_strips(lower, [&](Size first, Size count, const Matrix& strip) {
    std::array<double, strip_width> sums{};
    for (Size i = first; i < lower.rows(); ++i) {
      for (Size j = 0; j < strip_width; ++j) sums[j] += square(strip[i][j]);
    }
    std::copy_n(sums.begin(), count, &diagonal[first]);
  });
  return diagonal;
}

// With its rows and its columns in the reverse order, L^T is lower triangular too.
Matrix inverse_from_cholesky(const Matrix& lower) {
  const Size size = lower.rows();
  Matrix inverse(size, size);
  for_inverse_strips(lower, [&](Size first, Size count, Matrix& strip) {
    for (Size i = 0; i < size / 2; ++i) std::ranges::swap_ranges(strip[i], strip[size - 1 - i]);
    const Factor reversed{&lower[size - 1][size - 1], -1, -std::ptrdiff_t(lower.cols())};
    substitute(reversed, 0, 0, size - first, strip);
    for (Size j = 0; j < count; ++j) {
      for (Size i = first + j; i < size; ++i) {
        inverse[i][first + j] = inverse[first + j][i] = strip[size - 1 - i][j];
      }
    }
  });
  return inverse;
}

}  // namespace quadrabo
