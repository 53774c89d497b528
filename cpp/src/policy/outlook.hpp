// What a campaign's models say of one column of its measurements, around one point and at one time.
#pragma once

#include "policy/models.hpp"

namespace quadrabo {

struct Estimate {
  double mean = 0, sd = 0;
};

// Models::predict chooses between the global model and a local one, point by point. A curve that
// changed its model on the way would have a jump, so an outlook keeps to the one that answers at
// its centre.
class Outlook {
 public:
  // The models and the centre must outlive it.
  Outlook(const Models& models, Size column, View centre, double time);

  Size column() const { return column_; }
  bool is_local() const { return local_; }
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
  Estimate predicted(View x) const;
  const LocalModel* local_at(View x) const;
  double local_skill() const;

  const Models& models_;
  Size column_;
  View centre_;
  double time_;
  Instant when_;
  const LocalModel* local_;  // null if the global model answers at the centre
};

}  // namespace quadrabo
