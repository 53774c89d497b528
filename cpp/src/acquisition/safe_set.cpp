#include "acquisition/safe_set.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr double safe_beta = 3, likely_beta = 0.5;
constexpr double small_sample = 10;  // rows: with n of them, beta grows by 1 + this / n
// A reading counts as a violation even if only its noise took it across, so leave room for that.
constexpr double noise_sds = 2;
// Each unit of caution raises beta by the first, and shrinks the radius by the second.
constexpr double cautious_beta = 0.25, cautious_radius = 0.75;
// How far before the edge the penalty starts, in a condition's unit.
constexpr double penalty_lead = 0.3;
constexpr double radius_unit = 0.05;  // of the radius
constexpr Size checks_per_move = 6;

}  // namespace

SafeSet::SafeSet(const LocalModels& local) : local_(local), radius_(local.radius()) {
  double beta = likely_beta;
  if (local.options().safe) {
    beta = safe_beta * (1 + small_sample / local.window().size()) *
           (1 + cautious_beta * local.caution());
    radius_ = std::min(radius_, largest_safe_radius * std::pow(cautious_radius, local.caution()));
  }
  for (const Bound& bound : local.bounds()) conditions_.push_back(condition_of(bound, beta));
}

SafeSet::Condition SafeSet::condition_of(const Bound& bound, double beta) const {
  const Surrogate& model = *bound.model;
  const Moments best = model.latent(local_.incumbent().point);
  const double sd = std::sqrt(best.variance), side = bound.side;
  const double edge = std::clamp(model.to_latent(bound.limit), -1e100, 1e100);
  if (bound.of_failure) {  // the incumbent is always good enough
    return {&model, 1, std::max(edge, best.mean + beta / 2 * sd + 0.5), beta / 2, 0.2};
  }
  // A run that starts close to a limit must still be able to move.
  const double noise = model.latent_noise_at(bound.limit);
  const double room = std::max(side * (edge - best.mean), 0.0);
  const double margin = local_.options().safe ? std::min(noise_sds * noise, room / 2) : 0;
  return {&model, side, edge - side * margin, beta, std::hypot(noise, sd, room / 30)};
}

View SafeSet::nearest_row(View x) const {
  const Row* nearest = nullptr;
  std::pair least(true, HUGE_VAL);
  const Window& window = local_.window();
  for (const Row& row : std::span(window).subspan(local_.first_current(window.size()))) {
    const std::pair rank((local_.options().safe && !row.kept) || row.disappointing,
                         local_.geometry().distance(row.point, x));
    if (!nearest || rank < least) least = rank, nearest = &row;
  }
  return nearest->point;
}

double SafeSet::excess(View x) const {
  const double far = local_.geometry().distance(x, nearest_row(x));
  double worst = (far / radius_ - 1 - 1e-9) / radius_unit;
  for (const Condition& condition : conditions_) {
    const double over = condition.excess(condition.model->latent(x));
    worst = std::isnan(over) ? HUGE_VAL : std::max(worst, over);
  }
  return worst;
}

double SafeSet::penalty(View x, Span gradient) const {
  double sum = 0;
  const Geometry& geometry = local_.geometry();
  const View nearest = nearest_row(x);
  const double far = geometry.distance(x, nearest);
  if (const double over = (far / radius_ - 1) / radius_unit + 1; over > 0) {
    sum += square(over);
    const double factor = 2 * over / (radius_ * radius_unit * far);
    for (Size knob = 0; knob < gradient.size(); ++knob) {
      if (geometry[knob].is_ordered()) gradient[knob] += factor * (x[knob] - nearest[knob]);
    }
  }
  for (const Condition& condition : conditions_) {
    const Moments there = condition.model->latent(x);
    const double over = condition.excess(there) + penalty_lead;
    if (over <= 0) continue;
    sum += square(over);
    if (gradient.empty()) continue;
    Matrix slopes(2, gradient.size());
    condition.model->latent(x, {slopes[0], slopes[1]});
    add_scaled(2 * over * condition.side / condition.unit, slopes[0], gradient);
    add_scaled(over * condition.beta / condition.unit / std::sqrt(there.variance), slopes[1],
               gradient);
  }
  return sum;
}

bool SafeSet::allows(View from, View to) const {
  if (excess(to) > 0) return false;
  const Geometry& geometry = local_.geometry();
  const double tolerated = std::max(excess(geometry.in_context(from, to)), 0.0);
  const double radii = geometry.distance(from, to) / radius_;
  const Size checks = std::max<Size>(checks_per_move, std::min(2 * radii, 200.0));
  for (Size check = 1; check < checks; ++check) {
    if (excess(geometry.between(from, to, 1.0 * check / checks)) > tolerated) return false;
  }
  return true;
}

const Row* SafeSet::refuge(View from) const {
  const Geometry& geometry = local_.geometry();
  const Row* best = nullptr;
  std::pair least(HUGE_VAL, HUGE_VAL);
  for (const Row& row : local_.window()) {
    if (!row.kept) continue;
    const std::pair rank(std::max(excess(geometry.in_context(row.point, from)), 0.0),
                         geometry.distance(row.point, from));
    if (!best || rank < least) least = rank, best = &row;
  }
  return best;
}

}  // namespace quadrabo
