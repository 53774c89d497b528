// The one function that turns a space and options into a way of choosing points, for Python and the
// native tuner.
#pragma once

#include "acquisition/goal.hpp"

namespace quadrabo {

class Step;
// It may pass the step on to the next in the plan.
using Strategy = std::optional<Proposal> (*)(Step& step);
// It may put another proposal in the place of the one that a strategy made.
using Review = Proposal (*)(Step& step, Proposal proposal);

// A knob with more values counts as continuous for the models.
inline constexpr Size few_values = 32;

// What the user has asked for, as far as it bears on the method.
struct PlanOptions {
  std::vector<Knob> knobs;
  Vector x0;  // as a point; may be empty
  bool safe = false;
  Drift drift = Drift::none;
  bool has_cost = false, has_formula = false, has_front = false;
  std::optional<double> noise;
  // Which of these options were given.
  bool kernel = false, features = false, groups = false, initial_groups = false, policy = false;
  std::shared_ptr<const Candidates> candidates;
  bool has_prior = false;
};

struct Plan {
  std::shared_ptr<const Geometry> geometry;
  const Goal* goal;
  std::optional<LocalOptions> local;  // empty if the campaign needs no local models
  std::vector<Strategy> strategies;   // the first that proposes has the step; the last always does
  std::vector<Review> reviews;        // all run, in order
  bool reads_pending = false;         // whether a step needs Models::set_pending
  std::vector<std::string> warnings;  // one for each option that is ignored or weakened
};

// Throws std::invalid_argument for options that do not go together.
Plan make_plan(PlanOptions options);

}  // namespace quadrabo
