// Judges points and straight moves by the local models of the limited readings and of failure.
#pragma once

#include "local/neighbourhood.hpp"
#include "quadrabo/local_search.hpp"

namespace quadrabo {

// How far from a row that kept the limits a safe step may go, in the unit cube.
inline constexpr double longest_safe_stride = 0.1;

class Guard {
 public:
  // It refers to the neighbourhood, which must have a row.
  Guard(const Neighbourhood& near, Instant when);

  // At most 0 where the models are confident of every limit, near enough to a measured row. If
  // the run need not be safe, they only have to think it likely.
  double excess(View x) const;
  // For a search: zero well inside, and rising smoothly from a little before the edge.
  double penalty(View x, Span gradient) const;
  // Whether the straight move ends in safety, and on the way is no worse than where it starts.
  bool allows(View from, View to) const;
  // The nearest row that kept every limit, and of which the models are surest. Null if none did.
  const Row* refuge(View from) const;

 private:
  // side * (mean - edge) + sds * sd <= 0, with the margin for noise in `edge`.
  struct Bound {
    const LocalModel* model;
    double side, edge, sds;
    double unit = 1;
  };

  void watch(const LocalModel& model, double limit, double side);
  // Among the current rows, it prefers those that went well.
  View nearest_row(View x) const;

  const Neighbourhood& near_;
  Instant when_;
  double sds_, stride_;
  std::vector<Bound> bounds_;
};

}  // namespace quadrabo
