// L-BFGS on a box.
#pragma once

#include "quadrabo/local_search.hpp"

namespace quadrabo {

// Descends from x, which must lie in the box, and returns the value reached.
double lbfgs(const Function& function, View lower, View upper, Vector& x, Size iterations);

}  // namespace quadrabo
