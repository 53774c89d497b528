// One objective around one point: a column of the measurements, or a formula of several.
#pragma once

#include "policy/outlook.hpp"

namespace quadrabo {

class Goal {
 public:
  // The models and the centre must outlive it.
  Goal(const Models& models, Size objective, View centre, double time);

  const std::vector<Outlook>& outlooks() const { return outlooks_; }
  bool is_given() const { return !formula_ && outlooks_[0].is_given(); }
  double centre_sd() const;

  // The value at x, less that at the centre. NaN if a formula has no value there.
  Estimate rise(View x) const;
  // How much more that is than the global model alone expects.
  double disagreement(View x) const;
  // A smooth estimate of the value at points (n, dim).
  Vector curve(Rows points) const;
  // From now on, this model gives the curve.
  void set_survey(std::optional<Surrogate> survey) { survey_ = std::move(survey); }

 private:
  // The formula on joint draws of the readings: first at the centre, and then at x.
  std::pair<Vector, Vector> drawn(View x) const;

  const Models& models_;
  View centre_;
  const std::optional<Formula>& formula_;
  std::vector<Outlook> outlooks_;
  std::optional<Surrogate> survey_;
};

}  // namespace quadrabo
