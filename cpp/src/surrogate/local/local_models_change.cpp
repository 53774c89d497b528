// Whether the system has changed, and which old rows then still vouch for their settings.
#include <algorithm>
#include <utility>

#include "surrogate/local/local_models.hpp"

namespace quadrabo {
namespace {

constexpr Size surprises_for_a_jump = 3;  // fewer may be outliers
constexpr double change_evidence = 3;     // in log density

}  // namespace

// The reading is modelled as drifting, and after a jump as in a new epoch from the run of surprises
// on. That stays if it explains the rows better.
void LocalModels::test_for_change(State& next, Size column, View centre) const {
  Streak& streak = next.streaks[column];
  if (column == 0) streak.jumps = options_.drifts() && streak.rows >= surprises_for_a_jump;
  if (!streak.jumps && !streak.creeps) return;
  const Streak found = std::exchange(streak, {});
  if (!found.jumps && next.readings[column]->best().drifts()) return;

  State changed = next;
  changed.readings[column]->let_drift();
  for (Row& row : std::span(changed.window).last(std::min(found.rows, next.window.size() - 1))) {
    row.epoch += found.jumps;
  }
  const Indices all = every_row(next.window);
  for (int round = 0; round < 2; ++round)
    fit(next, column, all, centre), fit(changed, column, all, centre);
  const auto score = [&](const State& state) {
    const LocalModel& model = state.readings[column]->best();
    return column == 0 ? model.evidence() : model.score();
  };
  if (!(score(changed) > score(next) + change_evidence)) return;
  for (Size other = 0; other < changed.readings.size() && found.jumps; ++other) {
    if (other != column && changed.readings[other]) fit(changed, other, all, centre);
    changed.streaks[other] = {};
  }
  next = std::move(changed);
}

void LocalModels::revise_kept(State& next) const {
  Window& window = next.window;
  for (Row& row : window) row.kept = row.was_kept;
  if (std::ranges::none_of(window, &Row::broken)) return;
  const Row& latest = window.back();
  for (Size column = 1; is_limited(column); ++column) {
    if (!next.readings[column] || !next.readings[column]->best().drifts()) continue;
    const LocalModel& model = next.readings[column]->best();
    for (Row& row : std::span(window).first(window.size() - 1)) {
      const double now = model.to_value(model.mean_at(row.point, {latest.time, latest.epoch}));
      row.kept &= limits_[column - 1].holds(now);
    }
  }
}

}  // namespace quadrabo
