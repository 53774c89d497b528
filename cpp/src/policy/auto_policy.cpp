#include "policy/auto_policy.hpp"

#include <algorithm>
#include <cmath>

namespace quadrabo {
namespace {

// Fitted hyperparameters make the posterior too narrow to find a knob's other basins.
constexpr double draw_width = 1.5;
constexpr Size harvest = 8;       // one step in this many goes to the minimum of the mean
constexpr double closing = 0.15;  // the last part of a budget, over which draws narrow to the mean
constexpr double settling = 5;    // steps per knob in which a model firms up
constexpr double rough = 0.05;    // the recent error above which the model is not trusted
constexpr Size round_trip = 30;   // steps; those that roam come in a row, to save the way back

}  // namespace

Plan auto_policy(const Situation& now) {
  // A run that has outlived its budget has no known end.
  const double left = now.number <= now.budget ? now.budget - now.number + 1.0 : HUGE_VAL;
  const double part_left = left / std::max<Size>(now.budget, 1);
  if (!now.has_cost) {
    const double width = draw_width * std::min(1.0, part_left / closing);
    return {false, now.pending || now.number % harvest ? width : 0, 0};
  }

  const double age = now.number / (settling * now.dim);
  // The steps that gain from a move: the better the model, the longer a move stays right.
  const double horizon = std::max(1.0, std::min(std::sqrt(1.0 * now.number), left / 2));
  // Exploration ends as the steps that could repay a discovery run out.
  const double appetite = std::clamp((part_left - 0.2) / 0.4, 0.0, 1.0);

  // A bound would choose the pending point again.
  if (now.pending) return {false, std::max(appetite, 0.25), 1 / horizon};

  // Draws differ from step to step, and following them pays for that jitter. The bound widens as
  // the model firms up, so that it then tests a few knobs at a time.
  Plan plan{true, appetite * std::min(3.0, 1 + age), 1 / horizon};
  if (now.recent_error <= rough) return plan;

  const Size phase = now.number % round_trip;
  const double roaming = round_trip * appetite * std::min(0.5, 4 / age);
  plan.scouts = age > 1 && roaming >= 1;
  plan.roams = phase < roaming;
  plan.home_weight = plan.cost_weight;
  if (age <= 3) return plan;

  // On a rough objective a bound only circles the best point, so two steps in three are draws,
  // which look afield. The posterior stays wide there, so the width itself must fall.
  plan.bound = now.number % 3 == 0;
  plan.width = (plan.bound ? 2 : 1) * appetite * 5 / (2 + age);
  // The minimum also shifts with every measurement, so a move soon counts in full. Only once in a
  // round may one be charged to the steps to come, and that goes to the minimum of the mean.
  if (phase == round_trip / 2) {
    plan.width = 0;
  } else {
    plan.cost_weight = std::clamp((age - 3) / 5, plan.cost_weight, 1.0);
  }
  return plan;
}

}  // namespace quadrabo
