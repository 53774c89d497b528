// The native tuner on a live machine: a narrow peak, limits, and drift.
#include <algorithm>

#include "expect.hpp"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;

const TunerOptions from_start{.bounds = {3, {0, 10}}, .seed = 2, .x0 = {5, 5, 5}, .budget = 60};

double squared_distance(View x, View to) {
  return std::pow(x[0] - to[0], 2) + std::pow(x[1] - to[1], 2) + std::pow(x[2] - to[2], 2);
}

struct Noise {
  std::mt19937_64 engine{1};
  double operator()(double sd) { return sd * std::normal_distribution()(engine); }
};

void a_narrow_peak_is_climbed() {
  const auto signal = [](View x) {
    return std::exp(-10 * squared_distance(x, Vector{5.3, 4.8, 5.3}));
  };
  Tuner tuner(from_start);
  Noise noise;
  EXPECT(throws([&] { tuner.recommend(); }));
  for (int step = 0; step < 60; ++step) tuner.tell(noise(0.005) - signal(tuner.ask()));
  EXPECT(signal(from_start.x0) < 0.12 && signal(tuner.recommend()) > 0.97);
}

// The best setting that keeps the limit has x[0] = 6, and the value 4.
void limits_are_kept(bool safe) {
  const Vector centre{8, 3, 6};
  Tuner tuner(from_start, {.limits = {{-HUGE_VAL, 6}}, .safe = safe});
  Noise noise;
  for (int step = 0; step < 60; ++step) {
    const View x = tuner.ask();
    EXPECT(!safe || x[0] <= 6);
    EXPECT(throws([&] { tuner.tell(1); }));
    tuner.tell_readings(squared_distance(x, centre) + noise(0.01), Vector{x[0] + noise(0.005)});
  }
  EXPECT(tuner.best()->x[0] < 6.02 && tuner.best()->value < 4.5);
  EXPECT(tuner.recommend()[0] < 6.02 && squared_distance(tuner.recommend(), centre) < 4.5);
}

void an_unsafe_start_stops_the_run() {
  Tuner tuner(from_start, {.limits = {{0, 1}}, .safe = true});
  EXPECT(std::ranges::equal(tuner.ask(), from_start.x0));
  tuner.tell_readings(3, Vector{2});
  EXPECT(throws([&] { tuner.ask(); }) && !tuner.best());
}

void drift_is_followed(Drift drift) {
  TunerOptions options = from_start;
  options.budget = 0;
  Tuner tuner(options, {.drift = drift});
  Noise noise;
  Vector centre = options.x0;
  for (int step = 0; step < 80; ++step) {
    centre[0] += 0.04;
    if (drift == Drift::time) tuner.set_time(60.0 * step);
    tuner.tell(squared_distance(tuner.ask(), centre) + noise(0.02));
  }
  EXPECT(squared_distance(options.x0, centre) > 10);
  EXPECT(squared_distance(tuner.recommend(), centre) < 0.1);
}

void bad_machines_are_refused() {
  EXPECT(throws([] { Tuner({.bounds = {{0, 1}}}, {.safe = true}); }));
  EXPECT(throws([] { Tuner(from_start, {.limits = {{1, 0}}}); }));
  EXPECT(throws([] { Tuner(from_start, {.limits = {{-HUGE_VAL, HUGE_VAL}}}); }));
  EXPECT(throws([] { Tuner(from_start, {.limits = {257, {0, 1}}}); }));
}

int main() {
  a_narrow_peak_is_climbed();
  limits_are_kept(true);
  limits_are_kept(false);
  an_unsafe_start_stops_the_run();
  drift_is_followed(Drift::steps);
  drift_is_followed(Drift::time);
  bad_machines_are_refused();
  return failures;
}
