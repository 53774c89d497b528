// What a tuner must know of a live machine. docs/live.md says what each option promises.
#pragma once

#include <utility>
#include <vector>

namespace quadrabo {

// Whether the optimum moves, and if so, per measurement or per second.
enum class Drift { none, steps, time };

// Where hyperparameters are fitted: within the tell that makes a fit due, or on another thread.
enum class Refit { in_line, background };

struct MachineOptions {
  // (low, high) of each further reading, in its own units. An infinity leaves a side open.
  std::vector<std::pair<double, double>> limits;
  // Suggests only what the models are confident keeps every limit, and does not fail. It needs an
  // x0 that is known to be safe, and is no substitute for an interlock.
  bool safe = false;
  Drift drift = Drift::none;
  // In the background, steps go on with the last fit, and a seed no longer fixes the run.
  Refit refit = Refit::in_line;
};

}  // namespace quadrabo
