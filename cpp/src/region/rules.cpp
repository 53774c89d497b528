#include "region/rules.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

constexpr double slope_step = 1e-7;
constexpr double least_function_miss = 1e-15;  // below any expression's, since those come first
constexpr double flat_distance = 0.1;          // counts where a violation has no slope

}  // namespace

double Units::value(double x) const {
  if (periodic && (x < 0 || x > 1 - 1e-12)) x = std::max(x - std::floor(x + 1e-12), 0.0);
  if (!levels.empty()) {
    const auto above = std::lower_bound(levels.begin(), levels.end() - 1, x);
    const bool is_below = above != levels.begin() && x - above[-1] < *above - x;
    return values[above - levels.begin() - is_below];
  }
  const double exact = log && x != 1 ? low * std::pow(high / low, x) : std::lerp(low, high, x);
  return step ? low + step * std::round((exact - low) / step) : exact;
}

Rules::Rules(std::vector<Units> units, std::vector<Expression> expressions,
             std::vector<When> conditions, Predicate function)
    : units_(std::move(units)),
      expressions_(std::move(expressions)),
      conditions_(std::move(conditions)),
      function_(std::move(function)) {
  const auto note = [&](const Expression& expression) {
    for (const Size knob : expression.knobs()) {
      if (!std::ranges::count(read_, knob)) read_.push_back(knob);
    }
  };
  std::ranges::for_each(expressions_, note);
  for (const When& when : conditions_) {
    if (when.knob >= units_.size()) refuse("a condition is for no knob");
    note(when.counts);
  }
}

Indices Rules::rest_values(Span values) const {
  Indices resting;
  for (const When& when : conditions_) {
    if (when.counts.holds(values)) continue;
    values[when.knob] = when.rest_value;
    resting.push_back(when.knob);
  }
  return resting;
}

std::optional<Size> Rules::first_broken(View values) const {
  for (Size index = 0; index < expressions_.size(); ++index) {
    if (!expressions_[index].holds(values)) return index;
  }
  return {};
}

Span Rules::values_at(View x) const {
  thread_local AlignedVector buffer;
  const Span values = reuse(buffer, x.size());
  for (const Size knob : read_) values[knob] = units_[knob].value(x[knob]);
  return values;
}

Indices Rules::rest(Span x) const {
  if (conditions_.empty()) return {};
  const Indices resting = rest_values(values_at(x));
  for (const When& when : conditions_) {
    if (std::ranges::count(resting, when.knob)) x[when.knob] = when.rest;
  }
  return resting;
}

double Rules::violation(const Domain& box, Span x, Indices* blamed) const {
  const Span values = values_at(x);
  double total = 0;
  const auto add = [&](double miss, const Indices& knobs) {
    total += std::log1p(miss);
    if (blamed) blamed->insert(blamed->end(), knobs.begin(), knobs.end());
  };
  for (const When& when : conditions_) {
    if (when.counts.holds(values)) continue;
    values[when.knob] = when.rest_value;
    // A step limit may keep it from its rest. It must then go on counting.
    const Axis& axis = box[when.knob];
    x[when.knob] = axis.snap(when.rest);
    const double away =
        std::abs(std::remainder(x[when.knob] - when.rest, axis.is_periodic() ? 1 : 1e9));
    if (away > 1e-9) add(1, when.counts.knobs());
  }
  for (const Expression& expression : expressions_) {
    if (const double miss = expression.violation(values)) add(miss, expression.knobs());
  }
  if (total == 0 && function_ && !function_(x)) {
    total = least_function_miss;
    for (Size knob = 0; blamed && knob < x.size(); ++knob) blamed->push_back(knob);
  }
  return total;
}

bool Rules::admits(const Domain& box, Span x) const { return violation(box, x) == 0; }

Function Rules::penalty(const Domain& box, double stiffness) const {
  return [this, box, stiffness](View at, Span gradient) {
    Vector x(at.begin(), at.end()), slopes(x.size());
    rest(x);
    const Span values = values_at(x);
    double total = 0;
    for (const Expression& expression : expressions_) {
      const double miss = expression.violation(values);
      if (miss == 0) continue;
      double steepness = 0;
      for (const Size knob : expression.knobs()) {
        slopes[knob] = 0;
        if (box[knob].levels || box[knob].lower == box[knob].upper) continue;
        const double own = std::exchange(values[knob], units_[knob].value(x[knob] + slope_step));
        slopes[knob] = (expression.violation(values) - miss) / slope_step;
        values[knob] = own, steepness += square(slopes[knob]);
      }
      const bool has_slope = square(miss) < steepness;
      total +=
          has_slope ? square(miss) / steepness : square(flat_distance) * (1 + std::log1p(miss));
      for (const Size knob : expression.knobs()) {
        if (has_slope && !gradient.empty())
          gradient[knob] += 2 * stiffness * miss * slopes[knob] / steepness;
      }
    }
    if (total == 0 && function_ && !function_(x)) total = square(flat_distance);
    return stiffness * total;
  };
}

double random_value(const Axis& axis, Random& random) {
  if (!axis.levels) return std::lerp(axis.lower, axis.upper, random.uniform());
  const View levels = axis.legal_levels();
  return levels[random.next() % levels.size()];
}

double count_points(const Domain& box) {
  double count = 1;
  for (const Axis& axis : box) {
    if (axis.lower < axis.upper) count *= axis.levels ? axis.legal_levels().size() : HUGE_VAL;
  }
  return count;
}

bool any_point(const Domain& box, const std::function<bool(View)>& visit) {
  Vector x;
  for (const Axis& axis : box) x.push_back(axis.lower);
  while (!visit(x)) {
    check_interrupt();
    Size knob = 0;
    for (; knob < x.size() && x[knob] == box[knob].upper; ++knob) x[knob] = box[knob].lower;
    if (knob == x.size()) return false;
    x[knob] = *std::ranges::upper_bound(*box[knob].levels, x[knob]);
  }
  return true;
}

}  // namespace quadrabo
