// What a campaign's models say of one column of its measurements, around one point.
#pragma once

#include "base/statistics.hpp"
#include "surrogate/models.hpp"

namespace quadrabo {

// Models::predict chooses between the models point by point. A curve that
// changed its model on the way would have a jump, so a slice keeps to the one that answers at
// its centre.
class PosteriorSlice {
 public:
  // The models and the centre must outlive it.
  PosteriorSlice(const Models& models, Size column, View centre);

  Size column() const { return column_; }
  bool is_local() const { return is_local(model_); }
  // Whether the user gave the kernel and the noise, so that the posterior is exact.
  bool is_given() const;
  // The mean is that of Models::predict. Its sd is sized for the next measurement, wherever that
  // lies, and is too wide where the rows are dense. This one is the posterior's, widened for having
  // fitted the model to the same rows.
  Estimate at(View x) const;
  // What the global model expects, even where a local one answers.
  double global_mean(View x) const;
  // Between the errors of at(x) and at(centre). It is 0 if different models answer for them.
  double correlation(View x) const;
  // The median of the value.
  double curve(View x) const;
  // That the value at the centre, without noise, lies within the limit.
  double chance(const Limit& limit) const;
  // 1 less the mean squared error on measurements that the model had not seen, over their variance.
  // NaN if there are too few.
  double skill(View values) const;

 private:
  bool is_local(const Surrogate* model) const;
  double widening(const Surrogate* model) const;
  double local_skill() const;

  const Models& models_;
  Size column_;
  View centre_;
  const Surrogate* model_;  // as from Models::surrogate, at the centre
};

}  // namespace quadrabo
