// What a recommended point gains, how closely it must be held, and what is in doubt about it.
// docs/answer.md describes the methods.
#pragma once

#include "answer/objective_slice.hpp"
#include "quadrabo/domain.hpp"

namespace quadrabo {

struct Query {
  View point, start;
  const Domain& domain;
  View weights;  // per objective of a trade-off; empty if all count
  // Measurements in the order in which they were made: (n, dim), and (n, columns) with NaN for
  // none.
  Rows points, values;
};

// Gains are in the values' units, and distances in those of the unit cube.
struct Answer {
  std::vector<Estimate> gains;  // per objective: its value at the start, less that at the point
  Vector chances;               // per limit: that the point keeps it
  // Per knob, downward and then upward: how far it may move. Infinite if its bound comes first.
  Vector tolerances;
  // Per knob: the levels of a choice that, with all else as it is, lose as little as those allow.
  std::vector<Vector> alternatives;
  Indices pressed;  // the knobs that are on a bound, while the objective still improves toward it
  double skill = NAN;   // as in PosteriorSlice
  bool remote = false;  // whether the point is far from all measurements
  double failure = 0;   // the chance that a trial at the point fails
  double drift = 0;     // above 0 if time alone seems to raise the values, and below if to lower
};

// The models must have been set to the time that it is about.
Answer assess(const Models& models, const Query& query);

// The parts of assess() follow.

// Fills losses (n) at points (n, dim). They are 0 at the centre, and 1 where they are too much.
using Losses = std::function<void(Rows points, Span losses)>;
// As Answer::tolerances. A knob that is not `free` has 0.
Vector find_tolerances(const Losses& losses, View centre, const Domain& domain,
                       const std::vector<bool>& free);

// A second model of a plain objective, if the first is not to be trusted at the scale of this gain.
std::optional<AdditiveModel> unwarped_fit(const Models& models, const Query& query, double gain);

bool is_remote(const Geometry& geometry, View point, Rows measured);

// How much later `errors` differ from earlier ones, or 0 if chance could explain that.
double shift_in_time(View errors);
// The median error of a model's forecasts, or 0 if chance could explain its sign. `values` are the
// latest measurements.
double forecast_lag(const AdditiveModel& model, View values);

}  // namespace quadrabo
