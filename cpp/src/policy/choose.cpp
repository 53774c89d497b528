#include "policy/choose.hpp"

#include "base/check.hpp"
#include "policy/auto_policy.hpp"
#include "policy/opening.hpp"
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
  return {search.draw(scale, plan.cost_weight), scale > 0 ? "draw" : "mean"};
}

}  // namespace

Choice choose(Search& search, const Situation& now, const Policy& policy) {
  search.begin(step_seed(now));
  if (now.attempt) return try_again(search, now);
  if (is_opening(search.models(), now)) return {opening_point(search, now), "opening"};
  if (search.models().has_tradeoff()) return widen_front(search, now);
  if (search.models().options().formula) return follow_formula(search, now);
  return policy ? policy() : follow_default(search, now);
}

View recommend(Search& search) {
  if (search.models().has_tradeoff()) return recommend_tradeoff(search, {});
  if (search.models().options().formula) return recommend_by_formula(search);
  Matrix starts = search.starts(4);
  starts.append(one_row(search.draw(0)));
  return search.minimize(lower_confidence_bound(search.models().objective(), -caution), 0, starts);
}

}  // namespace quadrabo
