// The numbers here were set by trials on problems of the kinds in bench/live, with other seeds.
#include "local/climb.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr Size climb_iterations = 30;
constexpr double summit_caution = 0.5;  // sds
// On a peak, a probe keeps exp(-this) of the summit's signal, even if it is one sd worse than
// hoped.
constexpr double greatest_dip = 0.7;
constexpr double still_dither = 6, drifting_dither = 3;  // sds of the noise
constexpr double penalty_weight = 0.3;  // of the guard's, against the latent in its unit
constexpr Size unit_rows = 20;
constexpr double retreat = 0.7;  // what is left of a move after each try that the guard refuses
constexpr Size retreats = 12;

}  // namespace

Climb::Climb(const Neighbourhood& near, const Ground& ground, Instant when)
    : near_(near),
      ground_(ground),
      when_(when),
      guard_(near, when),
      model_(near.reading(0) ? &near.reading(0)->best() : nullptr),
      whole_(ground.domain) {
  for (Axis& axis : whole_) {
    position_.push_back(axis.position);
    if (axis.lower == axis.upper) continue;
    axis.lower = axis.levels ? axis.levels->front() : 0;
    axis.upper = axis.levels ? axis.levels->back() : 1;
  }
  if (!model_) return;
  const Window& window = near.window();
  const double home = model_->mean(near.home().point, when);
  Vector gaps;
  for (Size row = window.size() - std::min(window.size(), unit_rows); row < window.size(); ++row) {
    gaps.push_back(std::abs(model_->mean(window[row].point, when) - home));
  }
  std::sort(gaps.begin(), gaps.end());
  unit_ = gaps[gaps.size() / 2] + std::sqrt(model_->noise_variance());

  const Link& link = model_->link();
  const double worth = std::max(link.to_value(home + unit_) - link.to_value(home), 1e-200);
  for (Axis& axis : whole_) {
    axis.weight = std::min(axis.weight / worth, 1e100);
    axis.charge = std::min(axis.charge / worth, 1e100);
  }
}

Vector Climb::legal(const Domain& domain, Vector x) const {
  for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(x[knob]);
  return x;
}

Vector Climb::descend(const Function& function, const Domain& domain, Vector x) const {
  Vector slopes(x.size());
  const Function total = [&](View at, Span gradient) {
    const Span own = Span(slopes).first(gradient.size());
    std::fill(own.begin(), own.end(), 0);
    const double penalty = guard_.penalty(at, own);
    add_scaled(penalty_weight, own, gradient);
    return function(at, gradient) + penalty_weight * penalty +
           (ground_.penalty ? ground_.penalty(at, gradient) : 0);
  };
  x = legal(domain, std::move(x));
  polish(total, domain, x, climb_iterations);
  return x;
}

Vector Climb::summit(bool from_position) const {
  const Vector start = legal(whole_, from_position ? position_ : near_.home().point);
  if (!model_) return start;
  const Function bound = [&](View x, Span gradient) {
    const LocalModel::Belief belief(*model_, x, when_);
    belief.add_slopes(1 / unit_, summit_caution / unit_, gradient);
    return (belief.mean + summit_caution * belief.sd) / unit_;
  };
  return backed_off(start, descend(bound, whole_, start));
}

Vector Climb::backed_off(View start, View point) const {
  Vector found = legal(whole_, {point.begin(), point.end()});
  if (!near_.options().safe) return found;
  for (Size tries = 0; tries < retreats; ++tries) {
    if (ground_.repair) found = ground_.repair(found);
    if (guard_.excess(found) <= 0) return found;
    for (Size knob = 0; knob < found.size(); ++knob) {
      found[knob] = whole_[knob].snap(std::lerp(start[knob], found[knob], retreat));
    }
  }
  return legal(whole_, {start.begin(), start.end()});
}

Vector Climb::probe(View summit, double boldness, std::uint64_t seed, bool scattered) const {
  Random random(seed);
  Domain domain = whole_;
  Vector start(summit.begin(), summit.end());
  const double nudge = 0.1 * near_.stride() / std::sqrt(start.size());
  for (Size knob = 0; knob < start.size(); ++knob) {
    Axis& axis = domain[knob];
    const double step = nudge * random.normal();
    if (scattered) (step > 0 ? axis.lower : axis.upper) = start[knob];
    if (axis.charge == 0) start[knob] += step;
  }
  if (!model_) return legal(domain, start);

  const LocalModel::Reference from = model_->reference(summit, when_);
  const bool on_peak = model_->link().kind == Link::floored;
  // Steps too small to measure would let the fit believe that there is nothing to find. This term
  // has its minimum where the mean has risen by half of `dither`, however sure the model is.
  const double dither = (near_.options().drift == Drift::none ? still_dither : drifting_dither) *
                        std::sqrt(model_->noise_variance());
  const Function bound = [&](View x, Span gradient) {
    const LocalModel::Belief belief(*model_, x, when_, &from);
    const double dip = greatest_dip;
    const double over = on_peak ? std::max((belief.mean + belief.sd) / dip - 1, 0.0) : 0;
    const double steepness = 10 * boldness * over;
    const double by_sd = steepness - boldness - dither / belief.sd;
    belief.add_slopes((1 + steepness) / unit_, by_sd / unit_, gradient);
    const double gain = boldness * belief.sd + dither * std::log(belief.sd);
    return (belief.mean - gain + steepness * over * dip / 2) / unit_;
  };
  return descend(bound, domain, start);
}

double Climb::promise(View summit, View probe) const {
  const LocalModel::Reference from = model_->reference(summit, when_);
  const LocalModel::Belief belief(*model_, probe, when_, &from);
  // Along the way, the mean grows with the square of the distance and the sd in proportion.
  const double gain = square(belief.sd) / std::max(belief.mean, belief.sd);
  const Link& link = model_->link();
  const double height = near_.reading(0)->floor() - link.to_value(from.mean);
  return (link.to_value(from.mean) - link.to_value(from.mean - gain)) / std::max(height, 1e-300);
}

Vector Climb::toward(View goal) const {
  const Domain& reach = ground_.domain;
  const bool safe = near_.options().safe;
  // A safe move keeps its direction, where any other takes each knob as far as it may go.
  double part = 1;
  for (Size knob = 0; knob < goal.size() && safe; ++knob) {
    const Axis& axis = reach[knob];
    const double wish = goal[knob] - axis.position;
    const double room = std::clamp(goal[knob], axis.lower, axis.upper) - axis.position;
    if (axis.lower < axis.upper && room * wish > 0) part = std::min(part, room / wish);
  }
  Vector x(goal.size());
  for (Size tries = 0; tries < retreats; ++tries, part *= retreat) {
    for (Size knob = 0; knob < x.size(); ++knob) {
      x[knob] = reach[knob].snap(std::lerp(position_[knob], goal[knob], part));
    }
    if (ground_.repair) x = ground_.repair(x);
    if (!safe || guard_.allows(position_, x)) return x;
  }
  return legal(reach, position_);
}

}  // namespace quadrabo
