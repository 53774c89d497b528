#include "local/ladder.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace quadrabo {

double rung_size(Size index, Size count, double top) {
  return lowest_rung * std::pow(top / lowest_rung, index / std::max(count - 1.0, 1.0));
}

Vector rung_point(const Domain& domain, View start, double size, std::uint64_t seed) {
  Random random(seed);
  Vector x(start.begin(), start.end());
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    double step = size * (1 + random.uniform()) / 2 * (random.next() % 2 ? 1 : -1);
    if (!(0 <= x[knob] + step && x[knob] + step <= 1)) step = -step;
    x[knob] = axis.lower < axis.upper ? std::clamp(x[knob] + step, 0.0, 1.0) : axis.lower;
    if (!axis.levels || axis.lower == axis.upper) continue;
    const Vector& levels = *axis.levels;
    const auto above = std::lower_bound(levels.begin() + 1, levels.end() - 1, x[knob]);
    x[knob] = std::lerp(above[-1], *above, random.uniform()) < x[knob] ? *above : above[-1];
  }
  return x;
}

}  // namespace quadrabo
