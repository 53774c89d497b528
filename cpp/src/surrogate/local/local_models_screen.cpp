// Decides which measurements are believed. One that is not has NaN in its row's `values`, so that
// no model and no rule sees it. docs/live.md describes the method.
#include "base/statistics.hpp"
#include "surrogate/local/local_models.hpp"
#include "surrogate/observation/outliers.hpp"

namespace quadrabo {
namespace {

// A wrong verdict here costs one step or is soon reviewed, so less evidence will do than in a fit.
constexpr double bar_part = 0.85, least_review_sds = 4;
constexpr Size bar_rows = 24, rows_to_judge = 8, global_rows_to_judge = 12;
constexpr double repeat_distance = 2e-3;
constexpr double suspect_rows = 12;    // for which a row waits for its repeat
constexpr double most_doubted = 0.15;  // of the rows
constexpr double cluster_rows = 6;
constexpr double like_residuals = 0.2;
// A limit creeps once its errors, in sds and each less the first, add up to the second.
constexpr double creep_slack = 0.75, creep_alarm = 8;

double bar_of(View errors) { return bar_part * outlier_bar(errors, 2 * least_outlier_sds); }

// Wild readings come singly. Where several rows close in time seem wrong, it is the model that is.
bool is_among_outliers(const Window& window, const Row& row) {
  const auto is_near_outlier = [&](const Row& other) {
    return other.trust == Trust::outlier && std::abs(other.serial - row.serial) <= cluster_rows;
  };
  return std::ranges::count_if(window, is_near_outlier) >= 2;
}

// 1 if a limit's nearer end is its upper one, and else -1.
double side_of(const Limit& limit, double value) {
  return limit.high - value < value - limit.low ? 1 : -1;
}

}  // namespace

void LocalModels::set_trust(Row& row, Trust trust) const {
  row.trust = trust;
  for (Size column = 0; column < columns(); ++column) {
    if (!is_limited(column)) row.values[column] = trust < Trust::suspect ? row.told[column] : NAN;
  }
}

Row* LocalModels::nearest_other(Window& window, const Row& row, Size column) const {
  Row* nearest = nullptr;
  double least = HUGE_VAL;
  for (Row& other : window) {
    if (&other == &row || std::isnan(other.told[column])) continue;
    const double far = geometry_->distance(other.point, row.point);
    if (far <= least) least = far, nearest = &other;
  }
  return nearest;
}

void LocalModels::screen_objective(State& next, const Surrogate* global) const {
  Window& window = next.window;
  Row& row = window.back();
  const double value = row.told[0];
  if (std::isnan(value)) return;
  double lowest = HUGE_VAL;
  Vector errors;
  for (Row& other : std::span(window).first(window.size() - 1)) {
    if (other.trust == Trust::suspect && geometry_->differ_finely(other.point, row.point) &&
        geometry_->distance(other.point, row.point) < repeat_distance) {
      const bool agrees = std::abs(value - other.told[0]) <
                          like_residuals * std::abs(other.told[0] - other.expected);
      set_trust(other, agrees ? Trust::confirmed : Trust::refuted);
      if (agrees) row.trust = Trust::confirmed;
      if (!agrees) next.streaks[0] = {};
    } else if (other.trust == Trust::suspect && row.serial > other.serial + suspect_rows) {
      set_trust(other, Trust::confirmed);  // the run could not go back there
    }
    if (other.kept && !options_.drifts()) lowest = std::fmin(lowest, other.values[0]);
    if (row.serial <= other.serial + bar_rows) errors.push_back(other.error);
  }

  if (!reading(0)) {  // the global model finds its own outliers, but cannot ask for a repeat
    if (!global || window.size() <= global_rows_to_judge) return;
    const auto [mean, variance] = global->latent(row.point);
    row.error =
        (global->to_latent(value) - mean) / std::sqrt(variance + square(global->latent_noise()));
    row.expected = global->to_value(mean);
    const double bar = outlier_bar(errors, 2 * least_outlier_sds);
    if (row.trust == Trust::usual && row.kept && row.error < -bar &&
        value - lowest < (value - row.expected) / 2) {
      set_trust(row, Trust::suspect);
    }
    return;
  }

  const LocalModel& model = reading(0)->best();
  const Moments forecast = model.forecast(row);
  row.error = model.error(value, row.sds[0], forecast);
  row.expected = model.to_value(forecast.mean);
  // The model bends toward the surprises that it has taken, so the next need be only half as great.
  Streak& streak = next.streaks[0];
  const bool surprises = std::abs(row.error) > bar_of(errors) / (streak.rows > 1 ? 2 : 1);
  row.disappointing = surprises && row.error > 0;
  const bool goes_on = surprises && streak.rows && streak.residual * row.error > 0;
  streak = {goes_on ? streak.rows + 1 : surprises, row.error};
  if (goes_on) {                 // so the model is wrong, or the system has changed
    for (Row& other : window) {  // or two spikes have confirmed each other
      const bool is_undercut =
          row.error > 0 && other.trust == Trust::confirmed &&
          other.told[0] < row.expected + like_residuals * (value - row.expected) &&
          geometry_->distance(other.point, row.point) < radius();
      if (is_undercut) set_trust(other, Trust::outlier);
    }
    Row& before = window.end()[-2];
    if (before.trust == Trust::outlier || before.trust == Trust::suspect)
      set_trust(before, Trust::usual);
  } else if (surprises && row.trust == Trust::usual) {
    const bool tempts = row.error < 0 && row.kept && value < incumbent().told[0];
    set_trust(row, tempts ? Trust::suspect : Trust::outlier);
  }
}

// A violation that nothing foretold, beside a row that kept the limit, may be a spike or a cliff.
// Either would spoil the model, so it is left to the safe set, which keeps away from it.
void LocalModels::screen_limit(State& next, Size column) const {
  Row& row = next.window.back();
  const Limit& limit = limits_[column - 1];
  const double value = row.told[column], side = side_of(limit, value);
  if (std::isnan(value) || next.window.size() < 2) return;
  Streak& streak = next.streaks[column];
  bool surprises = options_.safe;
  if (reading(column)) {
    const LocalModel& model = reading(column)->best();
    const Moments forecast = model.forecast(row);
    const double error = model.error(value, row.sds[column], forecast);
    const double residual = value - model.to_value(forecast.mean);
    surprises = std::abs(error) > bar_of({}) / (streak.rows ? 2 : 1);
    const bool goes_on = surprises && streak.rows && streak.residual * residual > 0;
    const bool repeats = std::abs(residual - streak.residual) < like_residuals * std::abs(residual);
    const double creep =
        std::clamp(side * error, -least_outlier_sds, least_outlier_sds) - creep_slack;
    streak = {goes_on ? streak.rows + 1 : surprises, residual, std::max(streak.creep + creep, 0.0)};
    streak.jumps = goes_on && (repeats || streak.rows > 2);
    streak.creeps = streak.creep > creep_alarm;
  }
  if (streak.jumps) {
    for (Row& own : std::span(next.window).last(std::min(streak.rows, next.window.size()))) {
      own.values[column] = own.told[column];
    }
  } else if (Row* nearest =
                 limit.holds(value) ? nullptr : nearest_other(next.window, row, column)) {
    if (!limit.holds(nearest->told[column]) && streak.rows < 2) {
      nearest->values[column] = nearest->told[column];
    } else if (surprises) {
      row.values[column] = NAN;
    }
  }
}

void LocalModels::screen_best(Window& window) const {
  // Where one lone best has proved true and none false, the next is most likely a real gain too.
  const auto has = [&](Trust trust) { return std::ranges::count(window, trust, &Row::trust) > 0; };
  if (has(Trust::confirmed) && !has(Trust::refuted)) return;
  Row* best = nullptr;
  for (Row& row : window) {
    if (row.values[0] < (best ? best->values[0] : HUGE_VAL)) best = &row;
  }
  if (!best || best->trust != Trust::usual || !best->kept) return;
  Vector values;  // another choice may well be far better
  for (const Row& row : window) {
    if (!std::isnan(row.values[0]) && geometry_->differ_finely(row.point, best->point))
      values.push_back(row.values[0]);
  }
  if (const std::optional<double> next_best = lone_lowest(values)) {
    best->expected = *next_best;
    set_trust(*best, Trust::suspect);
  }
}

bool LocalModels::review(State& next, Size column, bool readmits) const {
  Window& window = next.window;
  const LocalModel& model = next.readings[column]->best();
  const View errors = model.errors();
  if (errors.size() < rows_to_judge) return false;
  // Outliers that a fit has taken for noise make all errors look small, their own too.
  const double bar = bar_part * outlier_bar(errors, least_review_sds);
  Row* worst = nullptr;
  double largest = bar;
  bool changed = false;
  const Size streak = next.streaks[column].rows > 1 ? next.streaks[column].rows : 0;
  for (Size index = 0; index + streak < window.size(); ++index) {
    Row& row = window[index];
    if (column == 0 && readmits && row.trust == Trust::outlier &&
        std::abs(model.error(row.told[0], row.sds[0], model.forecast(row))) < 0.75 * bar) {
      set_trust(row, Trust::usual), changed = true;
    }
    if (!(std::abs(errors[index]) > largest)) continue;
    const auto holds = [&](const Row& own) { return limits_[column - 1].holds(own.told[column]); };
    if (column == 0 ? row.trust == Trust::usual && !is_among_outliers(window, row)
                    : !holds(row) && holds(*nearest_other(window, row, column))) {
      worst = &row, largest = std::abs(errors[index]);
    }
  }
  // If many rows seem wrong, it is the model that is.
  const auto doubted =
      std::ranges::count_if(window, [&](const Row& row) { return row.is_doubted(column); });
  if (doubted > most_doubted * window.size()) return changed;
  if (worst && column == 0) set_trust(*worst, Trust::outlier);
  if (worst && column > 0) worst->values[column] = NAN;
  return worst || changed;
}

}  // namespace quadrabo
