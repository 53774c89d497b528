// The searches near the measured rows: for the local optimum, and for the next point to measure.
#pragma once

#include "acquisition/safe_set.hpp"

namespace quadrabo {

class TrustRegion {
 public:
  // The local models must have a row, and must outlive this. `objective` may be null. The region's
  // costs count `cost_weight` times.
  TrustRegion(const LocalModels& local, std::shared_ptr<const Surrogate> objective, Region region,
              double cost_weight);

  const SafeSet& safe_set() const { return safe_set_; }

  const Surrogate* model() const { return model_.get(); }
  // What the optimum minimises, but for costs. It refers to this object.
  Function loss() const;

  // The best point that the models are sure of, whatever the step limits.
  Vector optimum() const;

  // A point around the optimum that may be better than it, and so tells most about where it lies.
  // With `scattered`, chance confines it, so that a batch spreads out.
  Vector probe(View optimum, std::uint64_t seed, bool scattered) const;

  // The optimum with one choice changed, where that is likeliest to beat it. Empty if none may.
  Vector other_choice(View optimum) const;

  // On a peak: the part of the signal by which that point may beat the optimum.
  double promise(View optimum, View probe) const;

  // The point, or one on the straight way to it, that is within the step limits. In a safe run the
  // safe set allows the move as well; where it allows none, this is the position.
  Vector toward(View goal) const;
  // In a safe run, the point or the furthest on the way to it from the incumbent that is safe.
  Vector secured(View point) const { return backed_off(local_.incumbent().point, point); }

 private:
  Vector backed_off(View start, View point) const;
  Vector descend(const Function& function, const Domain& domain, View start) const;

  const LocalModels& local_;
  std::shared_ptr<const Surrogate> model_;
  Region step_, whole_;  // with the step limits, and without
  Domain priced_;        // the whole box, with costs in `unit_`
  SafeSet safe_set_;
  Function outside_;  // of the linear constraints
  double unit_ = 1;   // the size of the latent's differences between the latest rows
};

}  // namespace quadrabo
