// What the models keep of the numbers that describe a choice's values.
#pragma once

#include "quadrabo/array.hpp"

namespace quadrabo {

// (values, columns) -> (values, up to 16). Each column is standardised, and many are replaced by
// their leading principal components. Two rows of the result lie 1 apart, in the root mean square.
Matrix reduce_descriptors(Rows descriptors);

}  // namespace quadrabo
