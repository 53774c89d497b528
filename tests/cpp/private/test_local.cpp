// The local models' numerics, against the written formula, differences and a fine grid.
#include <numbers>

#include "expect.hpp"
#include "surrogate/local/local_model.hpp"

using namespace quadrabo;
using K = LocalKernel;

constexpr Size dim = 4, count = 9, choice = 3;

const auto geometry = std::make_shared<Geometry>(std::vector<Knob>{{}, {}, {}, {.choices = 3}});

// The last three rows come after a jump.
Window some_rows() {
  const Matrix points = uniform(count, dim, 1);
  Window window;
  for (Size row = 0; row < count; ++row) {
    const Vector x{points[row][0], points[row][1], points[row][2], row % 3 / 2.0};
    window.push_back({.point = x,
                      .values = {std::sin(3 * x[0]) + x[1] * x[2]},
                      .sds = {0},
                      .time = 1.0 * row,
                      .epoch = 1.0 * (row >= 6)});
  }
  return window;
}

LocalKernel some_kernel() {
  const Matrix logs = uniform(1, K::stretch + dim, 2);
  return {geometry, {0.4, 0.5, 0.6, 0}, Vector(logs[0].begin(), logs[0].end()), true};
}

double matern(double r) {
  return (1 + std::sqrt(5) * r + 5 * r * r / 3) * std::exp(-std::sqrt(5) * r);
}

// From the centre. A choice is a corner of a simplex whose edges are 1 long.
Vector offsets(const LocalKernel& kernel, View x) {
  Vector u;
  for (Size knob = 0; knob < choice; ++knob) u.push_back(x[knob] - kernel.centre[knob]);
  for (const double level : {0.0, 0.5, 1.0}) {
    u.push_back(((x[choice] == level) - (kernel.centre[choice] == level)) / std::sqrt(2));
  }
  return u;
}

double by_formula(const LocalKernel& kernel, const Row& a, const Row& b) {
  const auto squared = [&](Size term) { return std::exp(2 * kernel.logs[term]); };
  double g = 0, q = 0, other_q = 0;
  const Vector from = offsets(kernel, a.point), to = offsets(kernel, b.point);
  for (Size i = 0; i < from.size(); ++i) {
    const double u = from[i], v = to[i], stretch = squared(K::stretch + std::min(i, choice));
    g += stretch * u * v, q += stretch * u * u, other_q += stretch * v * v;
  }
  const double rough = matern(std::sqrt(std::abs(q + other_q - 2 * g) / squared(K::length)));
  const double lag = std::abs(a.time - b.time) / std::exp(kernel.logs[K::period]);
  const double still = squared(K::level) + squared(K::slope) * g + squared(K::coupling) * g * g +
                       squared(K::bowl) * q * other_q + squared(K::rough) * rough;
  const double glide =
      squared(K::glide_level) + squared(K::glide_slope) * g + squared(K::glide_rough) * rough;
  const double walk = squared(K::walk_level) + squared(K::walk_slope) * g;
  return still + (a.epoch == b.epoch) * (matern(lag) * glide + std::exp(-lag) * walk) +
         (&a == &b) * squared(K::noise);
}

void the_kernel_and_its_derivatives_follow_the_formula() {
  const Window window = some_rows();
  const LocalKernel kernel = some_kernel();
  const Gram gram(kernel, window);
  const Matrix matrix = gram.matrix();
  Matrix weights = uniform(count, count, 3);
  for (Size i = 0; i < count; ++i) {
    for (Size j = 0; j <= i; ++j) {
      EXPECT(near(matrix[i][j], by_formula(kernel, window[i], window[j]), 1e-7));
      weights[j][i] = weights[i][j];
    }
  }
  Vector derivatives(kernel.logs.size());
  gram.add_derivatives(weights, derivatives);
  for (Size term = 0; term < derivatives.size(); ++term) {
    double difference = 0;
    for (const double step : {1e-4, -1e-4}) {
      LocalKernel moved = kernel;
      moved.logs[term] += step;
      for (Size i = 0; i < count; ++i) {
        for (Size j = 0; j < count; ++j) {
          difference += weights[i][j] * by_formula(moved, window[i], window[j]) / (4 * step);
        }
      }
    }
    EXPECT(near(derivatives[term], difference, 1e-5 * (1 + std::abs(difference))));
  }
}

double density(double error, double variance) {
  return std::exp(-error * error / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

// A site times the others' belief has the mean and the variance of the exact posterior.
void expect_matched(const Link& link, double value, Moments others, const auto& likelihood) {
  double mass = 0, first = 0, second = 0;
  for (double latent = -10; latent < 10; latent += 1e-3) {
    const double term = 1e-3 * likelihood(latent) * density(latent - others.mean, others.variance);
    mass += term, first += term * latent, second += term * latent * latent;
  }
  const auto [site, log_density] = link.match(value, 0, others);
  const double variance = 1 / (1 / site.variance + 1 / others.variance);
  const double mean = variance * (site.value / site.variance + others.mean / others.variance);
  EXPECT(near(log_density, std::log(mass), 0.02));
  EXPECT(near(mean, first / mass, 0.02 * std::sqrt(variance)));
  EXPECT(near(variance, second / mass - std::pow(first / mass, 2), 0.03 * variance));
}

void sites_match_a_fine_grid() {
  const Link peak{Link::floored, 1, -2, 0.05};
  for (const double value : {1.02, 0.9, 0.5, -1.0}) {
    expect_matched(peak, value, {1.5, 1}, [&](double latent) {
      return density(value - (1 - 2 * std::exp(-latent)), 0.05 * 0.05);
    });
  }
  expect_matched({Link::binary}, 1, {-0.7, 2},
                 [](double latent) { return std::erfc(-latent / std::sqrt(2)) / 2; });
}

int main() {
  the_kernel_and_its_derivatives_follow_the_formula();
  sites_match_a_fine_grid();
  return failures;
}
