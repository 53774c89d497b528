// What one source says of one reading: a smooth function that was fitted to its rows.
#pragma once

#include "surrogate/additive/additive_model.hpp"
#include "surrogate/local/local_model.hpp"

namespace quadrabo {

inline constexpr Size most_sources = 32, most_source_rows = 5000;

class SourceModel {
 public:
  // `shared` are the campaign's knobs that the source has too. Its points have those, and then the
  // `others`, which only it has, and which stay as in its best row. Values are minimised.
  SourceModel(const Geometry& campaign, Indices shared, const std::vector<Knob>& others,
              Rows points, View values);

  // At a point of the campaign, in sds of the source's values. Adds to `gradient`. In a discrete
  // space the values are warped first, as the campaign's own are.
  double at(View x, Span gradient = {}) const;
  double unit() const { return unit_; }  // that sd
  // The distance over which it changes by that sd, at its rows.
  double reach() const { return reach_; }
  const Indices& shared() const { return shared_; }
  // The source's best point, with the knobs that it lacks as in `other`.
  Vector best(View other) const;

 private:
  const Surrogate& model() const;
  void find_best(Rows points, View values);
  void try_local_models(Rows points, View values);

  Indices shared_;
  bool is_warped_;
  Vector best_;
  double mean_ = 0, unit_ = 1, reach_ = 1;
  // One of them is kept: whichever foresees rows that it has not seen better.
  std::optional<AdditiveModel> global_;
  std::optional<LocalModel> local_;
};

}  // namespace quadrabo
