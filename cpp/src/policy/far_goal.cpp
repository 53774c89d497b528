#include "policy/far_goal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "policy/terms.hpp"

namespace quadrabo {
namespace {

constexpr double range_rounding = 1e-9;
constexpr double passable_hazard = std::numbers::ln2;  // an even chance of keeping every limit

// How many steps as long as this one may be lead to the goal. It is at least 1, and not rounded.
double steps_to(const Domain& reach, View goal) {
  double steps = 1;
  for (Size knob = 0; knob < goal.size(); ++knob) {
    const Axis& axis = reach[knob];
    const double wish = goal[knob] - axis.position;
    const double room = std::clamp(goal[knob], axis.lower, axis.upper) - axis.position;
    if (axis.lower < axis.upper && room * wish > 0) steps = std::max(steps, wish / room);
  }
  return steps;
}

}  // namespace

Axis without_step_limit(Axis axis) {
  if (axis.lower == axis.upper) return axis;
  axis.lower = axis.levels ? axis.levels->front() : 0;
  axis.upper = axis.levels ? axis.levels->back() : 1;
  return axis;
}

bool is_step_limited(const Region& region) {
  return region.placed && std::ranges::any_of(region.domain, [](const Axis& axis) {
           const Axis whole = without_step_limit(axis);
           return axis.upper - axis.lower < whole.upper - whole.lower - range_rounding;
         });
}

View best_gain_per_step(Search& search, const Function& log_loss, Rows starts) {
  const View near = search.minimize(log_loss, 0, starts);
  if (!is_step_limited(search.region())) return near;

  Region whole = search.region();
  for (Axis& axis : whole.domain) axis = without_step_limit(axis);
  Search wide(search.models(), whole);
  wide.begin(search.seed());
  const View goal = wide.minimize(log_loss, 0, starts);

  const Domain& reach = search.region().domain;
  const double steps = steps_to(reach, goal);
  const Function penalty = search.penalty(), loss = plus(log_loss, penalty);
  if (!(loss(goal, {}) + std::log(steps) < loss(near, {}))) return near;

  const Indices& choices = search.models().objective().options().choices;
  Vector first(goal.size());
  for (Size knob = 0; knob < first.size(); ++knob) {
    const double part = choices[knob] ? 1 : 1 / steps;  // nothing lies between two choices
    first[knob] = reach[knob].snap(std::lerp(reach[knob].position, goal[knob], part));
  }
  if (penalty && penalty(first, {}) > std::max(penalty(near, {}), passable_hazard)) return near;
  std::ranges::copy(first, search.scratch().begin());
  return search.scratch();
}

}  // namespace quadrabo
