// Takes rows in, and keeps the state. neighbourhood_fit.cpp decides what to model, and when.
#include "local/neighbourhood.hpp"

#include <algorithm>
#include <numeric>

#include "base/check.hpp"

namespace quadrabo {
namespace {

// A quadratic in 18 knobs has 190 terms. The time of a step grows with the cube of these.
constexpr Size fewest_rows = 200, most_rows = 400, rows_per_knob = 10;
constexpr double largest_number = 1e100;
// What a safe step takes off the wariness. Failures may strike at random, so they wear off sooner.
constexpr double recovery = 1.0 / 100, failure_weight = 0.25;

constexpr Size stride_rows = 10, current_rows = 10;
constexpr double stride_growth = 1.5, shortest_stride = 0.01;

}  // namespace

Neighbourhood::Neighbourhood(LiveOptions options, Size dim, std::vector<Limit> limits, Size memory)
    : options_(std::move(options)),
      dim_(dim),
      capacity_(std::clamp(rows_per_knob * dim, fewest_rows, most_rows)),
      by_age_(memory || options_.drift != Drift::none),
      limits_(std::move(limits)) {
  if (!options_.start.empty()) check_points({options_.start.data(), 1, options_.start.size()}, dim);
  if (options_.safe && options_.start.empty()) refuse("a safe run needs x0");
  if (memory) capacity_ = std::min(capacity_, memory);
  state_.readings.resize(limits_.size() + 2);
}

Row Neighbourhood::make_row(const Arrivals& rows, Size index) const {
  const View point = rows.points[index];
  Row row{.point = Vector(point.begin(), point.end()), .serial = 1.0 * state_.seen + index};
  row.time = options_.drift == Drift::time ? rows.times[index] : row.serial;
  row.broken = rows.failed[index] != 0;
  row.kept = !row.broken;
  for (Size column = 0; column <= limits_.size(); ++column) {
    const double value = rows.values[index][column];
    const double sd = rows.sds.count ? rows.sds[index][column] : 0;
    row.values.push_back(std::clamp(value, -largest_number, largest_number));
    row.sds.push_back(sd > 0 ? std::min(sd, largest_number) : 0);
    if (column == 0 || limits_[column - 1].holds(value)) continue;
    row.kept = false;
    row.broken |= !std::isnan(value);
  }
  row.values.push_back(rows.failed[index] != 0);
  row.sds.push_back(0);
  return row;
}

// Of a long history: its latest rows, and if the system stands still, those near its best one and
// near the start.
Window Neighbourhood::worth_taking(Window rows) const {
  if (rows.size() <= capacity_) return rows;
  Indices all(rows.size());
  std::iota(all.begin(), all.end(), 0);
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
    take_lowest(capacity_ / 2, [&](const Row& row) { return distance(row.point, best); });
    if (!options_.start.empty()) {
      take_lowest(capacity_ / 5,
                  [&](const Row& row) { return distance(row.point, options_.start); });
    }
  }
  std::sort(taken.begin(), taken.end());
  taken.erase(std::unique(taken.begin(), taken.end()), taken.end());
  Window kept;
  for (Size row : taken) kept.push_back(std::move(rows[row]));
  return kept;
}

void Neighbourhood::add(const Arrivals& rows) {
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
      state_.wariness += row.values.back() ? failure_weight : 1;
    } else {
      state_.wariness = std::max(state_.wariness - recovery, 0.0);
    }
    state_.arrived.push_back(std::move(row));
  }
  state_.arrived = worth_taking(std::move(state_.arrived));  // a long table comes in parts
  state_.seen += rows.points.count;
}

Instant Neighbourhood::instant(double time, Size ahead) const {
  const double epoch = window().empty() ? 0 : window().back().epoch;
  if (options_.drift != Drift::time) return {1.0 * state_.seen + ahead, epoch};
  return {std::isfinite(time) ? time : std::max(state_.latest_time, 0.0), epoch};
}

std::pair<double, double> Neighbourhood::nearest_value(Size column, View x) const {
  double least = HUGE_VAL, value = NAN, low = NAN, high = NAN;
  for (const Row& row : window()) {
    const double own = row.values[column], far = distance(row.point, x);
    low = std::fmin(low, own), high = std::fmax(high, own);
    if (far < least && !std::isnan(own)) least = far, value = own;
  }
  return {value, high - low};
}

Size Neighbourhood::first_current(Size end) const {
  return options_.drift == Drift::none ? 0 : end - std::min(end, 2 * dim_ + current_rows);
}

// A little more than the longest of the latest steps into new ground that went well.
double Neighbourhood::stride() const {
  const Window& rows = window();
  double longest = 0;
  for (Size row = rows.size() - std::min(rows.size(), stride_rows); row < rows.size(); ++row) {
    double nearest = HUGE_VAL;
    const bool went_well = !rows[row].broken && !rows[row].disappointing;
    for (Size earlier = first_current(row); earlier < row && went_well; ++earlier) {
      nearest = std::min(nearest, distance(rows[row].point, rows[earlier].point));
    }
    if (nearest < HUGE_VAL) longest = std::max(longest, nearest);
  }
  return std::max(
      {stride_growth * longest, shortest_stride, stride_growth * options_.least_stride});
}

void Neighbourhood::serialize(Serializer& io) {
  State& state = state_;
  const Size seen = state.seen;
  io(state.seen, seen);
  if (state.seen != seen) refuse("the local models' snapshot is of fewer rows");
  for (Window* rows : {&state.window, &state.arrived}) {
    Size count = rows->size();
    io(count, seen);
    rows->resize(count);
    for (Row& row : *rows) {
      io(row.point, dim_);
      io(row.values, state.readings.size()), io(row.sds, state.readings.size());
      io(row.time), io(row.epoch), io(row.serial);
      io(row.kept), io(row.broken), io(row.disappointing);
    }
  }
  io(state.unfitted, seen), io(state.surprises, seen);
  io(state.home, std::max<Size>(state.window.size(), 1) - 1);
  io(state.wariness), io(state.latest_time);
  for (Size column = 0; column < state.readings.size(); ++column) {
    bool modelled = state.readings[column].has_value();
    io(modelled);
    if (io.reads())
      state.readings[column] = modelled ? std::optional(make_reading(column)) : std::nullopt;
    if (modelled) state.readings[column]->serialize(io, state.window);
  }
}

}  // namespace quadrabo
