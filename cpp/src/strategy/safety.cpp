// What a safe run does before any other strategy, and after the global models have proposed.
#include "base/check.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {

std::optional<Proposal> stay_safe(Step& step) {
  const LocalModels& local = step.local();
  const Geometry& geometry = step.geometry();
  const Window& window = local.window();
  const Region& region = step.local_region();
  const View start = local.options().start;
  if (std::ranges::none_of(window, &Row::kept)) {
    const auto last = std::find_if(window.rbegin(), window.rend(), [&](const Row& row) {
      return geometry.distance(row.point, start) < first_step;
    });
    if (last != window.rend() && last->broken) {
      refuse("x0 ", last->failed() ? "failed" : "broke a limit",
             " when it was measured, and no trial is known to keep every limit, so a safe run has "
             "nowhere to start. Give a safe x0 with change, or amend the trial or the limits if "
             "they are wrong");
    }
    if (step.now.pending) return blind_step(step);
    return step.propose(region.toward(geometry, start), Reason::opening);
  }
  if (step.now.pending) return {};
  const Vector position = region.position();
  const double moved = geometry.distance(window.back().point, position);
  if (window.back().broken && moved < local.radius() + first_step) {
    const Row* refuge = step.trust_region().safe_set().refuge(position);
    return step.propose(region.toward(geometry, refuge->point), Reason::fallback);
  }
  // Knobs that were moved by hand are measured where they stand.
  if (moved > same_place && step.trust_region().safe_set().excess(position) > 0) {
    return step.propose(region.legal(position), Reason::position);
  }
  return {};
}

Proposal keep_safe(Step& step, Proposal proposal) {
  using enum Reason;
  const Reason reason = proposal.reason;
  for (const Reason checked : {opening, position, fallback, summit, probe}) {
    if (reason == checked) return proposal;
  }
  const Role role = role_of(reason);
  return {step.safe_move(proposal.point), role == Role::exploit   ? summit
                                          : role == Role::explore ? reason
                                                                  : guarded};
}

}  // namespace quadrabo
