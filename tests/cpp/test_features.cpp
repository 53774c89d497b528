#include <numbers>
#include <numeric>

#include "expect.hpp"
#include "quadrabo/features.hpp"
#include "quadrabo/quadrature.hpp"

using namespace quadrabo;

void rules_integrate_a_cosine() {
  for (Size count : {20, 21, 700}) {
    const Quadrature hermite = gauss_hermite(count), legendre = gauss_legendre(count);
    double on_line = 0, on_interval = 0;
    for (Size i = 0; i < count; ++i) {
      on_line += hermite.weights[i] * std::cos(hermite.nodes[i]);
      on_interval += legendre.weights[i] * std::cos(legendre.nodes[i]);
    }
    EXPECT(near(on_line, std::sqrt(std::numbers::pi) * std::exp(-0.25), 1e-14));
    EXPECT(near(on_interval, 2 * std::sin(1), 1e-14));
  }
  EXPECT(throws([] { gauss_hermite(0); }));
}

double kernel(const FourierFeatures& features, View x, View y) {
  Vector a(features.size()), b(features.size());
  features.evaluate(x, a);
  features.evaluate(y, b);
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void every_rule_keeps_its_bound() {
  const Matrix points = uniform(30, 2, 1);
  for (Rule rule :
       {Rule::smallest, Rule::hermite, Rule::legendre, Rule::equispaced, Rule::random}) {
    const FourierFeatures features(2, {{{0, 1}, {0.3, 0.6}, 2}}, {.rule = rule});
    for (Size i = 1; i < points.rows(); ++i) {
      const View x = points[i], y = points[i - 1];
      const double distance = std::hypot((x[0] - y[0]) / 0.3, (x[1] - y[1]) / 0.6);
      EXPECT(near(kernel(features, x, y), 2 * std::exp(-distance * distance / 2),
                  features.error_bound()));
    }
  }
}

void choices_are_all_equally_far_apart() {
  for (Size count : {2, 3, 6}) {
    const FourierFeatures features(1, {{{0}, {0.8}}}, {.choices = {count}});
    for (Size i = 0; i < count; ++i) {
      const double expected = i == 1 ? 1 : std::exp(-0.5 / 0.64);
      EXPECT(near(kernel(features, Vector{1.0 / (count - 1)}, Vector{1.0 * i / (count - 1)}),
                  expected, 1e-13));
    }
  }
}

int main() {
  rules_integrate_a_cosine();
  every_rule_keeps_its_bound();
  choices_are_all_equally_far_apart();
  EXPECT(throws([] { FourierFeatures(2, {{{0, 2}, {0.3, 0.3}}}); }));
  EXPECT(throws([] { FourierFeatures(6, {{{0, 1, 2, 3, 4, 5}, Vector(6, 0.1)}}); }));
  return failures;
}
