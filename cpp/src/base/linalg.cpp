#include "base/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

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

// Columns of the identity per solve. Narrow strips skip the zeros above the diagonal.
constexpr Index strip = 48;

// Column j of the result holds L^-1 e_j, and with `twice`, (L L^T)^-1 e_j from row j down.
Matrix solve_identity(const Matrix& lower, bool twice) {
  const Index size = lower.rows();
  Matrix result(size, size);
  for (Index first = 0; first < size; first += strip) {
    const Index height = size - first;
    const auto factor = view(lower).bottomRightCorner(height, height);
    Transpose out = view(result);
    auto columns = out.block(first, first, height, std::min(strip, height));
    columns.setIdentity();
    factor.transpose().triangularView<Lower>().solveInPlace(columns);
    if (twice) factor.triangularView<Upper>().solveInPlace(columns);
  }
  return result;
}

}  // namespace

bool cholesky(Matrix& a) {
  Transpose matrix = view(a);
  Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Upper> factor(matrix);
  return factor.info() == Eigen::Success && matrix.diagonal().allFinite();
}

void solve_rows(const Matrix& lower, Matrix& rows) {
  const Index size = lower.rows();
  const auto factor = view(lower).bottomRightCorner(size, size);
  Transpose out = view(rows);
  auto columns = out.block(0, 0, size, out.cols());
  factor.transpose().triangularView<Lower>().solveInPlace(columns);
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
  for (Size i = 0; i < inverse.rows(); ++i) {
    for (Size j = 0; j < i; ++j) inverse[i][j] = inverse[j][i];
  }
  return inverse;
}

Matrix invert_lower(const Matrix& lower) { return transposed(solve_identity(lower, false)); }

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
