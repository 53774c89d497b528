#include "policy/choose.hpp"

#include "base/check.hpp"
#include "policy/auto_policy.hpp"
#include "policy/live_policy.hpp"
#include "policy/opening.hpp"
#include "policy/other_choices.hpp"
#include "policy/repeats.hpp"
#include "policy/scout.hpp"
#include "policy/several.hpp"
#include "policy/terms.hpp"

namespace quadrabo {
namespace {

constexpr Size redraws = 3;  // attempts that follow ever wider draws
// Later attempts move this part of the way to a random point, and further each time.
constexpr double first_shift = 0.01, shift_growth = 1.5;
// In sds. It keeps a recommendation from a minimum that the model only extrapolates.
constexpr double caution = 1;
// A descent along a sharply known limit is slow, and looks finished long before it is.
constexpr Effort effort_along_limits{.samples = 160, .descents = 3, .iterations = 200};
constexpr double linear_stiffness = 3e3;  // of the linear constraints, in a local search

Choice try_again(Search& search, const Situation& now) {
  if (now.refused.size() != search.here().size()) refuse("another attempt needs the first point");
  if (now.attempt <= redraws && !is_opening(search.models(), now)) {
    return {search.draw(now.attempt, 1.0 / now.number), "draw"};
  }
  const double shift = std::min(1.0, first_shift * std::pow(shift_growth, now.attempt));
  const Span x = random_point(search);
  for (Size knob = 0; knob < x.size(); ++knob) {
    x[knob] = std::lerp(now.refused[knob], x[knob], shift);
  }
  return {x, "random"};
}

Choice follow_default(Search& search, const Situation& now) {
  const Plan plan = auto_policy(search.models(), now);
  if (plan.scouts && search.region().placed && scout(search, plan)) {
    return {search.scratch(), "scout"};
  }
  if (plan.bound && !now.allocates_none) {
    return {search.bound(plan.width, plan.cost_weight), "bound"};
  }
  // Where a draw stands in for a bound, it is no wider than the posterior.
  const double scale = plan.bound ? std::min(plan.width, 1.0) : plan.width;
  const Choice drawn{search.draw(scale, plan.cost_weight), scale > 0 ? "draw" : "mean"};
  return weighs_repeats(search, now) ? drawn : try_other_choice(search, now, drawn);
}

Choice choose_globally(Search& search, const Situation& now, const Policy& policy) {
  if (now.attempt) return try_again(search, now);
  if (!search.models().judges_locally() && is_opening(search.models(), now)) {
    return {opening_point(search, now), "opening"};
  }
  if (search.models().has_tradeoff()) return widen_front(search, now);
  if (search.models().options().formula) return follow_formula(search, now);
  return policy ? policy() : follow_default(search, now);
}

Ground ground_of(Search& search, double cost_weight) {
  const Region& region = search.region();
  const Neighbourhood& near = *search.models().near();
  const Indices& choices = search.models().objective().options().choices;
  Ground ground{region.domain};
  for (Size knob = 0; knob < ground.domain.size(); ++knob) {
    Axis& axis = ground.domain[knob];
    axis.weight *= cost_weight, axis.charge *= cost_weight;
    // No model can tell how safe a choice is that was never tried.
    if (near.options().safe && choices[knob]) {
      axis.lower = axis.upper =
          axis.snap(region.placed ? axis.position : near.options().start[knob]);
    }
  }
  if (region.linear && !near.window().empty()) {
    ground.penalty = region.linear->penalty(linear_stiffness, near.home().point);
  }
  if (region.linear) ground.repair = region.linear->repair;
  return ground;
}

View stored(Search& search, View point) {
  std::copy(point.begin(), point.end(), search.scratch().begin());
  return search.scratch();
}

Choice choose_anywhere(Search& search, const Situation& now, const Policy& policy) {
  const Neighbourhood* near = search.models().near();
  if (!near) return choose_globally(search, now, policy);

  const Ground ground = ground_of(search, auto_policy(search.models(), now).cost_weight);
  const LiveStep step{ground,      step_seed(now), now.number, now.budget,
                      now.pending, now.attempt,    now.time};
  std::optional<LiveChoice> local = live_duty(*near, step);
  if (!local && !climb_is_too_dear(*near, search.region().domain)) local = live_choice(*near, step);
  if (local) return {stored(search, local->point), local->reason};
  const Choice choice = choose_globally(search, now, policy);
  if (!near->options().safe) return choice;
  const Vector allowed = Climb(*near, ground, near->instant(now.time)).toward(choice.point);
  return {stored(search, allowed), "guarded"};
}

}  // namespace

Choice choose(Search& search, const Situation& now, const Policy& policy) {
  search.begin(step_seed(now));
  const Choice choice = choose_anywhere(search, now, policy);
  if (policy || !weighs_repeats(search, now)) return choice;
  return avoid_needless_repeat(search, now, choice);
}

View keep_safe(Search& search, View point) {
  const Neighbourhood* near = search.models().near();
  if (!near || !near->options().safe || near->window().empty()) return point;
  const Ground ground = ground_of(search, 0);
  return stored(search, Climb(*near, ground, near->instant(NAN)).secured(point));
}

View recommend(Search& search, double time) {
  const Models& models = search.models();
  if (models.has_tradeoff()) return keep_safe(search, recommend_tradeoff(search, {}));
  if (models.options().formula) return keep_safe(search, recommend_by_formula(search));
  if (const Neighbourhood* near = models.near();
      near && near->options().climbs && near->is_modelled() && !near->window().empty()) {
    const Ground ground = ground_of(search, 0);
    return stored(search, Climb(*near, ground, near->instant(time)).summit());
  }
  Matrix starts = search.starts(4);
  starts.append(one_row(search.draw(0)));
  const Function bound = lower_confidence_bound(models.objective(), -caution);
  if (!models.hazard()) return keep_safe(search, search.minimize(bound, 0, starts));
  return keep_safe(search, search.minimize(bound, 0, starts, effort_along_limits));
}

}  // namespace quadrabo
