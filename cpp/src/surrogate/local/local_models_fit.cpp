// Decides which readings get a local model, when those are fitted, and whether the system jumped.
#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/parallel.hpp"
#include "surrogate/local/landscape.hpp"
#include "surrogate/local/local_models.hpp"

namespace quadrabo {
namespace {

constexpr Size rows_for_a_model = 3;
constexpr double fit_growth = 0.1;  // the part of the window that is new when a fit is due
constexpr double astonishing_sds = 3.5;
constexpr Size surprises_for_a_jump = 3;  // fewer may be outliers
constexpr double jump_evidence = 3;       // in log density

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
      const double value = window[row].values[i + 1];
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

void LocalModels::update() {
  if (state_.arrived.empty()) return;
  State next = state_;
  count_surprises(next);
  const Size arrived = next.arrived.size();
  for (Row& row : next.arrived) next.window.push_back(std::move(row));
  next.arrived.clear();
  const Vector old_centre = (state_.window.empty() ? next.window.back() : incumbent()).point;
  const Indices kept = rows_to_keep(*geometry_, next.window, capacity_, old_centre, by_age_);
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
  const bool in_turns = in_turns_ && arrived == 1 && !next.window.back().broken;
  const auto period = static_cast<Size>(std::ceil(fit_growth * next.window.size()));
  const auto is_due = [&](Size column) {
    if (!in_turns) return refits;
    const auto& old = state_.readings[column];
    return !old || old->has_floor() != next.readings[column]->has_floor() ||
           next.seen % period == column % period;
  };
  const double work = modelled.size() * std::pow(next.window.size(), 3) * (refits ? 1 : 0.1);
  parallel_for(modelled.size(), work, [&](Size index) {
    const Size column = modelled[index];
    is_due(column) ? fit(next, column, kept, centre)
                   : next.readings[column]->update(next.window, kept);
  });
  if (next.surprises >= surprises_for_a_jump) try_jump(next, centre);
  next.incumbent = find_incumbent(next.window, next.readings[0]);
  state_ = std::move(next);
}

void LocalModels::count_surprises(State& next) const {
  const double epoch = window().empty() ? 0 : window().back().epoch;
  for (Row& row : next.arrived) {
    row.epoch = epoch;
    if (!options_.drifts() || !reading(0) || std::isnan(row.values[0])) continue;
    const LocalModel& model = reading(0)->best();
    const auto [mean, variance] = model.forecast(row);
    const Site site = model.link().first_site(row.values[0], row.sds[0]);
    // The model bends toward the first surprise, so those after it need be only half as great.
    const double bar = next.surprises ? astonishing_sds / 2 : astonishing_sds;
    const bool foreseen = square((site.value - mean) / bar) < variance + site.variance;
    row.disappointing = !foreseen && site.value > mean;
    next.surprises = foreseen ? 0 : next.surprises + 1;
  }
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
    const auto [low, high] = limits_[i];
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
    const auto [low, high] = limits_[column - 1];
    double margin = 0;
    for (const Row& row : window) {
      margin = std::fmax(margin, std::fmin(row.values[column] - low, high - row.values[column]));
    }
    return {std::min(margin, 1e100), distance_to_limit};
  });
}

// Starts a new epoch with the run of surprises, if the objective is then explained better.
void LocalModels::try_jump(State& next, View centre) const {
  Indices all(next.window.size());
  std::iota(all.begin(), all.end(), 0);
  const Size count = std::min(std::exchange(next.surprises, 0), all.size() - 1);
  State jumped = next;
  for (Size row = all.size() - count; row < all.size(); ++row) ++jumped.window[row].epoch;
  for (int round = 0; round < 2; ++round) fit(next, 0, all, centre), fit(jumped, 0, all, centre);
  const auto score = [](const State& state) { return state.readings[0]->best().evidence(); };
  if (!(score(jumped) > score(next) + jump_evidence)) return;
  for (Size column = 1; column < jumped.readings.size(); ++column) {
    if (jumped.readings[column]) fit(jumped, column, all, centre);
  }
  next = std::move(jumped);
}

Size LocalModels::find_incumbent(const Window& window,
                                 const std::optional<LocalReading>& objective) const {
  const Row& latest = window.back();
  std::tuple<bool, bool, double, Size> best{true, true, HUGE_VAL, window.size() - 1};
  for (Size index = first_current(window.size()); index < window.size(); ++index) {
    const Row& row = window[index];
    if (std::isnan(row.values[0])) continue;
    const double value =
        objective ? objective->best().mean_at(geometry_->in_context(row.point, latest.point),
                                              {latest.time, latest.epoch})
                  : row.values[0];
    best = std::min(best, {!row.kept, row.broken, value, index});
  }
  return std::get<3>(best);
}

}  // namespace quadrabo
