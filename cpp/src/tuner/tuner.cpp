// The native loop around a plan's steps: units, moves and the best trial.
#include "quadrabo/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "answer/simplify.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "tuner/options.hpp"

namespace quadrabo {
namespace {

constexpr double farthest_position = 1;  // in ranges beyond a bound; further counts as there
constexpr double read_back = 0.01;  // of a range: a knob this near to its setting has reached it

}  // namespace

// A setting is in the user's units, and a point in the unit cube.
struct Tuner::State {
  const JointOptions options;
  const MachineOptions machine;
  const Size dim = options.bounds.size();
  Region region = region_of(options);
  const Plan plan = plan_of(options, machine, region);
  Models models{campaign_options(options, machine, plan)};
  Search search{models, region};

  Size asks = 0;
  bool pending = false;  // whether `asked` awaits its measurement
  std::array<Reason, Situation::recalled> latest{};
  double given_time = NAN;
  Vector position = region.placed ? options.x0 : Vector(dim);
  Vector asked = Vector(dim), told = Vector(dim), point = Vector(dim), recommended = Vector(dim);
  Vector values = Vector(1 + machine.limits.size());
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
    if (const double half = std::min(limit, width(knob) / 2); options.periodic[knob]) {
      return {x - half, x + half};
    }
    return {std::clamp(x - limit, low, high), std::clamp(x + limit, low, high)};
  }

  double time() const {
    if (machine.drift != Drift::time || !std::isnan(given_time)) return given_time;
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration<double>(now).count();
  }

  // For one move, or else for a destination, which is free, and which only a held knob confines.
  void set_domain(bool one_move) {
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] =
          one_move || options.max_step[knob] == 0 ? reach(knob) : options.bounds[knob];
      const double at = region.placed ? to_unit(knob, position[knob]) : 0.5;
      region.domain[knob] = {.lower = to_unit(knob, low),
                             .upper = to_unit(knob, high),
                             .position = std::clamp(at, -farthest_position, 1 + farthest_position),
                             .weight = one_move * options.move_cost[knob] * width(knob),
                             .charge = one_move * options.move_charge[knob],
                             .growth = options.periodic[knob] ? Axis::circular : 0};
    }
  }

  double wrapped(Size knob, double x) const {
    return options.periodic[knob] ? x - width(knob) * std::floor(to_unit(knob, x)) : x;
  }

  // For a point of the present domain, which is for one move or else for a destination.
  void to_setting(View unit, bool one_move, Span x) const {
    if (region.candidates) {
      const auto row = options.candidates.begin() + region.candidates->find(unit).value() * dim;
      return void(std::copy_n(row, dim, x.begin()));
    }
    for (Size knob = 0; knob < dim; ++knob) {
      const auto [low, high] = options.bounds[knob];
      const bool is_near = one_move || (options.periodic[knob] && options.max_step[knob] == 0);
      const auto [least, most] = is_near ? reach(knob) : options.bounds[knob];
      const bool is_back = !options.x0.empty() && unit[knob] == region.start[knob];
      const double there = is_back ? options.x0[knob] : std::lerp(low, high, unit[knob]);
      const bool still = region.placed && unit[knob] == region.domain[knob].position;
      x[knob] = wrapped(knob, std::clamp(still ? position[knob] : there, least, most));
    }
    if (!options.rule || options.rule(x)) return;
    // Rounding has taken it over the rule's edge.
    if (!region.placed || !options.rule(position))
      throw std::runtime_error("the rule gave two answers for one setting");
    std::ranges::copy(position, x.begin());
  }

  Proposal choose_point() {
    set_domain(true);
    const bool fixed = models.objective().is_fixed() && machine.limits.empty();
    std::optional<CallScope> one_thread;  // another thread would have buffers of its own to grow
    if (fixed) one_thread.emplace(1);
    const Situation now{.seed = options.seed,
                        .number = asks + 1,
                        .budget = options.budget,
                        .time = time(),
                        .latest = latest,
                        .allocates_none = fixed};
    search.begin(now.step_seed(), now.time);
    return Step(plan, search, now).choose();
  }

  View ask() {
    const NoTraps no_traps;
    models.adopt_fits();
    const Proposal chosen = choose_point();
    to_setting(chosen.point, true, asked);
    position = asked;
    std::shift_right(latest.begin(), latest.end(), 1);
    latest[0] = chosen.reason;
    ++asks;
    region.placed = pending = true;
    return asked;
  }

  View recommend() {
    const NoTraps no_traps;
    if (!models.has_values(0)) refuse("no measurement has succeeded yet");
    models.adopt_fits();
    set_domain(false);
    const Situation now{.seed = options.seed, .number = asks + 1};
    search.begin(now.step_seed(), time());
    Step step(plan, search, now);
    to_setting(simple_recommendation(step, {}, {}), false, recommended);
    return recommended;
  }

  View last_asked() const {
    if (!pending) refuse("no setting awaits a measurement; ask first, or tell x as well");
    return asked;
  }

  // Whether `told` stands for the setting that was asked for.
  bool is_read_back() const {
    for (Size knob = 0; knob < dim; ++knob) {
      const double gap = (told[knob] - asked[knob]) / width(knob);
      if (std::abs(gap - options.periodic[knob] * std::round(gap)) > read_back) return false;
    }
    return pending;
  }

  void tell(View x, double value, View readings) {
    const NoTraps no_traps;
    const double failed = !std::isfinite(value);
    if (readings.size() != machine.limits.size() && !(failed && readings.empty())) {
      refuse("got ", readings.size(), " readings; expected one per limit, which makes ",
             machine.limits.size());
    }
    if (x.size() != dim) refuse("x has ", x.size(), " entries; expected ", dim);
    bool inside = true, near = true;
    for (Size knob = 0; knob < dim; ++knob) {
      told[knob] = wrapped(knob, x[knob]);
      point[knob] = to_unit(knob, told[knob]);
      if (!std::isfinite(point[knob])) {
        refuse("x of knob ", knob, " is ", x[knob], "; expected a finite number near its bounds");
      }
      inside &=
          options.bounds[knob].first <= told[knob] && told[knob] <= options.bounds[knob].second;
      near &= std::abs(point[knob] - 0.5) <= 0.5 + model_margin(options.features != nullptr);
    }
    values[0] = failed ? NAN : value;
    const bool is_listed = !region.candidates || is_read_back() || region.candidates->find(point);
    bool eligible = inside && is_listed && (!options.rule || options.rule(told));
    for (Size i = 0; i < machine.limits.size(); ++i) {
      values[i + 1] = readings.empty() ? NAN : readings[i];
      eligible &= models.options().limits[i].holds(values[i + 1]);
    }
    const double when = time(), vouched = pending && is_vouched_for(latest[0]);
    if (near) {
      models.add({one_row(point), one_row(values), {}, {&failed, 1}, {&when, 1}, {&vouched, 1}});
    }
    position = told;
    if (eligible && values[0] < best.value) best.x = position, best.value = value;
    region.placed = true, pending = false;
    models.adopt_fits();
    models.update();
  }
};

Tuner::Tuner(TunerOptions options) : Tuner(std::move(options), {}) {}
Tuner::Tuner(TunerOptions options, MachineOptions machine)
    : Tuner(std::move(options), std::move(machine), {}) {}
Tuner::Tuner(TunerOptions options, MachineOptions machine, ProblemOptions problem) {
  const NoTraps no_traps;
  JointOptions joint{std::move(options), std::move(problem)};
  state_.reset(new State{checked(std::move(joint)), std::move(machine)});
  if (state_->machine.refit == Refit::background) state_->models.fit_in_background();
}
Tuner::~Tuner() = default;
Tuner::Tuner(Tuner&&) noexcept = default;
Tuner& Tuner::operator=(Tuner&&) noexcept = default;

View Tuner::ask() { return state_->ask(); }

void Tuner::tell(double value) { state_->tell(state_->last_asked(), value, {}); }

void Tuner::tell(View x, double value) { state_->tell(x, value, {}); }

void Tuner::tell_readings(double value, View readings, View x) {
  state_->tell(x.empty() ? state_->last_asked() : x, value, readings);
}

void Tuner::set_time(double seconds) {
  if (state_->machine.drift != Drift::time) refuse("a time counts only if the drift is by time");
  if (std::isinf(seconds)) refuse("the time is ", seconds, "; expected a finite number, or NaN");
  state_->given_time = seconds;
}

View Tuner::recommend() { return state_->recommend(); }

Vector Tuner::trust() const {
  const NoTraps no_traps;
  return state_->models.priors() ? state_->models.priors()->trust() : Vector();
}

const Trial* Tuner::best() const { return state_->best.value < HUGE_VAL ? &state_->best : nullptr; }

}  // namespace quadrabo
