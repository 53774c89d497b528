// What a public Model consists of.
#pragma once

#include "surrogate/additive/additive_model.hpp"

namespace quadrabo {

struct Model::Parts {
  AdditiveModel additive;
  Matrix points{0, additive.dim()};  // empty unless the additive needs its rows
  Vector values;
};

inline const AdditiveModel& additive_of(const Model& model) { return model.parts_->additive; }

}  // namespace quadrabo
