// The standard normal distribution, and robust summaries of samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/simd.hpp"

namespace quadrabo {

inline double log_normal_density(double z) { return -square(z) / 2 - 0.9189385332046728; }
inline double normal_density(double z) { return std::exp(log_normal_density(z)); }
inline double normal_chance(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// Below this, the normal's tail is replaced by its asymptotic series.
inline constexpr double far_tail = -25;

// The log of the chance that a standard normal number is below z, and its derivative.
inline std::pair<double, double> log_chance(double z) {
  if (z <= far_tail) return {log_normal_density(z) - std::log(-z) - 1 / square(z), -z - 1 / z};
  const double log_p = std::log(normal_chance(z));
  return {log_p, std::exp(log_normal_density(z) - log_p)};
}

// Of those that are numbers. NaN if none is.
inline double median(View numbers) {
  Vector known(numbers.begin(), numbers.end());
  std::erase_if(known, [](double number) { return std::isnan(number); });
  if (known.empty()) return NAN;
  const auto middle = known.begin() + known.size() / 2;
  std::nth_element(known.begin(), middle, known.end());
  return known.size() % 2 ? *middle : *middle / 2 + *std::max_element(known.begin(), middle) / 2;
}

inline double mean_distance(View numbers, double from) {
  double sum = 0;
  for (double number : numbers) sum += std::abs(number - from) / numbers.size();
  return sum;
}

struct Estimate {
  double mean = 0, sd = 0;
};

// Of the finite samples. Both are NaN if there are none.
inline Estimate estimate_of(Vector samples) {
  std::erase_if(samples, [](double sample) { return !std::isfinite(sample); });
  if (samples.empty()) return {NAN, NAN};
  Estimate found;
  for (double sample : samples) found.mean += sample / samples.size();
  for (double sample : samples) found.sd = std::hypot(found.sd, sample - found.mean);
  found.sd /= std::sqrt(samples.size());
  return found;
}

}  // namespace quadrabo
