// The kernels in which a default step spends its time, each against what one core can do.
// A line has a kernel's name, its bound, its seconds, and the least seconds that the bound allows.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <quadrabo/weights.hpp>

#include "bandwidth.hpp"
#include "base/linalg.hpp"
#include "base/random.hpp"
#include "surrogate/additive/covariance.hpp"

using namespace quadrabo;

namespace {

constexpr Size knobs = 20, fitted_rows = 320, features = 500;
// Multiplications, fused or not, for one entry of a one-knob group: the exponent, the polynomial
// and the variance.
constexpr double products_per_entry = 2 + 11 + 1;

double best_seconds(const std::function<void()>& work) {
  double best = HUGE_VAL;
  for (int timing = 0; timing < 2000; ++timing) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// Twelve independent chains keep every unit busy.
double seconds_per_product() {
  constexpr Size chains = 12, rounds = 5000;
  volatile double factor = 0.999, sink;
  const double seconds = best_seconds([&] {
    Packet sums[chains];
    const double own = factor;
    for (Size i = 0; i < chains; ++i) sums[i] = Packet{} + own * i;
    for (Size round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Packet& sum : sums) sum = sum * own + own;
    }
    Packet total{};
    for (const Packet& sum : sums) total += sum;
    sink = sum_of(total);
  });
  return seconds / (chains * rounds * packet_size);
}

Matrix definite(Size size) {
  Matrix a(size, size);
  for (Size i = 0; i < size; ++i) {
    for (Size j = 0; j <= i; ++j) a[i][j] = 1.0 / (1 + i - j) + (i == j);
  }
  return a;
}

void report(const char* name, const char* bound, double least, const std::function<void()>& work) {
  std::printf("%s;%s;%g;%g\n", name, bound, best_seconds(work), least);
}

void time_a_column(double product) {
  const auto geometry = std::make_shared<Geometry>(std::vector<Knob>(knobs));
  Kernel kernel{.choices = Indices(knobs), .geometry = geometry};
  for (Size knob = 0; knob < knobs; ++knob) kernel.parts.push_back({{knob}, {0.3}, 1});
  Points points(geometry);
  Random random(0);
  Vector x(knobs);
  for (Size row = 0; row < fitted_rows; ++row) {
    for (double& coordinate : x) coordinate = random.uniform();
    points.append(x);
  }
  Column column;
  report("A row of the kernel matrix, 20 knobs by 320 rows", "arithmetic",
         product * products_per_entry * knobs * fitted_rows,
         [&] { column.evaluate(kernel, x, points, fitted_rows); });
}

}  // namespace

int main() {
  const CallScope one_thread(1);
  const double product = seconds_per_product(), cube = std::pow(fitted_rows, 3);
  time_a_column(product);

  const Matrix whole = definite(fitted_rows);
  Matrix lower;
  report("Cholesky factor, 320 rows", "arithmetic", product * cube / 6,
         [&] { cholesky(lower = whole); });
  report("Inverse from that factor", "arithmetic", product * cube / 3,
         [&] { inverse_from_cholesky(lower); });

  const Size triangle = features * (features + 1) / 2;
  const double read = seconds_per_pass(triangle, Access::read);
  const Vector given(features, 0.01);
  Vector b;
  cholesky(lower = definite(features));
  report("Triangular solve, 500 features", "memory", read, [&] { solve(lower, b = given); });
  Weights weights(features);
  report("Sherman-Morrison update, 500 features", "memory",
         seconds_per_pass(triangle, Access::rewrite), [&] { weights.update(given, 1, 1); });
  report("Draw of the weights, 500 features", "memory", read,
         [&] { weights.add_deviation(given, b); });
}
