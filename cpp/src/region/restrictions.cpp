// A region's rules, its list of candidates, and its limit on the number of changed knobs.
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "region/region.hpp"

namespace quadrabo {
namespace {

constexpr double no_change = 1e-12;
// The most time that goes into one repair, and into one that has nothing to fall back on.
constexpr double repair_milliseconds = 20, last_milliseconds = 1000, search_milliseconds = 30;
constexpr Size linear_tries = 30;
constexpr Size settled_starts = 4, scored_examples = 32;
// Random moves in a search: at most so many, or with linear constraints, whose repair is slow.
constexpr Size most_moves = 400, linear_moves = 24, unused_tries = 300;
constexpr double most_listed = 3e6;  // points of a box that are gone through one by one
constexpr Size support_iterations = 15;

std::uint64_t seed_of(View x) {
  std::uint64_t seed = 0;
  for (const double value : x) seed = Random(seed ^ std::bit_cast<std::uint64_t>(value)).next();
  return seed;
}

// Changes about so many knobs: discrete ones to any level, and others on any scale.
Vector moved(const Domain& box, Vector x, Size count, Random& random) {
  const double scale = std::pow(1e-3, random.uniform());
  for (Size move = 0; move < count; ++move) {
    const Size knob = random.next() % x.size();
    const Axis& axis = box[knob];
    const double near = axis.snap(x[knob] + scale * random.normal() * (axis.upper - axis.lower));
    const bool jumps = axis.levels && (near == x[knob] || random.next() % 2);
    x[knob] = jumps ? random_value(axis, random) : near;
  }
  return x;
}

[[noreturn]] void refuse_empty(const Region& region) {
  refuse(region.candidates ? "none of the candidates is legal" : "no legal setting was found",
         " within max_step of the knobs' position, at the present values of any contexts",
         region.most_changes ? ", and with so few knobs changed" : "");
}

}  // namespace

Indices Region::changes(View x) const {
  Indices knobs;
  for (Size knob = 0; knob < start.size(); ++knob) {
    const double gap = x[knob] - start[knob];
    if (std::abs(gap - (domain[knob].is_periodic() ? std::round(gap) : 0)) > no_change)
      knobs.push_back(knob);
  }
  return knobs;
}

bool Region::admits(const Domain& box, Span x) const {
  return (!rules || rules->admits(box, x)) && (!most_changes || changes(x).size() <= *most_changes);
}

Function Region::at_rest(Function function) const {
  if (!rules || !rules->has_conditions()) return function;
  return [rules = rules, function](View at, Span gradient) {
    Vector x(at.begin(), at.end()), own(gradient.size());
    const Indices resting = rules->rest(x);
    const double value = function(x, own);
    for (const Size knob : own.empty() ? Indices() : resting) own[knob] = 0;
    add_scaled(1, own, gradient);
    return value;
  };
}

std::optional<Vector> Region::repaired(const Domain& whole, View wish, Random& random,
                                       double& effort) const {
  Vector x(wish.begin(), wish.end());
  for (Size tries = 0; tries < linear_tries && effort > 0; ++tries) {
    if (tries > 1) x = moved(whole, x, tries / 2, random);
    Domain box = most_changes ? whole : Domain();
    if (most_changes) {  // the largest changes stay, and any that cannot go back in one step
      if (rules) rules->rest(x);
      Indices changed = changes(x);
      const auto size = [&](Size knob) {
        const double back = whole[knob].snap(start[knob]);
        const bool is_stuck =
            std::abs(std::remainder(back - start[knob], whole[knob].is_periodic() ? 1 : 1e9)) >
            no_change;
        return is_stuck ? HUGE_VAL
                        : std::abs(x[knob] - back) + 1e-9 * (seed_of(x) >> knob % 56 & 255);
      };
      std::ranges::sort(changed, std::greater(), size);
      const bool is_full = changed.size() >= *most_changes;
      changed.resize(std::min(changed.size(), *most_changes));
      for (Size knob = 0; is_full && knob < x.size(); ++knob) {
        if (std::isnan(start[knob]) || std::ranges::count(changed, knob)) continue;
        x[knob] = box[knob].lower = box[knob].upper = whole[knob].snap(start[knob]);
      }
    }
    const Domain& within = most_changes ? box : whole;
    if (linear) x = linear->repair(x);
    if (admits(whole, x)) return x;
    const Vector before = x;
    if (!rules || !rules->repair(within, x, random, effort)) continue;
    rules->approach(within, before, x);
    if (linear) x = linear->repair(x);
    if (admits(whole, x)) return x;
  }
  return {};
}

Vector Region::restricted(View x) const {
  const auto filter = [&](Span row) { return admits(domain, row); };
  if (candidates) {
    Vector own(x.begin(), x.end());
    if (candidates->find(own) && filter(own)) return own;
    if (const auto row = candidates->nearest(domain, filter, x)) return *row;
    refuse_empty(*this);
  }
  Random random(seed_of(x));
  double effort = rules ? rules->effort(repair_milliseconds) : 1;
  if (const auto found = repaired(domain, x, random, effort)) return *found;

  std::vector<Vector> known = rules ? rules->examples() : std::vector<Vector>();
  known.push_back(position());
  std::optional<Vector> nearest;
  double least = HUGE_VAL;
  for (Vector& other : known) {
    double apart = 0;
    for (Size knob = 0; knob < x.size(); ++knob) {
      other[knob] = domain[knob].snap(other[knob]);
      apart += square(other[knob] - x[knob]);
    }
    if (apart < least && filter(other) && (!linear || filter(other = linear->repair(other))))
      least = apart, nearest = other;
  }
  if (nearest) return *nearest;
  effort = rules ? rules->effort(last_milliseconds) : 1;
  if (const auto found = repaired(domain, position(), random, effort)) return *found;
  refuse_empty(*this);
}

bool Region::take_back(const Function& function, const Domain& box, Size count, Vector& x) const {
  const auto is_legal = [&](Vector& point) {
    if (rules && !rules->admits(box, point)) return false;
    if (candidates) return candidates->find(point).has_value();
    const auto agree = [](double a, double b) { return std::abs(a - b) < 1e-9; };
    return !linear || std::ranges::equal(linear->repair(point), point, agree);
  };
  const auto without = [&](Size knob) {
    Vector other = x;
    other[knob] = box[knob].snap(start[knob]);
    return other;
  };
  const Size before = changes(x).size();
  std::vector<std::pair<double, Size>> ranked;
  for (const Size knob : changes(x)) {
    check_interrupt();
    const Vector other = without(knob);
    const double value = function(other, {}) + move_cost(box, other);
    if (changes(other).size() < before && !std::isnan(value)) ranked.emplace_back(value, knob);
  }
  std::ranges::sort(ranked);
  for (const auto& [value, knob] : ranked) {
    if (changes(x).size() + count <= before) break;
    if (Vector other = without(knob); is_legal(other)) x = other;
  }
  if (changes(x).size() == before) return false;
  if (candidates || linear) return true;

  Domain support = box;
  const Indices changed = changes(x);
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (!std::ranges::count(changed, knob)) support[knob].lower = support[knob].upper = x[knob];
  }
  Vector polished = x;
  polish(plus(function, outside(stiff_constraints, x)), support, polished, support_iterations);
  if (!is_legal(polished) && rules) rules->approach(support, Vector(polished), polished = x);
  if (changes(polished).size() <= changed.size()) x = polished;
  return true;
}

Vector Region::settle(const Sampling& sampling, const Domain& box, Rows starts) const {
  const Function total = [&](View x, Span) { return sampling.function(x, {}) + move_cost(box, x); };
  if (candidates) {
    const auto filter = [&](Span row) { return admits(box, row); };
    const auto row =
        candidates->lowest(box, filter, total, starts, sampling.seed, sampling.evaluations);
    return row ? *row : legal(starts[0]);
  }
  Random random(sampling.seed);
  double effort = rules ? rules->effort(search_milliseconds) : 1, least = HUGE_VAL;
  Vector best;
  const auto offer = [&](View point) {
    const auto x = repaired(box, point, random, effort);
    if (!x || *x == best) return;
    if (const double value = total(*x, {}); best.empty() || value < least) least = value, best = *x;
  };
  const auto snapped = [&](View point) {
    Vector x(point.size());
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = box[knob].snap(point[knob]);
    return x;
  };
  for (Size row = 0; row < std::min(starts.count, settled_starts); ++row) {
    Vector x = snapped(starts[row]);
    if (rules) rules->rest(x);
    while (most_changes && changes(x).size() > *most_changes &&
           take_back(sampling.function, box, 1 + (changes(x).size() - *most_changes) / 4, x)) {
    }
    offer(x);
  }
  const Size examples = rules && !linear ? rules->examples().size() : 0, first = random.next() >> 8;
  for (Size i = 0; i < std::min(examples, scored_examples); ++i) {
    effort = std::max(effort, 1.0);
    offer(snapped(rules->examples()[(first + i) % examples]));
  }
  if (best.empty()) return legal(starts[0]);
  const Size moves = std::min(linear ? linear_moves : most_moves, sampling.evaluations);
  for (Size move = 0; move < moves && effort > 0; ++move) {
    check_interrupt();
    offer(moved(box, best, 1 + move % 3, random));
  }
  return best;
}

std::optional<Vector> Region::unused(View wish, const std::function<bool(View)>& is_used) const {
  const auto filter = [&](Span x) { return admits(domain, x) && !is_used(x); };
  if (candidates) return candidates->nearest(domain, filter, wish);
  Random random(seed_of(wish));
  double effort = rules ? rules->effort(last_milliseconds) : 1;
  const Vector centre = legal(wish);
  for (Size tries = 0; tries < unused_tries && effort > 0; ++tries) {
    const auto x = repaired(domain, moved(domain, centre, 1 + tries / 8, random), random, effort);
    if (x && !is_used(*x)) return x;
  }
  Vector x;
  const auto is_found = [&](View point) {
    x.assign(point.begin(), point.end());
    return filter(x) && (!linear || linear->repair(x) == x);
  };
  for (const Vector& example : rules ? rules->examples() : std::vector<Vector>()) {
    if (is_found(legal(example))) return x;
  }
  const double most = rules ? std::min(most_listed, rules->effort(last_milliseconds)) : most_listed;
  if (count_points(domain) <= most && any_point(domain, is_found)) return x;
  return {};
}

}  // namespace quadrabo
