// The most that any point may beat the recommendation by, as a confidence bound on the difference
// between the two. Makarova et al. (2022) bound each by itself, which is far wider.
#include <numeric>

#include "acquisition/terms.hpp"
#include "answer/simplify.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"

namespace quadrabo {
namespace {

// In sds. Each knob's best value is in doubt, and their losses add up, so it grows with the root
// of their number. These were set by the coverage on other seeds of bench/finishing.
constexpr double least_sds = 1.3, local_growth = 0.9, global_growth = 0.35;
constexpr double steepest_growth = 20;  // of a link's slope, which on a peak has no limit
constexpr Size potential_rows_per_knob = 2, potential_rows = 10, nudged_starts = 4;
constexpr double local_rows_per_knob = 10;
constexpr double start_nudge = 0.02;
constexpr double reach_of_rows = 1.5, edge_stiffness = 30;

// The rows that are nearer in value to the worst than to the point. They say little about the top.
Size rows_at_foot(const Surrogate& model, const LocalModels& local, View point) {
  const auto value = [&](View x) { return model.to_value(model.latent_mean(x)); };
  Vector values{value(point)};
  for (const Row& row : local.window()) values.push_back(value(row.point));
  const double middle = std::midpoint(values[0], std::ranges::max(values));
  return std::ranges::count_if(values, [&](double own) { return own > middle; });
}

}  // namespace

double potential(Step& step, View point) {
  const Models& models = step.models;
  Search& search = step.search;
  if (models.has_tradeoff()) return NAN;
  const Domain& domain = search.region().domain;
  const double knobs = std::ranges::count_if(domain, [](auto& a) { return a.lower < a.upper; });
  if (models.count(0) < potential_rows + potential_rows_per_knob * knobs) return HUGE_VAL;

  const LocalModels* local = models.local();
  const bool is_local = local && local->leads() && step.trust_region().model() &&
                        (local->options().judges() || !models.transferred(0));
  // Until its curvature is well known, a local model may take a shoulder for the top.
  const double needed = std::min((knobs + 1) * (knobs + 2), local_rows_per_knob * (knobs + 1));
  if (is_local && !local->options().drifts()) {
    const double at_foot = rows_at_foot(*step.trust_region().model(), *local, point);
    if (models.count(0) < std::max(needed, needed / 2 + at_foot)) return HUGE_VAL;
  }
  const Surrogate* transferred = models.transferred(0);
  const Surrogate& model = is_local      ? *step.trust_region().model()
                           : transferred ? *transferred
                                         : models.objective();
  const bool is_global = &model == &models.objective();
  const double beta = least_sds + (is_global ? global_growth : local_growth) * std::sqrt(knobs);
  const double unit = std::max(model.latent_noise(), 1e-3), level = model.latent_mean(point);
  const Belief difference = model.difference_from(point);
  // The global model's differences have no quick slopes, so its own bound leads the way.
  Function bound = is_global ? lower_confidence_bound(model, beta)
                             : of_moments(difference, [=](double mean, double sd) {
                                 return Score{(mean - beta * sd) / unit, 1 / unit, -beta / unit};
                               });
  std::vector<Function> barriers;
  for (const Bound& limit : is_local ? local->bounds() : std::vector<Bound>()) {
    barriers.push_back(overshoot(limit, 0));
  }
  if (is_local) {  // it knows nothing far from its rows
    Vector distances;
    for (const Row& row : local->window())
      distances.push_back(step.geometry().distance(row.point, point));
    const double reach = reach_of_rows * median(distances) + 1e-6;
    barriers.push_back([&, reach](View x, Span gradient) {
      const double far = step.geometry().distance(x, point), over = std::max(far / reach - 1, 0.0);
      for (Size knob = 0; over > 0 && knob < gradient.size(); ++knob) {
        gradient[knob] += 2 * square(edge_stiffness) * over / reach *
                          step.geometry().offset(knob, x[knob], point[knob]) / far;
      }
      return square(edge_stiffness * over);
    });
  }

  Random random(search.seed());
  double least = 0;
  for (Size tries = 0; tries < nudged_starts; ++tries) {
    Vector x(point.begin(), point.end());
    for (Size knob = 0; knob < x.size(); ++knob)
      x[knob] = domain[knob].snap(x[knob] + start_nudge * random.normal());
    if (is_local) {
      const Function total = search.region().at_rest(plus(bound, sum(barriers)));
      polish(plus(total, search.region().outside(stiff_constraints, point)), domain, x, 40);
      x = search.region().legal(x);
    } else {
      const View found =
          search.minimize(bound, 0, one_row(x), {tries ? 0 : Size{128}, tries ? 1 : Size{2}});
      x.assign(found.begin(), found.end());
    }
    const auto [mean, variance] = difference(x, {});
    least = std::min(least, mean - beta * std::sqrt(variance));
    if (is_global && tries) break;
  }
  return std::fmin(model.to_value(level) - model.to_value(level + least),
                   -least * steepest_growth * model.slope(level));
}

}  // namespace quadrabo
