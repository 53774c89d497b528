// Takes rows in, and keeps the state. local_models_fit.cpp decides what to model, and when.
#include "surrogate/local/local_models.hpp"

#include <algorithm>

#include "surrogate/observation/failures.hpp"

namespace quadrabo {
namespace {

// A quadratic in 18 knobs has 190 terms. The time of a step grows with the cube of these.
constexpr Size fewest_rows = 200, most_rows = 400, rows_per_knob = 10;
constexpr double largest_number = 1e100;
// What a safe step takes off the caution.
constexpr double recovery = 1.0 / 100;

constexpr double local_risk = 0.16;     // of failure
constexpr double snapshot_layout = -3;  // no count of rows, with which the first one began

constexpr Size radius_rows = 10, current_rows = 10;
constexpr double radius_growth = 1.5, shortest_radius = 0.01;

}  // namespace

LocalModels::LocalModels(LocalOptions options, std::shared_ptr<const Geometry> geometry,
                         std::vector<Limit> limits, Size columns, Size memory)
    : options_(std::move(options)),
      geometry_(std::move(geometry)),
      capacity_(std::clamp(rows_per_knob * geometry_->dim(), fewest_rows, most_rows)),
      by_age_(memory || options_.drifts()),
      limits_(std::move(limits)) {
  if (memory) capacity_ = std::min(capacity_, memory);
  state_.readings.resize(columns + 1), state_.streaks.resize(columns + 1);
}

Row LocalModels::make_row(const Measurements& rows, Size index) const {
  const View point = rows.points[index];
  Row row{.point = Vector(point.begin(), point.end())};
  row.serial = 1.0 * state_.seen + index;
  row.time = options_.drift == Drift::time ? rows.times[index] : row.serial;
  row.broken = rows.failed[index] != 0;
  row.kept = !row.broken;
  for (Size column = 0; column < columns(); ++column) {
    const double value = rows.values[index][column];
    const double sd = rows.sds.count ? rows.sds[index][column] : 0;
    row.values.push_back(std::clamp(value, -largest_number, largest_number));
    row.sds.push_back(sd > 0 ? std::min(sd, largest_number) : 0);
    if (!is_limited(column) || limits_[column - 1].holds(value)) continue;
    row.kept = false;
    row.broken |= !std::isnan(value);
  }
  row.values.push_back(outcome_of(rows.failed[index]));
  row.sds.push_back(0);
  row.told = row.values, row.was_kept = row.kept;
  return row;
}

// Of a long history: its latest rows, and if the system stands still, those near its best one and
// near the start.
Window LocalModels::worth_taking(Window rows) const {
  if (rows.size() <= capacity_) return rows;
  Indices all = every_row(rows);
  Indices taken;
  const auto take_lowest = [&](Size count, const auto& key) {
    Vector keys(all.size());
    for (Size row : all) keys[row] = key(rows[row]);
    std::nth_element(all.begin(), all.begin() + count, all.end(),
                     [&](Size a, Size b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
    taken.insert(taken.end(), all.begin(), all.begin() + count);
  };
  take_lowest(by_age_ ? capacity_ : capacity_ / 4, [](const Row& row) { return -row.time; });
  if (!by_age_) {
    take_lowest(1, [](const Row& row) {
      return row.kept && !std::isnan(row.values[0]) ? row.values[0] : HUGE_VAL;
    });
    const View best = rows[taken.back()].point;
    take_lowest(capacity_ / 2,
                [&](const Row& row) { return geometry_->distance(row.point, best); });
    if (!options_.start.empty()) {
      take_lowest(capacity_ / 5,
                  [&](const Row& row) { return geometry_->distance(row.point, options_.start); });
    }
  }
  std::sort(taken.begin(), taken.end());
  taken.erase(std::unique(taken.begin(), taken.end()), taken.end());
  Window kept;
  for (Size row : taken) kept.push_back(std::move(rows[row]));
  return kept;
}

void LocalModels::add(const Measurements& rows) {
  if ((options_.drift == Drift::time && rows.times.size() != rows.points.count) ||
      (!rows.trusted.empty() && rows.trusted.size() != rows.points.count)) {
    refuse("the times or the marks of trust differ in number from the points");
  }
  for (Size index = 0; index < rows.points.count; ++index) {
    Row row = make_row(rows, index);
    // A row whose time was not recorded counts as made right after the one before.
    if (!std::isfinite(row.time)) row.time = std::max(state_.latest_time, 0.0);
    state_.latest_time = std::max(state_.latest_time, row.time);
    if (row.broken && (rows.trusted.empty() || rows.trusted[index])) {
      state_.caution += row.failed() ? random_caution : 1;
    } else {
      state_.caution = std::max(state_.caution - recovery, 0.0);
    }
    state_.arrived.push_back(std::move(row));
  }
  state_.arrived = worth_taking(std::move(state_.arrived));  // a long table comes in parts
  state_.seen += rows.points.count;
}

void LocalModels::set_time(double time, Size ahead) {
  if (options_.drift != Drift::time) time = 1.0 * state_.seen + ahead;
  if (!std::isfinite(time)) time = std::max(state_.latest_time, 0.0);
  for (std::optional<LocalReading>& reading : state_.readings) {
    if (reading) reading->set_instant({time, window().back().epoch});
  }
}

std::vector<Bound> LocalModels::bounds() const {
  std::vector<Bound> found;
  for (Size i = 0; i < limits_.size(); ++i) {
    if (!reading(i + 1)) continue;
    const auto [low, high] = limits_[i].loosened(values_of(window(), i + 1));
    for (const LocalModel* model : reading(i + 1)->credible()) {
      for (const Bound bound : {Bound{model, high, 1, i + 1}, {model, low, -1, i + 1}}) {
        const Link& link = model->link();
        const bool toward_floor = link.kind == Link::floored && bound.side * link.scale < 0;
        if (std::isfinite(bound.limit) && !toward_floor) found.push_back(bound);
      }
    }
  }
  if (const std::optional<LocalReading>& outcome = state_.readings.back()) {
    Matrix points(0, geometry_->dim());
    for (const Row& row : window()) points.append(one_row(row.point));
    const Vector outcomes = values_of(window(), columns());
    found.push_back(failure_bound(outcome->best(), points, outcomes, local_risk));
  }
  return found;
}

std::pair<double, double> LocalModels::nearest_value(Size column, View x) const {
  std::pair least(x.size() + 1, HUGE_VAL);
  double value = NAN, low = NAN, high = NAN;
  for (const Row& row : window()) {
    const double own = row.values[column];
    const std::pair far(geometry_->other_choices(row.point, x), geometry_->distance(row.point, x));
    low = std::fmin(low, own), high = std::fmax(high, own);
    if (far < least && !std::isnan(own)) least = far, value = own;
  }
  return {value, high - low};
}

Size LocalModels::first_current(Size end) const {
  return options_.drifts() ? end - std::min(end, 2 * geometry_->dim() + current_rows) : 0;
}

// A little more than the longest of the latest steps into new ground that went well.
double LocalModels::radius() const {
  const Window& rows = window();
  double longest = 0;
  for (Size row = rows.size() - std::min(rows.size(), radius_rows); row < rows.size(); ++row) {
    double nearest = HUGE_VAL;
    const bool went_well = !rows[row].broken && !rows[row].disappointing;
    for (Size earlier = first_current(row); earlier < row && went_well; ++earlier) {
      nearest = std::min(nearest, geometry_->distance(rows[row].point, rows[earlier].point));
    }
    if (nearest < HUGE_VAL) longest = std::max(longest, nearest);
  }
  return std::max(
      {radius_growth * longest, shortest_radius, radius_growth * options_.least_radius});
}

void LocalModels::serialize(Serializer& io) {
  State& state = state_;
  io.constant(snapshot_layout), io.constant(state.seen);
  for (Window* rows : {&state.window, &state.arrived}) {
    io.list(*rows, [&](Row& row) {
      io.numbers(row.point, geometry_->dim());
      io.numbers(row.values, state.readings.size()), io.numbers(row.sds, state.readings.size());
      io.numbers(row.told, state.readings.size());
      io(row.time, row.epoch, row.serial, row.trust, row.expected, row.error);
      io(row.was_kept, row.kept, row.broken, row.disappointing);
    });
  }
  io(state.unfitted, state.incumbent, state.caution, state.latest_time);
  for (Streak& streak : state.streaks) io(streak.rows, streak.residual, streak.creep);
  io.require(state.incumbent < std::max<Size>(state.window.size(), 1));
  for (Size column = 0; column < state.readings.size(); ++column) {
    bool modelled = state.readings[column].has_value();
    io(modelled);
    io.require(!modelled || !state.window.empty());
    if (io.reads())
      state.readings[column] = modelled ? std::optional(make_reading(column)) : std::nullopt;
    if (modelled) state.readings[column]->serialize(io, state.window);
  }
}

}  // namespace quadrabo
