// The searches over a whole region from which a step is made. Points are in the unit cube.
#pragma once

#include "quadrabo/search.hpp"
#include "surrogate/models.hpp"

namespace quadrabo {

inline constexpr Effort full_effort{.samples = 160, .descents = 3};

// Each search adds the infeasibility and `cost_weight` times the cost of the move, and keeps to the
// region. Its result is valid until the next search.
class Search {
 public:
  // Both must outlive it.
  Search(Models& models, const Region& region);

  // Comes before each step's searches. The last two are as in Models::set_time.
  void begin(std::uint64_t seed, double time, Size ahead = 0);
  // A search of another region, in the same step.
  Search within(const Region& region) const;

  Models& models() const { return models_; }
  const Region& region() const { return region_; }
  std::uint64_t seed() const { return seed_; }
  View here() const { return here_; }
  Span scratch() { return found_.x; }  // for a point that is worked out in place
  View keep(View point);               // copies it there

  // The best rows' points, in the order of their posterior means.
  Rows elite();
  // Up to `count` of them, and the position where that matters.
  Matrix starts(Size count);
  // Minus the log of the chance of meeting every limit and not failing; empty if that is sure.
  const Function& infeasibility();
  // That, and the distance outside the linear constraints and the rules. May be empty.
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
                const Effort& effort = full_effort);

  // A prediction takes time in the square of a model's features. So with a large model a step makes
  // only a share of the usual number. By then the best rows are good starts, and random points
  // seldom are.
  double effort_share() const;
  Effort step_effort() const;

 private:
  View run(const Region::Method& method, const Function& function, double cost_weight, Rows starts);

  Models& models_;
  const Region& region_;
  std::uint64_t seed_ = 0;
  Vector here_;
  std::optional<Function> infeasibility_;
  std::optional<Matrix> elite_;
  Domain priced_;
  Minimum found_;
};

}  // namespace quadrabo
