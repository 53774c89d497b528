// A move of a knob that has no effect teaches nothing, and someone has to account for it.
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

// A knob is idle if, with so many sds to spare, its whole range changes the objective by less than
// a part of the gain so far, or by less than the noise.
constexpr double idle_sds = 1, idle_part = 0.02;
constexpr double seen_sds = 3;  // an effect that is this clear counts, however small it is
constexpr Size rows_per_knob = 2, tested_levels = 8;
constexpr double least_range = 0.3;  // that a local model must have seen

// The values at which a knob is tested: its ends, or those that a local model has seen.
Vector test_values(const Step& step, const Axis& axis, Size knob, bool is_local) {
  if (step.geometry()[knob].choices) {
    const View levels = axis.legal_levels();
    return levels.size() > tested_levels ? Vector() : Vector(levels.begin(), levels.end());
  }
  double low = axis.lower, high = axis.upper;
  if (is_local) {
    std::swap(low, high);
    for (const Row& row : step.local().window()) {
      low = std::min(low, row.point[knob]), high = std::max(high, row.point[knob]);
    }
    if (high - low < least_range) return {};
  }
  return {low, high, axis.snap(std::lerp(low, high, 0.35)), axis.snap(std::lerp(low, high, 0.65))};
}

}  // namespace

Proposal hold_idle_knobs(Step& step, Proposal proposal) {
  using enum Reason;
  const Models& models = step.models;
  const Reason reason = proposal.reason;
  const bool is_local = reason == summit || reason == probe;
  const bool is_global =
      !models.composes() && (reason == mean || reason == draw || reason == improvement);
  if (!(is_global || (is_local && models.local() && models.local()->leads())) ||
      models.count(0) < rows_per_knob * models.dim() || step.search.region().candidates ||
      step.search.region().linear || step.now.attempt) {
    return proposal;
  }
  const Surrogate* model = is_local ? step.trust_region().model() : &models.objective();
  if (!model || (is_global && !step.search.elite().count)) return proposal;
  Vector x(proposal.point.begin(), proposal.point.end());
  const Vector centre = is_local
                            ? step.local().incumbent().point
                            : Vector(step.search.elite()[0].begin(), step.search.elite()[0].end());
  const Region& region = step.search.region();
  const Vector start = step.geometry().in_context(region.start, centre), here = region.position();
  const double level = model->latent_mean(centre);
  const double least =
      std::max(idle_part * (model->latent_mean(start) - level), model->latent_noise());
  const Belief difference = model->difference_from(centre);
  const Domain whole = region.without_step_limits().domain;

  bool holds_any = false, moves_any = false;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (x[knob] == here[knob]) continue;
    const Vector values = test_values(step, whole[knob], knob, is_local);
    Vector at = centre;
    const auto seems_flat = [&](double value) {
      return at[knob] = value, std::abs(model->latent_mean(at) - level) < least;
    };
    const auto is_flat = [&](double value) {
      const auto [mean, variance] = (at[knob] = value, difference(at, {}));
      const double sd = std::sqrt(variance);
      const bool is_seen = std::abs(mean) > std::max(seen_sds * sd, model->latent_noise());
      return !is_seen && std::abs(mean) + idle_sds * sd < least;
    };
    const bool is_idle = !values.empty() && std::ranges::all_of(values, seems_flat) &&
                         std::ranges::all_of(values, is_flat);
    if (is_idle) x[knob] = region.domain[knob].snap(here[knob]);
    holds_any |= is_idle, moves_any |= !is_idle;
  }
  if (!holds_any || (!moves_any && region.is_finite())) return proposal;
  // Such a knob may still be what keeps a limit.
  if (is_local && step.local().options().safe) {
    if (!step.trust_region().safe_set().allows(here, x)) return proposal;
  } else if (const Function& penalty = step.search.infeasibility()) {
    if (penalty(x, {}) > penalty(proposal.point, {}) + 0.05) return proposal;
  }
  if (region.is_restricted() && region.legal(x) != x) return proposal;
  return step.propose(x, reason);
}

}  // namespace quadrabo
