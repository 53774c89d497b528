#include <algorithm>

#include "expect.hpp"
#include "quadrabo/local_search.hpp"
#include "quadrabo/posterior.hpp"
#include "quadrabo/search.hpp"

using namespace quadrabo;

Path draw(Size dim, const std::vector<Group>& groups, unsigned seed) {
  return Posterior(std::make_shared<FourierFeatures>(dim, groups), 0.1).sample(seed);
}

// A discrete knob beside a log-scaled one, both with costs, against a fine grid.
void mixed_axes_keep_the_certificate() {
  const auto levels = std::make_shared<const Vector>(Vector{0, 0.1, 0.15, 0.5, 0.8, 1});
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Path path = draw(2, {{{0, 1}, {0.3, 0.4}}}, seed);
    const Domain domain{
        {.lower = 0.1, .levels = levels, .position = 0.5, .weight = 0.4, .charge = 0.1},
        {.position = 0.25, .weight = 0.05, .charge = 0.05 * (seed % 2), .growth = 3}};
    double lowest = HUGE_VAL;
    for (double level : domain[0].legal_levels()) {
      for (int i = 0; i <= 400; ++i) {
        const Vector x{level, i / 400.0};
        lowest = std::min(lowest, path.evaluate(x) + move_cost(domain, x));
      }
    }
    const Minimum found = minimize(path, domain);
    EXPECT(found.certified && found.lower_bound <= lowest && found.value >= lowest - 1e-3);
    EXPECT(near(found.value, path.evaluate(found.x) + move_cost(domain, found.x), 1e-12));
    EXPECT(found.x[0] >= 0.1 && std::ranges::binary_search(*levels, found.x[0]));

    const Function function = [&](View x, Span gradient) { return path.evaluate(x, gradient); };
    const Vector x = multistart(function, domain, uniform(1, 2, seed), seed, {256, 8, 50});
    EXPECT(near(path.evaluate(x) + move_cost(domain, x), found.value, 1e-3));
  }
}

void message_passing_matches_enumeration() {
  std::vector<Group> ring;
  for (Size knob = 0; knob < 5; ++knob) ring.push_back({{knob, (knob + 1) % 5}, {0.4, 0.4}});
  const Path path = draw(5, ring, 7);
  const Domain domain(5,
                      {.levels = std::make_shared<const Vector>(Vector{0, 0.5, 1}), .weight = 0.3});
  double lowest = HUGE_VAL;
  for (int code = 0; code < 243; ++code) {
    Vector x;
    for (int rest = code; x.size() < 5; rest /= 3) x.push_back(rest % 3 / 2.0);
    lowest = std::min(lowest, path.evaluate(x) + move_cost(domain, x));
  }
  const Minimum found = minimize(path, domain, {.thorough = false});
  EXPECT(near(found.value, lowest, 1e-12) && found.lower_bound <= lowest);
}

int main() {
  mixed_axes_keep_the_certificate();
  message_passing_matches_enumeration();
  EXPECT(throws([] { minimize(draw(1, {{{0}, {0.3}}}, 0), Domain(2)); }));
  EXPECT(throws([] { minimize(draw(1, {{{0}, {0.3}}}, 0), {{.weight = -1}}); }));
  return failures;
}
