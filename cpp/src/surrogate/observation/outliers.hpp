// When a measurement is too far from what the others foresee to be believed. All models ask here.
#pragma once

#include <functional>
#include <optional>

#include "quadrabo/array.hpp"

namespace quadrabo {

// The size past which one of these errors stands out of the rest. It is at least `least`.
double outlier_bar(View errors, double least);

// In sds of a forecast: no smaller error marks an outlier, however well the other rows fit.
inline constexpr double least_outlier_sds = 3;

// The second lowest of the values, if the lowest lies further below it than the highest lies above.
// This needs no model.
std::optional<double> lone_lowest(Vector values);

// Decides on a row whose error is `excess` times the bar. The error is in the latent's units.
using OutlierTest = std::function<bool(Size row, double error, double excess)>;

// Leaves out the row that the others contradict most, again and again, for as long as it is past
// the bar and the test agrees. This is greedy relevance pursuit (Ament et al. 2024). `factor` is L
// (n, n), where L L^T is the rows' covariance, and weights (n) is (L L^T)^-1 times their values.
Indices find_outliers(const Matrix& factor, Vector weights, const OutlierTest& is_outlier);

}  // namespace quadrabo
