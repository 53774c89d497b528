// What every surrogate promises, against finite differences and the laws of a variance.
#include "expect.hpp"
#include "surrogate/additive/additive_model.hpp"
#include "surrogate/linear/linear_model.hpp"
#include "surrogate/local/local_model.hpp"

using namespace quadrabo;

constexpr Size dim = 3, count = 30;
const Vector centre{0.45, 0.5, 0.4}, x{0.2, 0.7, 0.55};

void expect_slopes(const Belief& belief) {
  Matrix slopes(2, dim);
  belief(x, {slopes[0], slopes[1]});
  for (Size knob = 0; knob < dim; ++knob) {
    Moments difference;
    for (const double step : {1e-4, -1e-4}) {
      Vector moved = x;
      moved[knob] += step;
      const Moments there = belief(moved, {});
      difference.mean += there.mean / (2 * step);
      difference.variance += there.variance / (2 * step);
    }
    EXPECT(near(slopes[0][knob], difference.mean, 1e-4));
    EXPECT(near(slopes[1][knob], difference.variance, 1e-5));
  }
}

void expect_a_surrogate(const Surrogate& model) {
  const Belief difference = model.difference_from(centre);
  expect_slopes([&](View at, Slopes slopes) { return model.latent(at, slopes); });
  expect_slopes(difference);

  const Moments here = model.latent(centre), there = model.latent(x), apart = difference(x, {});
  EXPECT(near(model.latent_mean(x), there.mean, 1e-7));
  EXPECT(near(apart.mean, there.mean - here.mean, 1e-7));
  const double a = std::sqrt(here.variance), b = std::sqrt(there.variance);
  EXPECT(square(a - b) <= apart.variance && apart.variance <= square(a + b));
  EXPECT(difference(centre, {}).variance < 1e-8);

  EXPECT(near(model.to_latent(model.to_value(0.3)), 0.3, 1e-9));
  const double slope = (model.to_value(0.3001) - model.to_value(0.2999)) / 2e-4;
  EXPECT(near(model.slope(0.3), slope, 1e-6 * slope));
}

// A draw with no deviation sums waves in place of the kernel's terms.
void expect_shortcuts_to_the_mean(AdditiveModel& model, Rows points) {
  const Vector means = model.latent_means(points);
  const Draw& draw = model.draw(0, 0);
  for (Size row = 0; row < points.count; ++row) {
    Matrix slopes(2, dim);
    const double mean = model.latent_mean(points[row], slopes[0]);
    EXPECT(near(means[row], mean, 1e-9));
    EXPECT(near(draw.whole(points[row], slopes[1]), mean, 1e-8));
    for (Size knob = 0; knob < dim; ++knob) EXPECT(near(slopes[1][knob], slopes[0][knob], 1e-7));
  }
}

int main() {
  const Matrix points = uniform(count, dim, 1), noise = uniform(1, count, 2);
  Vector values;
  Window window;
  for (Size row = 0; row < count; ++row) {
    const View at = points[row];
    values.push_back(std::sin(3 * at[0]) + at[1] * at[2] + 0.1 * noise[0][row]);
    window.push_back({Vector(at.begin(), at.end()), {values.back()}, {0}, 1.0 * row});
  }

  AdditiveModel additive({{.dim = dim}});
  additive.take({.table = points, .values = values});
  expect_a_surrogate(additive);
  expect_shortcuts_to_the_mean(additive, points);
  // The columns that it has kept must grow with the rows.
  AdditiveModel growing({{.dim = dim}});
  for (Size rows = 20; rows <= count; ++rows) {
    growing.take({.table = Rows(points).slice(0, rows), .values = View(values).first(rows)});
    expect_shortcuts_to_the_mean(growing, points);
  }

  expect_a_surrogate(LinearModel(std::make_shared<Design>(points), values, 0));

  for (const Link link : {Link{}, Link{Link::floored, 3, -3, 0.05}}) {
    LocalModel local(std::make_shared<Geometry>(std::vector<Knob>(dim)), 0, link, true, false);
    local.follow(window, {});
    local.fit(window, centre, {});
    local.set_instant({count, 0});
    expect_a_surrogate(local);
  }
  return failures;
}
