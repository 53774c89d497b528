#include "expect.hpp"
#include "quadrabo/acquisition.hpp"

using namespace quadrabo;

double truth(View x) {
  return std::sin(5 * x[0]) + 4 * (x[1] - 0.3) * (x[2] - 0.6) + std::exp(x[0] * x[1] * x[2]);
}

Vector measure(const Matrix& points) {
  Vector values;
  for (Size i = 0; i < points.rows(); ++i)
    values.push_back(truth(points[i]) + 0.02 * std::sin(1e3 * i * i));
  return values;
}

void gradients_match_differences(Model& model) {
  const Function terms[] = {lower_confidence_bound(model, 0), lower_confidence_bound(model, 2, 0.5),
                            log_feasibility(model, 1.5), log_feasibility(model, -9),
                            model.draw(1).whole};
  for (const Function& term : terms) {
    Vector x{0.31, 0.95, 0.12}, gradient(3);
    const double value = term(x, gradient);
    for (Size i = 0; i < 3; ++i) {
      Vector above = x, below = x;
      above[i] += 1e-4, below[i] -= 1e-4;
      const double slope = (term(above, {}) - term(below, {})) / 2e-4;
      EXPECT(near(gradient[i], slope, 1e-3 * (1 + std::abs(slope) + std::abs(value))));
    }
  }
}

void draws_have_the_models_moments() {
  Model model({.dim = 3,
               .groups = {{{0}, {0.3}, 1}, {{1, 2}, {0.5, 0.5}, 1}},
               .find_pairs = false,
               .remainder = false,
               .noise = 0.2});
  const Matrix points = uniform(10, 3, 1);
  model.add(points, measure(points));
  const Vector x{0.9, 0.1, 0.5};
  const Moments expected = model.latent(x);
  double sum = 0, squares = 0;
  constexpr int draws = 2000;
  for (int seed = 0; seed < draws; ++seed) {
    const double z = (model.draw(seed).whole(x, {}) - expected.mean) / std::sqrt(expected.variance);
    sum += z, squares += z * z;
  }
  EXPECT(near(sum / draws, 0, 0.08) && near(squares / draws, 1, 0.1));
  // The searchable path is the draw, up to the constant.
  const Draw draw = model.draw(3);
  EXPECT(near(draw.whole(x, {}) - draw.groups.evaluate(x),
              draw.whole(points[0], {}) - draw.groups.evaluate(points[0]), 1e-6));
}

void learns_and_restores() {
  Model model({.dim = 3}), twin({.dim = 3});
  const Matrix points = uniform(45, 3, 2);
  const Vector values = measure(points);
  model.add(Rows(points).slice(0, 40), View(values).first(40));
  for (Size i = 40; i < 45; ++i) model.add(Rows(points).slice(i, 1), View(values).subspan(i, 1));
  const Matrix probes = uniform(10, 3, 3);
  Vector mean(10), sd(10);
  model.predict(probes, mean, sd);
  for (Size i = 0; i < 10; ++i) EXPECT(near(mean[i], truth(probes[i]), 5 * sd[i]) && sd[i] < 0.2);
  gradients_match_differences(model);

  Vector snapshot = model.snapshot();
  twin.restore(points, values, snapshot);
  const Domain box(3);
  EXPECT(minimize(twin.draw(5), {}, box, probes, 0) == minimize(model.draw(5), {}, box, probes, 0));
  snapshot.pop_back();
  EXPECT(throws([&] { twin.restore(points, values, snapshot); }));
}

void matern_groups_have_gradients_too() {
  Model model({.dim = 3,
               .groups = {{{0}, {0.3}, learned, 0.5},
                          {{1}, {0.4}, learned, 1.5},
                          {{1, 2}, {0.5, 0.5}, learned, 2.5}},
               .find_pairs = false});
  const Matrix points = uniform(15, 3, 4);
  model.add(points, measure(points));
  gradients_match_differences(model);
}

void the_size_is_capped() {
  Model model({.dim = 3,
               .groups = {{{0, 1, 2}, Vector(3, 0.05), 1}},
               .find_pairs = false,
               .remainder = false,
               .noise = 0.1});
  const Matrix points = uniform(1000, 3, 5);
  model.add(points, measure(points));
  EXPECT(model.size() == 1000 && model.feature_count() < 350);
}

int main() {
  draws_have_the_models_moments();
  learns_and_restores();
  matern_groups_have_gradients_too();
  the_size_is_capped();
  EXPECT(throws([] { Model({.dim = 0}); }));
  return failures;
}
