// What the objective's values show of its shape, before any model is fitted to them.
#pragma once

#include <optional>

#include "surrogate/local/window.hpp"
#include "surrogate/observation/link.hpp"

namespace quadrabo {

// The link of a signal that stands out from a floor, if the rows far from the best one all read
// alike, however far they are. On a bowl or in a rugged landscape they do not. Rows that are
// `clustered` read alike anywhere, so then the far ones must come from several places. A row at
// another value of a coarse knob says nothing of the shape.
std::optional<Link> find_floor(const Geometry& geometry, const Window& window, bool clustered);

// Whether the values differ by no more than the noise, which the shortest moves show.
bool is_flat(const Geometry& geometry, const Window& window);

// Values above this are poor, whatever a model says: it is halfway from those of a few good rows to
// those of the worst few. Infinite if the rows are too few.
double poor_level(const Window& window);

// The best row of a flat landscape, if it stands out of the noise. Otherwise null.
const Row* find_weak_signal(const Window& window);

// The link for a reading that may lie flat and then soar toward `limit`: from below if `side` is 1,
// and from above if it is -1.
std::optional<Link> soaring_link(const Window& window, Size column, double limit, double side);

}  // namespace quadrabo
