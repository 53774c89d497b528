// The numbers here were set by trials on fenced problems of the kinds in bench/live, with other
// seeds.
#include "local/guard.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr double safe_sds = 3, likely_sds = 0.5;
constexpr double small_sample = 10;  // rows: with n of them, the sds widen by 1 + this / n
// A reading counts as a violation even if only its noise took it across, so leave room for that.
constexpr double noise_sds = 2;
// Each unit of wariness widens the bounds by the first, and shortens the stride by the second.
constexpr double wary_widening = 0.25, wary_shortening = 0.75;
// How far before the edge the penalty starts, in a bound's unit.
constexpr double penalty_lead = 0.3;
constexpr double stride_unit = 0.05;  // of the stride
constexpr Size checks_per_move = 6;

}  // namespace

Guard::Guard(const Neighbourhood& near, Instant when)
    : near_(near), when_(when), sds_(likely_sds), stride_(near.stride()) {
  if (near.options().safe) {
    sds_ = safe_sds * (1 + small_sample / near.window().size()) *
           (1 + wary_widening * near.wariness());
    stride_ = std::min(stride_, longest_safe_stride * std::pow(wary_shortening, near.wariness()));
  }
  for (Size i = 0; i < near.limits().size(); ++i) {
    if (!near.reading(i + 1)) continue;
    for (const LocalModel* model : near.reading(i + 1)->credible()) {
      watch(*model, near.limits()[i].high, 1);
      watch(*model, near.limits()[i].low, -1);
    }
  }
  if (const LocalReading* outcome = near.reading(near.limits().size() + 1)) {
    // Failures that strike everywhere alike point nowhere, so home is always good enough.
    const LocalModel::Belief home(outcome->best(), near.home().point, when);
    const double sds = sds_ / 2;
    bounds_.push_back(
        {&outcome->best(), 1, std::max(-1.0, home.mean + sds * home.sd + 0.5), sds, 0.2});
  }
}

void Guard::watch(const LocalModel& model, double limit, double side) {
  const Link& link = model.link();
  if (std::isinf(limit) || (link.kind == Link::floored && side * link.scale < 0)) return;
  const LocalModel::Belief home(model, near_.home().point, when_);
  const double edge = std::clamp(link.to_latent(limit), -1e100, 1e100);
  double noise = std::sqrt(model.noise_variance());
  if (link.kind == Link::floored)
    noise = std::hypot(noise, link.noise / std::abs(limit - link.origin));
  // A run that starts close to a limit must still be able to move.
  const double room = std::max(side * (edge - home.mean), 0.0);
  const double margin = near_.options().safe ? std::min(noise_sds * noise, room / 2) : 0;
  bounds_.push_back(
      {&model, side, edge - side * margin, sds_, std::hypot(noise, home.sd, room / 30)});
}

View Guard::nearest_row(View x) const {
  const Row* nearest = nullptr;
  std::pair least(true, HUGE_VAL);
  const Window& window = near_.window();
  for (const Row& row : std::span(window).subspan(near_.first_current(window.size()))) {
    const std::pair rank((near_.options().safe && !row.kept) || row.disappointing,
                         distance(row.point, x));
    if (!nearest || rank < least) least = rank, nearest = &row;
  }
  return nearest->point;
}

double Guard::excess(View x) const {
  double worst = (distance(x, nearest_row(x)) / stride_ - 1 - 1e-9) / stride_unit;
  for (const Bound& bound : bounds_) {
    const LocalModel::Belief belief(*bound.model, x, when_);
    const double over = bound.side * (belief.mean - bound.edge) + bound.sds * belief.sd;
    worst = std::isnan(over) ? HUGE_VAL : std::max(worst, over / bound.unit);
  }
  return worst;
}

double Guard::penalty(View x, Span gradient) const {
  double sum = 0;
  const View nearest = nearest_row(x);
  const double far = distance(x, nearest);
  if (const double over = (far / stride_ - 1) / stride_unit + 1; over > 0) {
    sum += square(over);
    const double factor = 2 * over / (stride_ * stride_unit * far);
    for (Size knob = 0; knob < gradient.size(); ++knob)
      gradient[knob] += factor * (x[knob] - nearest[knob]);
  }
  for (const Bound& bound : bounds_) {
    const LocalModel::Belief belief(*bound.model, x, when_);
    const double over =
        (bound.side * (belief.mean - bound.edge) + bound.sds * belief.sd) / bound.unit +
        penalty_lead;
    if (over <= 0) continue;
    sum += square(over);
    belief.add_slopes(2 * over * bound.side / bound.unit, 2 * over * bound.sds / bound.unit,
                      gradient);
  }
  return sum;
}

bool Guard::allows(View from, View to) const {
  if (excess(to) > 0) return false;
  const double tolerated = std::max(excess(from), 0.0);
  const Size checks =
      std::max<Size>(checks_per_move, std::min(2 * distance(from, to) / stride_, 200.0));
  Vector between(to.size());
  for (Size check = 1; check < checks; ++check) {
    for (Size knob = 0; knob < to.size(); ++knob) {
      between[knob] = std::lerp(from[knob], to[knob], 1.0 * check / checks);
    }
    if (excess(between) > tolerated) return false;
  }
  return true;
}

const Row* Guard::refuge(View from) const {
  const Row* best = nullptr;
  std::pair least(HUGE_VAL, HUGE_VAL);
  for (const Row& row : near_.window()) {
    if (!row.kept) continue;
    const std::pair rank(std::max(excess(row.point), 0.0), distance(row.point, from));
    if (!best || rank < least) least = rank, best = &row;
  }
  return best;
}

}  // namespace quadrabo
