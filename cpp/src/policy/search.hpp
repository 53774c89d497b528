// The searches from which a policy makes one step. Points are in the unit cube.
#pragma once

#include "policy/models.hpp"
#include "quadrabo/search.hpp"

namespace quadrabo {

// Linear constraints are in the user's units, so whoever knows those answers for them.
struct Linear {
  Indices knobs;                        // that they involve
  std::function<Vector(View)> repair;   // the nearest point that meets them
  std::function<Vector(View)> scatter;  // takes a random point inside, not just onto a face
  // stiffness * the squared distance outside them, as measured around a point.
  std::function<Function(double stiffness, View near)> penalty;
};

// Where a step may go, and what the move costs, in the values' units.
struct Region {
  Domain domain;        // with no known position, `position` is the middle, and moves are free
  bool placed = false;  // whether the position is known
  // A cost that the domain's weights and charges only approximate, less its own `charges`.
  Function exact_cost;
  Vector charges;
  std::optional<Linear> linear;
};

// Each search adds the hazards and `cost_weight` times the cost of the move, and keeps to the
// linear constraints. Its result is valid until the next search.
class Search {
 public:
  // Both must outlive it.
  Search(Models& models, const Region& region);

  // Comes before each step's searches.
  void begin(std::uint64_t seed);

  Models& models() const { return models_; }
  const Region& region() const { return region_; }
  std::uint64_t seed() const { return seed_; }
  View here() const { return here_; }
  Span scratch() { return found_.x; }  // for a policy that works out a point by itself

  // The best rows' points, in the order of their posterior means.
  Rows elite();
  // Up to `count` of them, and the position where that matters.
  Matrix starts(Size count);
  // The hazards, and the distance outside the linear constraints. May be empty.
  Function penalty();
  // The domain with `cost_weight` times the cost, in the model's units.
  const Domain& priced(double cost_weight);

  // The minimum of a draw whose deviation from the mean is multiplied by `scale`. With a fixed
  // model on disjoint groups, and no penalty, it allocates nothing.
  View draw(double scale, double cost_weight = 0);
  // The minimum of mean - beta * sd.
  View bound(double beta, double cost_weight = 0, const Function& extra = {});
  // The minimum of any function, from some starts and from random points.
  View minimize(const Function& function, double cost_weight, Rows starts,
                const Effort& effort = {.samples = 160, .descents = 3});

 private:
  using Method = std::function<Vector(const Function& extra, const Domain&, Rows starts)>;

  const Function& hazard();
  View run(const Method& method, double cost_weight, Rows starts);
  Vector keep_to_linear(const Method& method, Function extra, const Domain& domain, Rows starts);

  Models& models_;
  const Region& region_;
  std::uint64_t seed_ = 0;
  Vector here_;
  std::optional<Function> hazard_;
  std::optional<Matrix> elite_;
  Domain priced_;
  Minimum found_;
};

}  // namespace quadrabo
