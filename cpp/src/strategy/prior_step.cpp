// The steps that a source guides.
#include "acquisition/terms.hpp"
#include "base/random.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

constexpr Size later_turns = 8;  // in a row, before the campaign's own models have a step
constexpr Size heading_iterations = 20, early_discrete_rows = 20, unguided_trial = 2;
constexpr double limit_room = 3;  // sds of the noise
constexpr double front_share = 1.0 / 3;
constexpr double optimum_sds = 0.5, probe_sds = 1.2, pending_sds = 2;
// Far from its rows a source may imagine anything, so optima are sought only from known points.
constexpr Effort optimum_effort{0, 2, 30}, probe_effort{16, 1, 20};
constexpr double probe_nudge = 0.01, probe_dither = 10;  // the second is in sds of the noise

// Costs are weighed in the global model's units. Penalties need terms of about their own size.
double in_global_units(const Step& step, const TransferModel& model) {
  if (!step.models.options().has_cost) return 1 / std::max(10 * model.latent_noise(), 0.1);
  return model.slope(-HUGE_VAL) / step.models.objective().unit();
}

Matrix starts_of(Step& step, const TransferModel& model) {
  const Vector best = model.best(step.search.here());
  return stacked(one_row(best), step.search.starts(2));
}

// A random trade-off between the objectives, by whichever model each has.
std::optional<Proposal> follow_on_front(Step& step) {
  const Models& models = step.models;
  Random random(step.search.seed());
  std::vector<Function> terms;
  Matrix starts = step.search.starts(2);
  const Size own_starts = starts.rows();
  for (Size j = 0; j < models.parts(); ++j) {
    const TransferModel* model = models.priors()->trusted(models.part_column(j));
    if (model) starts.append(one_row(model->best(step.search.here())));
    const Surrogate& used = model ? static_cast<const Surrogate&>(*model) : models.part(j);
    terms.push_back(lower_confidence_bound(used, 1, square(std::log(random.uniform()))));
  }
  if (starts.rows() == own_starts) return {};
  return Proposal{step.search.minimize(sum(terms), 0, starts, optimum_effort), Reason::prior};
}

}  // namespace

Vector transferred_optimum(Step& step, const TransferModel& model, double cost_weight) {
  const Function bound = lower_confidence_bound(model, -optimum_sds, in_global_units(step, model));
  const View x = step.search.minimize(bound, cost_weight, starts_of(step, model), optimum_effort);
  return {x.begin(), x.end()};
}

// A trust region would climb until it meets a limit, and then feel its way along that. The sources
// know where that ends, so this heads straight there, as far as today's measurements vouch for it.
std::optional<Proposal> head_for_prior(Step& step) {
  const Models& models = step.models;
  const TransferModel* model = models.transferred(0);
  const bool is_early = models.size() < models.early_rows();
  if (!model || !is_early || step.now.attempt || step.local().window().empty()) return {};
  std::vector<Function> terms{lower_confidence_bound(*model, 0, in_global_units(step, *model))};
  for (Size column = 1; column <= models.options().limits.size(); ++column) {
    const TransferModel* limit = models.priors()->trusted(column);
    const auto [low, high] = models.limit_of(column);
    if (limit && std::isfinite(low)) terms.push_back(overshoot({limit, low, -1}, limit_room));
    if (limit && std::isfinite(high)) terms.push_back(overshoot({limit, high, 1}, limit_room));
  }
  const Region whole = step.local_region().without_step_limits();
  const Vector position = whole.position();
  Vector goal = whole.legal(model->best(position));
  polish(plus(whole.at_rest(sum(terms)), whole.outside(stiff_constraints, goal)), whole.domain,
         goal, heading_iterations);
  const Vector x = step.trust_region().toward(whole.legal(goal));
  const double moved = step.geometry().distance(x, position);
  const bool gains = model->latent_mean(x) <
                     model->latent_mean(step.local().incumbent().point) - model->latent_noise();
  return gains && moved > first_step ? std::optional(step.propose(x, Reason::guarded))
                                     : std::nullopt;
}

std::optional<Proposal> follow_prior(Step& step) {
  const Models& models = step.models;
  Search& search = step.search;
  const Situation& now = step.now;
  const Size asked = models.size() + now.pending;
  if (now.attempt || (!asked && search.region().placed)) return {};  // the start comes first
  const bool is_early =
      asked < (step.geometry().is_discrete() ? early_discrete_rows : models.early_rows());
  const auto taken = std::ranges::count(now.latest, Reason::prior);
  if (models.has_tradeoff()) {
    const bool is_due =
        3 * asked < models.early_rows() * 2 || taken < front_share * now.latest.size();
    return is_due ? follow_on_front(step) : std::nullopt;
  }
  const std::vector<const TransferModel*> credible = models.priors()->credible(0);
  const TransferModel* model =
      models.count(0) ? models.transferred(0) : models.priors()->trusted(0);
  const bool is_discrete = step.geometry().is_discrete();
  const Size turns = is_discrete ? 1 : later_turns;
  const bool rests = std::count(now.latest.begin(), now.latest.begin() + turns, Reason::prior) ==
                     static_cast<long>(turns);
  if (!model || (!is_early && rests && (is_discrete || !step.scheduler.exploits()))) return {};
  // If all that a source likes is bad today, only a trial elsewhere can show that.
  if (is_discrete && asked == unguided_trial) return {};
  // Until the rows can tell the sources apart, each has its turn.
  if (models.count(0) < 3) model = credible[asked % credible.size()];

  const double cost_weight = models.options().has_cost ? step.scheduler.cost_weight() : 0;
  if (!models.count(0) && !now.pending) {
    const Function mean = lower_confidence_bound(*model, 0, in_global_units(step, *model));
    if (!asked)
      return Proposal{search.minimize(mean, 0, starts_of(step, *model), optimum_effort),
                      Reason::prior};
    return {};  // what the source likes has failed
  }
  if (search.region().is_finite() && step.plan.reads_pending) {
    const std::optional<Vector> x = improve_on(step, *model, model->best(search.here()));
    return x ? std::optional(step.propose(*x, Reason::prior)) : std::nullopt;
  }
  const Vector optimum = transferred_optimum(step, *model, cost_weight);
  if (step.scheduler.exploits()) return step.propose(optimum, Reason::mean);

  // What the source has wrong of the curvature cancels between a probe and its mirror image.
  const auto run = std::ranges::find_if(now.latest, [](Reason r) { return r != Reason::prior; }) -
                   now.latest.begin();
  if (run % 2 && now.is_alone() && asked > models.dim() && !cost_weight) {
    const Vector mirrored =
        step.geometry().between(models.points()[models.points().count - 1], optimum, 2);
    if (search.region().legal(mirrored) == mirrored) return step.propose(mirrored, Reason::prior);
  }

  // As around a local optimum: the point that may beat it most, and so tells most about it.
  Random random(search.seed());
  const double beta = probe_sds + (now.pending ? pending_sds * random.uniform() : 0);
  const double weight = in_global_units(step, *model);
  const double dither = models.options().has_cost ? 0 : probe_dither * model->latent_noise();
  const Function bound = of_moments(model->difference_from(optimum), [=](double mean, double sd) {
    return Score{weight * (mean - beta * sd - dither * std::log(sd)), weight,
                 -weight * (beta + dither / sd)};
  });
  Vector start = optimum;
  for (double& coordinate : start) coordinate += probe_nudge * random.normal();
  const Effort effort = now.pending ? Effort{0, 1, 6} : probe_effort;
  return Proposal{search.minimize(bound, cost_weight, one_row(start), effort), Reason::prior};
}

}  // namespace quadrabo
