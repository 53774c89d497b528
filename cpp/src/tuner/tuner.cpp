// The loop around a Chooser: units, moves and the opening.
#include "quadrabo/tuner.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/random.hpp"
#include "quadrabo/model.hpp"
#include "tuner/chooser.hpp"

namespace quadrabo {
namespace {

constexpr double probe = 0.1;    // of a knob's range: the size of an opening move that has a cost
constexpr double margin = 0.05;  // the model takes points this far outside the unit cube

// The points that come before the policy's, as in python/quadrabo/_opening.py.
Size opening_length(const TunerOptions& options, bool has_cost) {
  if (has_fixed_model(options)) return 0;
  const Size planned = has_cost ? 4 : std::min<Size>(10, 2 * options.bounds.size() + 2);
  return options.budget ? std::clamp<Size>(options.budget / 4, 2, planned) : planned;
}

Matrix latin_hypercube(Size count, Size dim, Random random) {
  Matrix points(count, dim);
  for (Size knob = 0; knob < dim; ++knob) {
    for (Size row = 0; row < count; ++row) {
      points[row][knob] = (row + random.uniform()) / count;
      std::swap(points[row][knob], points[random.next() % (row + 1)][knob]);
    }
  }
  return points;
}

// Makes it one number per knob, from 0 to `most`.
void per_knob(const char* name, Vector& numbers, Size dim, double absent, double most) {
  if (numbers.size() <= 1) numbers = Vector(dim, numbers.empty() ? absent : numbers[0]);
  if (numbers.size() != dim) refuse(name, " has ", numbers.size(), " entries; expected 1 or ", dim);
  for (Size knob = 0; knob < dim; ++knob) {
    if (!(numbers[knob] >= 0 && numbers[knob] <= most)) {
      refuse(name, " of knob ", knob, " is ", numbers[knob], "; expected 0 to ", most);
    }
  }
}

TunerOptions checked(TunerOptions options) {
  const Size dim = options.bounds.size();
  if (dim < 1 || dim > max_knobs) refuse("got ", dim, " knobs; expected 1 to ", max_knobs);
  if (!options.x0.empty() && options.x0.size() != dim) {
    refuse("x0 has ", options.x0.size(), " entries; expected ", dim);
  }
  for (Size knob = 0; knob < dim; ++knob) {
    const auto [low, high] = options.bounds[knob];
    if (!(-1e100 <= low && low < high && high <= 1e100)) {
      refuse("knob ", knob, " has the bounds ", low, " and ", high,
             "; expected low < high, both up to 1e100 in size");
    }
    if (!options.x0.empty() && !(low <= options.x0[knob] && options.x0[knob] <= high)) {
      refuse("x0 of knob ", knob, " is ", options.x0[knob], "; expected ", low, " to ", high);
    }
  }
  per_knob("move_cost", options.move_cost, dim, 0, 1e100);
  per_knob("move_charge", options.move_charge, dim, 0, 1e100);
  per_knob("max_step", options.max_step, dim, HUGE_VAL, HUGE_VAL);
  if (options.features && options.features->dim() != dim) {
    refuse("features has ", options.features->dim(), " knobs; expected ", dim);
  }
  return options;
}

bool any_positive(const Vector& numbers) { return std::ranges::max(numbers) > 0; }

}  // namespace

// A setting is in the user's units, and a point in the unit cube.
struct Tuner::State {
  const TunerOptions options;
  const Size dim = options.bounds.size();
  const bool has_cost = any_positive(options.move_cost) || any_positive(options.move_charge);
  const std::unique_ptr<Chooser> chooser = make_chooser(options);
  const Matrix opening =
      latin_hypercube(opening_length(options, has_cost), dim, Random(options.seed));

  Size asks = 0, measured = 0, failures = 0;
  bool placed = !options.x0.empty();  // whether `position` is known
  bool pending = false;               // whether `asked` awaits its measurement
  Vector position = placed ? options.x0 : Vector(dim);
  Vector asked = Vector(dim);
  Trial best{Vector(dim), HUGE_VAL};

  Domain domain = Domain(dim);
  Vector point = Vector(dim);
  Matrix starts{2, dim};

  double width(Size knob) const { return options.bounds[knob].second - options.bounds[knob].first; }
  double to_unit(Size knob, double x) const {
    return (x - options.bounds[knob].first) / width(knob);
  }

  // The lowest and highest legal values of the next setting. A knob that was read back further
  // outside its bounds than it may move goes to the bound.
  std::pair<double, double> reach(Size knob) const {
    const auto [low, high] = options.bounds[knob];
    if (!placed) return {low, high};
    // Rounding must not carry a move past its limit.
    const double x = position[knob];
    const double limit = std::max(options.max_step[knob] * (1 - 1e-15) - 5e-16 * std::abs(x), 0.0);
    return {std::clamp(x - limit, low, high), std::clamp(x + limit, low, high)};
  }

  void set_domain(double cost_weight) {
    const double factor = placed ? cost_weight / chooser->unit() : 0;
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] = reach(knob);
      domain[knob] = {.lower = to_unit(knob, low),
                      .upper = to_unit(knob, high),
                      .position = placed ? to_unit(knob, position[knob]) : 0.5,
                      .weight = factor * options.move_cost[knob] * width(knob),
                      .charge = factor * options.move_charge[knob]};
    }
  }

  // Where the knobs stand, and then the hypercube: over all that is legal, or nearby if moves cost.
  View opening_point(Size number, std::uint64_t seed) {
    Random random(seed);
    for (Size knob = 0; knob < dim; ++knob) {
      const Axis& axis = domain[knob];
      const double u = number <= opening.rows() ? opening[number - 1][knob] : random.uniform();
      point[knob] = number == 1 && !measured && !failures ? axis.position
                    : has_cost && !failures               ? axis.position + probe * (2 * u - 1)
                                                          : std::lerp(axis.lower, axis.upper, u);
    }
    return point;
  }

  View choose(Size number) {
    const std::uint64_t seed = options.seed * 0x9e3779b97f4a7c15 + number;
    const Plan plan =
        auto_policy({number, options.budget, dim, has_cost, false, chooser->recent_error()});
    set_domain(plan.cost_weight);
    if (measured < opening.rows()) return opening_point(number, seed);
    for (Size knob = 0; knob < dim; ++knob) {
      starts[0][knob] = domain[knob].snap(to_unit(knob, best.x[knob]));
      starts[1][knob] = domain[knob].snap(domain[knob].position);
    }
    if (plan.scouts) {
      set_domain(1);
      if (const View x = chooser->scout(seed, plan, domain, starts); !x.empty()) return x;
      set_domain(plan.cost_weight);
    }
    return plan.bound ? chooser->bound(seed, plan.width, domain, starts)
                      : chooser->thompson(seed, plan.width, domain,
                                          Rows(starts).slice(0, has_cost ? 2 : 1));
  }

  View ask() {
    const View chosen = choose(asks + 1);
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] = options.bounds[knob];
      const auto [lowest, highest] = reach(knob);
      const bool still = placed && chosen[knob] == domain[knob].position;  // to the last bit
      const double x = still ? position[knob] : std::lerp(low, high, chosen[knob]);
      position[knob] = asked[knob] = std::clamp(x, lowest, highest);
    }
    ++asks;
    placed = pending = true;
    return asked;
  }

  void tell(View x, double value) {
    if (x.size() != dim) refuse("x has ", x.size(), " entries; expected ", dim);
    const bool failed = !std::isfinite(value);
    bool inside = true, near = true;
    for (Size knob = 0; knob < dim; ++knob) {
      point[knob] = to_unit(knob, x[knob]);
      if (!std::isfinite(point[knob])) {
        refuse("x of knob ", knob, " is ", x[knob], "; expected a finite number near its bounds");
      }
      inside &= options.bounds[knob].first <= x[knob] && x[knob] <= options.bounds[knob].second;
      near &= std::abs(point[knob] - 0.5) <= 0.5 + margin;
    }
    if (near) chooser->add(point, failed ? value : std::clamp(value, -1e300, 1e300));
    measured += near && !failed;
    failures += failed;
    std::ranges::copy(x, position.begin());
    if (inside && !failed && value < best.value) best.x = position, best.value = value;
    placed = true, pending = false;
  }
};

Tuner::Tuner(TunerOptions options) : state_(new State{checked(std::move(options))}) {}
Tuner::~Tuner() = default;
Tuner::Tuner(Tuner&&) noexcept = default;
Tuner& Tuner::operator=(Tuner&&) noexcept = default;

View Tuner::ask() { return state_->ask(); }

void Tuner::tell(double value) {
  if (!state_->pending) refuse("no setting awaits a measurement; ask first, or tell x as well");
  state_->tell(state_->asked, value);
}

void Tuner::tell(View x, double value) { state_->tell(x, value); }

const Trial* Tuner::best() const { return state_->best.value < HUGE_VAL ? &state_->best : nullptr; }

}  // namespace quadrabo
