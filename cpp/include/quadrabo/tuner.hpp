// A whole tuning loop, in the user's own units.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "quadrabo/features.hpp"

namespace quadrabo {

struct TunerOptions {
  std::vector<std::pair<double, double>> bounds;  // (low, high) of each knob
  std::uint64_t seed = 0;
  Vector x0;  // where the knobs stand now; if empty, the first move is free and has no limit

  // Each is empty, one number for all knobs, or one per knob.
  Vector move_cost;    // per unit moved, in the values' units
  Vector move_charge;  // for moving a knob at all
  Vector max_step;     // hard limit on one move; 0 holds a knob still

  Size budget = 0;  // planned measurements, or 0 if that is not known

  // With both, the model is fixed: it has zero prior mean, and a step allocates nothing.
  std::shared_ptr<const FourierFeatures> features;  // on the bounds, scaled to the unit cube
  std::optional<double> noise;                      // sd, in the values' units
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
  ~Tuner();
  Tuner(Tuner&&) noexcept;
  Tuner& operator=(Tuner&&) noexcept;

  // The next setting, which the knobs are taken to move to. Valid until the next ask.
  View ask();

  // The measurement at the last setting asked for. A NaN or an infinity says that it failed.
  void tell(double value);
  // A measurement at x, where the knobs now stand: a read-back, or a setting that was not asked
  // for.
  void tell(View x, double value);

  // The lowest measurement within the bounds, or null before there is one. Later tells update it.
  const Trial* best() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace quadrabo
