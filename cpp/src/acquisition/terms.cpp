#include "acquisition/terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "quadrabo/acquisition.hpp"
#include "quadrabo/search.hpp"
#include "surrogate/additive/model_parts.hpp"

namespace quadrabo {
namespace {

constexpr double basin_width = 0.05;  // of a knob's range

bool in_one_basin(double a, double b) { return std::abs(a - b) <= basin_width; }

// Takes over from `donor` each knob's value that lowers the function.
Vector graft(const Function& function, const Domain& domain, View start, View donor) {
  Vector x(start.size());
  for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(start[knob]);
  const auto total = [&] { return function(x, {}) + move_cost(domain, x); };
  double lowest = total();
  for (Size knob = 0; knob < x.size(); ++knob) {
    check_interrupt();
    const double own = std::exchange(x[knob], domain[knob].snap(donor[knob]));
    const double value = in_one_basin(x[knob], own) ? lowest : total();
    if (value < lowest) {
      lowest = value;
    } else {
      x[knob] = own;
    }
  }
  return x;
}

}  // namespace

Function of_moments(Belief belief, std::function<Score(double, double)> score) {
  return [belief = std::move(belief), score = std::move(score)](View x, Span gradient) {
    thread_local AlignedVector buffer;
    const Span both = reuse(buffer, 2 * gradient.size());
    const Slopes slopes{both.first(gradient.size()), both.last(gradient.size())};
    const Moments moments = belief(x, slopes);
    const double sd = std::sqrt(moments.variance + 1e-20);
    const Score found = score(moments.mean, sd);
    add_scaled(found.by_mean, slopes.mean, gradient);
    add_scaled(found.by_sd / (2 * sd), slopes.variance, gradient);
    return found.value;
  };
}

Function of_moments(const Surrogate& model, std::function<Score(double, double)> score) {
  return of_moments([&model](View x, Slopes to) { return model.latent(x, to); }, std::move(score));
}

Function lower_confidence_bound(const Surrogate& model, double beta, double weight) {
  if (beta == 0 && weight == 1) {
    return [&model](View x, Span gradient) { return model.latent_mean(x, gradient); };
  }
  return of_moments(model, [=](double mean, double sd) {
    return Score{weight * (mean - beta * sd), weight, -weight * beta};
  });
}

Function log_feasibility(const Bound& bound) {
  const double side = bound.side, edge = bound.model->to_latent(bound.limit);
  return of_moments(*bound.model, [=](double mean, double sd) {
    const double z = side * (edge - mean) / sd;
    const auto [log_p, slope] = log_chance(z);
    return Score{-log_p, side * slope / sd, slope * z / sd};
  });
}

Function overshoot(const Bound& bound, double room) {
  const double edge = bound.model->to_latent(bound.limit),
               noise = bound.model->latent_noise_at(bound.limit);
  return [=](View x, Span gradient) {
    Vector own(gradient.size());
    const double over = bound.side * (bound.model->latent_mean(x, own) - edge) / noise + room;
    if (over > 0) add_scaled(2 * over * bound.side / noise, own, gradient);
    return over > 0 ? square(over) : 0;
  };
}

// With z = (best - mean) / sd, the improvement is sd h(z), where h = z Phi + phi and h' = Phi. The
// discount is 1 - noise / total, which is sd^2 / (total (total + noise)), where total^2 is
// sd^2 + noise^2.
Function log_improvement(const Surrogate& model, double best, double noise) {
  return of_moments(model, [=](double mean, double sd) {
    const double z = (best - mean) / sd, total = std::hypot(sd, noise);
    const double log_h = z > far_tail
                             ? std::log(z * normal_chance(z) + std::exp(log_normal_density(z)))
                             : log_normal_density(z) - 2 * std::log(-z) - 3 / square(z);
    const double slope = z > far_tail ? normal_chance(z) / std::exp(log_h) : -z - 2 / z;
    return Score{-log_h - 3 * std::log(sd) + std::log(total * (total + noise)), slope / sd,
                 (slope * z - 3) / sd + sd / total * (1 / total + 1 / (total + noise))};
  });
}

Function lower_confidence_bound(const Model& model, double beta, double weight) {
  return lower_confidence_bound(additive_of(model), beta, weight);
}

Function log_feasibility(const Model& model, double limit) {
  return log_feasibility(Bound{&additive_of(model), limit, 1});
}

Function sum(std::vector<Function> terms) {
  return [terms = std::move(terms)](View x, Span gradient) {
    double total = 0;
    for (const Function& term : terms) total += term(x, gradient);
    return total;
  };
}

Vector minimize(const Draw& draw, const Function& penalty, const Domain& domain, Rows starts,
                std::uint64_t seed) {
  check_points(starts, domain.size());
  const Vector x = minimize(draw.groups, domain, {draw_tolerance, draw_work, false}).x;
  if (!draw.whole && !penalty) return x;

  Matrix candidates(0, x.size());
  candidates.append({x.data(), 1, x.size()});
  candidates.append(starts);
  const Function whole = [&](View at, Span gradient) {
    return (draw.whole ? draw.whole(at, gradient) : draw.groups.evaluate(at, gradient)) +
           (penalty ? penalty(at, gradient) : 0);
  };
  // A penalty may bar the draw's minimum and still allow some of its knobs' better basins.
  if (penalty && starts.count) {
    for (const auto& [start, donor] : {std::pair<View, View>(starts[0], x), {x, starts[0]}}) {
      const Vector mixed = graft(whole, domain, start, donor);
      bool is_new = true;
      for (Size row = 0; row < candidates.rows(); ++row) {
        is_new &= !std::ranges::equal(mixed, candidates[row], in_one_basin);
      }
      if (is_new) candidates.append(one_row(mixed));
    }
  }
  const Effort effort{penalty ? Size{64} : 0, std::min<Size>(candidates.rows(), 2) + bool(penalty),
                      40};
  return multistart(whole, domain, candidates, seed, effort);
}

}  // namespace quadrabo
