#include "strategy/step.hpp"

#include "acquisition/terms.hpp"
#include "strategy/strategies.hpp"
#include "surrogate/local/landscape.hpp"

namespace quadrabo {

Step::Step(const Plan& plan, Search& search, const Situation& now, Policy policy)
    : plan(plan), search(search), now(now), policy(std::move(policy)) {}

Proposal Step::choose() {
  std::optional<Proposal> proposal;
  for (auto strategy = plan.strategies.begin(); !proposal; ++strategy) {
    proposal = (*strategy)(*this);
  }
  for (const Review review : plan.reviews) proposal = review(*this, *proposal);
  return *proposal;
}

View Step::recommend(View weights) {
  const View best = best_point(weights);
  const Region& region = search.region();
  // A safe run may know of no safe setting with so few changes, but for its start.
  if (!region.most_changes || !plan.local || !plan.local->safe || local().window().empty() ||
      trust_region().safe_set().excess(best) <= 0) {
    return best;
  }
  return search.keep(region.legal(geometry().in_context(plan.local->start, best)));
}

View Step::best_point(View weights) {
  const bool judges = plan.local && plan.local->judges();
  const TransferModel* model = models.has_tradeoff() ? nullptr : models.transferred(0);
  if (plan.local && local().leads() && (judges || !model)) {
    const Vector optimum = trust_region().optimum();
    // A model may be wrong about a peak, and then the measurements around its optimum show it.
    const bool is_poor = local().nearest_value(0, optimum).first > poor_level(local().window());
    recommends_locally_ = judges || !is_poor || search.region().most_changes;
    if (recommends_locally_) return search.keep(optimum);
  }
  const View best =
      model ? search.keep(transferred_optimum(*this, *model, 0)) : plan.goal->best(search, weights);
  if (!plan.local || !plan.local->safe || local().window().empty()) return best;
  return search.keep(trust_region().secured(best));
}

Function Step::loss() {
  if (recommends_locally_) return trust_region().loss();
  const Surrogate* model = models.transferred(0);
  const Function own =
      model ? lower_confidence_bound(*model, -answer_caution) : plan.goal->loss(search);
  return search.region().at_rest(plus(own, search.infeasibility()));
}

View Step::safe_move(View goal) {
  if (!plan.local || local().window().empty()) return search.here();
  return search.keep(trust_region().toward(goal));
}

std::optional<Size> Step::obstacle() {
  constexpr Size still_rows = 12;
  if (!plan.local || !plan.local->safe || local().window().size() < still_rows) return {};
  const View here = local().window().back().point;
  for (const Row& row : std::span(local().window()).last(still_rows)) {
    if (geometry().distance(row.point, here) > 1e-4) return {};
  }
  const auto bound = trust_region().safe_set().obstacle(geometry().in_context(here, search.here()));
  return bound ? std::optional(bound->column) : std::nullopt;
}

const Region& Step::local_region() {
  if (local_region_) return *local_region_;
  Region& region = local_region_.emplace(search.region());
  for (Size knob = 0; knob < models.dim() && plan.local->safe; ++knob) {
    if (!geometry()[knob].choices) continue;  // no model can tell how safe an untried one is
    Axis& axis = region.domain[knob];
    axis.lower = axis.upper = axis.snap(region.placed ? axis.position : plan.local->start[knob]);
  }
  return region;
}

const TrustRegion& Step::trust_region() {
  if (trust_region_) return *trust_region_;
  std::shared_ptr<const Surrogate> objective = plan.goal->local_objective(models);
  if (const Surrogate* model = models.transferred(0); model && plan.local->judges()) {
    objective = {std::shared_ptr<void>(), model};  // which owns nothing
  }
  return trust_region_.emplace(local(), objective, local_region(), scheduler.cost_weight());
}

}  // namespace quadrabo
