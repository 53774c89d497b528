// The one function that chooses the next point, for the Python optimiser and the native Tuner.
#pragma once

#include "policy/search.hpp"

namespace quadrabo {

struct Situation {
  std::uint64_t seed = 0;  // of the run
  Size number = 1;         // of this ask, from 1
  Size discarded = 0;      // earlier asks that were taken back, and that `number` leaves out
  Size budget = 0;         // 0 if it is not known
  Size pending = 0;        // points that have been asked for, and are not yet measured
  // The caller may turn a choice down, as when it is already being measured, and ask again.
  Size attempt = 0;
  View refused;                 // the first attempt's point
  bool allocates_none = false;  // only searches that allocate nothing may be used
  double time = NAN;            // at which the point will be measured, if the drift is by time
};

struct Choice {
  View point;  // valid until the search is used again
  const char* reason;
};

// Takes the place of the default policy, after the opening.
using Policy = std::function<Choice()>;

// A function of the run's seed and the step, so that no generator's state has to be stored.
inline std::uint64_t step_seed(const Situation& now) {
  return now.seed * 0x9e3779b97f4a7c15 + (std::uint64_t{now.attempt} << 40) + now.number +
         now.discarded;
}

Choice choose(Search& search, const Situation& now, const Policy& policy = {});

// In a safe run, the point or one short of it that the models are confident of.
View keep_safe(Search& search, View point);

// The point that the models believe best.
View recommend(Search& search, double time = NAN);

}  // namespace quadrabo
