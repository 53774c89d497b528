#include "policy/models.hpp"

#include <utility>

#include "base/check.hpp"
#include "policy/terms.hpp"

namespace quadrabo {
namespace {

constexpr double largest_value = 1e300;  // so that differences of values stay finite
// The chance of failure that is put up with, above that of the safest of the recent successes.
constexpr double accepted_risk = 0.3;
constexpr Size recent_outcomes = 32;
constexpr Size small_table = 1024;  // rows whose memory is kept for the next ones

// A model of failures that strike at random fits chance patterns, and would hold the search back.
// It is set aside while it foresees this many outcomes clearly worse than their mean would, unless
// the failures lie together: along the edge of a region that fails, a good model errs often too.
constexpr Size outcomes_to_judge = 30;
constexpr double least_skill = -0.1;
constexpr Size outcomes_to_compare = 100;

// Whether trials end as their nearest earlier one did, more often than chance gives by one sd.
bool lie_together(Rows points, View outcomes) {
  const Size count = outcomes.size(), first = count - std::min(count, outcomes_to_compare);
  double mean = 0, agreement = 0, variance = 0;
  for (Size row = first; row < count; ++row) mean += outcomes[row] / (count - first);
  for (Size row = first + 1; row < count; ++row) {
    double nearest = HUGE_VAL, neighbour = 0;
    for (Size earlier = first; earlier < row; ++earlier) {
      double distance = 0;
      for (Size knob = 0; knob < points.width; ++knob) {
        distance += square(points[row][knob] - points[earlier][knob]);
      }
      if (distance < nearest) nearest = distance, neighbour = outcomes[earlier] - mean;
    }
    agreement += (outcomes[row] - mean) * neighbour;
    variance += (1 - square(mean)) * square(neighbour);
  }
  return agreement > std::sqrt(variance);
}

bool foresees(const Surrogate& model, Rows points, View outcomes) {
  return model.forecasts().size() < outcomes_to_judge || !(model.skill().r2 < least_skill) ||
         lie_together(points, outcomes);
}

}  // namespace

Models::Models(CampaignOptions options)
    : options_(std::move(options)),
      elite_(options_.objective.dim),
      scores_(0, options_.references.size()),
      archive_(scores_.cols()),
      pending_(0, options_.objective.dim) {
  if (parts() && options_.objective.features) refuse("given features model only one objective");
  // A cost is weighed against the objective in the user's units, which a warp would bend.
  options_.objective.warp &= !options_.has_cost;
  if (options_.live) {
    options_.live->has_cost = options_.has_cost;
    near_.emplace(*options_.live, options_.objective.dim, options_.limits,
                  options_.objective.memory);
    // Under drift the global model only describes the system, and must not grow with the history.
    if (options_.live->drift != Drift::none) options_.objective.memory = near_->capacity();
  }
  if (options_.limits.size() > few_limits && !judges_locally()) {
    bank_.emplace(options_.limits, options_.objective.memory);
  }
  readings_.reserve(columns() + 1);  // terms refer to the models
  readings_.push_back({Surrogate(options_.objective)});
  for (const Limit& limit : options_.limits) readings_.push_back({hazard_model(limit)});
  while (readings_.size() < columns()) readings_.push_back({Surrogate(options_.objective)});
  keeps_rows_ = options_.keeps_rows || options_.limits.size() || objective().needs_rows();
  points_ = Matrix(0, dim());
}

Size Models::parts() const {
  return options_.formula ? options_.formula->width() : options_.references.size();
}

Size Models::part_column(Size index) const {
  return has_tradeoff() && index == 0 ? 0 : columns() - parts() + index;
}

Surrogate Models::hazard_model(Limit limit) const {
  const ModelOptions& like = objective().options();
  return Surrogate({.dim = like.dim, .choices = like.choices, .warp = false, .memory = like.memory},
                   limit);
}

Data Models::data(const Reading& reading) const {
  if (&reading == readings_.data() + columns()) {
    return {.table = points_, .values = outcomes_};
  }
  return {points_, reading.places, reading.values, reading.sds, reading.dropped};
}

void Models::add(const Measurements& rows) {
  const Size count = rows.points.count, first = points_.rows();
  check_points(rows.points, dim());
  if (rows.values.count != count || rows.failed.size() != count ||
      (rows.sds.count && (rows.sds.count != count || rows.sds.width != rows.values.width)) ||
      rows.values.width != columns()) {
    refuse("the measurements differ in shape from their points");
  }
  if (near_)
    near_->add({rows.points, rows.values, rows.sds, rows.failed, rows.times, rows.trusted});
  points_.append(rows.points);
  for (Size row = 0; row < count; ++row) {
    const View values = rows.values[row];
    bool met = !std::isnan(values[0]);
    for (Size i = 0; i < values.size(); ++i) {
      met &= i == 0 || i > options_.limits.size() || options_.limits[i - 1].holds(values[i]);
      if (std::isnan(values[i])) continue;
      readings_[i].places.push_back(first + row);
      readings_[i].values.push_back(std::clamp(values[i], -largest_value, largest_value));
      const double sd = rows.sds.count && rows.sds[row][i] > 0 ? rows.sds[row][i] : 0;
      if (sd == 0 && readings_[i].sds.empty()) continue;
      readings_[i].sds.resize(readings_[i].values.size());
      readings_[i].sds.back() = sd;
    }
    outcomes_.push_back(rows.failed[row] ? 1 : -1);
    ranks_.push_back(met ? values[0] : HUGE_VAL);
    elite_.offer(rows.points[row], ranks_.back());
    if (has_tradeoff()) {
      scores_.resize_rows(first + row + 1);
      const Span score = scores_[first + row];
      for (Size j = 0; j < parts(); ++j) score[j] = met ? values[part_column(j)] : NAN;
      archive_.offer(first + row, score);
    }
    failures_ += rows.failed[row] != 0;
  }
  if (failures_ && keeps_rows_ && !judges_locally() && readings_.size() == columns()) {
    readings_.push_back({hazard_model({})});
  }
}

void Models::reserve(Size rows) {
  const Size held = points_.rows(), room = held + rows + small_table;
  points_.resize_rows(room);
  points_.resize_rows(held);
  outcomes_.reserve(room), ranks_.reserve(room);
  for (Size i = 0; i < columns(); ++i) {
    readings_[i].places.reserve(room), readings_[i].values.reserve(room);
  }
}

bool Models::is_needed(Size column) const {
  if (column == 0 || column > options_.limits.size()) return true;
  return !judges_locally() && (!bank_ || bank_->needs_model(column - 1));
}

void Models::update_bank() {
  std::vector<Data> limited;
  for (Size i = 1; i <= options_.limits.size(); ++i) limited.push_back(data(readings_[i]));
  bank_->update(limited);
  for (Size i = 1; i <= options_.limits.size(); ++i) {
    Surrogate& model = readings_[i].model;
    if (!is_needed(i) && model.size()) model = hazard_model(model.limit());
  }
}

void Models::update() {
  if (near_) near_->update();
  if (bank_) update_bank();
  for (Size i = 0; i < readings_.size(); ++i) {
    if (is_needed(i)) readings_[i].model.take(data(readings_[i]), worker_.get());
  }
  if (!keeps_rows_) drop_rows();
}

void Models::drop_rows() {
  Reading& reading = readings_[0];
  const bool large = points_.rows() > small_table;
  dropped_ = size();
  reading.dropped = reading.model.size();
  const auto empty = [&](auto& list) { large ? void(std::exchange(list, {})) : list.clear(); };
  empty(reading.places), empty(reading.values), empty(reading.sds), empty(outcomes_), empty(ranks_);
  large ? void(points_ = Matrix(0, dim())) : points_.resize_rows(0);
}

Rows Models::elite() {
  if (const Size memory = options_.objective.memory) {
    elite_.clear();
    for (Size row = size() - std::min(size(), memory); row < size(); ++row) {
      elite_.offer(points_[row], ranks_[row]);
    }
  }
  return elite_.points();
}

Indices Models::promising() const {
  const Size memory = options_.objective.memory;
  if (!memory) return archive_.rows();
  Archive recent(parts());
  for (Size row = size() - std::min(size(), memory); row < size(); ++row) {
    recent.offer(row, scores_[row]);
  }
  return recent.rows();
}

void Models::set_pending(Rows points) {
  check_points(points, dim());
  pending_.resize_rows(0);
  pending_.append(points);
}

// It is relative, because failures that strike everywhere alike point nowhere.
double Models::failure_limit() const {
  double safest = HUGE_VAL;
  for (Size row = size() - std::min(size(), recent_outcomes); row < size(); ++row) {
    if (outcomes_[row] > 0) continue;
    double mean, sd;
    readings_.back().model.predict(Rows(points_).slice(row, 1), {&mean, 1}, {&sd, 1});
    safest = std::min(safest, mean);
  }
  // Outcomes run from -1 to 1, so a chance counts twice.
  return safest == HUGE_VAL ? 0 : std::max(-1.0, safest) + 2 * accepted_risk;
}

Function Models::hazard() const {
  if (judges_locally()) return local_hazard();
  if (options_.limits.empty() && readings_.size() == columns()) return {};
  std::vector<Function> terms;
  if (bank_) terms.push_back(bank_->hazard());
  for (Size i = 1; i <= options_.limits.size(); ++i) {
    if (!is_needed(i)) continue;
    const Surrogate& model = readings_[i].model;
    const auto [low, high] = model.limit();
    if (std::isfinite(low)) terms.push_back(log_feasibility(model, low, -1));
    if (std::isfinite(high)) terms.push_back(log_feasibility(model, high));
  }
  if (readings_.size() > columns() && foresees(readings_.back().model, points_, outcomes_)) {
    terms.push_back(log_feasibility(readings_.back().model, failure_limit()));
  }
  return sum(std::move(terms));
}

std::string Models::take_warning() {
  std::string found;
  for (Reading& reading : readings_) {
    if (std::string warning = reading.model.take_warning(); !warning.empty()) found = warning;
  }
  return found;
}

// The local models and the bank, if there are any. Then for each global one: its rows, the length
// of its snapshot, and that snapshot.
Vector Models::snapshot() const {
  Serializer io;
  if (near_) const_cast<Neighbourhood&>(*near_).serialize(io);  // writing changes nothing
  if (bank_) const_cast<LimitBank&>(*bank_).serialize(io);
  Vector numbers = io.written();
  for (const Reading& reading : readings_) {
    const Vector own = reading.model.snapshot();
    numbers.insert(numbers.end(), {1.0 * reading.model.size(), 1.0 * own.size()});
    numbers.insert(numbers.end(), own.begin(), own.end());
  }
  return numbers;
}

void Models::restore(View snapshot) {
  Serializer io(snapshot);
  if (near_) near_->serialize(io);
  if (bank_) bank_->serialize(io);
  snapshot = io.unread();
  for (Reading& reading : readings_) {
    if (snapshot.empty()) break;  // the first failure came later
    const Data all = data(reading);
    if (snapshot.size() < 2 || !(snapshot[0] >= 0 && snapshot[0] <= all.size()) ||
        !(snapshot[1] >= 0 && snapshot[1] <= snapshot.size() - 2) || dropped_) {
      refuse("the models' snapshot does not fit these rows");
    }
    const Size rows = snapshot[0], length = snapshot[1];
    reading.model.restore(all.first(rows), snapshot.subspan(2, length));
    snapshot = snapshot.subspan(2 + length);
  }
  if (!snapshot.empty()) refuse("the models' snapshot is of other readings");
}

}  // namespace quadrabo
