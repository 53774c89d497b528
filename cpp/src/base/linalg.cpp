#include "base/linalg.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace quadrabo {
namespace {

using Eigen::Index;
using Eigen::Upper;

// Eigen sees a row-major Matrix as its column-major transpose, so a lower L appears as U = L^T.
// One view type for everything means that each of Eigen's kernels is compiled once.
using Transpose = Eigen::Map<Eigen::MatrixXd, Eigen::Aligned64>;
Transpose view(const Matrix& a) {
  return {const_cast<double*>(a.data()), static_cast<Index>(a.cols()),
          static_cast<Index>(a.rows())};
}

}  // namespace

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
