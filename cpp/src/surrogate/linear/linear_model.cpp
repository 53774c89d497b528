#include "surrogate/linear/linear_model.hpp"

#include <algorithm>
#include <cmath>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

// In the mean diagonal of X^T X: from a plane that is exact to one that is all noise.
constexpr double least_ridge = 1e-9, ridge_growth = 32;
constexpr double bend_length = 0.25;  // of a knob's range, in the test's kernel

// The rows' likeness: a smooth term per knob, which sees a sum of bends in many knobs, and a rough
// one in the distance, which sees whatever close rows have in common.
Matrix likeness(Rows points) {
  const Size count = points.count;
  Matrix kernel(count, count), distances(count, count);
  double usual = 1e-300;
  for (Size a = 0; a < count; ++a) {
    check_interrupt();
    for (Size b = 0; b <= a; ++b) {
      double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
      for (Size knob = 0; knob < points.width; ++knob) {
        const double gap = square(points[a][knob] - points[b][knob]);
        sum += square(bend_length) / (square(bend_length) + gap), squares += gap;
      }
      kernel[a][b] = sum / points.width;
      usual += 2 * (distances[a][b] = std::sqrt(squares)) / square(count);
    }
  }
  for (Size a = 0; a < count; ++a) {
    for (Size b = 0; b <= a; ++b) kernel[b][a] = kernel[a][b] += decay(2 * distances[a][b] / usual);
  }
  return kernel;
}

// Takes out of v its parts along the orthonormal rows of `basis`.
void project_out(const Matrix& basis, Span v) {
  for (Size k = 0; k < basis.rows(); ++k) add_scaled(-dot(basis[k], v), basis[k], v);
}

}  // namespace

Design::Design(Matrix points) : offsets_(std::move(points)), centre_(offsets_.cols()) {
  const Size dim = centre_.size();
  for (Size row = 0; row < size(); ++row) add_scaled(1.0 / size(), offsets_[row], centre_);
  for (Size row = 0; row < size(); ++row) add_scaled(-1, centre_, offsets_[row]);
  Matrix gram(dim, dim);
  add_gram(offsets_, gram);
  double ridge = 0;
  for (Size knob = 0; knob < dim; ++knob) ridge += gram[knob][knob] / dim;
  ridge = least_ridge * (ridge > 1e-20 ? ridge : 1);
  for (Size index = 0; index < ridges; ++index, ridge *= ridge_growth) {
    check_interrupt();
    Matrix& factor = factors_.emplace_back(gram);
    for (Size knob = 0; knob < dim; ++knob) factor[knob][knob] += ridge;
    cholesky(factor);  // the least ridge is far above the rounding of the products
    double& sum = complexities_.emplace_back();
    for (Size knob = 0; knob < dim; ++knob) sum += std::log(square(factor[knob][knob]) / ridge);
  }
}

double Design::leverage(Size ridge, View x, Span gradient) const {
  thread_local AlignedVector buffer;
  const Span z = reuse(buffer, x.size());
  for (Size knob = 0; knob < x.size(); ++knob) z[knob] = x[knob] - centre_[knob];
  solve(factors_[ridge], z);
  const double value = 1.0 / size() + dot(z, z);
  if (!gradient.empty()) solve_transposed(factors_[ridge], z);
  for (Size knob = 0; knob < gradient.size(); ++knob) gradient[knob] = 2 * z[knob];
  return value;
}

// With M the projection onto the residuals, the contrast is A = M K M - c M, where c makes its
// trace 0. For noise of sd s, r^T A r then has mean 0 and sd s^2 sqrt(2) |A|, which is scaled to 1.
void Design::prepare_test() {
  const Size count = size();
  Matrix whitened = offsets_;
  solve_rows(factors_[0], whitened);
  basis_ = transposed(whitened);
  basis_.resize_rows(basis_.rows() + 1);
  std::ranges::fill(basis_[basis_.rows() - 1], 1 / std::sqrt(count));

  Matrix contrast = likeness(offsets_), maker(count, count);
  for (int side = 0; side < 2; ++side) {
    parallel_rows(count, count * basis_.rows(), [&](Size a) { project_out(basis_, contrast[a]); });
    contrast = transposed(contrast);
  }
  add_gram(basis_, maker);  // I - M
  double trace = 0, squares = 1e-300;
  freedom_ = count;
  for (Size a = 0; a < count; ++a) trace += contrast[a][a], freedom_ -= maker[a][a];
  for (Size a = 0; a < count; ++a) {
    for (Size b = 0; b < count; ++b) {
      contrast[a][b] -= trace / freedom_ * ((a == b) - maker[std::max(a, b)][std::min(a, b)]);
      squares += square(contrast[a][b]);
    }
  }
  for (double& entry : Span(contrast.data(), count * count)) entry /= std::sqrt(2 * squares);
  contrast_ = std::move(contrast);
}

double Design::curvature(View values) {
  if (contrast_.rows() == 0) prepare_test();
  Vector residuals(values.begin(), values.end());
  project_out(basis_, residuals);
  double form = 0;
  for (Size a = 0; a < size(); ++a) form += residuals[a] * dot(contrast_[a], residuals);
  return form * freedom_ / (dot(residuals, residuals) + 1e-300);
}

LinearModel::LinearModel(std::shared_ptr<Design> rows, View values, double least_noise)
    : design(std::move(rows)) {
  const Size count = values.size();
  const auto [lowest, highest] = std::ranges::minmax(values);
  scale = highest > lowest ? highest - lowest : 1;
  double shift = 0;
  for (double value : values) shift += (value - lowest) / scale / count;
  mean = lowest + scale * shift;

  Vector moments(design->centre().size()), whitened;
  for (Size row = 0; row < count; ++row) {
    add_scaled(residuals.emplace_back(to_latent(values[row])), design->offsets()[row], moments);
  }
  // With the noise's variance at its best, minus twice the log likelihood is
  // (n - 1) log(y^T y - b^T (X^T X + ridge I)^-1 b) + complexity, where b = X^T y.
  const double total = dot(residuals, residuals), freedom = std::max<Size>(count - 1, 1);
  double best = HUGE_VAL;
  for (Size index = 0; index < Design::ridges; ++index) {
    solve(design->factor(index), whitened = moments);
    const double left = std::max(total - dot(whitened, whitened), 1e-12 * total + 1e-300);
    if (const double score = freedom * std::log(left) + design->complexity(index); score < best) {
      best = score, ridge = index, slopes = whitened, noise = std::sqrt(left / freedom);
    }
  }
  solve_transposed(design->factor(ridge), slopes);
  for (Size row = 0; row < count; ++row) residuals[row] -= dot(design->offsets()[row], slopes);
  spread = std::sqrt(total / freedom);
  noise = std::max(noise, std::min(least_noise / scale, 1e100));
}

double LinearModel::latent_mean(View x, Span gradient) const {
  add_scaled(1, View(slopes).first(gradient.size()), gradient);
  return dot(x, slopes) - dot(design->centre(), slopes);
}

Moments LinearModel::latent(View x, Slopes by) const {
  std::ranges::fill(by.mean, 0);
  const double leverage = design->leverage(ridge, x, by.variance);
  for (double& entry : by.variance) entry *= square(noise);
  return {latent_mean(x, by.mean), square(noise) * leverage};
}

// The same as at that offset from the rows' centre, without the doubt about the level.
Belief LinearModel::difference_from(View centre) const {
  Vector shift(design->centre().begin(), design->centre().end());
  add_scaled(-1, centre, shift);
  return [this, shift](View x, Slopes by) {
    Vector moved = shift;
    add_scaled(1, x, moved);
    const Moments there = latent(moved, by);
    return Moments{there.mean, std::max(there.variance - square(noise) / design->size(), 0.0)};
  };
}

double LinearModel::residual_near(View x) const {
  double sum = 0, weights = 0;
  for (Size row = 0; row < residuals.size(); ++row) {
    double squares = 1e-12;
    for (Size knob = 0; knob < x.size(); ++knob) {
      squares += square(x[knob] - design->centre()[knob] - design->offsets()[row][knob]);
    }
    const double weight = 1 / square(square(squares));
    sum += weight * residuals[row], weights += weight;
  }
  return sum / weights;
}

}  // namespace quadrabo
