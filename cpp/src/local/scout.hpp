// Drift may wear a summit down while a better one rises elsewhere, which no local step would show.
// A scout is one wide step that looks for that.
#pragma once

#include <cstdint>

#include "local/window.hpp"

namespace quadrabo {

// `home`, with a random third of its knobs anywhere in the unit cube.
Vector scout_point(View home, std::uint64_t seed);

// Whether to measure that point next. Scouts go out only while the values are worse than they were,
// and the more often the closer the last one came to them. A point that is no wider than the usual
// steps is refused, since the window could not tell afterwards that a scout has been out.
bool scout_is_due(const Window& window, View point);

}  // namespace quadrabo
