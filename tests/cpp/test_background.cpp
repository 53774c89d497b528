// Fits on another thread. `make sanitize-threads` runs this under ThreadSanitizer.
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <chrono>
#include <thread>

#include "expect.hpp"
#include "quadrabo/quadrabo.h"
#include "quadrabo/quadrabo.hpp"

using namespace quadrabo;

// ThreadSanitizer otherwise ends a forked child that starts a thread.
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }

double bowl(View x) { return 1000 + 50 * (std::pow(x[0] - 0.7, 2) + std::pow(x[1] - 0.2, 2)); }

Tuner make(Size knobs, MachineOptions machine = {}) {
  machine.refit = Refit::background;
  return Tuner({.bounds = {knobs, {0, 1}}, .seed = 1}, machine);
}

// Whether steps lead near the minimum at last, however slowly the fits come.
bool converges(Tuner& tuner, double first_knob = 0.7, bool limited = false) {
  for (int step = 0; step < 2000; ++step) {
    const View x = tuner.ask();
    tuner.tell_readings(bowl(x), x.first(limited));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (step < 30) continue;
    const View found = tuner.recommend();
    if (near(found[0], first_knob, 0.02) && near(found[1], 0.2, 0.02)) return true;
  }
  return false;
}

// It comes back with a fit under way.
Tuner busy(Size knobs) {
  Tuner tuner = make(knobs);
  const Matrix points = uniform(40, knobs, 0);
  for (Size row = 0; row < points.rows(); ++row) tuner.tell(points[row], bowl(points[row]));
  return tuner;
}

void test_several_tuners_at_once() {
  bool free_found = false, limited_found = false;
  std::thread other([&] {
    Tuner limited = make(2, {.limits = {{-HUGE_VAL, 0.5}}});
    limited_found = converges(limited, 0.5, true);
  });
  Tuner free = make(2);
  free_found = converges(free);
  other.join();
  EXPECT(free_found && limited_found);
}

void test_moving_and_destroying_in_mid_fit() {
  for (int round = 0; round < 3; ++round) busy(6);
  Tuner first = busy(2), second = busy(6);
  second = std::move(first);
  EXPECT(converges(second));
}

// A fork may copy the lock of AddressSanitizer's allocator while it is held, and the child then
// hangs.
#if !defined(_WIN32) && !defined(__SANITIZE_ADDRESS__)
void test_forking_in_mid_fit() {
  Tuner tuner = busy(2);
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);
    _exit(converges(tuner) ? 0 : 1);
  }
  int status = -1;
  EXPECT(converges(tuner));
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}
#endif

void test_from_c() {
  const double low[] = {0, 0}, high[] = {1, 1};
  double x[2];
  quadrabo_tuner* tuner;
  EXPECT(quadrabo_create(2, low, high, 0, &tuner) == QUADRABO_OK);
  EXPECT(quadrabo_set_refit(tuner, 2) == QUADRABO_INVALID);
  EXPECT(quadrabo_set_refit(tuner, QUADRABO_REFIT_BACKGROUND) == QUADRABO_OK);
  for (int step = 0; step < 15; ++step) {
    EXPECT(!quadrabo_ask(tuner, x) && !quadrabo_tell(tuner, nullptr, bowl(x)));
  }
  quadrabo_destroy(tuner);
}

int main() {
  test_several_tuners_at_once();
  test_moving_and_destroying_in_mid_fit();
#if !defined(_WIN32) && !defined(__SANITIZE_ADDRESS__)
  test_forking_in_mid_fit();
#endif
  test_from_c();
  // The process ends in mid-fit, for one tuner that is never destroyed and one that is.
  [[maybe_unused]] static const Tuner* volatile const kept = new Tuner(busy(8));
  static const Tuner last = busy(8);
  return failures;
}
