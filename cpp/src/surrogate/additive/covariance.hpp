// The model's kernel, evaluated between one point and many.
#pragma once

#include "quadrabo/group.hpp"
#include "region/geometry.hpp"

namespace quadrabo {

inline constexpr double constant_variance = 4;

// Times the prior variance, this is added to every kernel matrix's diagonal to keep it definite.
inline constexpr double nugget = 1e-12;

// constant_variance + the groups + the remainder, which has two terms over all knobs: a radial
// Matern-5/2, and the quadratic trend * (1 + 12 / dim * (x - 1/2) . (y - 1/2))^2.
struct Kernel {
  std::vector<Group> parts;  // the groups, and last the Matern term if there is a remainder
  bool remainder = false;
  double trend = 0;
  Indices choices;  // per knob; where it is not 0, unequal values lie 1 apart
  // A periodic knob's offset is a chord of its circle. A knob with levels goes by their ranks, and
  // a choice with descriptors by those. Between unequal values, the square of the last two offsets
  // has a roughness added, since what is near need not behave alike.
  std::shared_ptr<const Geometry> geometry;
  double level_roughness = 0, choice_roughness = 0;

  bool has_trend(Size knob) const { return !choices[knob] && !(*geometry)[knob].is_periodic; }
  // Whether a knob's offset is a - b.
  bool is_plain(Size knob) const { return has_trend(knob) && (*geometry)[knob].levels.empty(); }
  Size groups() const { return parts.size() - remainder; }
  bool is_remainder(Size part) const { return part == groups(); }
  // What the remainder adds to the variance over the unit cube, roughly.
  double remainder_variance() const;
  // k(x, x), whose derivative is added to `gradient` unless that is empty.
  double variance(View x, Span gradient = {}) const;
};

// Points stored knob by knob and padded to whole blocks, so that loops over them vectorise.
class Points {
 public:
  static constexpr Size block = 8;

  static constexpr Size most_coordinates = 16;

  explicit Points(std::shared_ptr<const Geometry> geometry);

  Size size() const { return size_; }
  // The ranks, of a knob that has them.
  const double* knob(Size index) const { return knobs_[index].data(); }
  // A periodic knob's place on its circle, and a choice's descriptors. Other knobs have none.
  const std::vector<AlignedVector>& coordinates(Size knob) const { return coordinates_[knob]; }
  static void locate(const Knob& knob, double x, double* coordinates);
  void append(View x);

 private:
  std::shared_ptr<const Geometry> geometry_;
  std::vector<AlignedVector> knobs_;
  std::vector<std::vector<AlignedVector>> coordinates_;
  Size size_ = 0;
};

// k(x, p) for `count` points p, with the pieces that its derivatives need.
class Column {
 public:
  // `first` is a multiple of Points::block.
  void evaluate(const Kernel& kernel, View x, const Points& points, Size count, Size first = 0);

  View values() const { return row(0); }
  View part(Size index) const { return row(4 + index); }
  View trend() const { return row(1); }

  // gradient += the derivative of coefficients . values() by x.
  void pull_back(const Kernel& kernel, const Points& points, View coefficients,
                 Span gradient) const;

 private:
  View row(Size index) const { return {data_.data() + index * stride_, count_}; }
  double* write(Size index) { return data_.data() + index * stride_; }

  Vector x_;
  Size first_ = 0, count_ = 0, stride_ = 0;
  AlignedVector data_;  // rows: values, trend, its root, the remainder's steepness, parts
};

}  // namespace quadrabo
