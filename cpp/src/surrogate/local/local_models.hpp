// What is known of the system around where it runs: the window of rows, and their local models.
//
// The global model ranges over the whole box. These take the lead on a narrow peak, under drift,
// and when every step must be safe. docs/live.md describes the method.
#pragma once

#include "quadrabo/machine.hpp"
#include "surrogate/local/local_reading.hpp"
#include "surrogate/observation/data.hpp"

namespace quadrabo {

struct LocalOptions {
  // When the local model of the objective chooses the points. Else the local models only check.
  enum Lead { never, on_peaks, always };

  Vector start;  // where the knobs stood at first; may be empty
  bool safe = false;
  Drift drift = Drift::none;
  Lead lead = on_peaks;
  double least_radius = 0;      // the widest gap between the levels of a knob that may move
  bool clustered = false;       // whether the run goes without an initial design that widens
  std::optional<double> noise;  // of the objective, if it is given

  bool drifts() const { return drift != Drift::none; }
  // Whether the limits and failures have local models in place of global ones.
  bool judges() const { return safe || drifts(); }
};

// What a failure or a lone violation adds to the caution, since those may strike at random. Any
// other violation adds 1.
inline constexpr double random_caution = 0.25;

class LocalModels {
 public:
  // The measurements' first `columns` are modelled: the objective, the limits, and any others.
  LocalModels(LocalOptions options, std::shared_ptr<const Geometry> geometry,
              std::vector<Limit> limits, Size columns, Size memory);

  const LocalOptions& options() const { return options_; }
  const Geometry& geometry() const { return *geometry_; }
  bool is_limited(Size column) const { return column > 0 && column <= limits_.size(); }
  Size columns() const { return state_.readings.size() - 1; }
  const Window& window() const { return state_.window; }
  Size seen() const { return state_.seen; }
  Size capacity() const { return capacity_; }

  void add(const Measurements& rows);
  // Takes in all that was added, or if it is interrupted, nothing.
  // `global` is the other model of the objective, which has not seen those rows yet. It is null
  // for a goal of several readings.
  void update(const Surrogate* global);
  // From now on, the models' regular fits come in different steps, so that no step is long.
  // A violation or a failure brings forward the fit of its own reading alone.
  void fit_in_turns() { in_turns_ = true; }
  void serialize(Serializer& io);

  // What later questions are about. `time` counts only if the drift is by time, and NaN is that of
  // the latest row. `ahead` is the number of trials in flight.
  void set_time(double time, Size ahead);

  bool on_peak() const { return state_.readings[0] && state_.readings[0]->has_floor(); }
  bool leads() const {
    return !window().empty() && (on_peak() || options_.lead == options_.always);
  }
  // The models of a column. Null if that has too few values, or is far from its limit.
  const LocalReading* reading(Size column) const {
    return column < columns() && state_.readings[column] ? &*state_.readings[column] : nullptr;
  }
  const std::vector<Limit>& limits() const { return limits_; }
  // Each limit under each of its credible models, and the one on failures.
  std::vector<Bound> bounds() const;
  // The measured row that the models like best, among those that kept the limits if there are any.
  const Row& incumbent() const { return state_.window[state_.incumbent]; }
  // A column's value in the nearest row that has one, among those with the likest choices, and the
  // range of its values.
  std::pair<double, double> nearest_value(Size column, View x) const;
  // The first row that still says where the system is, as seen from the row before `end`. Under
  // drift, only the latest do.
  Size first_current(Size end) const;
  // Of the trust region: how far from a measured row the next point may lie.
  double radius() const;
  // It rises when a setting that was judged safe breaks a limit or fails, and wears off.
  double caution() const { return state_.caution; }

 private:
  // The latest rows in a row that a column's model did not foresee.
  struct Streak {
    Size rows = 0;
    double residual = 0;  // of the last
    double creep = 0;     // the cumulative sum of the errors toward a limit (Page 1954)
    bool jumps = false, creeps = false;  // what is to be tested, within one update
  };
  struct State {
    Window window, arrived;
    Size seen = 0, unfitted = 0, incumbent = 0;
    std::vector<Streak> streaks;  // as the readings
    double caution = 0, latest_time = -HUGE_VAL;
    std::vector<std::optional<LocalReading>> readings;  // per column, and last of the outcome
  };

  Row make_row(const Measurements& rows, Size index) const;
  Window worth_taking(Window rows) const;
  LocalReading make_reading(Size column) const;
  // These work on a copy, which replaces the state when all is done.
  bool choose_readings(State& next, bool refits) const;
  void fit(State& next, Size column, const Indices& kept, View centre) const;
  // In local_models_screen.cpp. The first two judge the window's last row by its forecast.
  void screen_objective(State& next, const Surrogate* global) const;
  void screen_limit(State& next, Size column) const;
  void screen_best(Window& window) const;
  // Judges each row by all the others, and says whether a verdict has changed.
  bool review(State& next, Size column, bool readmits) const;
  void set_trust(Row& row, Trust trust) const;
  Row* nearest_other(Window& window, const Row& row, Size column) const;
  // In local_models_change.cpp.
  void test_for_change(State& next, Size column, View centre) const;
  void revise_kept(State& next) const;
  Size find_incumbent(const Window& window, const std::optional<LocalReading>& objective) const;

  LocalOptions options_;
  std::shared_ptr<const Geometry> geometry_;
  Size capacity_;
  bool by_age_, in_turns_ = false;
  std::vector<Limit> limits_;
  State state_;
};

}  // namespace quadrabo
