// The steps that range over the whole region.
#include "base/check.hpp"
#include "base/random.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

constexpr Size redraws = 3;  // attempts that follow ever wider draws
// Later attempts move this part of the way to a random point, and further each time.
constexpr double first_shift = 0.01, shift_growth = 1.5;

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

std::optional<Proposal> users_policy(Step& step) {
  return step.propose(step.policy(), Reason::policy);
}

std::optional<Proposal> global_step(Step& step) {
  return step.plan.goal->propose(step.search, step.scheduler.aim());
}

}  // namespace quadrabo
