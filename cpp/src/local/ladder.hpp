// The first steps from a given start. Each reaches further than the last, until they show a peak's
// floor or span the box.
#pragma once

#include <cstdint>

#include "quadrabo/domain.hpp"

namespace quadrabo {

// Parts of a knob's range.
inline constexpr double lowest_rung = 0.008, highest_rung = 0.45;

// The size of rung `index` of `count`, which rise geometrically to `top`.
double rung_size(Size index, Size count, double top = highest_rung);

// A point of the unit cube in which every free knob is between half of `size` and all of it away
// from `start`. A discrete knob moves by one level, with the chance that makes up for that.
Vector rung_point(const Domain& domain, View start, double size, std::uint64_t seed);

}  // namespace quadrabo
