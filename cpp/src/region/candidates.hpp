// A list of the only points that are allowed. Its contexts count for nothing.
#pragma once

#include <optional>

#include "quadrabo/local_search.hpp"
#include "region/geometry.hpp"

namespace quadrabo {

inline constexpr Size most_candidates = 1'000'000;

class Candidates {
 public:
  // Whether a row may be used. It gets the row as it would be measured within the box.
  using Filter = std::function<bool(Span x)>;

  Candidates(Geometry geometry, Rows points);

  Size dim() const { return points_.cols(); }
  Size size() const { return points_.rows(); }
  // The values that a knob takes, ascending; or none if they are over `most`.
  Vector values(Size knob, Size most) const;
  // The distance from x to the nearest row at another place with the same choices, or 0 if none is.
  double gap(View x) const;
  // The row that x is, but for rounding.
  std::optional<Size> find(View x) const;
  // The nearest row within the box that the filter lets through. With `among`, only about so many
  // rows are looked at, unless none of those will do.
  std::optional<Vector> nearest(const Domain& box, const Filter& filter, View x,
                                Size among = most_candidates) const;
  // The lowest row of a function. If there are over twice `budget` rows, it scores that many: a
  // random sample, and the neighbours of the starts and then of the best so far.
  std::optional<Vector> lowest(const Domain& box, const Filter& filter, const Function& function,
                               Rows starts, std::uint64_t seed, Size budget) const;

 private:
  std::uint64_t key(View x) const;
  Indices rows_within(const Domain& box) const;
  void place(const Domain& box, Size row, Span x) const;
  Indices neighbours(const Indices& rows, View x, Size count,
                     const std::function<bool(Size)>& counts) const;

  Geometry geometry_;
  Matrix points_;
  Vector lowest_, highest_;                           // per knob
  std::vector<std::pair<std::uint64_t, Size>> keys_;  // ascending, each with its row
};

}  // namespace quadrabo
