// No number here comes from a paper. They were set by trials on the scorecard's kinds of problem.
#include "strategy/scheduler.hpp"

namespace quadrabo {
namespace {

constexpr double exploit_share = 1.0 / 8, front_explore_share = 1.0 / 3;
// Fitted hyperparameters make the posterior too narrow to find a knob's other basins.
constexpr double draw_width = 1.5;
constexpr double closing = 0.03;  // the last part of a budget, which only exploits

// With a cost, a run's age counts in these steps per knob, in which a model firms up.
constexpr double settling_steps = 5;
// Exploration fades out between these parts of the budget being left.
constexpr double fading_starts = 0.6, fading_ends = 0.2;
constexpr double narrowest_pending_draw = 0.25;
constexpr double widest_bound = 2;  // sds

constexpr double rough_error = 0.05;  // the recent error above which the model is not trusted
constexpr double most_exploring = 0.5,
                 exploring_age = 4;      // its share: the first, or the second / age
constexpr double mature_age = 3;         // from here on, such a model leads less
constexpr double narrowing_age = 2;      // and widths fall as 1 / (this + age), from 1 at maturity
constexpr double full_charge_after = 5;  // the age past maturity at which a move counts in full

}  // namespace

Role role_of(Reason reason) {
  if (reason == Reason::mean || reason == Reason::summit) return Role::exploit;
  return reason == Reason::search || reason == Reason::scout ? Role::explore : Role::probe;
}

Scheduler::Scheduler(const Models& models, const Situation& now)
    : models_(models),
      now_(now),
      left_(now.number <= now.budget ? now.budget - now.number + 1.0 : HUGE_VAL) {}

bool Scheduler::is_due(Role role, double share) const {
  Size steps = 1, taken = 1;
  for (const Reason reason : now_.latest) {
    steps += reason != Reason::other, taken += role_of(reason) == role;
  }
  return taken <= share * steps;
}

double Scheduler::age() const { return now_.number / (settling_steps * models_.dim()); }

// It ends as the steps that could repay a discovery run out.
double Scheduler::exploration() const {
  return std::clamp((part_left() - fading_ends) / (fading_starts - fading_ends), 0.0, 1.0);
}

// It is spread over the steps that gain from the move: the better the model, the longer a move
// stays right.
double Scheduler::cost_weight() const {
  return 1 / std::max(1.0, std::min(2 * std::sqrt(1.0 * now_.number), left_ / 2));
}

bool Scheduler::is_rough() const {
  return models_.options().has_cost && !now_.pending && !now_.allocates_none &&
         models_.objective().recent_error() > rough_error;
}

double Scheduler::rough_share() const {
  if (age() <= 1 || !is_rough()) return 0;
  return exploration() * std::min(most_exploring, exploring_age / age());
}

bool Scheduler::exploits() const {
  const bool closes = left_ - 1 <= closing * now_.budget;
  return now_.is_alone() && (closes || is_due(Role::exploit, exploit_share));
}

Aim Scheduler::aim() const {
  if (!models_.options().has_cost) {
    return {.width = exploits() ? 0 : draw_width,
            .may_explore = is_due(Role::explore, front_explore_share)};
  }
  Aim aim{.cost_weight = cost_weight()};
  if (now_.pending) {  // a bound would choose the pending point again
    aim.width = std::max(exploration(), narrowest_pending_draw);
  } else if (age() <= mature_age || !is_rough()) {
    // Draws differ from step to step, and following them pays for that jitter. The bound widens as
    // the model firms up, so that it then tests a few knobs at a time.
    aim.bound = !now_.allocates_none;
    aim.width = exploration() * std::min(aim.bound ? widest_bound : 1, 1 + age() / 2);
  } else {
    // On a rough objective a bound only circles the best point, and draws look further. The
    // posterior stays wide there, so the width itself must fall. The minimum also shifts with every
    // measurement, so a move soon counts in full.
    aim.width = exploration() * (narrowing_age + mature_age) / (narrowing_age + age());
    aim.cost_weight = std::clamp((age() - mature_age) / full_charge_after, aim.cost_weight, 1.0);
  }
  return aim;
}

}  // namespace quadrabo
