// Where one step may go, and what the move costs. Points are in the unit cube.
#pragma once

#include <optional>

#include "region/candidates.hpp"
#include "region/rules.hpp"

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

  // These restrict it further. Candidates keep the linear constraints already.
  std::shared_ptr<const Rules> rules;
  std::shared_ptr<const Candidates> candidates;
  Vector start;                      // x0, with NaN for a context; may be empty
  std::optional<Size> most_changes;  // knobs that may differ from it

  bool is_restricted() const { return rules || candidates || most_changes; }
  bool is_finite() const { return candidates || count_points(domain) < HUGE_VAL; }

  // Where the knobs stand. One that is fixed, as a context is, stands at its value.
  Vector position() const;
  // The nearest point of the region, or one near that. Throws std::invalid_argument if it finds
  // none.
  Vector legal(View x) const;
  // Maps a point of the unit cube onto all that is legal, giving each choice an equal part.
  void spread(const Geometry& geometry, Span x) const;
  // A penalty on leaving the linear constraints and the rules around a point. May be empty.
  Function outside(double stiffness, View near) const;

  Region without_step_limits() const;
  bool has_step_limits() const;
  // How many steps as long as this one may be lead to the goal. It is at least 1, and not rounded.
  double steps_to(View goal) const;
  // As much of the straight move to the goal as one step covers, or a part of that.
  Vector toward(const Geometry& geometry, View goal, double part = 1) const;

  // Sets `priced` to the domain with its costs times `factor`.
  void price(double factor, Domain& priced) const;

  // Minimises a function plus `extra` plus a box's own costs, from some starts.
  using Method = std::function<Vector(const Function& extra, const Domain& box, Rows starts)>;
  // What it may take to search a restricted region.
  struct Sampling {
    Function function;  // the one that the method minimises
    std::uint64_t seed = 0;
    Size evaluations = 0;
  };
  // Runs the method so that it keeps to the region, and pays `factor` times the cost of the move.
  Vector minimize(const Method& method, const Sampling& sampling, double factor, Rows starts) const;

  // The rest is for restricted regions, and is in restrictions.cpp.
  // The same function, except that it sees the knobs that do not count at their rest.
  Function at_rest(Function function) const;
  // The lowest legal point of a function plus the box's costs, near the starts, which need not be
  // legal.
  Vector settle(const Sampling& sampling, const Domain& box, Rows starts) const;
  // A legal point near `wish` that is not used. In a large region, it may miss the last few.
  std::optional<Vector> unused(View wish, const std::function<bool(View)>& is_used) const;
  // The knobs in which x differs from the start.
  Indices changes(View x) const;
  // Takes back `count` of the changes of x, those that raise the function least, and descends again
  // in the others. False if the rules or the step limits let none go back.
  bool take_back(const Function& function, const Domain& box, Size count, Vector& x) const;

 private:
  bool admits(const Domain& box, Span x) const;
  std::optional<Vector> repaired(const Domain& box, View x, Random& random, double& effort) const;
  Vector restricted(View x) const;
};

// Stiffnesses of the linear constraints. The soft one lets a search slide along them, and the stiff
// one leaves little to repair.
inline constexpr double soft_constraints = 30, stiff_constraints = 3e4;

}  // namespace quadrabo
