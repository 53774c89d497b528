// The hypervolume of points: the volume that they dominate, up to a reference point. All
// coordinates are minimised, and a point dominates what is no lower in any of them.
#pragma once

#include <array>
#include <cstdint>

#include "quadrabo/array.hpp"

namespace quadrabo {

inline constexpr Size max_objectives = 4;

// The rows that no other row dominates, ascending. Equal rows do not dominate each other.
Indices nondominated(Rows values);

// The region below the reference that no point dominates, as disjoint boxes. There is one for each
// of its upper corners (Lacour, Klamroth and Fonseca 2017).
class OpenRegion {
 public:
  // values is (n, k), and reference (k).
  OpenRegion(Rows values, View reference);

  // (k, m + 2): the boxes' ends along each axis, ascending. They are minus infinity, the
  // coordinates of the m points that count, and the reference.
  const Matrix& ends() const { return ends_; }
  double hypervolume() const;

  // The region's volume once each end has moved to its entry of `moved`, which has the shape of
  // ends(). Unless it is null, `slopes` gets the derivative by each entry added.
  //
  // With moved = E max(end - Y, 0) for independent Y, this is the hypervolume that the point Y is
  // expected to add (Emmerich, Deutz and Klinkenberg 2011).
  double volume(const Matrix& moved, Matrix* slopes = nullptr) const;

 private:
  using Ranks = std::array<std::uint32_t, max_objectives>;  // places in ends_
  struct Box {
    Ranks lower, upper;
  };

  void split(const std::vector<Ranks>& points);

  Matrix ends_;
  std::vector<Box> boxes_;
};

}  // namespace quadrabo
