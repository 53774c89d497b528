#include "answer/objective_slice.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace quadrabo {
namespace {

constexpr Size joint_draws = 256;

}  // namespace

ObjectiveSlice::ObjectiveSlice(const Models& models, Size objective, View centre)
    : models_(models),
      centre_(centre),
      formula_(models.composes() ? &*models.options().formula : nullptr) {
  if (!formula_)
    slices_.emplace_back(models, objective ? models.part_column(objective) : 0, centre);
  for (Size i = 0; formula_ && i < formula_->width(); ++i) {
    slices_.emplace_back(models, models.part_column(i), centre);
  }
}

double ObjectiveSlice::centre_sd() const {
  return formula_ ? estimate_of(drawn(centre_).first).sd : slices_[0].at(centre_).sd;
}

// var(a - b) = (sd(a) - sd(b))^2 + 2 (1 - correlation) sd(a) sd(b).
Estimate ObjectiveSlice::rise(View x) const {
  if (std::ranges::equal(x, centre_)) return {};
  if (formula_) {
    auto [here, there] = drawn(x);
    add_scaled(-1, here, there);
    return estimate_of(there);
  }
  const PosteriorSlice& slice = slices_[0];
  const Estimate here = slice.at(centre_), there = slice.at(x);
  const double apart = std::sqrt(2 * (1 - slice.correlation(x)) * there.sd) * std::sqrt(here.sd);
  return {there.mean - here.mean, std::hypot(there.sd - here.sd, apart)};
}

double ObjectiveSlice::disagreement(View x) const {
  if (formula_) return 0;
  const PosteriorSlice& slice = slices_[0];
  return (slice.at(x).mean - slice.global_mean(x)) -
         (slice.at(centre_).mean - slice.global_mean(centre_));
}

Vector ObjectiveSlice::curve(Rows points) const {
  Matrix readings(points.count, slices_.size());
  const double cost = 2.0 * points.width * std::min<Size>(models_.size(), 1000) * readings.cols();
  parallel_rows(points.count, cost, [&](Size row) {
    const View x = points[row];
    for (Size i = 0; i < readings.cols(); ++i) {
      readings[row][i] = curve_ ? curve_->to_value(curve_->latent_mean(x)) : slices_[i].curve(x);
    }
  });
  if (!formula_) return {readings.data(), readings.data() + points.count};
  Vector values(points.count);
  if (points.count) formula_->evaluate(readings, values);
  return values;
}

std::pair<Vector, Vector> ObjectiveSlice::drawn(View x) const {
  const Size width = slices_.size();
  const Matrix normals = Formula::normals(joint_draws, 2 * width);
  Matrix at_centre(joint_draws, width), at_x(joint_draws, width);
  for (Size i = 0; i < width; ++i) {
    const Estimate here = slices_[i].at(centre_), there = slices_[i].at(x);
    const double shared = slices_[i].correlation(x), own = std::sqrt(1 - square(shared));
    for (Size s = 0; s < joint_draws; ++s) {
      const double first = normals[s][i], second = shared * first + own * normals[s][width + i];
      at_centre[s][i] = here.mean + here.sd * first;
      at_x[s][i] = there.mean + there.sd * second;
    }
  }
  Vector here(joint_draws), there(joint_draws);
  formula_->evaluate(at_centre, here);
  formula_->evaluate(at_x, there);
  return {here, there};
}

}  // namespace quadrabo
