// Conditioning on many rows at once, with matrix products.
#include <algorithm>
#include <cmath>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "quadrabo/weights.hpp"

namespace quadrabo {
namespace {

constexpr Size largest_blocked = 3000;  // past it, one factorisation would hold up an interrupt
constexpr Size largest_cached = 640;    // past it, single updates wait for memory
constexpr Size chunk_rows = 256;

// The normal equations lose 1e-16 times the trace of the precision. Up to the first trace that is
// negligible. Up to the second it leaves the covariance good to 1e-5 at worst, and one more pass
// repairs the mean. Past that, QR takes over.
constexpr double trace_without_repair = 1e5;
constexpr double trace_without_qr = 1e11;

// Rows are dealt to a fixed number of lanes, each with its own sum, so the threads do not matter.
struct Lanes {
  Size count, rows, width, chunk;

  Lanes(Size rows, Size width, Size chunk)
      : count(std::clamp<Size>(std::min(rows / (4 * chunk), (1 << 24) / (width * width)), 1, 8)),
        rows(rows),
        width(width),
        chunk(chunk) {}

  // use(lane, chunk), where each row's last entry has become its residual from `mean`.
  template <class Use>
  void run(const RowSource& source, View mean, const Use& use) const {
    parallel_for(count, 0.03 * rows * width * width, [&](Size lane) {
      const Size end = rows * (lane + 1) / count;
      Matrix block(0, width);
      for (Size first = rows * lane / count; first < end; first += chunk) {
        check_interrupt();
        block.resize_rows(std::min(chunk, end - first));
        source(first, block);
        for (Size i = 0; i < block.rows(); ++i) block[i].back() -= dot(mean, block[i]);
        use(lane, block);
      }
    });
  }
};

Matrix resized(const Matrix& lower, Size size) {
  Matrix result(size, size);
  for (Size i = 0; i < std::min(size, lower.rows()); ++i) {
    std::copy_n(lower[i].begin(), i + 1, result[i].begin());
  }
  return result;
}

double squared_norm(const Matrix& rows, Size columns) {
  double sum = 0;
  for (Size i = 0; i < rows.rows(); ++i) sum += dot(rows[i].data(), rows[i].data(), columns);
  return sum;
}

// Each takes L with L L^T the precision, updates it, and returns the change of the mean.
Vector by_qr(Size count, const RowSource& source, View mean, Matrix& lower) {
  const Size size = mean.size();
  const Lanes lanes(count, size + 1, std::clamp<Size>(4 * size, chunk_rows, largest_blocked));
  std::vector<Matrix> factors(lanes.count, Matrix(size + 1, size + 1));
  lanes.run(source, mean, [&](Size lane, const Matrix& rows) { absorb_rows(rows, factors[lane]); });
  Matrix joint = resized(lower, size + 1);
  for (const Matrix& factor : factors) absorb_rows(transposed(factor), joint);
  lower = resized(joint, size);
  Vector change(joint[size].begin(), joint[size].end() - 1);
  solve_transposed(lower, change);
  return change;
}

Vector by_normal_equations(Size count, const RowSource& source, View mean, Matrix& lower) {
  const Size size = mean.size();
  const Lanes lanes(count, size + 1, chunk_rows);
  std::vector<Matrix> grams(lanes.count, Matrix(size + 1, size + 1));
  lanes.run(source, mean, [&](Size lane, const Matrix& rows) { add_gram(rows, grams[lane]); });

  Matrix precision = row_products(lower);
  Vector change(size);
  double trace = 0;
  for (Size i = 0; i < size; ++i) {
    for (const Matrix& gram : grams) {
      add_scaled(1, gram[i].first(i + 1), precision[i]);
      change[i] += gram[size][i];
    }
    trace += precision[i][i];
  }
  if (!(trace < 10 * trace_without_qr) || !cholesky(precision)) {
    return by_qr(count, source, mean, lower);
  }
  solve(precision, change);
  solve_transposed(precision, change);

  if (trace > trace_without_repair) {
    Vector moved(mean.begin(), mean.end()), pull(size), repair(size);
    add_scaled(1, change, moved);
    Matrix gradients(lanes.count, size);
    lanes.run(source, moved, [&](Size lane, const Matrix& rows) {
      for (Size i = 0; i < rows.rows(); ++i) {
        add_scaled(rows[i].back(), rows[i].first(size), gradients[lane]);
      }
    });
    for (Size i = 0; i < size; ++i) add_scaled(change[i], lower[i].first(i + 1), pull);
    for (Size i = 0; i < size; ++i) repair[i] = -dot(lower[i].first(i + 1), pull);
    for (Size lane = 0; lane < lanes.count; ++lane) add_scaled(1, gradients[lane], repair);
    solve(precision, repair);
    solve_transposed(precision, repair);
    add_scaled(1, repair, change);
  }
  lower = resized(precision, size);
  return change;
}

}  // namespace

void Weights::update(Size count, const RowSource& source) {
  if (count == 0 || size_ == 0) return;
  const Size enough = size_ > largest_cached ? size_ / 2 : 64 + 2 * size_;
  if (count > enough && size_ <= largest_blocked) return update_blocked(count, source);
  Weights next = *this;
  Matrix rows(0, size_ + 1);
  for (Size first = 0; first < count; first += chunk_rows) {
    rows.resize_rows(std::min(chunk_rows, count - first));
    source(first, rows);
    for (Size i = 0; i < rows.rows(); ++i) {
      check_interrupt();
      next.update(rows[i].first(size_), rows[i].back(), 1);
    }
  }
  *this = std::move(next);
}

// S^T is lower triangular, and its inverse L has L L^T = the precision.
void Weights::update_blocked(Size count, const RowSource& source) {
  Matrix lower(size_, size_);
  for (Size j = 0; j < size_; ++j) std::copy_n(column(j), j + 1, lower[j].begin());
  lower = invert_lower(lower);

  Matrix sample(std::min<Size>(count, 16), size_ + 1);
  source(0, sample);
  const double trace =
      squared_norm(lower, size_) + squared_norm(sample, size_) * count / sample.rows();
  const Vector change = trace < trace_without_qr ? by_normal_equations(count, source, mean(), lower)
                                                 : by_qr(count, source, mean(), lower);
  const Matrix root = invert_lower(lower);
  for (Size j = 0; j < size_; ++j) {
    information_gain_ += std::log(std::abs(column(j)[j] / root[j][j]));
    std::copy_n(root[j].begin(), j + 1, column(j));
  }
  add_scaled(1, change, mean_);
}

}  // namespace quadrabo
