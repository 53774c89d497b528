#include "base/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

using Eigen::Index;
using Eigen::Lower;
using Eigen::Upper;

// Eigen sees a row-major Matrix as its column-major transpose, so a lower L appears as U = L^T.
// One view type for everything means that each of Eigen's kernels is compiled once.
using Transpose = Eigen::Map<Eigen::MatrixXd, Eigen::Aligned64>;
Transpose view(const Matrix& a) {
  return {const_cast<double*>(a.data()), static_cast<Index>(a.cols()),
          static_cast<Index>(a.rows())};
}

constexpr double flop = 0.03;  // nanoseconds, roughly

// Large operations are cut into strips, one for each task. The cuts depend on the sizes alone, so
// the threads do not change a result. Narrow strips skip more zeros, and wide ones are efficient.
Index strip_width(Index size) { return size > 600 ? 144 : 48; }

// each(first, count), over the strips of a range.
template <class Each>
void for_strips(Index size, Index width, double flops, const Each& each) {
  parallel_for((size + width - 1) / width, flop * flops, [&](Size strip) {
    each(Index(strip * width), std::min<Index>(width, size - strip * width));
  });
}

// Eigen's solves vectorise along a column only if the triangle stands on the right.
template <class Factor, class Block>
void divide_by_upper(const Factor& factor, Block&& block) {
  factor.template triangularView<Upper>().template solveInPlace<Eigen::OnTheRight>(block);
}

// L^-1, or with `twice` the lower half of (L L^T)^-1.
Matrix solve_identity(const Matrix& lower, bool twice) {
  const Index size = lower.rows();
  Matrix result(size, size);
  for_strips(size, strip_width(size), 0.5 * size * size * size, [&](Index first, Index count) {
    const Index rest = size - first;
    const auto factor = view(lower).block(first, first, rest, rest);
    Eigen::MatrixXd strip = Eigen::MatrixXd::Identity(count, rest);
    divide_by_upper(factor, strip);
    if (twice) factor.transpose().triangularView<Lower>().solveInPlace<Eigen::OnTheRight>(strip);
    view(result).block(first, first, count, rest) = strip;
  });
  return result;
}

}  // namespace

// By blocks: with U11^T U11 = A11, U12 is U11^-T A12, and A22 - U12^T U12 is what remains.
bool cholesky(Matrix& a) {
  Transpose matrix = view(a);
  const Index size = a.rows(), width = strip_width(size);
  for (Index first = 0; first < size; first += width) {
    const Index count = std::min(width, size - first), next = first + count, rest = size - next;
    auto corner = matrix.block(first, first, count, count);
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Upper>(corner).info() != Eigen::Success) {
      return false;
    }
    Eigen::MatrixXd panel(rest, count);  // U12^T
    for_strips(rest, width, 1.0 * rest * count * count, [&](Index from, Index length) {
      Eigen::MatrixXd strip = matrix.block(first, next + from, count, length).transpose();
      divide_by_upper(view(a).block(first, first, count, count), strip);
      matrix.block(first, next + from, count, length) = strip.transpose();
      panel.middleRows(from, length) = strip;
    });
    for_strips(rest, width, 1.0 * rest * rest * count, [&](Index from, Index length) {
      const auto own = panel.middleRows(from, length);
      const Index at = next + from, beyond = rest - from - length;
      matrix.block(at, at, length, length).selfadjointView<Upper>().rankUpdate(own, -1);
      matrix.block(at, at + length, length, beyond).noalias() -=
          own * panel.bottomRows(beyond).transpose();
    });
  }
  return matrix.diagonal().allFinite();
}

void solve_rows(const Matrix& lower, Matrix& rows) {
  const Index size = lower.rows();
  for_strips(rows.rows(), 144, 1.0 * size * size * rows.rows(), [&](Index first, Index count) {
    Eigen::MatrixXd strip = view(rows).block(0, first, size, count).transpose();
    divide_by_upper(view(lower).block(0, 0, size, size), strip);
    view(rows).block(0, first, size, count) = strip.transpose();
  });
}

void solve(const Matrix& lower, Span b) {
  for (Size i = 0; i < b.size(); ++i) {
    b[i] = (b[i] - dot(lower[i].data(), b.data(), i)) / lower[i][i];
  }
}

void solve_transposed(const Matrix& lower, Span b) {
  for (Size i = b.size(); i-- > 0;) {
    b[i] /= lower[i][i];
    add_scaled(-b[i], lower[i].first(i), b);
  }
}

Matrix inverse_from_cholesky(const Matrix& lower) {
  Matrix inverse = solve_identity(lower, true);
  view(inverse).triangularView<Eigen::StrictlyLower>() = view(inverse).transpose();
  return inverse;
}

Vector inverse_diagonal(const Matrix& lower) {
  const Matrix root = invert_lower(lower);
  Vector diagonal(root.rows());
  for (Size i = 0; i < root.rows(); ++i) {
    for (Size j = 0; j <= i; ++j) diagonal[j] += square(root[i][j]);
  }
  return diagonal;
}

Matrix invert_lower(const Matrix& lower) { return solve_identity(lower, false); }

void add_gram(const Matrix& rows, Matrix& gram) {
  view(gram).selfadjointView<Upper>().rankUpdate(view(rows));
}

Matrix row_products(const Matrix& rows) {
  Matrix products(rows.rows(), rows.rows());
  add_gram(transposed(rows), products);
  return products;
}

void absorb_rows(const Matrix& rows, Matrix& lower) {
  const Index size = lower.rows();
  Eigen::MatrixXd stack(rows.rows() + size, size);
  // The heavy rows go on top: Householder QR is accurate row by row only in that order.
  stack.topRows(rows.rows()) = view(rows).transpose();
  stack.bottomRows(size) = view(lower).triangularView<Upper>();
  const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> in_place(stack);
  view(lower) = stack.topRows(size).triangularView<Upper>();
}

Matrix transposed(const Matrix& a) {
  Matrix result(a.cols(), a.rows());
  view(result) = view(a).transpose();
  return result;
}

Vector tridiagonal_eigenvalues(View off_diagonal) {
  const Index size = off_diagonal.size() + 1;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Zero(size),
                                Eigen::VectorXd::Map(off_diagonal.data(), size - 1),
                                Eigen::EigenvaluesOnly);
  return {solver.eigenvalues().data(), solver.eigenvalues().data() + size};
}

}  // namespace quadrabo
