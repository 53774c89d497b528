// The little that the native tests need in place of a framework.
#pragma once

#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>

#include "quadrabo/array.hpp"

inline int failures = 0;

#define EXPECT(...)                                                         \
  do {                                                                      \
    if (!(__VA_ARGS__)) {                                                   \
      std::printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
      ++failures;                                                           \
    }                                                                       \
  } while (false)

inline bool near(double a, double b, double tolerance) { return std::abs(a - b) <= tolerance; }

template <class Error = std::invalid_argument>
bool throws(const auto& call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

inline quadrabo::Matrix uniform(quadrabo::Size rows, quadrabo::Size cols, unsigned seed) {
  std::mt19937_64 engine(seed);
  quadrabo::Matrix points(rows, cols);
  for (quadrabo::Size row = 0; row < rows; ++row) {
    for (double& entry : points[row]) entry = static_cast<double>(engine() >> 11) * 0x1p-53;
  }
  return points;
}
