#include <algorithm>

#include "expect.hpp"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;

// Knobs of very different scales. The lowest value is 5, at (1, 300, 0.002).
const TunerOptions plain{.bounds = {{-2, 2}, {100, 1000}, {0, 0.01}}, .seed = 1};
const Vector start{-1.1, 900.1, 0.0071};

double bowl(View x) {
  return 5 + std::pow(x[0] - 1, 2) + std::pow((x[1] - 300) / 250, 2) +
         std::pow(400 * x[2] - 0.8, 2);
}

TunerOptions with(const auto& change, TunerOptions options = plain) {
  change(options);
  return options;
}

const TunerOptions fixed = with([](TunerOptions& options) {
  const std::vector<Group> groups{{{0}, {0.5}, 50}, {{1}, {0.5}, 50}, {{2}, {0.5}, 50}};
  options.features = std::make_shared<FourierFeatures>(3, groups);
  options.noise = 0.01;
});

std::vector<Vector> run(Tuner& tuner, int steps, double (*measure)(View) = bowl) {
  std::vector<Vector> settings;
  while (steps-- > 0) {
    const View x = tuner.ask();
    settings.emplace_back(x.begin(), x.end());
    tuner.tell(measure(x));
  }
  return settings;
}

std::vector<Vector> run(const TunerOptions& options, int steps) {
  Tuner tuner(options);
  return run(tuner, steps);
}

void finds_the_minimum(const TunerOptions& options) {
  Tuner tuner(options);
  EXPECT(!tuner.best());
  const auto settings = run(tuner, 40);
  EXPECT(tuner.best()->value < 5.05);
  EXPECT(tuner.best()->x == std::ranges::min(settings, {}, bowl));
  EXPECT(tuner.best()->value == bowl(tuner.best()->x));
}

// Two knobs do nothing, but for one small patch.
void idle_knobs_are_searched() {
  int found = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Tuner tuner({.bounds = {5, {0, 1}}, .seed = seed, .x0 = Vector(5, 0.5), .move_cost = {0.2}});
    for (int step = 0; step < 300 && !(tuner.best() && tuner.best()->value < -7); ++step) {
      const View x = tuner.ask();
      const double cone = std::max(0.0, 1 - 4 * std::hypot(x[0] - 0.45, x[1] - 0.45, x[2] - 0.45));
      const bool patch = cone > 0.3 && std::hypot(x[3] - 0.25, x[4] - 0.7) < 0.135;
      tuner.tell(-5 * cone - 5 * patch + 0.7 * std::sin(1e3 * step * step));
    }
    found += tuner.best()->value < -7;
  }
  EXPECT(found >= 6);
}

void the_seed_fixes_the_run(TunerOptions options) {
  const auto settings = run(options, 12);
  EXPECT(settings == run(options, 12));
  ++options.seed;
  EXPECT(settings != run(options, 12));
}

void moves_keep_to_their_limits(TunerOptions options) {
  options.x0 = start;
  options.max_step = {0.3, 0, HUGE_VAL};
  Vector last = start;
  for (const Vector& x : run(options, 25)) {
    EXPECT(std::abs(x[0] - last[0]) <= 0.3 && x[1] == start[1] && x[2] >= 0 && x[2] <= 0.01);
    last = x;
  }
  EXPECT(last[0] > 0);
}

void a_costly_knob_stays_where_it_is(TunerOptions options, Vector TunerOptions::* price) {
  options.x0 = start;
  options.*price = {0, 1e4, 0};
  const auto settings = run(options, 20);
  for (Size step = 4; step < 20; ++step) EXPECT(settings[step][1] == settings[3][1]);
  EXPECT(near(std::ranges::min(settings, {}, bowl)[0], 1, 0.5));
}

// Powers of two scale without rounding, so the two runs must agree to the last bit.
void costs_are_in_the_users_units(TunerOptions options) {
  options.x0 = start;
  options.move_cost = {0.5, 0.002, 200};
  const auto settings = run(options, 15);
  options.bounds[1] = {400, 4000}, options.x0[1] *= 4, options.move_cost[1] /= 4;
  Tuner tuner(options);
  auto scaled = run(tuner, 15, [](View x) { return bowl(Vector{x[0], x[1] / 4, x[2]}); });
  for (Vector& x : scaled) x[1] /= 4;
  EXPECT(scaled == settings);
}

// Failures fill 45% of the box, with the minimum, so random search has 56 of these 125 steps fail.
void failures_are_avoided(TunerOptions options) {
  int failed = 0;
  for (options.seed = 0; options.seed < 5; ++options.seed) {
    Tuner tuner(options);
    const auto settings = run(tuner, 50, [](View x) { return x[0] > 0.2 ? NAN : bowl(x); });
    failed += std::count_if(settings.begin() + 25, settings.end(),
                            [](const Vector& x) { return x[0] > 0.2; });
    EXPECT(tuner.best()->x[0] <= 0.2 && tuner.best()->value < 6.5);
  }
  EXPECT(failed <= 40);
}

void nothing_but_failures(const TunerOptions& options) {
  Tuner tuner(options);
  const auto settings = run(tuner, 14, [](View x) { return x[0] > 0 ? NAN : -HUGE_VAL; });
  EXPECT(!tuner.best() && settings[12] != settings[13]);
}

void a_read_back_is_the_position(TunerOptions options) {
  options.max_step = {0.1, 10, 0.001};
  Tuner tuner(options);
  tuner.ask();
  tuner.tell(start, 7);
  EXPECT(tuner.best()->x == start && near(tuner.ask()[1], start[1], 10));
  tuner.tell(Vector{9, 500, 0}, 1);
  EXPECT(tuner.best()->value == 7 && tuner.ask()[0] == 2);
}

void bad_calls_change_nothing(const TunerOptions& options) {
  Tuner tuner(options), twin(options);
  EXPECT(throws([&] { tuner.tell(1); }));
  run(tuner, 9), run(twin, 9);
  EXPECT(throws([&] { tuner.tell(1); }));
  EXPECT(throws([&] { tuner.tell(Vector{0, 200}, 1); }));
  EXPECT(throws([&] { tuner.tell(Vector{0, NAN, 0}, 1); }));
  EXPECT(run(tuner, 2) == run(twin, 2));
}

void bad_options_are_refused() {
  void (*changes[])(TunerOptions&) = {
      [](auto& options) { options.bounds.clear(); },
      [](auto& options) { options.bounds.assign(max_knobs + 1, {0, 1}); },
      [](auto& options) { options.bounds[0] = {1, 1}; },
      [](auto& options) { options.bounds[0] = {0, HUGE_VAL}; },
      [](auto& options) { options.x0 = {0}; },
      [](auto& options) { options.x0 = {0, 0, 0}; },
      [](auto& options) { options.move_cost = {1, 1}; },
      [](auto& options) { options.move_cost = {-1}; },
      [](auto& options) { options.move_charge = {HUGE_VAL}; },
      [](auto& options) { options.max_step = {NAN}; },
      [](auto& options) { options.noise = -1; },
      [](auto& options) { options.features = fixed.features, options.bounds.pop_back(); }};
  for (auto change : changes) {
    EXPECT(throws([&] { Tuner{with(change)}; }));
    EXPECT(throws([&] { Tuner{with(change, fixed)}; }));
  }
}

int main() {
  for (const TunerOptions& options : {plain, fixed}) {
    finds_the_minimum(options);
    the_seed_fixes_the_run(options);
    moves_keep_to_their_limits(options);
    a_costly_knob_stays_where_it_is(options, &TunerOptions::move_cost);
    a_costly_knob_stays_where_it_is(options, &TunerOptions::move_charge);
    costs_are_in_the_users_units(options);
    nothing_but_failures(options);
    a_read_back_is_the_position(options);
    bad_calls_change_nothing(options);
  }
  finds_the_minimum(with([](auto& options) { options.noise.reset(); }, fixed));
  failures_are_avoided(plain);
  failures_are_avoided(with([](auto& options) { options.move_cost = {0.1, 0.0005, 40}; }));
  idle_knobs_are_searched();
  bad_options_are_refused();
  return failures;
}
