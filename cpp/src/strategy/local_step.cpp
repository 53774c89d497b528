// The steps that the local model chooses: on a peak, under drift, and in a safe run.
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

// Once a peak promises less than this part of its height, a share of the steps looks elsewhere,
// until only a part of the budget is left.
constexpr double spent_promise = 0.01, spent_explore_share = 0.4, no_time_to_explore = 0.15;
constexpr double choice_share = 1.0 / 10;
// A probe moves each knob by about this part of its range, and may cost this part of a peak's
// height.
constexpr double probe_length = 0.1, dearest_probe = 0.1;

bool is_too_dear(const LocalModels& local, const Domain& domain) {
  double price = 0;
  for (const Axis& axis : domain) {
    if (axis.lower < axis.upper) price += probe_length * axis.weight + axis.charge;
  }
  const double height = local.reading(0)->floor() - local.incumbent().values[0];
  return price > 0 && price > dearest_probe * height;
}

}  // namespace

std::optional<Proposal> confirm_surprise(Step& step) {
  const Window& window = step.local().window();
  const auto suspect = std::ranges::find(window, Trust::suspect, &Row::trust);
  if (suspect == window.end() || step.now.attempt || step.now.awaits(Reason::repeat)) return {};
  const Vector x = step.local_region().toward(step.geometry(), suspect->point);
  // A safe run goes back only by a move that it can judge, or one as small as its first ones.
  const Vector position = step.local_region().position();
  const bool is_tiny = std::ranges::equal(
      x, position, [](double a, double b) { return std::abs(a - b) <= 2 * first_step; });
  if (step.local().options().safe && !is_tiny &&
      !step.trust_region().safe_set().allows(position, x))
    return {};
  return step.propose(x, Reason::repeat);
}

std::optional<Proposal> local_step(Step& step) {
  const LocalModels& local = step.local();
  const bool is_free = !local.options().judges();  // to leave the peak
  if (!local.leads() || (is_free && is_too_dear(local, step.search.region().domain))) return {};

  const TrustRegion& region = step.trust_region();
  const Scheduler& scheduler = step.scheduler;
  const bool exploits = scheduler.exploits();
  const bool may_leave = is_free && !step.models.options().has_cost && !exploits &&
                         scheduler.part_left() > no_time_to_explore &&
                         scheduler.is_due(Role::explore, spent_explore_share);
  const Vector optimum = region.optimum();
  if (exploits) return step.propose(region.toward(optimum), Reason::summit);
  // Probes keep to one choice, so that they all teach the same shape.
  if (step.now.is_alone() && scheduler.is_due(Role::explore, choice_share) &&
      std::ranges::any_of(step.geometry().knobs(), &Knob::choices)) {
    const Vector other = region.other_choice(optimum);
    if (!other.empty()) return step.propose(region.toward(other), Reason::search);
  }
  const Vector probe = region.probe(optimum, step.search.seed(), !step.now.is_alone());
  if (may_leave && region.promise(optimum, probe) < spent_promise) {
    return fill_gap(step, optimum, widest_step / 4, widest_step);
  }
  return step.propose(region.toward(probe), Reason::probe);
}

}  // namespace quadrabo
