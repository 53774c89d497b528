// Shares the steps between exploiting, probing and exploring, by what the latest steps did.
#pragma once

#include "acquisition/goal.hpp"

namespace quadrabo {

struct Situation {
  static constexpr Size recalled = 31;

  std::uint64_t seed = 0;  // of the run
  Size number = 1;         // of this ask, from 1
  Size discarded = 0;      // earlier asks that were taken back, and that `number` leaves out
  Size budget = 0;         // 0 if it is not known
  Size pending = 0;        // points that have been asked for, and are not yet measured
  // The caller may turn a proposal down, as when it is already being measured, and ask again.
  Size attempt = 0;
  double time = NAN;  // at which the point will be measured, if the drift is by time
  std::array<Reason, recalled> latest{};  // of the latest trials, the newest first
  View refused;                           // the first attempt's point
  bool allocates_none = false;            // only searches that allocate nothing may be used

  // A function of the run's seed and the step, so that no generator's state has to be stored.
  std::uint64_t step_seed() const {
    return seed * 0x9e3779b97f4a7c15 + (std::uint64_t{attempt} << 40) + number + discarded;
  }
  // Whether a trial with this reason is pending.
  bool awaits(Reason reason) const {
    return std::count(latest.begin(), latest.begin() + std::min(pending, recalled), reason);
  }
  bool is_alone() const { return !pending && !attempt; }
};

enum class Role {
  exploit,  // measures the point that is believed best
  probe,    // measures where the models expect to learn most about that
  explore,  // measures where they may be wrong
};
Role role_of(Reason reason);

class Scheduler {
 public:
  // Both must outlive it.
  Scheduler(const Models& models, const Situation& now);

  // Whether this step must take the role, for it to have that share of the latest steps. After a
  // pause its steps thus come in a row, which saves the way back from each.
  bool is_due(Role role, double share) const;
  // The part of the budget that is left. It is infinite if the run has no known end.
  double part_left() const { return left_ / std::max<Size>(now_.budget, 1); }

  // For a step of the global models. It seeks the best point when moves are free, and the lowest
  // total when they are not.
  Aim aim() const;
  // Whether this step should measure the point that is believed best.
  bool exploits() const;
  // With a cost, the part of a move's that counts against one step.
  double cost_weight() const;
  // With a cost and a model that forecasts badly, the share of the steps that should explore.
  double rough_share() const;

 private:
  double age() const;
  double exploration() const;
  bool is_rough() const;

  const Models& models_;
  const Situation& now_;
  double left_;  // steps
};

}  // namespace quadrabo
