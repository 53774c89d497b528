// Where one step may go, and what the move costs. Points are in the unit cube.
#pragma once

#include <optional>

#include "quadrabo/local_search.hpp"
#include "region/geometry.hpp"

namespace quadrabo {

inline Rows one_row(View x) { return {x.data(), 1, x.size()}; }
Matrix stacked(Rows upper, Rows lower);

// first + second, either of which may be empty.
Function plus(Function first, Function second);

// Linear constraints are in the user's units, so whoever knows those answers for them.
struct Linear {
  Indices knobs;                        // that they involve
  std::function<Vector(View)> repair;   // the nearest point that meets them
  std::function<Vector(View)> scatter;  // takes a random point inside, not just onto a face
  // stiffness * the squared distance outside them, as measured around a point.
  std::function<Function(double stiffness, View near)> penalty;
};

struct Region {
  // Its costs are in the values' units. With no known position, `position` is the middle.
  Domain domain;
  bool placed = false;  // whether the position is known
  // A cost that the domain's weights and charges only approximate, less its own `charges`.
  Function exact_cost;
  Vector charges;
  std::optional<Linear> linear;

  // Where the knobs stand. One that is fixed, as a context is, stands at its value.
  Vector position() const;
  // The nearest point within the box, on the levels, and inside the linear constraints.
  Vector legal(View x) const;
  // Maps a point of the unit cube onto all that is legal, giving each choice an equal part.
  void spread(const Geometry& geometry, Span x) const;
  // A penalty on leaving the linear constraints around a point. Empty if there are none.
  Function outside(double stiffness, View near) const;

  Region without_step_limits() const;
  bool has_step_limits() const;
  // How many steps as long as this one may be lead to the goal. It is at least 1, and not rounded.
  double steps_to(View goal) const;
  // As much of the straight move to the goal as one step covers, or a part of that.
  Vector toward(const Geometry& geometry, View goal, double part = 1) const;

  // Sets `priced` to the domain with its costs times `factor`.
  void price(double factor, Domain& priced) const;

  // Minimises something plus `extra` plus a box's own costs, from some starts.
  using Method = std::function<Vector(const Function& extra, const Domain& box, Rows starts)>;
  // Runs the method so that it keeps to the region, and pays `factor` times the cost of the move.
  Vector minimize(const Method& method, double factor, Rows starts) const;
};

// Stiffnesses of the linear constraints. The soft one lets a search slide along them, and the stiff
// one leaves little to repair.
inline constexpr double soft_constraints = 30, stiff_constraints = 3e4;

}  // namespace quadrabo
