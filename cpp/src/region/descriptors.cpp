#include "region/descriptors.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr Size kept_components = 16;
constexpr int power_rounds = 6;
constexpr double farthest_sds =
    4;  // so that a column with one odd value does not outweigh the rest

Matrix standardized(Rows table) {
  const Size width = table.width;
  Vector size(width, 1e-300), mean(width), squares(width);
  const auto each = [&](const auto& call) {
    for (Size row = 0; row < table.count; ++row) {
      for (Size j = 0; j < width; ++j) call(row, j, table[row][j]);
    }
  };
  each([&](Size, Size j, double value) { size[j] = std::max(size[j], std::abs(value)); });
  each([&](Size, Size j, double value) { mean[j] += value / size[j] / table.count; });
  each([&](Size, Size j, double value) { squares[j] += square(value / size[j] - mean[j]); });
  Matrix scores(table.count, width);
  each([&](Size row, Size j, double value) {
    const double sd = std::sqrt(squares[j] / table.count);
    const double score = sd > 1e-12 ? (value / size[j] - mean[j]) / sd : 0;
    scores[row][j] = std::clamp(score, -farthest_sds, farthest_sds);
  });
  return scores;
}

void orthonormalize(Matrix& axes) {
  for (Size i = 0; i < axes.rows(); ++i) {
    const double before = std::sqrt(dot(axes[i], axes[i]));
    for (Size j = 0; j < i; ++j) add_scaled(-dot(axes[i], axes[j]), axes[j], axes[i]);
    const double length = std::sqrt(dot(axes[i], axes[i]));
    for (double& entry : axes[i]) entry = length > 1e-8 * before ? entry / length : 0;
  }
}

// By subspace iteration (Halko, Martinsson and Tropp 2011).
Matrix principal_scores(const Matrix& table) {
  Matrix axes(kept_components, table.cols()), scores(table.rows(), kept_components);
  Random(0).fill_normal({axes.data(), axes.rows() * axes.cols()});
  for (int round = 0; round <= power_rounds; ++round) {
    orthonormalize(axes);
    Matrix next(axes.rows(), axes.cols());
    for (Size row = 0; row < table.rows(); ++row) {
      check_interrupt();
      for (Size i = 0; i < axes.rows(); ++i) {
        add_scaled(scores[row][i] = dot(axes[i], table[row]), table[row], next[i]);
      }
    }
    axes = std::move(next);
  }
  return scores;
}

}  // namespace

Matrix reduce_descriptors(Rows descriptors) {
  Matrix scores = standardized(descriptors);
  if (scores.cols() > kept_components) scores = principal_scores(scores);
  const Span all(scores.data(), scores.rows() * scores.cols());
  const double spread = std::sqrt(2 * dot(all, all) / scores.rows());
  for (double& score : all) score = spread > 0 ? score / spread : 0;
  return scores;
}

}  // namespace quadrabo
