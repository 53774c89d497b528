// A whole tuning loop, in the user's own units.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "quadrabo/features.hpp"
#include "quadrabo/machine.hpp"

namespace quadrabo {

// Earlier measurements of a related system, which may be on another scale. They are never trials.
struct PriorRows {
  Vector settings;  // one after another
  Vector values;    // one per setting; NaN if not measured
  Vector readings;  // one per limit for each setting; or empty
};

struct TunerOptions {
  std::vector<std::pair<double, double>> bounds;  // (low, high) of each knob
  std::uint64_t seed = 0;
  Vector x0;  // where the knobs stand now; if empty, the first move is free and has no limit

  // Each is empty, one number for all knobs, or one per knob.
  Vector move_cost;    // per unit moved, in the values' units
  Vector move_charge;  // for moving a knob at all
  // Hard limit on one move; 0 holds a knob still. The bounds come first: a knob that is read back
  // further outside them than this is sent to the nearer bound.
  Vector max_step;

  Size budget = 0;  // planned measurements, or 0 if that is not known

  // With both, the model is fixed: it has zero prior mean, and a step allocates nothing.
  std::shared_ptr<const FourierFeatures> features;  // on the bounds, scaled to the unit cube
  std::optional<double> noise;                      // sd, in the values' units
};

// What is known of the problem beforehand.
struct ProblemOptions {
  std::vector<bool> periodic;  // per knob, or empty: whether its two bounds are one point
  Vector candidates;           // the only settings allowed, one after another; or empty for all
  // Whether a setting is legal; may be empty. Only calls of the tuner call it, thousands of times.
  std::function<bool(View x)> rule;

  // Up to 32, each of up to 5,000 rows. How far each can be trusted is learned.
  std::vector<PriorRows> priors;
};

struct Trial {
  Vector x;
  double value = 0;
};

// Minimises the value plus the cost of moving. One thread at a time may use a tuner. Bad input
// throws std::invalid_argument and changes nothing.
class QUADRABO_API Tuner {
 public:
  explicit Tuner(TunerOptions options);
  Tuner(TunerOptions options, MachineOptions machine);
  Tuner(TunerOptions options, MachineOptions machine, ProblemOptions problem);
  ~Tuner();
  Tuner(Tuner&&) noexcept;
  Tuner& operator=(Tuner&&) noexcept;

  // The next setting, which the knobs are taken to move to. Valid until the next ask. A safe run
  // whose x0 read as unsafe throws std::invalid_argument.
  View ask();

  // The measurement at the last setting asked for. A NaN or an infinity says that it failed.
  void tell(double value);
  // A measurement at x, where the knobs now stand: a read-back, or a setting that was not asked
  // for.
  void tell(View x, double value);
  // The same with one reading per limit, where NaN means not measured. An empty x is the last
  // setting asked for. With limits, the two calls above take only failures.
  void tell_readings(double value, View readings, View x = {});

  // With Drift::time, later calls are about this time. NaN goes back to the system's clock.
  void set_time(double seconds);

  // The lowest measurement within the bounds and limits, or null before there is one. Later tells
  // update it.
  const Trial* best() const;
  // The setting that the models believe best now, which may be several steps away. Under noise or
  // drift it is a better answer than best(). Valid until the next call of this.
  View recommend();
  // How far the measurements bear out each of the priors, from 0 to 1.
  Vector trust() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quadrabo
