// Min-sum message passing: the exact minimum of overlapping groups over a grid.
#pragma once

#include "quadrabo/search.hpp"

namespace quadrabo {

// Sets the component's entries of x to the best grid point. The grid has about `density` points
// per lengthscale, or as many as the tree width allows, and is moved by `shift` of its step.
// False, with x as it was, if the groups are too entangled for a useful grid.
bool pass_messages(const Path& path, const Component& component, const Domain& domain,
                   double density, double shift, Span x);

}  // namespace quadrabo
