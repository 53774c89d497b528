// The user's rules on which settings are legal, and on when a knob counts.
#pragma once

#include <optional>

#include "base/random.hpp"
#include "quadrabo/local_search.hpp"
#include "region/expression.hpp"

namespace quadrabo {

// From one coordinate of a point to what a rule sees of that knob.
struct Units {
  double low = 0, high = 1;  // at 0 and at 1
  bool log = false, periodic = false;
  double step = 0;        // of a grid that is too fine to list
  Vector levels, values;  // if it is discrete: its coordinates, ascending, and the value at each

  double value(double x) const;
};

// While its expression does not hold, a knob rests at one coordinate and value.
struct When {
  Size knob;
  Expression counts;
  double rest, rest_value;
};

class Rules {
 public:
  using Predicate = std::function<bool(View point)>;

  // A condition comes after those of the knobs that it reads. `function` may be empty.
  Rules(std::vector<Units> units, std::vector<Expression> expressions, std::vector<When> conditions,
        Predicate function);

  // These two take values, and leave out the function. The first puts the knobs that do not count
  // at rest, and returns them. The second then gives the first expression that does not hold.
  Indices rest_values(Span values) const;
  std::optional<Size> first_broken(View values) const;

  // The rest is about points.
  bool has_conditions() const { return !conditions_.empty(); }
  Indices rest(Span x) const;
  // Puts x at rest, and says whether it then keeps every rule, within the box.
  bool admits(const Domain& box, Span x) const;
  // stiffness * the squared distance outside. Where no slope leads back in, it is a step.
  Function penalty(const Domain& box, double stiffness) const;

  // The checks that a search may spend, if it is to take about so many milliseconds at most.
  double effort(double milliseconds) const { return milliseconds * (function_ ? 100 : 4000); }
  // Moves x, which must lie on the box's levels, to a legal point nearby. Takes the checks that it
  // makes off `effort`, and fails once that is spent. In rules_repair.cpp, as is the next.
  bool repair(const Domain& box, Vector& x, Random& random, double& effort) const;
  // Takes a legal x as near to `wish` as it can go by simple moves.
  void approach(const Domain& box, View wish, Vector& x) const;

  // Collects legal points to fall back on, and says whether there is any.
  bool find_examples(const Domain& whole);
  const std::vector<Vector>& examples() const { return examples_; }

 private:
  Span values_at(View x) const;
  // Of x, at rest. Unless it is null, `blamed` gets the knobs of the rules that it breaks.
  double violation(const Domain& box, Span x, Indices* blamed = nullptr) const;

  std::vector<Units> units_;
  std::vector<Expression> expressions_;
  std::vector<When> conditions_;
  Predicate function_;
  Indices read_;  // the knobs that any expression reads
  std::vector<Vector> examples_;
};

// A value of the axis, each of its levels being as likely as any other.
double random_value(const Axis& axis, Random& random);
// Calls visit(x) on the points of a finite box, counting like an odometer, until it returns true.
// Says whether it did.
bool any_point(const Domain& box, const std::function<bool(View)>& visit);
double count_points(const Domain& box);  // infinite if a knob is continuous

}  // namespace quadrabo
