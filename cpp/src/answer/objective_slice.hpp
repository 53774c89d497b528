// One objective around one point: a column of the measurements, or a formula of several.
#pragma once

#include "answer/posterior_slice.hpp"

namespace quadrabo {

class ObjectiveSlice {
 public:
  // The models and the centre must outlive it.
  ObjectiveSlice(const Models& models, Size objective, View centre);

  const std::vector<PosteriorSlice>& slices() const { return slices_; }
  bool is_given() const { return !formula_ && slices_[0].is_given(); }
  double centre_sd() const;

  // The value at x, less that at the centre. NaN if a formula has no value there.
  Estimate rise(View x) const;
  // How much more that is than the global model alone expects.
  double disagreement(View x) const;
  // A smooth estimate of the value at points (n, dim).
  Vector curve(Rows points) const;
  // From now on, this model gives the curve.
  void set_curve(std::optional<AdditiveModel> model) { curve_ = std::move(model); }

 private:
  // The formula on joint draws of the readings: first at the centre, and then at x.
  std::pair<Vector, Vector> drawn(View x) const;

  const Models& models_;
  View centre_;
  const Formula* formula_;  // null unless the value is worked out from the readings
  std::vector<PosteriorSlice> slices_;
  std::optional<AdditiveModel> curve_;
};

}  // namespace quadrabo
