// No number here comes from a paper. Those for free moves were set by trials on the test functions
// of bench/quality, and those for costs on the tasks of bench/switching, with seeds from 100 up.
#include "policy/auto_policy.hpp"

#include <algorithm>
#include <cmath>

namespace quadrabo {
namespace {

// Fitted hyperparameters make the posterior too narrow to find a knob's other basins.
constexpr double draw_width = 1.5;
constexpr Size mean_interval = 8;  // one step in this many goes to the minimum of the mean
constexpr double closing = 0.15;   // the last part of a budget, over which draws narrow to the mean

// With a cost, a run's age counts in these steps per knob, in which a model firms up.
constexpr double settling_steps = 5;
// Exploration fades out between these parts of the budget being left.
constexpr double fading_starts = 0.6, fading_ends = 0.2;
constexpr double narrowest_pending_draw = 0.25;
constexpr double widest_bound = 3;  // sds

constexpr double rough_error = 0.05;  // the recent error above which the model is not trusted
constexpr Size round_steps = 30;      // those that roam come in a row, to save the way back
constexpr double most_roaming = 0.5, roaming_age = 4;  // its share: the first, or the second / age
constexpr double mature_age = 3;                       // from here on, the model leads less
constexpr Size bound_interval = 3;   // one step in this many then follows a bound, twice as wide
constexpr double narrowing_age = 2;  // and widths fall as 1 / (this + age), from 1 at maturity
constexpr double full_charge_after = 5;  // the age past maturity at which a move counts in full

// On a rough objective a bound only circles the best point, so most steps are draws, which look
// further. The posterior stays wide there, so the width itself must fall.
void distrust_model(Size number, double age, double exploration, Plan& plan) {
  const Size phase = number % round_steps;
  const double roaming = round_steps * exploration * std::min(most_roaming, roaming_age / age);
  plan.scouts = age > 1 && roaming >= 1;
  plan.roams = phase < roaming;
  plan.home_weight = plan.cost_weight;
  if (age <= mature_age) return;

  plan.bound = number % bound_interval == 0;
  plan.width =
      (plan.bound ? 2 : 1) * exploration * (narrowing_age + mature_age) / (narrowing_age + age);
  // The minimum also shifts with every measurement, so a move soon counts in full. Only once in a
  // round may one be charged to the steps to come, and that goes to the minimum of the mean.
  if (phase == round_steps / 2) {
    plan.width = 0;
  } else {
    plan.cost_weight = std::clamp((age - mature_age) / full_charge_after, plan.cost_weight, 1.0);
  }
}

}  // namespace

Plan auto_policy(const Models& models, const Situation& now) {
  // A run that has outlived its budget has no known end.
  const double left = now.number <= now.budget ? now.budget - now.number + 1.0 : HUGE_VAL;
  const double part_left = left / std::max<Size>(now.budget, 1);
  if (!models.options().has_cost) {
    const double width = draw_width * std::min(1.0, part_left / closing);
    return {.width = now.pending || now.number % mean_interval ? width : 0};
  }

  const double age = now.number / (settling_steps * models.dim());
  // The steps that gain from a move: the better the model, the longer a move stays right.
  const double horizon = std::max(1.0, std::min(std::sqrt(1.0 * now.number), left / 2));
  // Exploration ends as the steps that could repay a discovery run out.
  const double exploration =
      std::clamp((part_left - fading_ends) / (fading_starts - fading_ends), 0.0, 1.0);

  if (now.pending) {  // a bound would choose the pending point again
    return {.width = std::max(exploration, narrowest_pending_draw), .cost_weight = 1 / horizon};
  }
  // Draws differ from step to step, and following them pays for that jitter. The bound widens as
  // the model firms up, so that it then tests a few knobs at a time.
  Plan plan{.bound = true,
            .width = exploration * std::min(widest_bound, 1 + age),
            .cost_weight = 1 / horizon};
  if (!now.allocates_none && models.objective().recent_error() > rough_error) {
    distrust_model(now.number, age, exploration, plan);
  }
  return plan;
}

}  // namespace quadrabo
