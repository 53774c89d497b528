#include <algorithm>
#include <cfenv>
#include <string_view>
#include <thread>

#include "expect.hpp"
#include "quadrabo/quadrabo.h"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;

const double low[] = {-1, 0}, high[] = {1, 10};

bool refused(quadrabo_status status, std::string_view cause) {
  return status == QUADRABO_INVALID &&
         std::string_view(quadrabo_last_error()).find(cause) != std::string_view::npos;
}

void matches_the_class(bool fixed) {
  TunerOptions options{.bounds = {{-1, 1}, {0, 10}},
                       .seed = 3,
                       .x0 = {0.5, 9},
                       .move_cost = {0.3, 0.02},
                       .move_charge = {0, 0.05},
                       .max_step = {0.4, 3},
                       .budget = 12,
                       .noise = 0.02};
  quadrabo_tuner* tuner;
  EXPECT(!quadrabo_create(2, low, high, 3, &tuner) && !quadrabo_set_x0(tuner, options.x0.data()) &&
         !quadrabo_set_move_cost(tuner, options.move_cost.data()) &&
         !quadrabo_set_move_charge(tuner, options.move_charge.data()) &&
         !quadrabo_set_max_step(tuner, options.max_step.data()) &&
         !quadrabo_set_budget(tuner, 12) && !quadrabo_set_noise(tuner, 0.02));
  if (fixed) {
    const double lengthscale[] = {0.3, 0.5}, variance[] = {1, 2};
    EXPECT(!quadrabo_set_kernel(tuner, lengthscale, variance));
    options.features =
        std::make_shared<FourierFeatures>(2, std::vector<Group>{{{0}, {0.3}, 1}, {{1}, {0.5}, 2}});
  }
  // A refused option leaves the earlier ones as they were.
  EXPECT(refused(quadrabo_set_move_cost(tuner, low), "move_cost of knob 0 is -1"));

  Tuner twin(options);
  Vector x(2);
  for (int step = 0; step < 12; ++step) {
    EXPECT(!quadrabo_ask(tuner, x.data()) && std::ranges::equal(x, twin.ask()));
    if (step % 2) x[0] *= 0.99;
    const double value = x[0] * x[0] + std::cos(x[1] / 2);
    EXPECT(!quadrabo_tell(tuner, step % 2 ? x.data() : nullptr, value));
    twin.tell(x, value);
  }
  double value;
  EXPECT(!quadrabo_best(tuner, x.data(), &value));
  EXPECT(x == twin.best()->x && value == twin.best()->value);
  quadrabo_destroy(tuner);
}

void a_live_machine_matches_the_class() {
  const double x0[] = {0.5, 9}, lowest[] = {-HUGE_VAL}, highest[] = {2};
  quadrabo_tuner* tuner;
  Vector x(2);
  EXPECT(!quadrabo_create(2, low, high, 3, &tuner));
  EXPECT(refused(quadrabo_set_safe(tuner, 1), "needs x0"));
  EXPECT(refused(quadrabo_set_drift(tuner, 3), "drift is 3"));
  EXPECT(refused(quadrabo_set_time(tuner, 0), "drift is by time"));
  EXPECT(refused(quadrabo_set_limits(tuner, SIZE_MAX, lowest, highest), "the most is 256"));
  EXPECT(refused(quadrabo_set_limits(tuner, 1, highest, lowest), "limit 0"));
  EXPECT(!quadrabo_set_x0(tuner, x0) && !quadrabo_set_limits(tuner, 1, lowest, highest) &&
         !quadrabo_set_safe(tuner, 1) && !quadrabo_set_drift(tuner, QUADRABO_DRIFT_TIME));
  EXPECT(refused(quadrabo_recommend(tuner, x.data()), "no measurement"));

  Tuner twin({.bounds = {{-1, 1}, {0, 10}}, .seed = 3, .x0 = {0.5, 9}},
             {.limits = {{-HUGE_VAL, 2}}, .safe = true, .drift = Drift::time});
  for (int step = 0; step < 15; ++step) {
    twin.set_time(step * step);
    EXPECT(!quadrabo_set_time(tuner, step * step));
    EXPECT(!quadrabo_ask(tuner, x.data()) && std::ranges::equal(x, twin.ask()));
    const double value = x[0] * x[0] + std::cos(x[1] / 2), loss = 1 - x[0];
    EXPECT(refused(quadrabo_tell(tuner, nullptr, value), "one per limit"));
    EXPECT(refused(quadrabo_tell_readings(tuner, nullptr, value, nullptr), "readings is NULL"));
    EXPECT(!quadrabo_tell_readings(tuner, step % 2 ? x.data() : nullptr, value, &loss));
    twin.tell_readings(value, {&loss, 1});
  }
  EXPECT(!quadrabo_recommend(tuner, x.data()) && std::ranges::equal(x, twin.recommend()));
  quadrabo_destroy(tuner);
}

void bad_calls_are_refused() {
  quadrabo_tuner* tuner;
  double x[2], value;
  EXPECT(refused(quadrabo_create(2, high, low, 0, &tuner), "knob 0") && !tuner);
  EXPECT(refused(quadrabo_create(0, low, high, 0, &tuner), "0 knobs"));
  EXPECT(refused(quadrabo_create(SIZE_MAX, low, high, 0, &tuner), "expected 1 to 500"));
  EXPECT(refused(quadrabo_create(2, nullptr, high, 0, &tuner), "low is NULL"));
  EXPECT(refused(quadrabo_create(2, low, nullptr, 0, &tuner), "high is NULL"));
  EXPECT(refused(quadrabo_create(2, low, high, 0, nullptr), "tuner is NULL"));
  EXPECT(refused(quadrabo_set_budget(nullptr, 9), "tuner is NULL"));
  EXPECT(refused(quadrabo_ask(nullptr, x), "tuner is NULL"));
  EXPECT(refused(quadrabo_tell(nullptr, x, 0), "tuner is NULL"));
  EXPECT(refused(quadrabo_best(nullptr, x, &value), "tuner is NULL"));
  quadrabo_destroy(nullptr);

  EXPECT(!quadrabo_create(2, low, high, 0, &tuner));
  EXPECT(refused(quadrabo_set_x0(tuner, nullptr), "x0 is NULL"));
  EXPECT(refused(quadrabo_set_kernel(tuner, high, nullptr), "variance is NULL"));
  EXPECT(refused(quadrabo_set_kernel(tuner, low, high), "lengthscale"));
  EXPECT(refused(quadrabo_set_noise(tuner, NAN), "noise"));
  EXPECT(refused(quadrabo_ask(tuner, nullptr), "x is NULL"));
  EXPECT(refused(quadrabo_tell(tuner, nullptr, 1), "ask first"));
  EXPECT(!quadrabo_set_budget(tuner, 9) && !quadrabo_ask(tuner, x));
  EXPECT(refused(quadrabo_set_budget(tuner, 9), "before the first ask"));
  EXPECT(!quadrabo_tell(tuner, nullptr, NAN));
  EXPECT(refused(quadrabo_best(tuner, x, &value), "no measurement"));
  EXPECT(refused(quadrabo_best(tuner, x, nullptr), "value is NULL"));
  quadrabo_destroy(tuner);
}

void each_thread_has_its_own_error() {
  const quadrabo_status status = quadrabo_set_budget(nullptr, 1);
  std::thread([] {
    EXPECT(*quadrabo_last_error() == '\0');
    EXPECT(refused(quadrabo_ask(nullptr, nullptr), "x is NULL"));
  }).join();
  EXPECT(refused(status, "tuner is NULL"));
}

#if defined(__MINGW32__) && defined(__x86_64__)
// glibc's calls. The vector unit's register has a mask for each flag, seven bits above it.
void feenableexcept(int traps) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~(traps << 7)); }
void fedisableexcept(int traps) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | traps << 7); }
int fegetexcept() { return ~__builtin_ia32_stmxcsr() >> 7 & FE_ALL_EXCEPT; }
#endif

// As a Fortran program does.
void a_host_may_trap_invalid_operations() {
#if (defined(__GLIBC__) || defined(__MINGW32__)) && defined(__x86_64__)
  const double x0[] = {0.5, 9}, lowest[] = {-HUGE_VAL}, highest[] = {2};
  const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  feenableexcept(traps);
  quadrabo_tuner* tuner;
  EXPECT(!quadrabo_create(2, low, high, 3, &tuner) && !quadrabo_set_x0(tuner, x0) &&
         !quadrabo_set_limits(tuner, 1, lowest, highest));
  double x[2], value;
  EXPECT(refused(quadrabo_best(tuner, x, &value), "kept every limit"));
  for (int step = 0; step < 20; ++step) {
    EXPECT(!quadrabo_ask(tuner, x));
    EXPECT(refused(quadrabo_tell(tuner, nullptr, 1), "quadrabo_tell_readings"));
    EXPECT(!quadrabo_tell_readings(tuner, nullptr, x[0] * x[0], x));
  }
  quadrabo_destroy(tuner);
  EXPECT(fegetexcept() == traps);
  fedisableexcept(traps);
#endif
}

int main() {
  a_host_may_trap_invalid_operations();
  matches_the_class(false);
  matches_the_class(true);
  a_live_machine_matches_the_class();
  bad_calls_are_refused();
  each_thread_has_its_own_error();
  EXPECT(std::string_view(quadrabo_version()) == version());
#ifdef __aarch64__
  EXPECT(std::string_view(instruction_set()) == "neon");
#endif
  return failures;
}
