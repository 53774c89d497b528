// A campaign's models, with their fits on another thread. model/background.cpp has the mechanism.
#include <algorithm>

#include "base/worker.hpp"
#include "policy/models.hpp"

namespace quadrabo {

void Models::fit_in_background() {
  worker_ = std::make_shared<Worker>();
  if (near_) near_->fit_in_turns();
}

bool Models::adopt_fits() {
  if (!worker_) return false;
  bool adopted = false;
  for (Reading& reading : readings_) adopted |= reading.model.adopt_fit(data(reading), *worker_);
  return adopted;
}

bool Models::is_fitting() const {
  return std::ranges::any_of(readings_, [](const Reading& r) { return r.model.is_fitting(); });
}

void Models::drop_fits() {
  for (Reading& reading : readings_) reading.model.drop_fit();
}

void Models::inherit(const Models& other) {
  const bool alike = columns() == other.columns() && parts() == other.parts();
  for (Size i = 0; worker_ && i < (alike ? columns() : 1); ++i) {
    readings_[i].model.inherit(other.readings_[i].model);
  }
}

}  // namespace quadrabo
