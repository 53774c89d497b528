#include "surrogate/observation/outliers.hpp"

#include "base/linalg.hpp"
#include "base/statistics.hpp"

namespace quadrabo {
namespace {

constexpr double median_errors = 9;  // which for normal ones makes 6 sds
constexpr Size rows_per_outlier = 12, fewest_to_compare = 5;

}  // namespace

double outlier_bar(View errors, double least) {
  Vector sizes;
  for (double error : errors) sizes.push_back(std::abs(error));
  return std::fmax(least, median_errors * median(sizes));
}

std::optional<double> lone_lowest(Vector values) {
  if (values.size() < fewest_to_compare) return {};
  std::ranges::sort(values);
  const double ranges = 1 + 1.0 * fewest_to_compare / values.size();  // of few, noise may do it
  if (values[1] - values[0] > ranges * (values.back() - values[1])) return values[1];
  return {};
}

// With P the inverse covariance, a row's leave-one-out error is weights_i / P_ii, and its variance
// 1 / P_ii. Leaving a row out is a rank-one change of P.
Indices find_outliers(const Matrix& factor, Vector weights, const OutlierTest& is_outlier) {
  Matrix inverse = inverse_from_cholesky(factor);
  Vector scores(weights.size());
  Indices outliers;
  while (outliers.size() < scores.size() / rows_per_outlier) {
    for (Size a = 0; a < scores.size(); ++a) {
      scores[a] = inverse[a][a] > 0 ? weights[a] / std::sqrt(inverse[a][a]) : 0;
    }
    const Size worst = std::ranges::max_element(scores, {}, square) - scores.begin();
    const double error = weights[worst] / inverse[worst][worst];
    const double excess = std::abs(scores[worst]) / outlier_bar(scores, least_outlier_sds);
    if (!(excess > 1 && is_outlier(worst, error, excess))) break;
    outliers.push_back(worst);

    const Vector removed(inverse[worst].begin(), inverse[worst].end());
    add_scaled(-error, removed, weights);
    for (Size a = 0; a < scores.size(); ++a) {
      add_scaled(-removed[a] / removed[worst], removed, inverse[a]);
    }
    inverse[worst][worst] = 0;
  }
  return outliers;
}

}  // namespace quadrabo
