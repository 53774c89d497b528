// What is known of the system around where it runs: the window of rows, and their local models.
//
// The global model ranges over the whole box. These take the lead on a narrow peak, under drift,
// and when every step must be safe. docs/live.md describes the method.
#pragma once

#include "local/local_reading.hpp"
#include "model/hyper.hpp"
#include "quadrabo/machine.hpp"

namespace quadrabo {

struct LiveOptions {
  Vector start;  // where the knobs stood at first; may be empty
  bool safe = false;
  Drift drift = Drift::none;
  bool climbs = true;       // whether the local models may choose points, and not only check them
  double least_stride = 0;  // the widest gap between the levels of a discrete knob that may move
  bool has_cost = false;    // of moving the knobs
};

struct Arrivals {
  Rows points, values, sds;  // as in Measurements; columns after the limits' are left alone
  View failed;
  View times;    // (n), or empty unless the drift is by time
  View trusted;  // (n): 1 where the models had judged the setting safe; empty if that is all
};

class Neighbourhood {
 public:
  Neighbourhood(LiveOptions options, Size dim, std::vector<Limit> limits, Size memory);

  const LiveOptions& options() const { return options_; }
  const std::vector<Limit>& limits() const { return limits_; }
  const Window& window() const { return state_.window; }
  Size seen() const { return state_.seen; }
  Size capacity() const { return capacity_; }

  void add(const Arrivals& rows);
  // Takes in all that was added, or if it is interrupted, nothing.
  void update();
  // From now on, the models' regular fits come in different steps, so that no step is long.
  void fit_in_turns() { in_turns_ = true; }
  void serialize(Serializer& io);

  bool on_peak() const { return state_.readings[0] && state_.readings[0]->has_floor(); }
  bool is_modelled() const { return on_peak() || options_.safe || options_.drift != Drift::none; }
  // The model of a column of the rows' values. Null if that has too few values, or is far from its
  // limit.
  const LocalReading* reading(Size column) const {
    return state_.readings[column] ? &*state_.readings[column] : nullptr;
  }
  // `time` counts only if the drift is by time. `ahead` is the number of trials in flight.
  Instant instant(double time, Size ahead = 0) const;
  // The measured row that the models like best, among those that kept the limits if there are any.
  const Row& home() const { return state_.window[state_.home]; }
  // A column's value in the nearest row that has one, and the range of its values.
  std::pair<double, double> nearest_value(Size column, View x) const;
  // The first row that still says where the system is, as seen from the row before `end`. Under
  // drift, only the latest do.
  Size first_current(Size end) const;
  // How far from a measured row the next point may lie.
  double stride() const;
  // It rises by 1 when a setting that was judged safe breaks a limit or fails, and wears off.
  double wariness() const { return state_.wariness; }

 private:
  struct State {
    Window window, arrived;
    Size seen = 0, unfitted = 0, home = 0;
    // How many of the latest rows in a row the objective's model did not foresee.
    Size surprises = 0;
    double wariness = 0, latest_time = -HUGE_VAL;
    std::vector<std::optional<LocalReading>> readings;  // per column
  };

  Row make_row(const Arrivals& rows, Size index) const;
  Window worth_taking(Window rows) const;
  LocalReading make_reading(Size column) const;
  // These work on a copy, which replaces the state when all is done.
  void count_surprises(State& next) const;
  bool choose_readings(State& next, bool refits) const;
  void fit(State& next, Size column, const Indices& kept, View centre) const;
  void try_jump(State& next, View centre) const;
  Size find_home(const State& next) const;

  LiveOptions options_;
  Size dim_, capacity_;
  bool by_age_, in_turns_ = false;
  std::vector<Limit> limits_;
  State state_;
};

}  // namespace quadrabo
