// What a safe run does before any other strategy, and after the global models have proposed.
#include "base/check.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

constexpr Size tries_at_start = 3;  // since one or two violations may be spikes

}  // namespace

std::optional<Proposal> stay_safe(Step& step) {
  const LocalModels& local = step.local();
  const Geometry& geometry = step.geometry();
  const Window& window = local.window();
  const Region& region = step.local_region();
  const View start = local.options().start;
  const auto is_start = [&](const Row& row) {
    return geometry.distance(row.point, start) < first_step;
  };
  const auto give_up = [&](const Row& row) {
    refuse("x0 ", row.failed() ? "failed" : "broke a limit",
           " when it was last measured, and no other setting is known to keep every limit, so "
           "a safe run has nowhere to start. Give a safe x0, or correct the measurement or the "
           "limits if they are wrong");
  };
  if (std::ranges::none_of(window, &Row::was_kept)) {
    const auto last = std::find_if(window.rbegin(), window.rend(), is_start);
    if (last != window.rend() && last->broken) give_up(*last);
    if (step.now.pending) return blind_step(step);
    return step.propose(region.toward(geometry, start), Reason::opening);
  }
  const Vector position = region.position();
  const Row& last = window.back();
  const double moved = geometry.distance(last.point, position);
  const bool is_there = step.now.pending || moved < local.radius() + first_step;
  if (last.broken && is_there && !step.now.awaits(Reason::fallback)) {
    const Vector refuge = step.trust_region().safe_set().refuge(position);
    const auto latest = std::span(window).last(std::min(window.size(), tries_at_start));
    const auto is_lost = [&](const Row& row) { return row.broken && is_start(row); };
    if (refuge.empty() && std::ranges::all_of(latest, is_lost)) give_up(last);
    return step.propose(region.toward(geometry, refuge.empty() ? start : refuge), Reason::fallback);
  }
  if (step.now.pending) return {};
  // Knobs that were moved by hand are measured where they stand.
  if (moved > same_place && step.trust_region().safe_set().excess(position) > 0) {
    return step.propose(region.legal(position), Reason::position);
  }
  return {};
}

Proposal keep_safe(Step& step, Proposal proposal) {
  using enum Reason;
  const Reason reason = proposal.reason;
  for (const Reason checked : {opening, position, fallback, summit, probe, repeat}) {
    if (reason == checked) return proposal;
  }
  const Role role = role_of(reason);
  return {step.safe_move(proposal.point), role == Role::exploit   ? summit
                                          : role == Role::explore ? reason
                                                                  : guarded};
}

}  // namespace quadrabo
