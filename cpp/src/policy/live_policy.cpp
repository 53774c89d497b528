// The numbers here were set by trials on problems of the kinds in bench/live, with other seeds.
#include "policy/live_policy.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/random.hpp"
#include "local/ladder.hpp"
#include "local/landscape.hpp"
#include "local/scout.hpp"

namespace quadrabo {
namespace {

constexpr Size full_ladder = 11, budget_per_rung = 4, shortest_ladder = 2;
constexpr Size blind_steps = 5;     // a safe run's lowest rungs, before its models can judge a step
constexpr double blind_knobs = 10;  // with more knobs, each moves less in those
constexpr double drifting_top = 0.2;  // the highest rung where the local models go on from there
constexpr double same_place = 1e-9;

// In sds. Under drift every step counts, and elsewhere only where the run ends.
constexpr double still_boldness = 4, drifting_boldness = 1.5;
constexpr Size summit_interval = 8;  // one step in this many measures the summit itself
constexpr double last_part = 0.03;   // of a budget, and so do all of these

// Once a peak promises less than this part of its height, some steps of each round look elsewhere.
constexpr double spent_promise = 0.01;
constexpr Size steps_per_round = 30, wide_steps = 12;
constexpr double no_time_to_look = 0.85;  // from this part of a budget on
constexpr Size search_rows_per_knob = 40, look_candidates = 8;
constexpr double gap_power = 0.75;  // below 1, which would give every scale the same share
constexpr double faint_peak = 3;    // sds of the floor's noise

// A probe moves each knob by about this part of its range, and may cost this part of a peak's
// height.
constexpr double probe_length = 0.1, dearest_probe = 0.1;

Vector position_of(const Domain& domain) {
  Vector position;
  for (const Axis& axis : domain)
    position.push_back(axis.lower < axis.upper ? axis.position : axis.lower);
  return position;
}

Vector clipped(const Ground& ground, Vector x) {
  for (Size knob = 0; knob < x.size(); ++knob) x[knob] = ground.domain[knob].snap(x[knob]);
  return ground.repair ? ground.repair(x) : x;
}

// As much of the straight way back as one step covers.
Vector way_back(const Ground& ground, View refuge) {
  double part = 1;
  for (Size knob = 0; knob < refuge.size(); ++knob) {
    const Axis& axis = ground.domain[knob];
    const double wish = refuge[knob] - axis.position,
                 room = axis.snap(refuge[knob]) - axis.position;
    if (axis.lower < axis.upper && room * wish > 0) part = std::min(part, room / wish);
  }
  Vector x(refuge.size());
  for (Size knob = 0; knob < x.size(); ++knob) {
    x[knob] = std::lerp(ground.domain[knob].position, refuge[knob], part);
  }
  return clipped(ground, x);
}

LiveChoice rung_choice(const LiveStep& step, View start, double size, const char* reason) {
  return {clipped(step.ground, rung_point(step.ground.domain, start, size, step.seed)), reason};
}

// One of a safe run's first steps, which no model can judge yet. So they are tiny, leave the
// coarser discrete knobs alone, and shrink after a violation.
LiveChoice blind_step(const Neighbourhood& near, const LiveStep& step) {
  const Domain& domain = step.ground.domain;
  const bool from_home = !near.window().empty() && near.home().kept &&
                         std::any_of(near.window().begin(), near.window().end(),
                                     [](const Row& row) { return row.broken; });
  const View start = from_home ? near.home().point : near.options().start;
  double size = lowest_rung / std::max(1.0, std::sqrt(start.size() / blind_knobs));
  for (const Row& row : near.window()) size /= 1 + row.broken;
  Vector x = rung_point(domain, start, size, step.seed);
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (std::abs(x[knob] - start[knob]) > 2 * size) x[knob] = start[knob];
  }
  return {clipped(step.ground, x), "opening"};
}

std::optional<LiveChoice> safety_duty(const Neighbourhood& near, const LiveStep& step) {
  const Window& window = near.window();
  const Vector position = position_of(step.ground.domain);
  const auto is_kept = [](const Row& row) { return row.kept; };
  const auto is_start = [&](const Row& row) {
    return distance(row.point, near.options().start) < lowest_rung;
  };
  if (std::none_of(window.begin(), window.end(), is_kept)) {
    const auto last = std::find_if(window.rbegin(), window.rend(), is_start);
    if (last != window.rend() && last->broken) {
      refuse("x0 ", last->values.back() ? "failed" : "broke a limit",
             " when it was measured, and no trial is known to keep every limit, so a safe run has "
             "nowhere to start. Give a safe x0 with change, or amend the trial or the limits if "
             "they are wrong");
    }
    if (step.pending) return blind_step(near, step);
    return LiveChoice{way_back(step.ground, near.options().start), "opening"};
  }
  if (step.pending) return {};
  const Guard guard(near, near.instant(step.time));
  const Row& last = window.back();
  if (last.broken && distance(last.point, position) < near.stride() + lowest_rung) {
    return LiveChoice{way_back(step.ground, guard.refuge(position)->point), "fallback"};
  }
  // Knobs that were moved by hand are measured where they stand.
  if (distance(last.point, position) > same_place && guard.excess(position) > 0) {
    return LiveChoice{clipped(step.ground, position), "position"};
  }
  return {};
}

std::optional<LiveChoice> ladder_duty(const Neighbourhood& near, const LiveStep& step) {
  const LiveOptions& options = near.options();
  const Size index = near.seen() + step.pending;
  const Vector position = position_of(step.ground.domain);
  if (index == 0) return LiveChoice{position, "opening"};
  if (near.on_peak()) return {};
  const Size length = step.budget
                          ? std::clamp(step.budget / budget_per_rung, shortest_ladder, full_ladder)
                          : full_ladder;
  // Each failure is two rungs down.
  Size rung = index - 1;
  for (const Row& row : near.window()) rung -= std::min<Size>(rung, 2 * row.values.back());
  const double size =
      rung_size(rung, length, options.drift == Drift::none ? highest_rung : drifting_top);
  if (options.safe) {
    if (index > blind_steps && near.window().size() >= 3) return {};
  } else if (index > length && (options.drift == Drift::none || near.reading(0))) {
    return {};
  }
  const View start = options.start.empty()
                         ? (near.window().empty() ? position : near.window()[0].point)
                         : options.start;
  return options.safe ? blind_step(near, step)
                      : rung_choice(step, start, std::min(size, highest_rung), "opening");
}

// Of a few points around `start`, at all scales from `lowest` to `highest` per knob, the one that
// lies in the widest gap between the rows.
LiveChoice look_around(const Neighbourhood& near, const LiveStep& step, View start, double lowest,
                       double highest = highest_rung) {
  Random random(~step.seed);
  Vector best, x(start.size());
  double widest = -1;
  for (Size tries = 0; tries < look_candidates; ++tries) {
    const double size = lowest * std::pow(highest / lowest, random.uniform());
    for (Size knob = 0; knob < x.size(); ++knob) x[knob] = start[knob] + size * random.normal();
    x = clipped(step.ground, x);
    double gap = HUGE_VAL;
    for (const Row& row : near.window()) gap = std::min(gap, distance(x, row.point));
    gap /= std::pow(size, gap_power);
    if (gap > widest) widest = gap, best = x;
  }
  return {best, "search"};
}

// Whether the rows show more than noise. A floor can be found in noise, by chance.
bool sees_signal(const Neighbourhood& near, const LiveStep& step) {
  if (near.on_peak()) {
    const LocalModel& model = near.reading(0)->best();
    const Link& link = model.link();
    const double top = link.to_value(model.mean(near.home().point, near.instant(step.time)));
    if (link.kind == Link::floored && link.origin - top > faint_peak * link.noise) return true;
  }
  return !is_flat(near.window(), near.options().start);
}

// While there is no signal, most steps look for one, and later on fewer do.
std::optional<LiveChoice> search_duty(const Neighbourhood& near, const LiveStep& step) {
  const View start = near.options().start;
  if (near.options().safe || start.empty() || near.options().has_cost) return {};
  // A window that has dropped rows may look flat only because the run has converged.
  if (near.seen() > near.capacity()) return {};
  const bool early = near.seen() < search_rows_per_knob * start.size();
  if ((step.number % 4 == 0) == early || sees_signal(near, step)) return {};
  const Row* glimmer = find_glimmer(near.window());
  if (!glimmer || step.number % 8 < 2) return look_around(near, step, start, 3 * lowest_rung);
  const double far =
      std::max(distance(glimmer->point, start) / std::sqrt(start.size()), lowest_rung);
  return look_around(near, step, glimmer->point, far / 5, far / 3);
}

}  // namespace

std::optional<LiveChoice> live_duty(const Neighbourhood& near, const LiveStep& step) {
  if (near.options().safe) {
    if (auto duty = safety_duty(near, step)) return duty;
  } else if (near.options().has_cost && near.options().drift == Drift::none) {
    return {};
  }
  return ladder_duty(near, step);
}

bool climb_is_too_dear(const Neighbourhood& near, const Domain& domain) {
  if (!near.on_peak() || near.options().safe || near.options().drift != Drift::none) return false;
  double price = 0;
  for (const Axis& axis : domain) {
    if (axis.lower < axis.upper) price += probe_length * axis.weight + axis.charge;
  }
  return price > 0 && price > dearest_probe * (near.reading(0)->floor() - near.home().values[0]);
}

std::optional<LiveChoice> live_choice(const Neighbourhood& near, const LiveStep& step) {
  const LiveOptions& options = near.options();
  if (!options.climbs || near.window().empty()) return {};
  const bool drifts = options.drift != Drift::none;
  if (auto search = search_duty(near, step)) return search;
  if (!near.is_modelled()) return {};
  if (drifts && !options.safe && !options.has_cost && !step.pending && !step.attempt) {
    Vector scout = clipped(step.ground, scout_point(near.home().point, ~step.seed));
    if (scout_is_due(near.window(), scout)) return LiveChoice{std::move(scout), "search"};
  }

  const Climb climb(near, step.ground, near.instant(step.time, step.pending));
  const bool alone = !step.pending && !step.attempt;
  const bool ends = step.number <= step.budget && step.number > (1 - last_part) * step.budget;
  const bool stays = alone && (ends || step.number % summit_interval == 0);
  const double boldness = drifts ? drifting_boldness : still_boldness;
  const Vector position = position_of(step.ground.domain);
  for (const bool from_position : {false, true}) {
    const Vector summit = climb.summit(from_position);
    const Vector goal = stays ? summit : climb.probe(summit, boldness, step.seed, !alone);
    const bool may_look =
        !options.safe && !drifts && !stays && step.number % steps_per_round < wide_steps &&
        !(step.number <= step.budget && step.number > no_time_to_look * step.budget);
    if (may_look && climb.promise(summit, goal) < spent_promise) {
      if (step.number % 2) return {};
      return look_around(near, step, summit, highest_rung / 4);
    }
    Vector point = climb.toward(goal);
    // If the guard bars the way to the best row, the run climbs on from where it is.
    if (!options.safe || from_position || distance(point, position) > same_place) {
      return LiveChoice{std::move(point), stays ? "summit" : "probe"};
    }
  }
  return {};
}

}  // namespace quadrabo
