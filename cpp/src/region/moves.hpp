// What can be worked out about the cost of moves without knowing the knobs' units.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

// Fits costs (n) ~ distances . weights + (distances > 0) . charges by least squares, with both held
// at 0 or more. distances is (n, dim), in ranges. Returns the weights and then the charges.
Vector fit_price(Rows distances, View costs);

// An order in which to visit the stops 1 to n from stop 0 that costs no more than that one.
// costs is (n + 1, n + 1), [from, to], and may differ by direction.
Indices short_tour(Rows costs);

}  // namespace quadrabo
