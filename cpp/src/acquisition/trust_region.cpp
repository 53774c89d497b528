#include "acquisition/trust_region.hpp"

#include "acquisition/terms.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"

namespace quadrabo {
namespace {

constexpr Size descent_iterations = 30, legal_evaluations = 96;
constexpr double optimum_caution = 0.5;  // sds
// In sds. Under drift every step counts, and elsewhere only where the run ends.
constexpr double still_beta = 4, drifting_beta = 1.5, choice_beta = 2;
// On a peak, a probe keeps exp(-this) of the optimum's signal, even if it is one sd worse than
// hoped.
constexpr double greatest_dip = 0.7;
constexpr double still_dither = 6, drifting_dither = 3;  // sds of the noise
constexpr double penalty_weight = 0.3;  // of the safe set's, against the latent in its unit
constexpr double linear_stiffness = 3e3;
constexpr Size unit_rows = 20;
// Each time that the safe set refuses a move, this part of it is left. The tries end once it is
// shorter than both a distance and a part of the whole.
constexpr double retreat = 0.7, shortest_move = 0.002, least_part = 0.015;

// The first of ever shorter parts of a move that is allowed.
std::optional<Vector> longest_allowed(double length, const auto& part_of, const auto& allowed) {
  for (double part = 1; part > least_part || part * length > shortest_move; part *= retreat) {
    if (Vector x = part_of(part); allowed(x)) return x;
  }
  return {};
}

}  // namespace

TrustRegion::TrustRegion(const LocalModels& local, std::shared_ptr<const Surrogate> objective,
                         Region region, double cost_weight)
    : local_(local),
      model_(std::move(objective)),
      step_(std::move(region)),
      whole_(step_.without_step_limits()),
      priced_(whole_.domain),
      safe_set_(local),
      outside_(step_.outside(linear_stiffness, local.incumbent().point)) {
  if (!model_) return;
  const Window& window = local.window();
  const double best = model_->latent_mean(local.incumbent().point);
  Vector gaps;
  for (const Row& row : std::span(window).last(std::min(window.size(), unit_rows))) {
    gaps.push_back(std::abs(model_->latent_mean(row.point) - best));
  }
  unit_ = median(gaps) + model_->latent_noise();
  const double worth = model_->to_value(best + unit_) - model_->to_value(best);
  whole_.price(cost_weight / std::max(worth, 1e-200), priced_);
}

Vector TrustRegion::descend(const Function& function, const Domain& domain, View start) const {
  Vector slopes(start.size()), x(start.size());
  const Function total = [&](View at, Span gradient) {
    const Span own = Span(slopes).first(gradient.size());
    std::ranges::fill(own, 0);
    const double penalty = safe_set_.penalty(at, own);
    add_scaled(penalty_weight, own, gradient);
    return function(at, gradient) + penalty_weight * penalty;
  };
  for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(start[knob]);
  const Function seen = whole_.at_rest(total);
  polish(plus(seen, outside_), domain, x, descent_iterations);
  if (!whole_.is_restricted()) return x;
  return whole_.settle({seen, local_.seen(), legal_evaluations}, domain,
                       stacked(one_row(x), one_row(start)));
}

Function TrustRegion::loss() const {
  const Function penalty = [this](View x, Span gradient) {
    Vector own(gradient.size());
    const double value = safe_set_.penalty(x, own);
    add_scaled(penalty_weight, own, gradient);
    return penalty_weight * value;
  };
  return model_ ? plus(lower_confidence_bound(*model_, -optimum_caution, 1 / unit_), penalty)
                : penalty;
}

Vector TrustRegion::optimum() const {
  const View start = local_.incumbent().point;
  if (!model_) return backed_off(start, start);
  const Function bound = lower_confidence_bound(*model_, -optimum_caution, 1 / unit_);
  return backed_off(start, descend(bound, priced_, start));
}

Vector TrustRegion::backed_off(View start, View point) const {
  if (!local_.options().safe) return {point.begin(), point.end()};
  const Geometry& geometry = local_.geometry();
  const auto part_of = [&](double part) {
    return whole_.legal(geometry.between(start, point, part));
  };
  const auto is_safe = [&](View x) { return safe_set_.excess(x) <= 0; };
  const auto found = longest_allowed(geometry.distance(start, point), part_of, is_safe);
  return found ? *found : part_of(0);
}

Vector TrustRegion::probe(View optimum, std::uint64_t seed, bool scattered) const {
  Random random(seed);
  Domain domain = priced_;
  Vector start(optimum.begin(), optimum.end());
  const double nudge = 0.1 * local_.radius() / std::sqrt(start.size());
  for (Size knob = 0; knob < start.size(); ++knob) {
    Axis& axis = domain[knob];
    const double step = nudge * random.normal();
    if (scattered) (step > 0 ? axis.lower : axis.upper) = axis.snap(start[knob]);
    if (local_.geometry()[knob].choices) axis.lower = axis.upper = axis.snap(start[knob]);
    start[knob] = axis.snap(start[knob] + step);
  }
  if (!model_) return start;

  const bool drifts = local_.options().drifts();
  const bool on_peak = local_.on_peak() && model_.get() == &local_.reading(0)->best() &&
                       local_.reading(0)->best().link().kind == Link::floored;
  const double beta = drifts ? drifting_beta : still_beta;
  // Steps too small to measure would let the fit believe that there is nothing to find. This term
  // has its minimum where the mean has risen by half of `dither`, however sure the model is.
  const double dither = (drifts ? drifting_dither : still_dither) * model_->latent_noise();
  const auto score = [&](double mean, double sd) {
    const double over = on_peak ? std::max((mean + sd) / greatest_dip - 1, 0.0) : 0;
    const double steepness = 10 * beta * over, gain = beta * sd + dither * std::log(sd);
    return Score{(mean - gain + steepness * over * greatest_dip / 2) / unit_,
                 (1 + steepness) / unit_, (steepness - beta - dither / sd) / unit_};
  };
  return descend(of_moments(model_->difference_from(optimum), score), domain, start);
}

Vector TrustRegion::other_choice(View optimum) const {
  if (!model_) return {};
  const Belief difference = model_->difference_from(optimum);
  Vector best;
  double lowest = -model_->latent_noise() / unit_;
  for (Size knob = 0; knob < optimum.size(); ++knob) {
    if (!local_.geometry()[knob].choices) continue;
    Vector x(optimum.begin(), optimum.end());
    for (const double level : priced_[knob].legal_levels()) {
      x[knob] = level;
      const auto [mean, variance] = difference(x, {});
      const double bound =
          (mean - choice_beta * std::sqrt(variance)) / unit_ + priced_[knob].cost(level);
      if (bound < lowest && safe_set_.excess(x) <= 0) lowest = bound, best = x;
    }
  }
  return best;
}

double TrustRegion::promise(View optimum, View probe) const {
  const auto [rise, variance] = model_->difference_from(optimum)(probe, {});
  // Along the way, the mean grows with the square of the distance and the sd in proportion.
  const double gain = variance / std::max(rise, std::sqrt(variance));
  const double top = model_->latent_mean(optimum);
  const double height = local_.reading(0)->floor() - model_->to_value(top);
  return (model_->to_value(top) - model_->to_value(top - gain)) / std::max(height, 1e-300);
}

// A safe move keeps its direction, where any other takes each knob as far as it may go.
Vector TrustRegion::toward(View goal) const {
  if (!local_.options().safe) return step_.legal(goal);
  const Geometry& geometry = local_.geometry();
  const Vector position = step_.position();
  const auto part_of = [&](double part) { return step_.toward(geometry, goal, part); };
  const auto is_safe = [&](View x) { return safe_set_.allows(position, x); };
  const double length = geometry.distance(position, goal) / step_.steps_to(goal);
  const auto found = longest_allowed(length, part_of, is_safe);
  return found ? *found : step_.legal(position);
}

}  // namespace quadrabo
