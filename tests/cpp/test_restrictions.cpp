// Periodic knobs, candidates, a rule and priors, in C++ and in C.
#include <algorithm>
#include <numbers>

#include "expect.hpp"
#include "quadrabo/quadrabo.h"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;
using std::numbers::pi;

double bowl(View x) { return std::pow(x[0] - 0.7, 2) + 2 * std::pow(x[1] - 0.6, 2); }
bool is_below_the_curve(View x) { return x[0] * x[1] <= 0.2; }

struct Options : TunerOptions, ProblemOptions {};

Options unit_square() { return {{.bounds = {{0, 1}, {0, 1}}}}; }

Vector random_settings(Size count) {
  const Matrix points = uniform(count, 2, 1);
  return {points.data(), points.data() + 2 * count};
}

PriorRows earlier_rows(double scale) {
  PriorRows rows{random_settings(60)};
  for (Size i = 0; i < 60; ++i) rows.values.push_back(7 + scale * bowl({&rows.settings[2 * i], 2}));
  return rows;
}

void periodic_features_match_the_kernel_of_the_chord() {
  const Matrix points = uniform(40, 2, 2);
  for (const double lengthscale : {0.05, 0.3, 2.0}) {
    const FourierFeatures features(
        2, std::vector{
               make_periodic_block({{0, 1}, {lengthscale, 0.5}, 2}, {0}, {.tolerance = 1e-6})});
    EXPECT(features.error_bound() <= 2e-6);
    Vector a(features.size()), b(features.size());
    for (Size i = 1; i < points.rows(); ++i) {
      const View x = points[i], y = points[i - 1];
      features.evaluate(x, a), features.evaluate(Vector{y[0] + i % 3, y[1]}, b);
      double product = 0;
      for (Size j = 0; j < a.size(); ++j) product += a[j] * b[j];
      const double chord = std::sin(pi * (x[0] - y[0])) / pi;
      const double distance = std::hypot(chord / lengthscale, (x[1] - y[1]) / 0.5);
      EXPECT(near(product, 2 * std::exp(-distance * distance / 2), features.error_bound()));
    }
  }
  const Block alike = make_periodic_block({{0, 1}, {0.3, 0.3}}, {1}, {});
  for (const double frequency : alike.frequencies[1]) {
    EXPECT(near(std::remainder(frequency, 2 * pi), 0, 1e-9));
  }
  EXPECT(throws([] { make_periodic_block({{0}, {0.3}}, {0}, {.rule = Rule::random}); }));
}

void a_periodic_knob_goes_the_short_way_round() {
  Tuner tuner({.bounds = {{-180, 180}}, .x0 = {150}, .max_step = {25}}, {}, {.periodic = {true}});
  double here = 150;
  for (int step = 0; step < 25; ++step) {
    const double x = tuner.ask()[0];
    EXPECT(std::abs(x) <= 180 && std::abs(std::remainder(x - here, 360)) <= 25 + 1e-9);
    tuner.tell(-std::cos(((here = x) + 150) * pi / 180));
  }
  EXPECT(near(tuner.recommend()[0], -150, 5));
  tuner.tell(Vector{210}, -2);
  EXPECT(near(tuner.best()->x[0], -150, 1e-9));
}

void every_setting_is_a_candidate_that_keeps_the_rule() {
  Options options = unit_square();
  options.candidates = random_settings(300), options.rule = is_below_the_curve;
  const auto is_legal = [&](View x) {
    const Vector& all = options.candidates;
    return is_below_the_curve(x) &&
           std::search(all.begin(), all.end(), x.begin(), x.end()) != all.end();
  };
  Tuner tuner(options, {}, options);
  for (int step = 0; step < 20; ++step) {
    const View x = tuner.ask();
    EXPECT(is_legal(x));
    tuner.tell(bowl(x));
  }
  EXPECT(is_legal(tuner.recommend()));
  tuner.ask();
  tuner.tell(Vector{0.3, 0.3}, -1);  // which is neither the setting asked for nor a candidate
  EXPECT(is_legal(tuner.best()->x));
}

void a_rule_holds_beside_step_limits() {
  Options options = unit_square();
  options.x0 = {0.1, 0.1}, options.max_step = {0.2}, options.rule = is_below_the_curve;
  Tuner tuner(options, {}, options);
  Vector here = options.x0;
  for (int step = 0; step < 30; ++step) {
    const View x = tuner.ask();
    EXPECT(is_below_the_curve(x) && near(x[0], here[0], 0.2) && near(x[1], here[1], 0.2));
    here.assign(x.begin(), x.end());
    tuner.tell(bowl(x));
  }
  tuner.tell(Vector{0.7, 0.6}, 0);
  EXPECT(is_below_the_curve(tuner.best()->x) && is_below_the_curve(tuner.recommend()));
  EXPECT(bowl(tuner.recommend()) < 0.13);  // the least that is legal is 0.11
}

void the_prior_that_fits_is_trusted() {
  Options options = unit_square();
  options.priors = {earlier_rows(-3), earlier_rows(50)};
  Tuner tuner(options, {}, options);
  EXPECT(!tuner.best());
  for (int step = 0; step < 12; ++step) tuner.tell(bowl(tuner.ask()));
  EXPECT(tuner.best()->value < 0.01);
  EXPECT(tuner.trust().size() == 2 && tuner.trust()[0] < 0.3 && tuner.trust()[1] > 0.7);
}

void bad_options_are_refused() {
  const auto refuses = [](const auto& change) {
    Options options = unit_square();
    change(options);
    return throws([&] { Tuner tuner(options, {}, options); });
  };
  EXPECT(refuses([](auto& options) { options.periodic = {true}; }));
  EXPECT(refuses([](auto& options) { options.candidates = {0.1, 0.2, 0.3}; }));
  EXPECT(refuses([](auto& options) { options.candidates = {0.1, NAN}; }));
  EXPECT(refuses([](auto& options) { options.rule = [](View) { return false; }; }));
  EXPECT(refuses([](auto& options) { options.priors = {{{0.1}, {1}}}; }));
  EXPECT(refuses([](auto& options) { options.priors = {{{0.1, 0.2}, {NAN}}}; }));
  EXPECT(refuses([](auto& options) { options.priors = {{Vector(10002, 0.5), Vector(5001)}}; }));
}

void the_c_interface_matches_the_class(bool listed) {
  Options options = unit_square();
  options.periodic = {true, false}, options.rule = is_below_the_curve;
  options.priors = {earlier_rows(2)};
  const double low[] = {0, 0}, high[] = {1, 1};
  const int periodic[] = {1, 0};
  double most = 0.2;
  const quadrabo_rule rule = [](const double* x, void* data) -> int {
    return x[0] * x[1] <= *static_cast<double*>(data);
  };
  quadrabo_tuner* tuner;
  EXPECT(!quadrabo_create(2, low, high, 0, &tuner) && !quadrabo_set_periodic(tuner, periodic) &&
         !quadrabo_set_rule(tuner, rule, &most));
  if (listed) {
    options.candidates = random_settings(100);
    EXPECT(!quadrabo_set_candidates(tuner, 100, options.candidates.data()));
  }
  const PriorRows& rows = options.priors[0];
  EXPECT(!quadrabo_add_prior(tuner, 60, rows.settings.data(), rows.values.data(), nullptr));
  EXPECT(quadrabo_set_rule(tuner, nullptr, nullptr) == QUADRABO_INVALID);
  EXPECT(quadrabo_set_candidates(tuner, 1, high) == QUADRABO_INVALID);

  Tuner twin(options, {}, options);
  Vector x(2), trust(1);
  for (int step = 0; step < 8; ++step) {
    EXPECT(!quadrabo_ask(tuner, x.data()) && std::ranges::equal(x, twin.ask()));
    EXPECT(is_below_the_curve(x) && !quadrabo_tell(tuner, nullptr, bowl(x)));
    twin.tell(bowl(x));
  }
  EXPECT(!quadrabo_trust(tuner, trust.data()) && trust == twin.trust());
  quadrabo_destroy(tuner);
}

int main() {
  periodic_features_match_the_kernel_of_the_chord();
  a_periodic_knob_goes_the_short_way_round();
  every_setting_is_a_candidate_that_keeps_the_rule();
  a_rule_holds_beside_step_limits();
  the_prior_that_fits_is_trusted();
  bad_options_are_refused();
  for (const bool listed : {false, true}) the_c_interface_matches_the_class(listed);
  return failures;
}
