#include "policy/scout.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/random.hpp"

namespace quadrabo {
namespace {

// As fractions of a knob's range.
constexpr double beside = 0.01, afar = 0.15;
// In the model's units.
constexpr double affordable = 0.3;  // the cost of a knob's jump, past which jumps get rarer
constexpr double added_risk = 0.1;  // the penalty that a point may add
constexpr Size rows_per_knob = 6, proposals = 4;

// Measurements that differ by less count as equal.
double slack(const Model& model) { return 1.5 * std::max(model.latent_noise(), 0.1); }

double penalty_at(const Function& penalty, View x) { return penalty ? penalty(x, {}) : 0; }

// Per knob, the chance of a jump: high if rows that lie far off in it were as good as `level`.
Vector jump_chances(const Model& model, const Domain& domain, View home, double level) {
  const auto [points, values] = model.latest(rows_per_knob * model.dim());
  Vector chances;
  for (Size knob = 0; knob < home.size(); ++knob) {
    double tried = 1, harmless = 0;
    for (Size row = 0; row < points.count; ++row) {
      if (std::abs(points[row][knob] - home[knob]) <= afar) continue;
      ++tried;
      harmless += model.to_latent(values[row]) <= level + slack(model);
    }
    const Axis& axis = domain[knob];
    // Two uniform values lie a third of the range apart, on average.
    const double cost = axis.charge + axis.slope(home[knob]) * (axis.upper - axis.lower) / 3;
    const double chance = square(std::min(1.0, 2 * harmless / tried)) + 1 / (tried * home.size());
    chances.push_back(axis.lower < axis.upper ? chance * std::min(1.0, affordable / cost) : 0);
  }
  return chances;
}

std::optional<Vector> follow_up(const Model& model, const Function& penalty, const Domain& domain,
                                std::uint64_t seed) {
  const Rows last = model.latest(1).first;
  const std::vector<Forecast> forecasts = model.forecasts();
  if (last.count == 0 || forecasts.empty()) return {};
  const double gain =
      model.to_latent(forecasts.back().expected) - model.to_latent(forecasts.back().measured);
  if (!(gain > slack(model))) return {};

  Random random(seed);
  Vector x;
  for (const Axis& axis : domain) {
    if (std::abs(last[0][x.size()] - axis.position) > afar) return {};  // measured elsewhere
    x.push_back(axis.snap(axis.position + (axis.charge > 0 ? 0 : beside * random.normal())));
  }
  if (penalty_at(penalty, x) > std::numbers::ln2) return {};  // more likely to fail than not
  return x;
}

std::optional<Vector> roam(const Model& model, const Function& penalty, const Domain& domain,
                           Rows starts, double cost_weight, std::uint64_t seed) {
  const Rows latest = model.latest(rows_per_knob * model.dim()).first;
  if (latest.count == 0) return {};

  Vector home, x(model.dim());
  double lowest = HUGE_VAL;
  for (const Rows& rows : {starts, latest}) {
    for (Size row = 0; row < rows.count; ++row) {
      for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(rows[row][knob]);
      const double total =
          model.latent_mean(x) + penalty_at(penalty, x) + cost_weight * move_cost(domain, x);
      if (home.empty() || total < lowest) lowest = total, home = x;
    }
  }

  const double level = model.latent_mean(home), risk = penalty_at(penalty, home) + added_risk;
  const Vector chances = jump_chances(model, domain, home, level);
  Random random(seed);
  for (Size proposal = 0; proposal < proposals; ++proposal) {
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Axis& axis = domain[knob];
      const bool jumps = random.uniform() < chances[knob];
      x[knob] = jumps ? axis.snap(std::lerp(axis.lower, axis.upper, random.uniform())) : home[knob];
    }
    if (x == home) break;
    // Where the model does know better, as on a smooth objective with much noise, it has a veto.
    const Moments there = model.latent(x);
    const bool hopeful = there.mean - 3 * std::sqrt(there.variance) <= level;
    if (hopeful && penalty_at(penalty, x) <= risk) return x;
  }
  return {};
}

}  // namespace

std::optional<Vector> scout(const Model& model, const Plan& plan, const Function& penalty,
                            const Domain& domain, Rows starts, std::uint64_t seed) {
  check_domain(domain, model.dim());
  check_points(starts, model.dim());
  if (auto x = follow_up(model, penalty, domain, seed)) return x;
  if (!plan.roams) return {};
  return roam(model, penalty, domain, starts, plan.home_weight, seed);
}

}  // namespace quadrabo
