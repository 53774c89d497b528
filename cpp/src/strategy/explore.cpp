// The two ways of measuring where the models may be wrong: filling a gap between the rows, and
// redrawing some of the incumbent's knobs.
#include "base/random.hpp"
#include "base/statistics.hpp"
#include "strategy/strategies.hpp"
#include "surrogate/local/landscape.hpp"

namespace quadrabo {
namespace {

constexpr Size gap_candidates = 8;
constexpr double gap_power = 0.75;  // below 1, which would give every scale the same share
// While there is no signal, this share of the steps looks for one, and after so many rows per knob,
// the rest does. A weak signal gets the same share of those.
constexpr double seeking_share = 0.75;
constexpr Size seeking_rows_per_knob = 40;
constexpr double faint_peak = 3;  // sds of the floor's noise

constexpr double drift_explore_share = 0.25, drift_redraw_chance = 0.15;
constexpr double spent_part = 0.5;  // of what drift has cost, which exploring may cost too
constexpr Size level_rows = 9, lasting_levels = 3, rows_before_exploring = 64;
constexpr double worn_changes = 3;  // by how many of its usual changes the level must have worsened

constexpr double beside = 0.01, afar = 0.15;  // of a knob's range
// In the model's units.
constexpr double affordable = 0.3;  // the cost of redrawing a knob, past which that gets rarer
constexpr double added_risk = 0.1;  // the penalty that a point may add
constexpr double least_noise = 0.1;
// In sds: measurements that differ by less count as equal, and a model that is surer has a veto.
constexpr double equal_within = 1.5, veto_beyond = 3;
constexpr Size recent_rows_per_knob = 6, redraw_tries = 4;

// Whether the rows show more than noise. A floor can be found in noise, by chance.
bool sees_signal(const LocalModels& local) {
  if (local.on_peak()) {
    const LocalModel& model = local.reading(0)->best();
    const Link& link = model.link();
    const double top = model.to_value(model.latent_mean(local.incumbent().point));
    if (link.kind == Link::floored && link.origin - top > faint_peak * link.noise) return true;
  }
  return !is_flat(local.geometry(), local.window());
}

Vector redrawn(const Domain& domain, View centre, View chances, Random& random) {
  Vector x(centre.begin(), centre.end());
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    if (random.uniform() < chances[knob])
      x[knob] = std::lerp(axis.lower, axis.upper, random.uniform());
    x[knob] = axis.snap(x[knob]);
  }
  return x;
}

// Whether the values are now clearly worse than they have been, and the latest explorations have
// cost little beside that.
bool is_worth_exploring(View values, std::span<const Reason> latest) {
  if (values.size() < rows_before_exploring) return false;
  Vector changes;
  double best_level = HUGE_VAL, spent = 0;
  for (Size row = level_rows; row < values.size(); ++row) {
    changes.push_back(std::abs(values[row] - values[row - 1]));
    best_level = std::min(best_level, median(values.subspan(row - level_rows, level_rows)));
  }
  // After a jump the run recovers by itself, so the loss must have lasted.
  double level = HUGE_VAL;
  for (Size age = 1; age <= lasting_levels; ++age) {
    level = std::min(level, median(values.last(age * level_rows).first(level_rows)));
  }
  const double lost = level - best_level;
  for (Size age = 0; age < latest.size(); ++age) {
    if (role_of(latest[age]) == Role::explore) spent += values[values.size() - 1 - age] - level;
  }
  return lost > worn_changes * median(changes) && spent < spent_part * lost * latest.size();
}

double slack(const Surrogate& model) {
  return equal_within * std::max(model.latent_noise(), least_noise);
}

Size first_recent(const Data& data) {
  return data.size() - std::min(data.values.size(), recent_rows_per_knob * data.table.width);
}

// Per knob: high if rows that lie far off in it were as good as `level`.
Vector redraw_chances(const Step& step, const Domain& domain, View centre, double level) {
  const Surrogate& model = step.models.objective();
  const Data data = step.models.objective_data();
  Vector chances;
  for (Size knob = 0; knob < centre.size(); ++knob) {
    double tried = 1, harmless = 0;
    for (Size row = first_recent(data); row < data.size(); ++row) {
      if (step.geometry().gap(knob, data.point(row)[knob], centre[knob]) <= afar) continue;
      ++tried;
      harmless += model.to_latent(data.value(row)) <= level + slack(model);
    }
    const Axis& axis = domain[knob];
    // Two uniform values lie a third of the range apart, on average.
    const double cost = axis.charge + axis.slope(centre[knob]) * (axis.upper - axis.lower) / 3;
    const double chance = square(std::min(1.0, 2 * harmless / tried)) + 1 / (tried * centre.size());
    chances.push_back(chance * std::min(1.0, affordable / cost));
  }
  return chances;
}

// A point beside the position, if that has just measured well below its forecast.
std::optional<Vector> follow_up(const Step& step, const Domain& domain) {
  const AdditiveModel& model = step.models.objective();
  const Data data = step.models.objective_data();
  const Forecast& last = model.forecasts().back();
  if (!(model.to_latent(last.expected) - model.to_latent(last.measured) > slack(model))) return {};
  Random random(step.search.seed());
  Vector x;
  for (const Axis& axis : domain) {
    if (std::abs(data.point(data.size() - 1)[x.size()] - axis.position) > afar) return {};
    x.push_back(axis.snap(axis.position + (axis.charge > 0 ? 0 : beside * random.normal())));
  }
  return x;
}

}  // namespace

Proposal fill_gap(Step& step, View centre, double lowest, double highest) {
  Random random(~step.search.seed());
  Vector best, x(centre.size());
  double widest = -1;
  for (Size tries = 0; tries < gap_candidates; ++tries) {
    const double size = lowest * std::pow(highest / lowest, random.uniform());
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = centre[knob] + size * random.normal();
    x = step.search.region().legal(x);
    double gap = HUGE_VAL;
    for (const Row& row : step.local().window()) {
      gap = std::min(gap, step.geometry().distance(x, row.point));
    }
    gap /= std::pow(size, gap_power);
    if (gap > widest) widest = gap, best = x;
  }
  return step.propose(best, Reason::search);
}

std::optional<Proposal> seek_signal(Step& step) {
  const LocalModels& local = step.local();
  const View start = local.options().start;
  // A window that has dropped rows may look flat only because the run has converged.
  if (local.window().empty() || local.seen() > local.capacity()) return {};
  const bool early = local.seen() < seeking_rows_per_knob * start.size();
  const double share = early ? seeking_share : 1 - seeking_share;
  if (step.scheduler.exploits() || !step.scheduler.is_due(Role::explore, share) ||
      sees_signal(local))
    return {};
  const Row* signal = find_weak_signal(local.window());
  if (!signal || Random(step.search.seed()).uniform() > seeking_share) {
    return fill_gap(step, start, 3 * first_step, widest_step);
  }
  const double away = step.geometry().distance(signal->point, start) / std::sqrt(start.size());
  const double far = std::max(away, first_step);
  return fill_gap(step, signal->point, far / 5, far / 3);
}

// Drift may wear an optimum down while a better one rises elsewhere, which no local step would
// show.
std::optional<Proposal> explore_under_drift(Step& step) {
  if (!step.now.is_alone() || !step.scheduler.is_due(Role::explore, drift_explore_share) ||
      !is_worth_exploring(values_of(step.local().window(), 0), step.now.latest)) {
    return {};
  }
  const Region& region = step.search.region();
  Random random(~step.search.seed());
  Vector chances(step.models.dim(), drift_redraw_chance);
  chances[random.next() % chances.size()] = 1;
  const Vector x = redrawn(region.domain, step.local().incumbent().point, chances, random);
  return step.propose(region.legal(x), Reason::search);
}

// On a rough objective, a run that settles gives the model only one cluster of points. It then
// holds every move away for harmful, even that of a knob with no effect there, and never learns
// otherwise. Yet such idle knobs can be searched for another gain at almost no loss.
std::optional<Proposal> explore_rough_objective(Step& step) {
  Search& search = step.search;
  const double share = step.scheduler.rough_share();
  const Data data = step.models.objective_data();
  if (share * Situation::recalled < 1 || !search.region().placed || data.values.empty()) return {};
  const Surrogate& model = step.models.objective();
  const Function penalty = plus(search.penalty(), [](View, Span) { return 0.0; });
  const Domain& domain = search.priced(1);
  if (const auto x = follow_up(step, domain); x && penalty(*x, {}) <= std::numbers::ln2) {
    return step.propose(*x, Reason::probe);
  }
  if (!step.scheduler.is_due(Role::explore, share)) return {};

  Vector best, x(domain.size());
  double lowest = HUGE_VAL;
  const auto consider = [&](View point) {
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = domain[knob].snap(point[knob]);
    const double cost = step.scheduler.cost_weight() * move_cost(domain, x);
    const double total = model.latent_mean(x) + penalty(x, {}) + cost;
    if (best.empty() || total < lowest) lowest = total, best = x;
  };
  for (Size row = 0; row < search.elite().count; ++row) consider(search.elite()[row]);
  for (Size row = first_recent(data); row < data.size(); ++row) consider(data.point(row));

  const double level = model.latent_mean(best), risk = penalty(best, {}) + added_risk;
  const Vector chances = redraw_chances(step, domain, best, level);
  Random random(search.seed());
  for (Size tries = 0; tries < redraw_tries; ++tries) {
    x = redrawn(domain, best, chances, random);
    if (x == best) break;
    // Where the model does know better, as on a smooth objective with much noise, it has a veto.
    const Moments there = model.latent(x);
    const bool hopeful = there.mean - veto_beyond * std::sqrt(there.variance) <= level;
    if (hopeful && penalty(x, {}) <= risk) return step.propose(x, Reason::scout);
  }
  return {};
}

}  // namespace quadrabo
