#include "quadrabo/domain.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"

namespace quadrabo {

double Axis::cost(double x) const {
  if (x == position) return 0;
  if (growth <= 0) return charge + weight * std::abs(x - position);
  return charge + weight * std::abs(std::exp(growth * x) - std::exp(growth * position));
}

double Axis::slope(double x) const {
  return growth <= 0 ? weight : weight * growth * std::exp(growth * x);
}

double Axis::snap(double x) const {
  if (is_periodic() && (x < lower || x > upper)) x -= std::round(x - (lower + upper) / 2);
  x = std::clamp(x, lower, upper);
  if (!levels || lower == upper) return x;
  const auto above = std::ranges::lower_bound(*levels, x);
  return *above == x || *above - x < x - above[-1] ? *above : above[-1];
}

View Axis::legal_levels() const {
  if (lower == upper) return {&lower, 1};
  return {std::ranges::lower_bound(*levels, lower), std::ranges::upper_bound(*levels, upper)};
}

double move_cost(const Domain& domain, View x) {
  double cost = 0;
  for (Size knob = 0; knob < domain.size(); ++knob) cost += domain[knob].cost(x[knob]);
  return cost;
}

void check_domain(const Domain& domain, Size dim) {
  if (domain.size() != dim) refuse("expected a domain of ", dim, " knobs, got ", domain.size());
  for (Size knob = 0; knob < dim; ++knob) {
    const Axis& axis = domain[knob];
    if (!(-1e4 <= axis.lower && axis.lower <= axis.upper && axis.upper <= 1e4)) {
      refuse("knob ", knob, " has the bounds ", axis.lower, " and ", axis.upper,
             "; expected finite ones, the lower first");
    }
    if (!(axis.weight >= 0 && axis.charge >= 0 && (axis.growth >= 0 || axis.is_periodic())) ||
        !std::isfinite(axis.weight + axis.charge + axis.growth + axis.position)) {
      refuse("knob ", knob, " needs a finite position, and finite costs of 0 or more");
    }
    if (axis.levels && axis.lower < axis.upper &&
        !(std::ranges::binary_search(*axis.levels, axis.lower) &&
          std::ranges::binary_search(*axis.levels, axis.upper))) {
      refuse("the bounds of knob ", knob, " must be among its levels");
    }
  }
}

}  // namespace quadrabo
