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
  for (Size row = 0; row < local.window().size(); ++row) {
    for (Size column = 1; local.is_limited(column); ++column) {
      if (local.window()[row].is_doubted(column) && (lone_.empty() || lone_.back() != row))
        lone_.push_back(row);
    }
  }
}

SafeSet::Condition SafeSet::condition_of(const Bound& bound, double beta) const {
  const Surrogate& model = *bound.model;
  const Moments best = model.latent(local_.incumbent().point);
  const double sd = std::sqrt(best.variance), side = bound.side;
  const double edge = std::clamp(model.to_latent(bound.limit), -1e100, 1e100);
  if (bound.of_failure()) {  // the incumbent is always good enough
    return {bound, std::max(edge, best.mean + beta / 2 * sd + 0.5), beta / 2, 0.2};
  }
  // A run that starts close to a limit must still be able to move.
  const double noise = model.latent_noise_at(bound.limit);
  const double room = std::max(side * (edge - best.mean), 0.0);
  const double margin = local_.options().safe ? std::min(noise_sds * noise, room / 2) : 0;
  return {bound, edge - side * margin, beta, std::hypot(noise, sd, room / 30)};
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

double SafeSet::intrusion(View x, Span gradient) const {
  if (lone_.empty()) return -HUGE_VAL;
  const Window& window = local_.window();
  const Geometry& geometry = local_.geometry();
  double worst = -HUGE_VAL, fresh = HUGE_VAL;
  View nearest, toward, away;
  for (Size row = window.size(), next = lone_.size(); next > 0;) {
    const double far = geometry.distance(x, window[--row].point);
    if (window[row].kept && far < fresh) fresh = far, nearest = window[row].point;
    if (row != lone_[next - 1]) continue;
    --next;
    // Until there is a later row, the retreat is under way and the older rows stand in.
    const View anchor = fresh < HUGE_VAL ? nearest : nearest_row(x);
    const double over = (geometry.distance(x, anchor) - far) / (radius_ * radius_unit) - 1e-9;
    if (over > worst) worst = over, toward = anchor, away = window[row].point;
  }
  for (const auto& [point, sign] : {std::pair(toward, 1), {away, -1}}) {
    const double factor =
        2 * sign * worst / (radius_ * radius_unit * (geometry.distance(x, point) + 1e-12));
    for (Size knob = 0; worst > 0 && knob < gradient.size(); ++knob) {
      if (geometry[knob].is_ordered())
        gradient[knob] += factor * geometry.offset(knob, x[knob], point[knob]);
    }
  }
  return worst;
}

double SafeSet::excess(View x) const {
  double worst = std::max((remoteness(x) / radius_ - 1 - 1e-9) / radius_unit, intrusion(x, {}));
  for (const Condition& condition : conditions_) {
    const double over = condition.excess(condition.bound.model->latent(x));
    worst = std::isnan(over) ? HUGE_VAL : std::max(worst, over);
  }
  return worst;
}

double SafeSet::penalty(View x, Span gradient) const {
  double sum = square(std::max(intrusion(x, gradient), 0.0));
  const Geometry& geometry = local_.geometry();
  const View nearest = nearest_row(x);
  const double far = geometry.distance(x, nearest);
  if (const double over = (far / radius_ - 1) / radius_unit + 1; over > 0) {
    sum += square(over);
    const double factor = 2 * over / (radius_ * radius_unit * far);
    for (Size knob = 0; knob < gradient.size(); ++knob) {
      if (geometry[knob].is_ordered())
        gradient[knob] += factor * geometry.offset(knob, x[knob], nearest[knob]);
    }
  }
  for (const Condition& condition : conditions_) {
    const Moments there = condition.bound.model->latent(x);
    const double over = condition.excess(there) + penalty_lead;
    if (over <= 0) continue;
    sum += square(over);
    if (gradient.empty()) continue;
    Matrix slopes(2, gradient.size());
    condition.bound.model->latent(x, {slopes[0], slopes[1]});
    add_scaled(2 * over * condition.bound.side / condition.unit, slopes[0], gradient);
    add_scaled(over * condition.beta / condition.unit / std::sqrt(there.variance), slopes[1],
               gradient);
  }
  return sum;
}

bool SafeSet::allows(View from, View to) const {
  if (excess(to) > 0) return false;
  const Geometry& geometry = local_.geometry();
  const double tolerated = std::max(excess(geometry.in_context(from, to)), 0.0);
  const double farthest = std::max(remoteness(from), largest_safe_radius);
  const double radii = geometry.distance(from, to) / radius_;
  const Size checks = std::max<Size>(checks_per_move, std::min(2 * radii, 200.0));
  for (Size check = 1; check < checks; ++check) {
    const Vector x = geometry.between(from, to, 1.0 * check / checks);
    if (remoteness(x) > farthest || excess(x) > tolerated) return false;
  }
  return true;
}

// After one violation, it is the nearest row of which the models are surest. If that reads as a
// violation too, the system has shifted by its old margin and the new overshoot. The next must then
// have had more margin than that, so each retreat goes further, and the last goes to the start.
Vector SafeSet::refuge(View from) const {
  const Geometry& geometry = local_.geometry();
  const Window& window = local_.window();
  const Row& last = window.back();
  const auto margin = [&](const Row& row, Size column) {
    const auto [low, high] = local_.limits()[column - 1];
    return std::min(row.told[column] - low, high - row.told[column]);
  };
  const Row* before = nullptr;  // the last measurement that was good, in the same place
  const bool again = window.size() > 1 && window.end()[-2].broken;
  for (const Row& row : window) {
    if (again && row.was_kept && geometry.distance(row.point, last.point) < radius_ / 10)
      before = &row;
  }
  const auto is_further = [&](const Row& row) {
    for (Size column = 1; again && local_.is_limited(column); ++column) {
      const double overshoot = -margin(last, column), old = before ? margin(*before, column) : 0;
      if (overshoot > 0 && !(margin(row, column) > old + 2 * overshoot)) return false;
    }
    return !before || geometry.distance(row.point, last.point) >= radius_ / 10;
  };
  const Row* best = nullptr;
  std::pair least(HUGE_VAL, HUGE_VAL);
  for (const Row& row : window) {
    if (!row.kept || !is_further(row)) continue;
    const std::pair rank(std::max(excess(geometry.in_context(row.point, from)), 0.0),
                         geometry.distance(row.point, from));
    if (!best || rank < least) least = rank, best = &row;
  }
  return best ? best->point : Vector();
}

std::optional<Bound> SafeSet::obstacle(View x) const {
  std::optional<Bound> found;
  double worst = -noise_sds;
  for (const Condition& condition : conditions_) {
    const double over = condition.excess(condition.bound.model->latent(x));
    if (over > worst) worst = over, found = condition.bound;
  }
  return found;
}

}  // namespace quadrabo
