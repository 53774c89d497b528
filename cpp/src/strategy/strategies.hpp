// The strategies and reviews of which plan.cpp makes its plans, by the file that holds them.
#pragma once

#include "strategy/step.hpp"

namespace quadrabo {

// safety.cpp
// Measures the start first, and goes back after a violation. Throws std::invalid_argument if there
// is nowhere to go back to.
std::optional<Proposal> stay_safe(Step& step);
// Cuts a move of the global models short where they are not confident of it.
Proposal keep_safe(Step& step, Proposal proposal);

// initial_design.cpp
// Steps from the start that each reach further, until they show a peak's floor or span the box.
std::optional<Proposal> widening_design(Step& step);
// One of a safe run's first steps, which no model can judge yet.
Proposal blind_step(Step& step);
// Where the knobs stand, and then a Latin hypercube: over all that is legal, or close by if moves
// have a cost.
std::optional<Proposal> space_filling_design(Step& step);
bool needs_design(const Step& step);

// explore.cpp
// While the rows show nothing but noise, fills the gaps around the start.
std::optional<Proposal> seek_signal(Step& step);
// Of a few points around `centre`, at all scales from `lowest` to `highest` per knob, the one that
// lies in the widest gap between the rows.
Proposal fill_gap(Step& step, View centre, double lowest, double highest);
// Both redraw some of the incumbent's knobs: once drift has made the values worse, and where a
// run with a cost has settled on an objective that its model forecasts badly.
std::optional<Proposal> explore_under_drift(Step& step);
std::optional<Proposal> explore_rough_objective(Step& step);

// local_step.cpp
// Where the local model leads: the optimum of the trust region, or a probe around it.
std::optional<Proposal> local_step(Step& step);

// Measures a surprisingly good row again, before any model leans on it.
std::optional<Proposal> confirm_surprise(Step& step);

// prior_step.cpp
// While a source is trusted, its model has the early steps, and later on most of them.
std::optional<Proposal> follow_prior(Step& step);
// In a safe run: toward the best point that keeps the limits, as the sources have it.
std::optional<Proposal> head_for_prior(Step& step);
Vector transferred_optimum(Step& step, const TransferModel& model, double cost_weight);

// idle_knobs.cpp
// Leaves each knob that is known to have no effect where it stands.
Proposal hold_idle_knobs(Step& step, Proposal proposal);

// global_step.cpp
// After the caller has turned a proposal down.
std::optional<Proposal> try_again(Step& step);
std::optional<Proposal> users_policy(Step& step);
std::optional<Proposal> global_step(Step& step);

Proposal keep_legal(Step& step, Proposal proposal);
// Where trials fail often and together, pulls a point back toward the successes.
Proposal avoid_failures(Step& step, Proposal proposal);

// repeats.cpp
// The point that is expected to improve most on the best one.
std::optional<Proposal> greatest_improvement(Step& step);
// The same by another model, in a finite region. `near` is a further start for the search.
std::optional<Vector> improve_on(Step& step, const Surrogate& model, View near);
// Replaces a point that has been measured, if an untried one is worth more.
Proposal avoid_needless_repeat(Step& step, Proposal proposal);

// The shortest and the longest step of the widening design, as parts of a knob's range.
inline constexpr double first_step = 0.008, widest_step = 0.45;
inline constexpr double same_place = 1e-9;  // a distance

}  // namespace quadrabo
