#include "expect.hpp"
#include "quadrabo/posterior.hpp"

using namespace quadrabo;

const auto features =
    std::make_shared<FourierFeatures>(2, std::vector<Group>{{{0}, {0.3}}, {{1}, {0.5}}});

void one_observation_has_the_closed_form() {
  Posterior posterior(features, 0.5);
  const Vector x{0.2, 0.7};
  posterior.update(x, 3);
  const Moments moments = posterior.predict(x);
  EXPECT(near(moments.mean, 3 * 2 / 2.25, 1e-5));
  EXPECT(near(moments.variance, 2 * 0.25 / 2.25, 1e-5));
  EXPECT(near(posterior.information_gain(), std::log(9.0) / 2, 1e-5));
}

// The noises lead to the plain normal equations, the repaired ones, and QR.
void blocks_match_single_rows() {
  const Matrix points = uniform(2500, 2, 2);
  Vector values;
  for (Size i = 0; i < points.rows(); ++i)
    values.push_back(std::sin(4 * points[i][0]) + points[i][1]);
  for (double noise : {1.0, 1e-3, 1e-7}) {
    Posterior blocked(features, noise), single(features, noise);
    blocked.update(points, values);
    for (Size i = 0; i < points.rows(); ++i) single.update(points[i], values[i]);
    const Vector x{0.9, 0.1};
    EXPECT(near(blocked.predict(x).mean, single.predict(x).mean, 1e-9));
    EXPECT(near(blocked.predict(x).variance / single.predict(x).variance, 1, 1e-5));
  }
}

void an_interrupt_changes_nothing() {
  Posterior posterior(features, 0.1);
  const Matrix points = uniform(200000, 2, 3);
  const Vector values(points.rows(), 1.0);
  const CallScope scope(2, [] { return true; });
  double gain = 0;
  EXPECT(throws<Interrupted>([&] {
    for (int repeat = 0; repeat < 10000; ++repeat) {
      gain = posterior.information_gain();
      posterior.update(points, values);
    }
  }));
  EXPECT(posterior.information_gain() == gain);
}

int main() {
  one_observation_has_the_closed_form();
  blocks_match_single_rows();
  an_interrupt_changes_nothing();
  EXPECT(throws([] { Posterior(features, 0.1).update(Vector{0.5}, 1); }));
  EXPECT(throws([] { Posterior(features, -1); }));
  return failures;
}
