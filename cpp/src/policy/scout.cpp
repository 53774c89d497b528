// The numbers here were set by trials on the rough tasks of bench/switching.
#include "policy/scout.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"

namespace quadrabo {
namespace {

// As fractions of a knob's range.
constexpr double beside = 0.01, afar = 0.15;
// In the model's units.
constexpr double affordable = 0.3;  // the cost of a knob's jump, past which jumps get rarer
constexpr double added_risk = 0.1;  // the penalty that a point may add
constexpr double least_noise = 0.1;
// In sds: measurements that differ by less count as equal, and a model that is surer has a veto.
constexpr double equal_within = 1.5, veto_beyond = 3;
constexpr Size rows_per_knob = 6, proposals = 4;

double slack(const Surrogate& model) {
  return equal_within * std::max(model.latent_noise(), least_noise);
}

double penalty_at(const Function& penalty, View x) { return penalty ? penalty(x, {}) : 0; }

Size first_recent(const Data& data) {
  return data.size() - std::min(data.values.size(), rows_per_knob * data.table.width);
}

// Per knob, the chance of a jump: high if rows that lie far off in it were as good as `level`.
Vector jump_chances(const Models& models, const Domain& domain, View home, double level) {
  const Surrogate& model = models.objective();
  const Data data = models.objective_data();
  Vector chances;
  for (Size knob = 0; knob < home.size(); ++knob) {
    double tried = 1, harmless = 0;
    for (Size row = first_recent(data); row < data.size(); ++row) {
      if (std::abs(data.point(row)[knob] - home[knob]) <= afar) continue;
      ++tried;
      harmless += model.to_latent(data.value(row)) <= level + slack(model);
    }
    const Axis& axis = domain[knob];
    // Two uniform values lie a third of the range apart, on average.
    const double cost = axis.charge + axis.slope(home[knob]) * (axis.upper - axis.lower) / 3;
    const double chance = square(std::min(1.0, 2 * harmless / tried)) + 1 / (tried * home.size());
    chances.push_back(axis.lower < axis.upper ? chance * std::min(1.0, affordable / cost) : 0);
  }
  return chances;
}

bool follow_up(Search& search, const Function& penalty, const Domain& domain, Span x) {
  const Surrogate& model = search.models().objective();
  const Data data = search.models().objective_data();
  if (data.values.empty() || model.forecasts().empty()) return false;
  const Forecast& last = model.forecasts().back();
  if (!(model.to_latent(last.expected) - model.to_latent(last.measured) > slack(model))) {
    return false;
  }
  Random random(search.seed());
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    const bool elsewhere = std::abs(data.point(data.size() - 1)[knob] - axis.position) > afar;
    if (elsewhere) return false;
    x[knob] = axis.snap(axis.position + (axis.charge > 0 ? 0 : beside * random.normal()));
  }
  return penalty_at(penalty, x) <= std::numbers::ln2;  // no more likely to fail than not
}

bool roam(Search& search, const Function& penalty, const Domain& domain, double cost_weight,
          Span x) {
  const Surrogate& model = search.models().objective();
  const Data data = search.models().objective_data();
  if (data.values.empty()) return false;

  Vector home;
  double lowest = HUGE_VAL;
  const auto consider = [&](View point) {
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(point[knob]);
    const double total =
        model.latent_mean(x) + penalty_at(penalty, x) + cost_weight * move_cost(domain, x);
    if (home.empty() || total < lowest) lowest = total, home.assign(x.begin(), x.end());
  };
  for (Size row = 0; row < search.elite().count; ++row) consider(search.elite()[row]);
  for (Size row = first_recent(data); row < data.size(); ++row) consider(data.point(row));

  const double level = model.latent_mean(home), risk = penalty_at(penalty, home) + added_risk;
  const Vector chances = jump_chances(search.models(), domain, home, level);
  Random random(search.seed());
  for (Size proposal = 0; proposal < proposals; ++proposal) {
    for (Size knob = 0; knob < x.size(); ++knob) {
      const Axis& axis = domain[knob];
      const bool jumps = random.uniform() < chances[knob];
      x[knob] = jumps ? axis.snap(std::lerp(axis.lower, axis.upper, random.uniform())) : home[knob];
    }
    if (std::ranges::equal(x, home)) break;
    // Where the model does know better, as on a smooth objective with much noise, it has a veto.
    const Moments there = model.latent(x);
    const bool hopeful = there.mean - veto_beyond * std::sqrt(there.variance) <= level;
    if (hopeful && penalty_at(penalty, x) <= risk) return true;
  }
  return false;
}

}  // namespace

bool scout(Search& search, const Plan& plan) {
  const Function penalty = search.penalty();
  const Domain& domain = search.priced(1);
  return follow_up(search, penalty, domain, search.scratch()) ||
         (plan.roams && roam(search, penalty, domain, plan.home_weight, search.scratch()));
}

}  // namespace quadrabo
