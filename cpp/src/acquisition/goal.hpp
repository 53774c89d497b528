// What a campaign is after: one reading, a formula of several, or a front between several.
#pragma once

#include "acquisition/proposal.hpp"
#include "acquisition/search.hpp"

namespace quadrabo {

// How one step weighs what is known against what might be.
struct Aim {
  bool bound = false;  // minimise mean - width * sd, and not a draw whose scale is `width`
  double width = 0;
  double cost_weight = 0;    // the part of a move's cost that counts against this one step
  bool may_explore = false;  // whether a step that looks far afield is due
};

class Goal {
 public:
  // The next point, by the global models.
  virtual Proposal propose(Search& search, const Aim& aim) const = 0;
  // The point that they believe best. `weights` are per objective, or empty.
  virtual View best(Search& search, View weights) const = 0;
  // What that minimises, but for the limits. By default it is a bound on the first objective.
  virtual Function loss(Search& search) const;
  // The local model that a trust region descends, or null if there is none yet. It refers to the
  // models. By default it is that of the objective's values.
  virtual std::shared_ptr<const Surrogate> local_objective(const Models& models) const;

 protected:
  ~Goal() = default;
};

// In sds. It keeps a recommendation from a minimum that a model only extrapolates.
inline constexpr double answer_caution = 1;

extern const Goal &reading_goal, &formula_goal, &front_goal;

}  // namespace quadrabo
