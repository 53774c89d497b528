#include "region/region.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr double highest_price = 1e100;  // so that a sum of prices stays finite
constexpr double range_rounding = 1e-9;
constexpr Size spread_rows = 256;

Axis whole_range(Axis axis) {
  if (axis.lower == axis.upper) return axis;
  axis.lower = axis.levels ? axis.levels->front() : 0;
  axis.upper = axis.levels ? axis.levels->back() : 1;
  if (!axis.is_periodic()) return axis;
  // Its levels go round more than once, and it takes one turn of them around the position.
  const double lower = axis.position - 0.5, upper = axis.position + 0.5;
  axis.lower =
      axis.levels ? *std::ranges::lower_bound(*axis.levels, std::min(lower, axis.upper)) : lower;
  axis.upper =
      axis.levels ? std::max(axis.lower, axis.snap(std::min(axis.lower + 1, axis.upper))) : upper;
  if (axis.levels && axis.upper - axis.lower > 1 - range_rounding) {
    axis.upper = std::ranges::lower_bound(*axis.levels, axis.upper)[-1];
  }
  return axis;
}

// A soft penalty lets the search slide along the constraints, and a stiff one then brings it back.
Vector keep_inside(const Region& region, const Region::Method& method,
                   const Region::Sampling& sampling, const Function& extra, const Domain& box,
                   Rows starts) {
  Matrix from(0, box.size());
  if (region.candidates) {
    from.append(starts);
  } else if (region.linear || (region.rules && !region.is_finite())) {
    // Moving one discrete knob at a time cannot follow a linear constraint, so first they all
    // slide.
    Domain sliding = box;
    for (Size knob : region.linear ? region.linear->knobs : Indices()) {
      sliding.at(knob).levels = nullptr;
    }
    const Function soft = region.outside(soft_constraints, starts[0]);
    const Vector near = region.legal(method(plus(extra, soft), sliding, starts));
    const Function stiff = region.outside(stiff_constraints, near);
    from =
        stacked(one_row(method(plus(extra, stiff), box, stacked(one_row(near), starts))), starts);
  } else {
    const Function stiff = region.outside(stiff_constraints, starts[0]);
    from = stacked(one_row(method(plus(extra, stiff), box, starts)), starts);
  }
  if (!region.is_restricted()) return {from[0].begin(), from[0].end()};
  return region.settle({plus(sampling.function, extra), sampling.seed, sampling.evaluations}, box,
                       from);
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
  if (is_restricted()) return restricted(snapped);
  return linear ? linear->repair(snapped) : snapped;
}

void Region::spread(const Geometry& geometry, Span x) const {
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    const bool by_rank = geometry[knob].choices || !geometry[knob].levels.empty();
    const View levels = by_rank && axis.levels ? axis.legal_levels() : View();
    x[knob] = levels.empty() ? std::lerp(axis.lower, axis.upper, x[knob])
                             : levels[static_cast<Size>(x[knob] * levels.size())];
  }
  if (linear && !candidates) std::ranges::copy(linear->scatter(x), x.begin());
  if (!is_restricted()) return;
  // The nearest of all rows would mostly lie on the rim of the list.
  const auto filter = [&](Span row) { return admits(domain, row); };
  const auto row = candidates ? candidates->nearest(domain, filter, x, spread_rows) : std::nullopt;
  std::ranges::copy(row ? *row : legal(x), x.begin());
}

Function Region::outside(double stiffness, View near) const {
  if (candidates) return {};
  return plus(linear ? linear->penalty(stiffness, linear->repair(near)) : Function(),
              rules ? rules->penalty(domain, stiffness) : Function());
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
    const double turns = axis.is_periodic() ? std::round(goal[knob] - axis.position) : 0;
    const double wish = goal[knob] - turns - axis.position;
    const double room = std::clamp(goal[knob] - turns, axis.lower, axis.upper) - axis.position;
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

Vector Region::minimize(const Method& method, const Sampling& sampling, double factor,
                        Rows starts) const {
  Domain box;
  price(factor, box);
  const Vector found = keep_inside(*this, method, sampling, {}, box, starts);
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
  return keep_inside(*this, method, sampling, cost, box,
                     stacked(one_row(found), one_row(position())));
}

}  // namespace quadrabo
