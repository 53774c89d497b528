// Acquisitions of one reading, each a value with its gradient, on any surrogate. They refer to it.
#pragma once

#include "quadrabo/acquisition.hpp"
#include "surrogate/surrogate.hpp"

namespace quadrabo {

// A function of a belief's mean and sd, with its derivatives by both.
struct Score {
  double value, by_mean, by_sd;
};
Function of_moments(Belief belief, std::function<Score(double mean, double sd)> score);
Function of_moments(const Surrogate& model, std::function<Score(double mean, double sd)> score);

Function lower_confidence_bound(const Surrogate& model, double beta, double weight = 1);
// Minus the log of the chance of keeping to it.
Function log_feasibility(const Bound& bound);
// The square of how far its mean is beyond it, or within `room` of it, in sds of the noise.
Function overshoot(const Bound& bound, double room);
// Minus the log of the expected improvement on `best`, discounted where a measurement with this
// noise would add little to what is known (Huang, Allen, Notz and Zeng 2006). In the model's units.
Function log_improvement(const Surrogate& model, double best, double noise);

// How closely a draw's groups are searched: in the model's units, and in waves per group.
inline constexpr double draw_tolerance = 1e-4;
inline constexpr Size draw_work = 2000000;

}  // namespace quadrabo
