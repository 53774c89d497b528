// Decides which readings get a local model, when those are fitted.
#include <algorithm>
#include <tuple>
#include <utility>

#include "base/parallel.hpp"
#include "surrogate/local/landscape.hpp"
#include "surrogate/local/local_models.hpp"

namespace quadrabo {
namespace {

constexpr Size rows_for_a_model = 3;
constexpr double fit_growth = 0.1;  // the part of the window that is new when a fit is due
constexpr Size most_screened = 32;  // rows that come at once, and still have fair forecasts
constexpr Size most_reviews = 6;

// A limit's headroom is its margin over the largest change between neighbouring rows. Those with
// the least are modelled, and so is any that has less than this.
constexpr Size watched_limits = 8;
constexpr double least_headroom = 4;

// A limit is expected to be reached within this distance, until the rows show otherwise.
constexpr double distance_to_limit = 0.3;
constexpr double soaring_change = 3, peak_change = 1.5;  // in the logarithm of the signal
constexpr double outcome_change = 4, most_spreads = 100;

// The root mean square distance from the centre of the rows that show more than the floor.
double typical_distance(const Geometry& geometry, const Window& window, View centre,
                        const Link& link) {
  double sum = 0, count = 0, nearest = 1;
  for (const Row& row : window) {
    const double far = geometry.distance(row.point, centre);
    if (far > 0) nearest = std::min(nearest, far);
    if (link.kind == Link::floored && !(row.values[0] < link.origin - 2 * link.noise)) continue;
    sum += square(far), count += far > 0;
  }
  return std::max(count ? std::sqrt(sum / count) : nearest / 2, 1e-6);
}

// The root mean square distance between each row and the one before.
double typical_step(const Geometry& geometry, const Window& window) {
  double sum = 1e-12;
  for (Size row = 1; row < window.size(); ++row) {
    sum +=
        square(geometry.distance(window[row].point, window[row - 1].point)) / (window.size() - 1);
  }
  return std::sqrt(sum);
}

Vector headrooms(const Geometry& geometry, const Window& window, const std::vector<Limit>& limits) {
  Vector margins(limits.size(), HUGE_VAL), changes(limits.size(), 1e-300);
  for (Size row = 0; row < window.size(); ++row) {
    const Row* nearest = &window[0];
    double least = HUGE_VAL;
    for (Size earlier = 0; earlier < row; ++earlier) {
      const double far = geometry.distance(window[row].point, window[earlier].point);
      if (far < least && window[earlier].kept) least = far, nearest = &window[earlier];
    }
    for (Size i = 0; i < limits.size(); ++i) {  // fmin and fmax pass over what was not measured
      const double value = window[row].told[i + 1];
      margins[i] = std::fmin(margins[i], std::fmin(value - limits[i].low, limits[i].high - value));
      changes[i] = std::fmax(changes[i], std::abs(value - nearest->values[i + 1]));
    }
  }
  for (Size i = 0; i < limits.size(); ++i) margins[i] /= changes[i];
  return margins;
}

}  // namespace

LocalReading LocalModels::make_reading(Size column) const {
  const bool outcome = column == columns();
  return LocalReading({geometry_,
                       column,
                       {outcome ? Link::binary : Link::straight},
                       options_.drifts() && !outcome,
                       outcome || is_limited(column)});
}

void LocalModels::update(const Surrogate* global) {
  if (state_.arrived.empty()) return;
  State next = state_;
  const Size arrived = next.arrived.size();
  for (Row& own : std::exchange(next.arrived, {})) {
    Row& row = next.window.emplace_back(std::move(own));
    row.epoch = window().empty() ? 0 : window().back().epoch;
    if (arrived > most_screened || window().empty()) continue;
    screen_objective(next, global);
    bool is_lone = false;
    for (Size column = 1; is_limited(column) && options_.judges(); ++column) {
      screen_limit(next, column);
      is_lone |= row.is_doubted(column);
    }
    if (is_lone) next.caution = std::max(next.caution - 1 + random_caution, 0.0);
  }
  const bool is_front = !global && options_.lead == options_.never;  // it has no one best
  if (options_.noise != 0.0 && !is_front) screen_best(next.window);
  const Vector old_centre = (state_.window.empty() ? next.window.back() : incumbent()).point;
  Indices kept = rows_to_keep(*geometry_, next.window, capacity_, old_centre, by_age_);
  Window window;
  for (Size row : kept) window.push_back(std::move(next.window[row]));
  next.window = std::move(window);

  next.unfitted += arrived;
  bool refits = next.unfitted >= fit_growth * next.window.size() || next.window.back().broken;
  refits |= choose_readings(next, refits);
  const bool is_new = !state_.readings[0] || (refits && arrived > 1);
  const Vector centre = is_new ? next.window[find_incumbent(next.window, {})].point : old_centre;
  if (refits) next.unfitted = 0;
  Indices modelled;
  for (Size column = 0; column < next.readings.size(); ++column) {
    if (next.readings[column]) modelled.push_back(column);
  }
  const bool in_turns = in_turns_ && arrived == 1;
  const auto period = static_cast<Size>(std::ceil(fit_growth * next.window.size()));
  const auto is_due = [&](Size column) {
    if (!in_turns) return refits;
    const auto& old = state_.readings[column];
    if (!old || old->has_floor() != next.readings[column]->has_floor()) return true;
    const Row& latest = next.window.back();
    if (!latest.broken) return next.seen % period == column % period;
    if (!is_limited(column)) return latest.failed() && column == columns();
    return !std::isnan(latest.told[column]) && !limits_[column - 1].holds(latest.told[column]);
  };
  const double work = modelled.size() * std::pow(next.window.size(), 3) * (refits ? 1 : 0.1);
  parallel_for(modelled.size(), work, [&](Size index) {
    const Size column = modelled[index];
    is_due(column) ? fit(next, column, kept, centre)
                   : next.readings[column]->update(next.window, kept);
  });
  kept = every_row(next.window);
  for (Size column = 0; column <= (options_.judges() ? limits_.size() : 0); ++column) {
    if (next.readings[column]) test_for_change(next, column, centre);
    for (Size round = 0; next.readings[column] && round < most_reviews; ++round) {
      if (!review(next, column, refits && round == 0)) break;
      fit(next, column, kept, centre);
    }
  }
  revise_kept(next);
  next.incumbent = find_incumbent(next.window, next.readings[0]);
  state_ = std::move(next);
}

// Returns whether a model is new.
bool LocalModels::choose_readings(State& next, bool refits) const {
  const Window& window = next.window;
  auto& readings = next.readings;
  bool added = false;
  const auto model = [&](Size column) {
    if (readings[column] || values_of(window, column).size() < rows_for_a_model) return;
    readings[column] = make_reading(column), added = true;
  };
  if (options_.lead == options_.always) model(0);
  for (Size column = limits_.size() + 1; column < columns(); ++column) model(column);
  if (options_.lead != options_.never && !on_peak()) {
    if (const auto floor = find_floor(*geometry_, window, options_.clustered)) {
      model(0), readings[0]->add_floor(*floor), added = true;
    }
  }
  if (!options_.judges() && !readings[0]) return false;

  const Vector room = headrooms(*geometry_, window, limits_);
  Vector sorted = room;
  std::sort(sorted.begin(), sorted.end());
  for (Size i = 0; i < limits_.size(); ++i) {
    const bool among_nearest = sorted.size() <= watched_limits || room[i] < sorted[watched_limits];
    if (room[i] < least_headroom || (among_nearest && (refits || added))) model(i + 1);
    if (refits && !among_nearest && room[i] >= 2 * least_headroom) readings[i + 1].reset();
    const auto [low, high] = limits_[i].loosened(values_of(window, i + 1));
    if (!readings[i + 1] || readings[i + 1]->has_floor() || !(refits || added)) continue;
    // A band whose ends are both near holds a value in place, which is nothing like a loss.
    const double value = window[find_incumbent(window, {})].values[i + 1];
    const bool upper = value - low < high - value || std::isinf(low);
    const auto link = soaring_link(window, i + 1, upper && high < HUGE_VAL ? high : low,
                                   upper && high < HUGE_VAL ? 1 : -1);
    if (link) readings[i + 1]->add_floor(*link), added = true;
  }
  const auto has_failed = [](const Row& row) { return row.failed(); };
  std::any_of(window.begin(), window.end(), has_failed) ? model(columns())
                                                        : readings.back().reset();
  return added;
}

void LocalModels::fit(State& next, Size column, const Indices& kept, View centre) const {
  const Window& window = next.window;
  next.readings[column]->fit(window, kept, centre, [&](const Link& link) -> Expectation {
    const bool floored = link.kind == Link::floored;
    if (link.kind == Link::binary) return {outcome_change, distance_to_limit};
    if (!is_limited(column)) {
      const double far = typical_distance(*geometry_, window, centre, link);
      // A run that follows the optimum travels far, and its values show only what its steps cost.
      const double travel = options_.drifts() ? square(far / typical_step(*geometry_, window)) : 1;
      return {floored ? peak_change : 0, far, std::clamp(travel, 1.0, most_spreads),
              options_.noise};
    }
    if (floored) return {soaring_change, distance_to_limit};
    const auto [low, high] = limits_[column - 1].loosened(values_of(window, column));
    double margin = 0;
    for (const Row& row : window) {
      margin = std::fmax(margin, std::fmin(row.values[column] - low, high - row.values[column]));
    }
    return {std::min(margin, 1e100), distance_to_limit};
  });
}

Size LocalModels::find_incumbent(const Window& window,
                                 const std::optional<LocalReading>& objective) const {
  const Row& latest = window.back();
  const double poor = options_.drifts() ? HUGE_VAL : poor_level(window);
  std::tuple<bool, bool, bool, double, Size> best{true, true, true, HUGE_VAL, window.size() - 1};
  for (Size index = first_current(window.size()); index < window.size(); ++index) {
    const Row& row = window[index];
    if (std::isnan(row.values[0])) continue;
    const double value =
        objective ? objective->best().mean_at(geometry_->in_context(row.point, latest.point),
                                              {latest.time, latest.epoch})
                  : row.values[0];
    best = std::min(best, {!row.kept, row.broken, row.values[0] > poor, value, index});
  }
  return std::get<4>(best);
}

}  // namespace quadrabo
