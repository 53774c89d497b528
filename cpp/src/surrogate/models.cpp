#include "surrogate/models.hpp"

#include <utility>

#include "base/check.hpp"
#include "surrogate/observation/failures.hpp"

namespace quadrabo {
namespace {

constexpr double largest_value = 1e300;  // so that differences of values stay finite
constexpr Size most_rebuilt = 2000;      // rows, past which a late verdict is not worth a rebuild
constexpr double limits_layout = -1;     // no count, with which the first one began
constexpr Size least_good = 2, judged_batch = 32;
constexpr double lost_ranges = 10;
constexpr Size small_table = 1024;  // rows whose memory is kept for the next ones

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
  // A smooth fit expects huge gains far from the rows, which would seem to repay any move.
  options_.objective.smooth &= !options_.has_cost;
  if (options_.local && !options_.objective.geometry) refuse("local models need a plan");
  if (options_.local) {
    // Under drift the global models only describe the system, and must not grow with the history.
    const bool drifts = options_.local->drifts();
    local_.emplace(*options_.local, options_.objective.geometry, options_.limits,
                   drifts ? columns() : 1 + options_.limits.size(), options_.objective.memory);
    if (drifts) options_.objective.memory = local_->capacity();
  }
  const bool has_circle =
      options_.objective.geometry && !options_.objective.geometry->periodic().empty();
  if (options_.limits.size() > few_limits && !judges_locally() && !has_circle) {
    linear_.emplace(options_.limits, options_.objective.memory);
  }
  readings_.reserve(columns() + 1);  // terms refer to the models
  readings_.push_back({AdditiveModel(options_.objective)});
  for (const Limit& limit : options_.limits) readings_.push_back({limit_model(limit)});
  while (readings_.size() < columns()) readings_.push_back({AdditiveModel(options_.objective)});
  if (!options_.sources.empty()) {
    std::vector<Source> sources = options_.sources;
    for (Source& source : sources) {
      for (Size i = 0; i < source.size(); ++i) source[i] = has_prior(i) ? source[i] : nullptr;
    }
    priors_.emplace(objective().options(), sources, columns());
  }
  keeps_rows_ = options_.keeps_rows || priors_ || options_.limits.size() || local_ ||
                objective().needs_rows();
  points_ = Matrix(0, dim());
}

Size Models::parts() const {
  return options_.formula ? options_.formula->width() : options_.references.size();
}

Size Models::part_column(Size index) const {
  return has_tradeoff() && index == 0 ? 0 : columns() - parts() + index;
}

AdditiveModel Models::limit_model(Limit limit) const {
  const AdditiveOptions& like = objective().options();
  return AdditiveModel(
      {{.dim = like.dim, .choices = like.choices, .warp = false, .memory = like.memory},
       like.geometry},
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
  if (local_) local_->add(rows);
  is_unjudged_ = true;
  points_.append(rows.points);
  for (Size row = 0; row < count; ++row) {
    const View values = rows.values[row];
    bool met = !std::isnan(values[0]);
    for (Size i = 0; i < values.size(); ++i) {
      met &= !is_limited(i) || options_.limits[i - 1].holds(values[i]);
      if (std::isnan(values[i])) continue;
      readings_[i].places.push_back(first + row);
      readings_[i].values.push_back(std::clamp(values[i], -largest_value, largest_value));
      const double sd = rows.sds.count && rows.sds[row][i] > 0 ? rows.sds[row][i] : 0;
      if (sd == 0 && readings_[i].sds.empty()) continue;
      readings_[i].sds.resize(readings_[i].values.size());
      readings_[i].sds.back() = sd;
    }
    bool failed = rows.failed[row] != 0;
    for (Size j = 0; j < parts(); ++j) failed |= std::isnan(values[part_column(j)]);
    outcomes_.push_back(outcome_of(failed));
    ranks_.push_back(met ? values[0] : HUGE_VAL);
    elite_.offer(rows.points[row], ranks_.back());
    if (has_tradeoff()) {
      scores_.resize_rows(first + row + 1);
      const Span score = scores_[first + row];
      for (Size j = 0; j < parts(); ++j) score[j] = met ? values[part_column(j)] : NAN;
      archive_.offer(first + row, score);
    }
    failures_ += failed;
  }
  if (failures_ && keeps_rows_ && !judges_locally() && readings_.size() == columns()) {
    readings_.push_back({limit_model({})});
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
  if (!is_limited(column)) return true;
  return !judges_locally() && (!linear_ || linear_->needs_model(column - 1));
}

void Models::update_linear() {
  std::vector<Data> limited;
  for (Size i = 1; i <= options_.limits.size(); ++i) limited.push_back(data(readings_[i]));
  linear_->update(limited);
  for (Size i = 1; i <= options_.limits.size(); ++i) {
    AdditiveModel& model = readings_[i].model;
    if (!is_needed(i) && model.size()) model = limit_model(model.limit());
  }
}

// An sd so large that the global models learn nothing from the row.
void Models::set_hidden(Size row, bool hidden) {
  Vector& own = hidden_[row];
  own.resize(columns());
  for (Size column = 0; column < columns(); ++column) {
    Reading& reading = readings_[column];
    const auto place = std::ranges::lower_bound(reading.places, row);
    if (is_limited(column) || place == reading.places.end() || *place != row) continue;
    reading.sds.resize(reading.values.size());
    double& sd = reading.sds[place - reading.places.begin()];
    own[column] = std::exchange(sd, hidden ? largest_value : own[column]);
    if (!hidden && std::ranges::max(reading.sds) == 0) reading.sds.clear();
  }
  if (!hidden) hidden_.erase(row);
}

// Where a limited reading is far outside all its good values, the signal is lost, and the objective
// may read as perfect.
std::vector<bool> Models::lures() const {
  std::vector<bool> found(points_.rows());
  const double best = std::ranges::min(ranks_);
  for (Size column = 1; is_limited(column); ++column) {
    const Reading& reading = readings_[column];
    Vector good = reading.values;
    std::erase_if(good, [&](double value) { return !options_.limits[column - 1].holds(value); });
    if (good.size() < least_good) continue;
    const auto [low, high] = std::ranges::minmax(good);
    for (Size i = 0; i < reading.values.size(); ++i) {
      const double value = reading.values[i];
      const bool is_lost = std::max(low - value, value - high) > lost_ranges * (high - low);
      if (is_lost && high > low) found[reading.places[i]] = true;
    }
  }
  const Reading& objective = readings_[0];
  for (Size i = 0; i < objective.values.size(); ++i) {
    if (!(objective.values[i] < best)) found[objective.places[i]] = false;
  }
  return found;
}

void Models::share_verdicts() {
  const Size taken = objective().size() ? readings_[0].places[objective().size() - 1] + 1 : 0;
  std::map<Size, bool> verdicts;
  if (!options_.limits.empty() && !parts() && size() && size() <= most_rebuilt) {
    const std::vector<bool> lure = lures();
    for (Size row = 0; row < lure.size(); ++row) {
      if (lure[row] || (ranks_[row] == HUGE_VAL && hidden_.contains(row)))
        verdicts[row] = lure[row];
    }
  }
  for (Size i = 0; local_ && i < local_->window().size(); ++i) {
    const Row& row = local_->window()[i];
    if (row.is_doubted(0) || hidden_.contains(row.serial))
      verdicts[row.serial] |= row.is_doubted(0);
  }
  bool rebuilds = false;
  for (const auto& [row, hidden] : verdicts) {
    if (hidden == hidden_.contains(row) || (row < taken && taken > most_rebuilt)) continue;
    set_hidden(row, hidden);
    rebuilds |= row < taken;
  }
  for (Size column = 0; rebuilds && column < columns(); ++column) {
    AdditiveModel& model = readings_[column].model;
    if (is_limited(column)) continue;
    model.drop_fit();
    model.restore(data(readings_[column]).first(model.size()), model.snapshot());
  }
}

bool Models::has_prior(Size column) const {
  return column == 0 || has_tradeoff() ||
         (is_limited(column) && !(local_ && local_->options().drifts()));
}

// Only rows that come one or a few at a time are foreseen by models that have all the earlier ones.
void Models::judge_priors() {
  const Size first = std::exchange(judged_, size());
  for (Size column = 0; column < columns() && size() - first <= judged_batch; ++column) {
    const Reading& reading = readings_[column];
    if (priors_->credible(column).empty() || (is_limited(column) && judges_locally())) continue;
    for (Size i = std::ranges::lower_bound(reading.places, first) - reading.places.begin();
         i < reading.places.size(); ++i) {
      const View x = points_[reading.places[i]];
      const Surrogate* own = own_surrogate(column, x);
      if (own) priors_->judge(column, x, reading.values[i], own->to_value(own->latent_mean(x)));
    }
  }
}

void Models::update() {
  if (priors_ && judged_ < size()) set_time(NAN), judge_priors();
  if (local_) local_->update(parts() ? nullptr : &objective());
  if (is_unjudged_ && (local_ || !options_.limits.empty())) share_verdicts();
  is_unjudged_ = false;
  if (linear_) update_linear();
  for (Size i = 0; i < readings_.size(); ++i) {
    if (is_needed(i)) readings_[i].model.take(data(readings_[i]), worker_.get());
  }
  for (Size i = 0; priors_ && i < columns(); ++i) {
    const bool is_over = is_limited(i) && judges_locally() && size() > early_rows();
    if (!is_over) priors_->update(i, data(readings_[i]));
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

void Models::set_time(double time, Size ahead) {
  if (local_) local_->set_time(time, ahead);
}

void Models::fit_in_background() {
  worker_ = std::make_shared<Worker>();
  if (local_) local_->fit_in_turns();
}

bool Models::adopt_fits() {
  if (!worker_) return false;
  bool adopted = false;
  for (Reading& reading : readings_) adopted |= reading.model.adopt_fit(data(reading), *worker_);
  return adopted;
}

bool Models::is_fitting() const {
  return std::ranges::any_of(readings_, [](const Reading& r) { return r.model.is_fitting(); });
}

void Models::drop_fits() {
  for (Reading& reading : readings_) reading.model.drop_fit();
}

void Models::inherit(const Models& other) {
  const bool alike = columns() == other.columns() && parts() == other.parts();
  for (Size i = 0; worker_ && i < (alike ? columns() : 1); ++i) {
    readings_[i].model.inherit(other.readings_[i].model);
  }
}

std::string Models::take_warning() {
  std::string found;
  for (Reading& reading : readings_) {
    if (std::string warning = reading.model.take_warning(); !warning.empty()) found = warning;
  }
  return found;
}

void Models::serialize_priors(Serializer& io) {
  io(judged_);
  io.require(judged_ <= size());
  priors_->serialize(io, [&](Size column) { return data(readings_[column]); });
}

// The local models, the linear ones and the priors, if there are any. Then for each global one: its
// rows, the length of its snapshot, and that snapshot.
Vector Models::snapshot() const {
  Serializer io;
  if (!options_.limits.empty()) io.constant(limits_layout);
  if (local_) const_cast<LocalModels&>(*local_).serialize(io);  // writing changes nothing
  if (linear_) const_cast<LinearLimits&>(*linear_).serialize(io);
  Indices hidden;
  for (const auto& [row, sds] : hidden_) hidden.push_back(row);
  if (local_ || !options_.limits.empty()) io.list(hidden);
  if (priors_) const_cast<Models&>(*this).serialize_priors(io);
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
  if (!options_.limits.empty()) io.constant(limits_layout);
  if (local_) local_->serialize(io);
  if (linear_) linear_->serialize(io);
  Indices hidden;
  if (local_ || !options_.limits.empty()) io.list(hidden);
  for (const Size row : hidden) set_hidden(row, true);
  if (priors_) serialize_priors(io);
  snapshot = io.unread();
  for (Reading& reading : readings_) {
    if (snapshot.empty()) break;  // the first failure came later
    const Data all = data(reading);
    io.require(snapshot.size() >= 2 && snapshot[0] >= 0 && snapshot[0] <= all.size() &&
               snapshot[1] >= 0 && snapshot[1] <= snapshot.size() - 2 && !dropped_);
    const Size rows = snapshot[0], length = snapshot[1];
    reading.model.restore(all.first(rows), snapshot.subspan(2, length));
    snapshot = snapshot.subspan(2 + length);
  }
  io.require(snapshot.empty());
}

}  // namespace quadrabo
