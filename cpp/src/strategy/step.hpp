// One step of a plan: the choice of the next point, or of the recommendation.
#pragma once

#include "acquisition/trust_region.hpp"
#include "strategy/plan.hpp"
#include "strategy/scheduler.hpp"

namespace quadrabo {

// A policy of the user's, which takes the place of the goal's own step.
using Policy = std::function<View()>;

class Step {
 public:
  // The search must have begun. All three must outlive this.
  Step(const Plan& plan, Search& search, const Situation& now, Policy policy = {});

  Proposal choose();
  // The point that the models believe best. `weights` are per objective, or empty.
  View recommend(View weights = {});
  // After that, for one objective: what it minimised. It refers to this object.
  Function loss();
  // As much of the straight move to the goal as a safe run allows, which may be none.
  View safe_move(View goal);

  // If a safe run has stopped moving although the models see a gain, the column of the limit that
  // holds it, or 0 for the risk of failure.
  std::optional<Size> obstacle();

  // The rest is for strategies.
  const Plan& plan;
  Search& search;
  const Situation& now;
  const Policy policy;
  const Models& models = search.models();
  const Scheduler scheduler{models, now};

  const Geometry& geometry() const { return *plan.geometry; }
  // These three need local models, and the last one a row in them.
  const LocalModels& local() const { return *models.local(); }
  const Region& local_region();  // in which a safe run holds its choices still
  const TrustRegion& trust_region();

  Proposal propose(View point, Reason reason) { return {search.keep(point), reason}; }

 private:
  View best_point(View weights);

  bool recommends_locally_ = false;
  std::optional<Region> local_region_;
  std::optional<TrustRegion> trust_region_;
};

}  // namespace quadrabo
