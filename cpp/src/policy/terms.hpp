// The terms of quadrabo/acquisition.hpp, for the models that the library keeps to itself.
#pragma once

#include "model/surrogate.hpp"
#include "quadrabo/acquisition.hpp"

namespace quadrabo {

Function lower_confidence_bound(const Surrogate& model, double beta, double weight = 1);
// `side` is 1 for an upper limit, and -1 for a lower one.
Function log_feasibility(const Surrogate& model, double limit, double side = 1);
// Minus the log of the expected improvement on `best`, discounted where a measurement with this
// noise would add little to what is known (Huang, Allen, Notz and Zeng 2006). In the model's units.
Function log_improvement(const Surrogate& model, double best, double noise);

// The log of the chance that a standard normal number is below z, and its derivative.
std::pair<double, double> log_chance(double z);

// The map between a model's units and those of its reading.
Warp warp_of(const Surrogate& model);

// first + second, either of which may be empty.
Function plus(Function first, Function second);

// How closely a draw's groups are searched: in the model's units, and in waves per group.
inline constexpr double draw_tolerance = 1e-4;
inline constexpr Size draw_work = 2000000;

}  // namespace quadrabo
