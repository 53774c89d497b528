#include "policy/goal.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace quadrabo {
namespace {

constexpr Size joint_draws = 256;

// Of the finite ones.
Estimate estimate_of(Vector samples) {
  std::erase_if(samples, [](double sample) { return !std::isfinite(sample); });
  if (samples.empty()) return {NAN, NAN};
  Estimate found;
  for (double sample : samples) found.mean += sample / samples.size();
  for (double sample : samples) found.sd = std::hypot(found.sd, sample - found.mean);
  found.sd /= std::sqrt(samples.size());
  return found;
}

}  // namespace

// The columns are as in Measurements.
Goal::Goal(const Models& models, Size objective, View centre, double time)
    : models_(models), centre_(centre), formula_(models.options().formula) {
  const Size limits = models.options().limits.size();
  if (!formula_) outlooks_.emplace_back(models, objective ? limits + objective : 0, centre, time);
  for (Size i = 0; formula_ && i < formula_->width(); ++i) {
    outlooks_.emplace_back(models, 1 + limits + i, centre, time);
  }
}

double Goal::centre_sd() const {
  return formula_ ? estimate_of(drawn(centre_).first).sd : outlooks_[0].at(centre_).sd;
}

// var(a - b) = (sd(a) - sd(b))^2 + 2 (1 - correlation) sd(a) sd(b).
Estimate Goal::rise(View x) const {
  if (std::ranges::equal(x, centre_)) return {};
  if (formula_) {
    auto [here, there] = drawn(x);
    add_scaled(-1, here, there);
    return estimate_of(there);
  }
  const Outlook& outlook = outlooks_[0];
  const Estimate here = outlook.at(centre_), there = outlook.at(x);
  const double apart = std::sqrt(2 * (1 - outlook.correlation(x)) * there.sd) * std::sqrt(here.sd);
  return {there.mean - here.mean, std::hypot(there.sd - here.sd, apart)};
}

double Goal::disagreement(View x) const {
  if (formula_) return 0;  // its readings have no local models
  const Outlook& outlook = outlooks_[0];
  return (outlook.at(x).mean - outlook.global_mean(x)) -
         (outlook.at(centre_).mean - outlook.global_mean(centre_));
}

Vector Goal::curve(Rows points) const {
  Matrix readings(points.count, outlooks_.size());
  const double cost = 2.0 * points.width * std::min<Size>(models_.size(), 1000) * readings.cols();
  parallel_rows(points.count, cost, [&](Size row) {
    const View x = points[row];
    for (Size i = 0; i < readings.cols(); ++i) {
      readings[row][i] =
          survey_ ? survey_->to_value(survey_->latent_mean(x)) : outlooks_[i].curve(x);
    }
  });
  if (!formula_) return {readings.data(), readings.data() + points.count};
  Vector values(points.count);
  if (points.count) formula_->evaluate(readings, values);
  return values;
}

std::pair<Vector, Vector> Goal::drawn(View x) const {
  const Size width = outlooks_.size();
  const Matrix normals = Formula::normals(joint_draws, 2 * width);
  Matrix at_centre(joint_draws, width), at_x(joint_draws, width);
  for (Size i = 0; i < width; ++i) {
    const Estimate here = outlooks_[i].at(centre_), there = outlooks_[i].at(x);
    const double shared = outlooks_[i].correlation(x), own = std::sqrt(1 - square(shared));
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
