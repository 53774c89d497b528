// Finds legal points by moving one knob at a time to where the rules miss least, as in the
// min-conflicts method (Minton et al. 1992). That finds them where random points never would.
#include <algorithm>
#include <utility>

#include "base/parallel.hpp"
#include "region/rules.hpp"

namespace quadrabo {
namespace {

constexpr Size swept_levels = 256, sampled_values = 24;
constexpr int bisections = 24;
constexpr Size most_examples = 128;
constexpr double example_milliseconds = 30, first_example_milliseconds = 3000;

// The values to try for one knob, the nearest first.
Vector values_around(const Axis& axis, double at, Random& random) {
  Vector values;
  if (axis.levels && axis.legal_levels().size() <= swept_levels) {
    values.assign(axis.legal_levels().begin(), axis.legal_levels().end());
  } else {
    for (double step = axis.upper - axis.lower; values.size() < sampled_values; step /= 3) {
      const double own = step * (1 + random.uniform()) / 2;
      values.insert(values.end(), {axis.snap(at - own), axis.snap(at + own)});
      values.push_back(random_value(axis, random));
    }
  }
  std::ranges::sort(values, {}, [&](double value) { return std::abs(value - at); });
  return values;
}

}  // namespace

bool Rules::repair(const Domain& box, Vector& x, Random& random, double& effort) const {
  Vector tried;
  for (Size kicks = 1; effort > 0;) {
    check_interrupt();
    Indices blamed;
    const double before = violation(box, x, &blamed);
    --effort;
    if (before == 0) return true;
    std::erase_if(blamed, [&](Size knob) { return box[knob].lower == box[knob].upper; });
    if (blamed.empty()) return false;
    std::ranges::sort(blamed);
    blamed.erase(std::unique(blamed.begin(), blamed.end()), blamed.end());
    std::rotate(blamed.begin(), blamed.begin() + random.next() % blamed.size(), blamed.end());

    // A function gives no hint of the way, so after one sweep only random moves are worth it.
    const bool is_blind = !first_broken(values_at(x)) && kicks > 1;
    Vector best = x;
    double least = before, shortest = HUGE_VAL;
    for (const Size knob : is_blind ? Indices() : blamed) {
      for (const double value : values_around(box[knob], x[knob], random)) {
        const double move = std::abs(value - x[knob]);
        if (move >= shortest) break;
        tried = x, tried[knob] = value, --effort;
        const double miss = violation(box, tried);
        if (miss < least || miss == 0) least = miss, best = tried;
        if (miss == 0) shortest = move;
      }
    }
    x = best;
    if (least == 0) return true;
    if (least < 0.99 * before) continue;
    for (Size kick = 0; kick < std::min(kicks, 3 * blamed.size()); ++kick) {
      const Size knob = blamed[random.next() % blamed.size()];
      x[knob] = random_value(box[knob], random);
    }
    ++kicks;
  }
  return false;
}

void Rules::approach(const Domain& box, View wish, Vector& x) const {
  Vector tried;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (x[knob] == wish[knob]) continue;
    tried = x, tried[knob] = wish[knob];
    if (admits(box, tried)) x = tried;
  }
  const Vector from = x;
  double inside = 0, outside = 1;
  for (int round = 0; round < bisections; ++round) {
    const double part = (inside + outside) / 2;
    for (Size knob = 0; knob < x.size(); ++knob) {
      tried.resize(x.size());
      tried[knob] = box[knob].snap(std::lerp(from[knob], wish[knob], part));
    }
    const bool is_legal = tried == x || admits(box, tried);
    (is_legal ? inside : outside) = part;
    if (is_legal) x = tried;
  }
}

bool Rules::find_examples(const Domain& whole) {
  Random random(0);
  double left = effort(first_example_milliseconds);
  const bool is_small = count_points(whole) <= left / 10;
  if (is_small) left /= 100;  // it can be searched through, if that should be needed
  for (Size tries = 0; tries < 4 * most_examples && examples_.size() < most_examples; ++tries) {
    Vector x;
    for (const Axis& axis : whole) x.push_back(random_value(axis, random));
    if (!repair(whole, x, random, left)) continue;
    if (examples_.empty()) left = std::min(left, effort(example_milliseconds) + 1e5);
    if (!std::ranges::count(examples_, x)) examples_.push_back(x);
  }
  if (!examples_.empty() || !is_small) return !examples_.empty();
  any_point(whole, [&](View point) {
    if (Vector x(point.begin(), point.end()); admits(whole, x)) examples_.push_back(x);
    return examples_.size() == most_examples;
  });
  return !examples_.empty();
}

}  // namespace quadrabo
