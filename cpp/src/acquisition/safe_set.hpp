// Judges points and straight moves by the local models of the limited readings and of failure.
#pragma once

#include "surrogate/local/local_models.hpp"

namespace quadrabo {

// How far from a row that kept the limits a safe step may go, in the unit cube.
inline constexpr double largest_safe_radius = 0.1;

class SafeSet {
 public:
  // It refers to the models, which must have a row.
  explicit SafeSet(const LocalModels& local);

  // At most 0 where the models are confident of every limit, within the trust region. If the run
  // need not be safe, they only have to think it likely.
  double excess(View x) const;
  // For a search: zero well inside, and rising smoothly from a little before the edge.
  double penalty(View x, Span gradient) const;
  // Whether the straight move ends in safety, and on the way is no worse than where it starts.
  bool allows(View from, View to) const;
  // Where to go back to after the violation in the last row. Empty if no row will do.
  Vector refuge(View from) const;
  // The bound that is nearest to barring x, if any is within a few times its noise of that.
  std::optional<Bound> obstacle(View x) const;

 private:
  // side * (mean - edge) + beta * sd <= 0, with the margin for noise in `edge`.
  struct Condition {
    Bound bound;
    double edge, beta, unit;

    double excess(Moments latent) const {
      return (bound.side * (latent.mean - edge) + beta * std::sqrt(latent.variance)) / unit;
    }
  };

  Condition condition_of(const Bound& bound, double beta) const;
  // Among the current rows, it prefers those that went well.
  View nearest_row(View x) const;
  double remoteness(View x) const { return local_.geometry().distance(x, nearest_row(x)); }

  // By how many of the radius's units x is nearer to a lone violation than to every later row that
  // kept the limits. Adds the derivative of its square, if it is above 0.
  double intrusion(View x, Span gradient) const;

  const LocalModels& local_;
  Indices lone_;  // the rows with a violation that the models leave out
  double radius_;
  std::vector<Condition> conditions_;
};

}  // namespace quadrabo
