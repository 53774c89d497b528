// The searches of the local models: for the best point nearby, and for the next one to measure.
#pragma once

#include "local/guard.hpp"

namespace quadrabo {

// Where one step may go. The domain's weights and charges are in the values' units.
struct Ground {
  Domain domain;
  Function penalty;                    // on leaving the linear constraints; may be empty
  std::function<Vector(View)> repair;  // the nearest point that meets them; may be empty
};

class Climb {
 public:
  // The neighbourhood must have a row. It and the ground must outlive this.
  Climb(const Neighbourhood& near, const Ground& ground, Instant when);

  const Guard& guard() const { return guard_; }

  // The best point that the models are sure of, whatever the step limits. With `from_position`,
  // the search starts where the knobs stand, and not at the best row.
  Vector summit(bool from_position = false) const;

  // In a safe run, the point or the furthest on the way to it from the best row that the guard
  // allows.
  Vector secured(View point) const { return backed_off(near_.home().point, point); }

  // A point around the summit that may be better than it, and so tells most about where it lies.
  // `boldness` is in sds. With `scattered`, chance confines it, so that a batch spreads out.
  Vector probe(View summit, double boldness, std::uint64_t seed, bool scattered) const;

  // The part of the signal by which that point may beat the summit.
  double promise(View summit, View probe) const;

  // The point, or one on the straight way to it, that is within the step limits. In a safe run the
  // guard allows the move as well; where it allows none, this is the position.
  Vector toward(View goal) const;

 private:
  Vector backed_off(View start, View point) const;
  Vector legal(const Domain& domain, Vector x) const;
  Vector descend(const Function& function, const Domain& domain, Vector x) const;

  const Neighbourhood& near_;
  const Ground& ground_;
  Instant when_;
  Guard guard_;
  const LocalModel* model_;  // of the objective, if it has one yet
  Domain whole_;             // without the step limits
  Vector position_;
  double unit_ = 1;  // the size of the latent's differences between the latest rows
};

}  // namespace quadrabo
