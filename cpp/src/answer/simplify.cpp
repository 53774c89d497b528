#include "answer/simplify.hpp"

#include <array>

#include "answer/objective_slice.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// A change pays if it gains this part of the whole gain, or if it stands out from its doubt by so
// many sds. One that gains only a small part must stand out more clearly.
constexpr double sure_part = 0.003, paying_sds = 1;
constexpr double small_part = 3e-4, clear_change_sds = 4, rounding_part = 1e-7;
constexpr double greatest_loss = 0.03;     // of all changes that go back
constexpr double local_sure_part = 0.001;  // a local model's weak directions add up
constexpr double greatest_doubt = 0.05;    // by which one sd more may pass the loss that is allowed
constexpr double added_penalty = 0.05;     // that a simpler point may have
// A knob matters if an end of its range is worse by this part of the gain. It goes back only for a
// loss that, with its doubt, is within the doubt about the best value itself.
constexpr double mattering_part = 0.05;

}  // namespace

// Backward elimination, as in Ax's BONSAI, with the other knobs set anew each time.
Vector simple_recommendation(Step& step, View weights, std::optional<double> keep) {
  const Region& region = step.search.region();
  const Models& models = step.models;
  if (keep && (models.has_tradeoff() || region.start.empty())) {
    refuse("keep needs x0, and one objective whose gain it can count");
  }
  const View found = step.recommend(weights);
  const Vector best(found.begin(), found.end());
  if (region.start.empty() || models.has_tradeoff()) return best;
  const Vector start = step.geometry().in_context(region.start, best);
  const ObjectiveSlice whole(models, 0, best);
  const auto value = [&](View x) { return whole.curve(one_row(x))[0]; };
  const double lowest = value(best), gain = value(start) - lowest;
  if (!(gain > 0)) return best;

  const Function loss = step.loss();
  const bool is_safe = step.plan.local && step.plan.local->safe && !step.local().window().empty();
  const Function penalty = step.search.infeasibility();
  const auto keeps_limits = [&](View x) {
    if (is_safe) return step.trust_region().safe_set().excess(x) <= 0;
    return !penalty || penalty(x, {}) <= penalty(best, {}) + added_penalty;
  };
  const Domain range = region.without_step_limits().domain;
  const auto matters = [&](Size knob) {
    Vector at = best;
    return std::ranges::any_of(std::array{range[knob].lower, range[knob].upper}, [&](double end) {
      return at[knob] = end, value(at) - lowest > mattering_part * gain;
    });
  };
  Vector x = best;
  for (Size count = 1 + region.changes(x).size() / 4; count > 0;) {
    check_interrupt();
    Vector simpler = x;
    if (!region.take_back(loss, region.domain, count, simpler)) break;
    const double lost = value(simpler) - lowest;
    // Under a steep warp, the median may be near the best value and the mean far above it.
    // And a simpler point that seems far better than the best is one where the model extrapolates.
    const Estimate rise = whole.rise(simpler);
    const double doubt = std::abs(rise.mean) + rise.sd;
    const double allowed = keep ? 1 - *keep : greatest_loss;
    bool is_kept = keeps_limits(simpler) && lost <= allowed * gain &&
                   doubt <= (allowed + greatest_doubt) * gain;
    if (is_kept && !keep) {
      const double own = value(simpler) - value(x),
                   sd = ObjectiveSlice(models, 0, x).rise(simpler).sd;
      const double sure = whole.slices()[0].is_local() ? local_sure_part : sure_part;
      is_kept = own <= rounding_part * gain ||
                (own <= small_part * gain && own <= clear_change_sds * sd) ||
                (own <= sure * gain && own <= paying_sds * sd);
    }
    if (is_kept && !keep && doubt > std::max(whole.centre_sd(), rounding_part * gain)) {
      const auto is_lost = [&](Size knob) { return simpler[knob] == start[knob] && matters(knob); };
      is_kept = std::ranges::none_of(region.changes(x), is_lost);
    }
    if (is_kept) x = simpler;
    count = is_kept ? std::min(count, 1 + region.changes(x).size() / 4) : count / 2;
  }
  return x;
}

}  // namespace quadrabo
