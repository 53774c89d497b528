// The native loop around choose(): units, moves and the best trial.
#include "quadrabo/tuner.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "policy/choose.hpp"

namespace quadrabo {
namespace {

constexpr double farthest_position = 1;  // in ranges beyond a bound; further counts as there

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
  Models models{{.objective = {.dim = dim, .noise = options.noise, .features = options.features},
                 .has_cost = any_positive(options.move_cost) || any_positive(options.move_charge)}};
  Region region{.domain = Domain(dim), .placed = !options.x0.empty()};
  Search search{models, region};

  Size asks = 0;
  bool pending = false;  // whether `asked` awaits its measurement
  Vector position = region.placed ? options.x0 : Vector(dim);
  Vector asked = Vector(dim), point = Vector(dim);
  Trial best{Vector(dim), HUGE_VAL};

  double width(Size knob) const { return options.bounds[knob].second - options.bounds[knob].first; }
  double to_unit(Size knob, double x) const {
    return (x - options.bounds[knob].first) / width(knob);
  }

  // The lowest and highest legal values of the next setting. A knob that was read back further
  // outside its bounds than it may move goes to the bound.
  std::pair<double, double> reach(Size knob) const {
    const auto [low, high] = options.bounds[knob];
    if (!region.placed) return {low, high};
    // Rounding must not carry a move past its limit.
    const double x = position[knob];
    const double limit = std::max(options.max_step[knob] * (1 - 1e-15) - 5e-16 * std::abs(x), 0.0);
    return {std::clamp(x - limit, low, high), std::clamp(x + limit, low, high)};
  }

  View choose_point() {
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] = reach(knob);
      const double at = region.placed ? to_unit(knob, position[knob]) : 0.5;
      region.domain[knob] = {.lower = to_unit(knob, low),
                             .upper = to_unit(knob, high),
                             .position = std::clamp(at, -farthest_position, 1 + farthest_position),
                             .weight = options.move_cost[knob] * width(knob),
                             .charge = options.move_charge[knob]};
    }
    const bool fixed = models.objective().is_fixed();
    std::optional<CallScope> one_thread;  // another thread would have buffers of its own to grow
    if (fixed) one_thread.emplace(1);
    const Situation now{.seed = options.seed,
                        .number = asks + 1,
                        .budget = options.budget,
                        .allocates_none = fixed};
    return choose(search, now).point;
  }

  View ask() {
    const View chosen = choose_point();
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] = options.bounds[knob];
      const auto [lowest, highest] = reach(knob);
      const bool still = region.placed && chosen[knob] == region.domain[knob].position;
      const double x = still ? position[knob] : std::lerp(low, high, chosen[knob]);
      position[knob] = asked[knob] = std::clamp(x, lowest, highest);
    }
    ++asks;
    region.placed = pending = true;
    return asked;
  }

  void tell(View x, double value) {
    if (x.size() != dim) refuse("x has ", x.size(), " entries; expected ", dim);
    bool inside = true, near = true;
    for (Size knob = 0; knob < dim; ++knob) {
      point[knob] = to_unit(knob, x[knob]);
      if (!std::isfinite(point[knob])) {
        refuse("x of knob ", knob, " is ", x[knob], "; expected a finite number near its bounds");
      }
      inside &= options.bounds[knob].first <= x[knob] && x[knob] <= options.bounds[knob].second;
      near &= std::abs(point[knob] - 0.5) <= 0.5 + model_margin(options.features != nullptr);
    }
    const double failed = !std::isfinite(value), measured = failed ? NAN : value;
    if (near) models.add({one_row(point), {&measured, 1, 1}, {}, {&failed, 1}});
    std::ranges::copy(x, position.begin());
    if (inside && measured < best.value) best.x = position, best.value = value;
    region.placed = true, pending = false;
    models.update();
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
