// What a public Model consists of.
#pragma once

#include "model/surrogate.hpp"

namespace quadrabo {

struct Model::Parts {
  Surrogate surrogate;
  Matrix points{0, surrogate.dim()};  // empty unless the surrogate needs its rows
  Vector values;
};

inline const Surrogate& surrogate_of(const Model& model) { return model.parts_->surrogate; }

}  // namespace quadrabo
