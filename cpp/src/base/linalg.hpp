// Dense linear algebra. Only linalg.cpp includes Eigen, which keeps the other files quick to build.
// Triangular and symmetric matrices are read and written in their lower half, unless stated.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

// a = L L^T becomes L. False if a is not positive definite.
bool cholesky(Matrix& a);

// Each row b of `rows` becomes L^-1 b. Columns past L's size are left alone.
void solve_rows(const Matrix& lower, Matrix& rows);

// b becomes L^-1 b, or L^-T b.
void solve(const Matrix& lower, Span b);
void solve_transposed(const Matrix& lower, Span b);

// (L L^T)^-1, both halves.
Matrix inverse_from_cholesky(const Matrix& lower);

// The diagonal of (L L^T)^-1.
Vector inverse_diagonal(const Matrix& lower);

// L^-1.
Matrix invert_lower(const Matrix& lower);

// gram += rows^T rows.
void add_gram(const Matrix& rows, Matrix& gram);

// rows rows^T.
Matrix row_products(const Matrix& rows);

// L becomes a factor of L L^T + rows^T rows, by QR and so without squaring the condition number.
void absorb_rows(const Matrix& rows, Matrix& lower);

Matrix transposed(const Matrix& a);

// Of the symmetric tridiagonal matrix with a zero diagonal, ascending.
Vector tridiagonal_eigenvalues(View off_diagonal);

}  // namespace quadrabo
