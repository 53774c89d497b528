// The first few points, before a model has anything to learn from.
#include "base/random.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

constexpr Size shortest_design = 2, budget_per_point = 4;
constexpr Size longest_hypercube = 10, hypercube_with_cost = 4, longest_widening = 11;
constexpr Size discrete_hypercube = 5;
constexpr double costly_step = 0.1;    // of a knob's range: a move of the design that has a cost
constexpr double drifting_step = 0.2;  // the widest, where the local models go on from there
constexpr Size blind_steps = 5;
constexpr double blind_knobs = 10;  // with more knobs, each moves less in those

Size within_budget(Size planned, Size budget) {
  return budget ? std::clamp(budget / budget_per_point, shortest_design, planned) : planned;
}

Size hypercube_length(const Step& step) {
  const Models& models = step.models;
  if (models.objective().is_fixed()) return 0;  // its prior is given
  const Size longest = step.geometry().is_discrete() ? discrete_hypercube : longest_hypercube;
  const Size free = std::min(longest, 2 * models.dim() + 2);
  return within_budget(models.options().has_cost ? hypercube_with_cost : free, step.now.budget);
}

// Row `index` of the run's Latin hypercube of `length` rows.
void hypercube_row(std::uint64_t run_seed, Size length, Size index, Span x) {
  Random random(run_seed);
  std::array<double, longest_hypercube> column;
  for (double& coordinate : x) {
    for (Size row = 0; row < length; ++row) {
      column[row] = (row + random.uniform()) / length;
      std::swap(column[row], column[random.next() % (row + 1)]);
    }
    coordinate = column[index];
  }
}

// Entry `index` of an endless list that has each number below `count` once before any repeats.
Size shuffled(std::uint64_t seed, Size count, Size index) {
  Random random(seed * 0x9e3779b97f4a7c15 + index / count);
  Indices order(count);
  for (Size place = 0; place < count; ++place) {
    order[place] = place;
    std::swap(order[place], order[random.next() % (place + 1)]);
  }
  return order[index % count];
}

// Every free knob is between half of `size` and all of it away from `start`. A discrete knob moves
// by one level, with the chance that makes up for that.
Vector point_around(const Domain& domain, View start, double size, std::uint64_t seed) {
  Random random(seed);
  Vector x(start.begin(), start.end());
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = domain[knob];
    double step = size * (1 + random.uniform()) / 2 * (random.next() % 2 ? 1 : -1);
    if (!(0 <= x[knob] + step && x[knob] + step <= 1)) step = -step;
    x[knob] = axis.lower < axis.upper ? std::clamp(x[knob] + step, 0.0, 1.0) : axis.lower;
    if (!axis.levels || axis.lower == axis.upper) continue;
    const Vector& levels = *axis.levels;
    const auto above = std::lower_bound(levels.begin() + 1, levels.end() - 1, x[knob]);
    x[knob] = std::lerp(above[-1], *above, random.uniform()) < x[knob] ? *above : above[-1];
  }
  return x;
}

}  // namespace

// It is tiny, leaves the coarser discrete knobs alone, and shrinks after a violation.
Proposal blind_step(Step& step) {
  const LocalModels& local = step.local();
  const Region& region = step.local_region();
  const auto broken = std::ranges::count_if(local.window(), &Row::broken);
  const View start =
      broken && local.incumbent().kept ? local.incumbent().point : local.options().start;
  const double size =
      std::ldexp(first_step, -broken) / std::max(1.0, std::sqrt(start.size() / blind_knobs));
  Vector x = point_around(region.domain, start, size, step.search.seed());
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (std::abs(x[knob] - start[knob]) > 2 * size) x[knob] = start[knob];
  }
  // A rule or a list may leave nothing that near. The nearest other point must then be within the
  // safe set's radius.
  const Geometry& geometry = step.geometry();
  x = region.legal(x);
  const auto is_start = [&](View point) { return geometry.distance(point, start) < same_place; };
  if (region.candidates && is_start(x)) {
    const auto is_tried = [&](View point) {
      return is_start(point) || std::ranges::any_of(local.window(), [&](const Row& row) {
               return geometry.distance(row.point, point) < same_place;
             });
    };
    x = region.unused(start, is_tried).value_or(x);
  }
  const bool is_far = region.is_restricted() && geometry.distance(x, start) > largest_safe_radius;
  return step.propose(is_far ? region.legal(start) : x, Reason::opening);
}

std::optional<Proposal> widening_design(Step& step) {
  const LocalModels& local = step.local();
  const LocalOptions& options = local.options();
  const Window& window = local.window();
  const Size asked = local.seen() + step.now.pending;
  const Size index =
      asked - std::min<Size>(asked, std::ranges::count(step.now.latest, Reason::repeat));
  const Size length = within_budget(longest_widening, step.now.budget);
  const bool is_over = options.safe ? index > blind_steps && window.size() >= 3
                                    : index > length && (!options.drifts() || local.reading(0));
  if (is_over || local.on_peak()) return {};
  const Region& region = step.local_region();
  const Vector position = region.position();
  if (index == 0) return step.propose(position, Reason::opening);
  if (options.safe) return blind_step(step);

  // The steps grow geometrically, and each failure takes two of them back.
  const double place = index - 1.0 - 2 * std::ranges::count_if(window, &Row::failed);
  const double widest = options.drifts() ? drifting_step : widest_step;
  const double size =
      first_step * std::pow(widest / first_step, std::max(place, 0.0) / (length - 1));
  const View start = !options.start.empty() ? options.start
                     : window.empty()       ? position
                                            : window[0].point;
  Vector x = point_around(region.domain, start, std::min(size, widest_step), step.search.seed());
  // On coarse levels, that may move nothing. The least move is then one level of one knob.
  Random random(~step.search.seed());
  for (Size tries = 0; tries < 4 * x.size() && std::ranges::equal(x, start); ++tries) {
    const Size knob = random.next() % x.size();
    const Knob& kind = step.geometry()[knob];
    const double side = random.next() % 2 ? 1 : -1;
    if (kind.is_ordered()) x[knob] = region.domain[knob].snap(start[knob] + side * kind.least_gap);
  }
  // A jump of a coarse knob would pass for a peak.
  for (Size knob = 0; knob < x.size() && options.lead == options.on_peaks; ++knob) {
    if (!step.geometry()[knob].is_fine()) x[knob] = start[knob];
  }
  return step.propose(region.legal(x), Reason::opening);
}

bool needs_design(const Step& step) {
  const Size length = hypercube_length(step), known = step.models.objective().size();
  const Size asked = std::max(known, step.models.size()) + step.now.pending;  // failures count
  return known < length && (asked < length || known < shortest_design);
}

std::optional<Proposal> space_filling_design(Step& step) {
  if (!needs_design(step)) return {};
  const Situation& now = step.now;
  const bool is_first = now.number == 1 && step.models.size() == 0;
  const bool has_choice = std::ranges::any_of(step.geometry().knobs(), &Knob::choices);
  if (is_first && (step.search.region().placed || !(has_choice || step.geometry().is_discrete())))
    return step.propose(step.search.here(), Reason::opening);
  const Region& region = step.search.region();
  const Span x = step.search.scratch();
  Random random(step.search.seed());
  for (double& coordinate : x) coordinate = random.uniform();
  const Size index = now.number - 1 + now.discarded, length = hypercube_length(step);
  if (index < length) hypercube_row(now.seed, length, index, x);
  if (is_first) std::ranges::fill(x, 0.5);
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Size count = step.geometry()[knob].choices;
    if (count) x[knob] = (shuffled(now.seed + knob, count, index) + 0.5) / count;
  }
  if (is_first || !step.models.options().has_cost || step.models.failures()) {
    region.spread(step.geometry(), x);
    return Proposal{x, Reason::opening};
  }
  for (Size knob = 0; knob < x.size(); ++knob) {
    const Axis& axis = region.domain[knob];
    x[knob] = std::clamp(axis.position + costly_step * (2 * x[knob] - 1), axis.lower, axis.upper);
  }
  return Proposal{x, Reason::opening};
}

}  // namespace quadrabo
