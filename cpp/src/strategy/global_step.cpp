// The steps that range over the whole region.
#include "base/check.hpp"
#include "base/random.hpp"
#include "strategy/strategies.hpp"
#include "surrogate/observation/failures.hpp"

namespace quadrabo {
namespace {

constexpr Size redraws = 3;  // attempts that follow ever wider draws
// Later attempts move this part of the way to a random point, and further each time.
constexpr double first_shift = 0.01, shift_growth = 1.5;

constexpr Size recent_trials = 20, early_trials = 40, most_halvings = 3, most_averaged = 1000;
constexpr double least_pull = 2e-3, greatest_pull = 0.7;

bool is_nearest_to_failure(const Step& step, View x) {
  const Rows points = step.models.points();
  std::pair nearest(HUGE_VAL, 0.0);
  for (Size row = points.count - std::min(points.count, most_averaged); row < points.count; ++row) {
    const double apart = step.geometry().separation(x, points[row]);
    nearest = std::min(nearest, {apart, step.models.outcomes()[row]});
  }
  return nearest.second > 0;
}

}  // namespace

std::optional<Proposal> try_again(Step& step) {
  const Situation& now = step.now;
  if (!now.attempt) return {};
  if (now.refused.size() != step.models.dim()) refuse("another attempt needs the first point");
  if (now.attempt <= redraws && !needs_design(step)) {
    return Proposal{step.search.draw(now.attempt, 1.0 / now.number), Reason::draw};
  }
  Random random(step.search.seed());
  Vector x(now.refused.size());
  for (double& coordinate : x) coordinate = random.uniform();
  step.search.region().spread(step.geometry(), x);
  const double shift = std::min(1.0, first_shift * std::pow(shift_growth, now.attempt));
  for (Size knob = 0; knob < x.size(); ++knob)
    x[knob] = std::lerp(now.refused[knob], x[knob], shift);
  return step.propose(x, Reason::random);
}

Proposal keep_legal(Step& step, Proposal proposal) {
  const Region& region = step.search.region();
  return region.is_restricted() ? step.propose(region.legal(proposal.point), proposal.reason)
                                : proposal;
}

std::optional<Proposal> users_policy(Step& step) {
  return step.propose(step.policy(), Reason::policy);
}

// No smooth model resolves the edge of a region that fails. So each recent failure doubles a pull
// toward the middle of the successes.
Proposal avoid_failures(Step& step, Proposal proposal) {
  const View outcomes = step.models.outcomes();
  if (step.geometry().is_discrete()) return proposal;
  if (!step.models.failures() || outcomes.size() != step.models.size()) return proposal;
  const Rows points = step.models.points();
  const View latest = outcomes.last(std::min(outcomes.size(), recent_trials));
  const auto failures = std::ranges::count(latest, outcome_of(true));
  const auto lie_together = [&](Size count) {
    return failures_lie_together(step.geometry(), points,
                                 outcomes.first(std::min(count, points.count)));
  };
  if (failures < 2 ||
      !(needs_design(step) || lie_together(early_trials) || lie_together(points.count))) {
    return proposal;
  }
  Vector middle(points.width);
  double successes = 0;
  for (Size row = 0; row < points.count; row += 1 + points.count / most_averaged) {
    if (outcomes[row] < 0) add_scaled(1, points[row], middle), ++successes;
  }
  if (!successes) return proposal;
  for (double& coordinate : middle) coordinate /= successes;
  const double pull = std::min(std::ldexp(least_pull, failures), greatest_pull);
  Vector x = step.geometry().between(middle, proposal.point, 1 - pull);
  for (Size halvings = 0; halvings < most_halvings && is_nearest_to_failure(step, x); ++halvings) {
    x = step.geometry().between(middle, x, 0.5);
  }
  return step.propose(step.search.region().legal(x), proposal.reason);
}

std::optional<Proposal> global_step(Step& step) {
  return step.plan.goal->propose(step.search, step.scheduler.aim());
}

}  // namespace quadrabo
