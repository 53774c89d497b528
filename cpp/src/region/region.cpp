#include "region/region.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr double highest_price = 1e100;  // so that a sum of prices stays finite
constexpr double range_rounding = 1e-9;

Axis whole_range(Axis axis) {
  if (axis.lower == axis.upper) return axis;
  axis.lower = axis.levels ? axis.levels->front() : 0;
  axis.upper = axis.levels ? axis.levels->back() : 1;
  return axis;
}

Vector keep_to_linear(const Region& region, const Region::Method& method, const Function& extra,
                      const Domain& box, Rows starts) {
  if (!region.linear) return method(extra, box, starts);
  const Linear& linear = *region.linear;
  // Moving one discrete knob at a time cannot follow a constraint, so first they all slide.
  Domain sliding = box;
  for (Size knob : linear.knobs) sliding.at(knob).levels = nullptr;
  const Function soft = linear.penalty(soft_constraints, linear.repair(starts[0]));
  const Vector near = linear.repair(method(plus(extra, soft), sliding, starts));
  const Function stiff = linear.penalty(stiff_constraints, near);
  return method(plus(extra, stiff), box, stacked(one_row(near), starts));
}

}  // namespace

Matrix stacked(Rows upper, Rows lower) {
  Matrix both(0, upper.width);
  both.append(upper);
  both.append(lower);
  return both;
}

Function plus(Function first, Function second) {
  if (!first || !second) return first ? first : second;
  return [first = std::move(first), second = std::move(second)](View x, Span gradient) {
    const double value = first(x, gradient);
    return value + second(x, gradient);
  };
}

Vector Region::position() const {
  Vector x;
  for (const Axis& axis : domain) x.push_back(axis.lower < axis.upper ? axis.position : axis.lower);
  return x;
}

Vector Region::legal(View x) const {
  Vector snapped(x.size());
  for (Size knob = 0; knob < x.size(); ++knob) snapped[knob] = domain[knob].snap(x[knob]);
  return linear ? linear->repair(snapped) : snapped;
}

void Region::spread(const Geometry& geometry, Span x) const {
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    const View levels = geometry[knob].choices && axis.levels ? axis.legal_levels() : View();
    x[knob] = levels.empty() ? std::lerp(axis.lower, axis.upper, x[knob])
                             : levels[static_cast<Size>(x[knob] * levels.size())];
  }
  if (linear) std::ranges::copy(linear->scatter(x), x.begin());
}

Function Region::outside(double stiffness, View near) const {
  return linear ? linear->penalty(stiffness, linear->repair(near)) : Function();
}

Region Region::without_step_limits() const {
  Region whole = *this;
  for (Axis& axis : whole.domain) axis = whole_range(axis);
  return whole;
}

bool Region::has_step_limits() const {
  return placed && std::ranges::any_of(domain, [](const Axis& axis) {
           const Axis whole = whole_range(axis);
           return axis.upper - axis.lower < whole.upper - whole.lower - range_rounding;
         });
}

double Region::steps_to(View goal) const {
  double steps = 1;
  for (Size knob = 0; knob < goal.size(); ++knob) {
    const Axis& axis = domain[knob];
    const double wish = goal[knob] - axis.position;
    const double room = std::clamp(goal[knob], axis.lower, axis.upper) - axis.position;
    if (axis.lower < axis.upper && room * wish > 0) steps = std::max(steps, wish / room);
  }
  return steps;
}

Vector Region::toward(const Geometry& geometry, View goal, double part) const {
  return legal(geometry.between(position(), goal, part / steps_to(goal)));
}

void Region::price(double factor, Domain& priced) const {
  priced = domain;
  for (Axis& axis : priced) {
    axis.weight = placed ? std::min(factor * axis.weight, highest_price) : 0;
    axis.charge = placed ? std::min(factor * axis.charge, highest_price) : 0;
  }
}

Vector Region::minimize(const Method& method, double factor, Rows starts) const {
  Domain box;
  price(factor, box);
  const Vector found = keep_to_linear(*this, method, {}, box, starts);
  if (!exact_cost || factor == 0) return found;

  // The approximate cost has found the basin, and the exact one has the last word.
  for (Size knob = 0; knob < box.size(); ++knob) {
    box[knob].weight = 0, box[knob].charge = std::min(factor * charges[knob], highest_price);
  }
  const Function cost = [&](View x, Span gradient) {
    Vector own(gradient.size());
    const double value = exact_cost(x, own);
    add_scaled(factor, own, gradient);
    return factor * value;
  };
  return keep_to_linear(*this, method, cost, box, stacked(one_row(found), one_row(position())));
}

}  // namespace quadrabo
