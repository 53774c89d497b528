// Fits on a worker's thread. The worker refits a copy of the model on a copy of the rows, and the
// owner's thread posts later rows to it. So the copy is up to date when it takes the model's place,
// and is just what an inline fit at its row would have given. A snapshot needs nothing more.
#include <algorithm>
#include <utility>

#include "base/parallel.hpp"
#include "base/worker.hpp"
#include "surrogate/additive/additive_model.hpp"

namespace quadrabo {
namespace {

// Up to these rows, the values' scale changes faster than fits may come, and a rebuild is quick.
constexpr Size unsettled_rows = 64;
constexpr double unsettled_growth = 1.5;
constexpr Size scale_sample = 4096;  // rows that set the scale while a fit is awaited
// A fit after a batch leaves out a fifth of it, up to these, to be tested on rows it has not seen.
constexpr Size most_held_rows = 100, least_held_batch = 16;
constexpr int catch_up_rounds = 4;  // the owner's thread takes the rows that come still later

}  // namespace

struct RowCopies {
  Matrix table;
  Indices places;
  Vector values, sds;

  Data data() const { return {table, places, values, sds}; }

  // Copies the rows from `first` up to `end`, but only the points from `first_point` on.
  void append(const Data& from, Size first, Size end, Size first_point = 0) {
    for (Size row = first; row < end; ++row) {
      places.push_back(table.rows());
      if (row >= first_point) table.append(one_row(from.point(row)));
      values.push_back(from.value(row));
      if (from.sd(row) == 0 && sds.empty()) continue;
      sds.resize(values.size());
      sds.back() = from.sd(row);
    }
  }
};

struct AdditiveModel::Background {
  AdditiveModel model;
  RowCopies rows;
  Size held;
  RowCopies posted{Matrix(0, model.dim())};  // under lock_workers()

  void collect() {
    RowCopies fresh{Matrix(0, model.dim())};
    {
      const auto lock = lock_workers();
      std::swap(fresh, posted);
    }
    rows.append(fresh.data(), 0, fresh.values.size());
  }

  void run(bool draws) {
    collect();
    model.refit(rows.data().first(rows.values.size() - held));
    for (int round = 0; round < catch_up_rounds; ++round) {
      collect();
      model.catch_up(rows.data(), rows.values.size());
      if (draws && round == 0) model.draw(0, 1);  // the first one builds features that are kept
    }
    rows = {};
  }
};

void AdditiveModel::catch_up(const Data& data, Size rows) {
  while (size_ < rows) {
    check_interrupt();
    absorb(data);
  }
}

// The last `batch` of these rows came at once.
void AdditiveModel::start_fit(const Data& data, Size batch, Worker& worker) {
  const Size total = data.size();
  const Size held = batch > least_held_batch ? std::min(most_held_rows, batch / 5) : 0;
  const auto fit = std::make_shared<Background>(Background{*this, {Matrix(0, dim())}, held});
  fit->model.solver_.reset();
  fit->model.warning_.clear();
  fit->model.drop_fit();
  const Size remembered = options_.memory ? std::min(total, options_.memory + held) : total;
  fit->rows.table.resize_rows(remembered);  // to reserve the room
  fit->rows.table.resize_rows(0);
  fit->rows.append(data, 0, total, total - remembered);
  // Only objectives are drawn from, and their fits go first.
  const bool draws = !std::isfinite(limit_.low) && !std::isfinite(limit_.high);
  fitting_ = {fit, worker.submit([fit, draws] { fit->run(draws); }, draws), total};
}

// The posterior of all the rows under the present kernel, with only the values' scale set anew.
void AdditiveModel::rescale(const Data& data) {
  ModelState next = state_;
  next.fits = next.restarted = 0;
  next.outliers.clear();
  next.built = data.size();
  next.first = options_.memory ? next.built - std::min(next.built, options_.memory) : 0;
  const View values = data.values.subspan(next.first);
  Warp& warp = next.hyper.warp;
  warp.cover(values, fixed_scale(options_));
  for (double end : {limit_.low, limit_.high}) warp.keep_apart(end, values);
  Vector sample;
  for (Size row = 0; row < values.size(); row += 1 + values.size() / scale_sample) {
    sample.push_back(values[row]);
  }
  Vector latents(sample.size());
  warp.standardize(sample, latents);
  apply_fixed(options_, next.hyper);
  rebuild(data, std::move(next));
}

void AdditiveModel::take(const Data& data, Worker* worker) {
  if (!worker || is_fixed()) {
    take(data);
    if (awaits_fit()) refit(data);  // the snapshot of a run with a worker was restored
    return;
  }
  const Size total = data.size(), batch = total - size_;
  if (comes_in_bulk(total) || (size_ == 0 && batch > least_held_batch)) {
    drop_fit();
    start_fit(data, batch, *worker);
    return rescale(data);
  }
  catch_up(data, total);
  if (fitting_.fit && fitting_.ticket->status() == Worker::Ticket::Status::waiting) {
    const auto lock = lock_workers();
    fitting_.fit->posted.append(data, std::exchange(fitting_.posted, total), total);
  }
  if (!fitting_.fit && (awaits_fit() || (batch > 0 && is_due(total)))) {
    start_fit(data, awaits_fit() && forecasts().empty() ? total : 0, *worker);
  }
  if (batch > 0 && total <= unsettled_rows && total >= unsettled_growth * state_.built) {
    rescale(data);
  }
}

bool AdditiveModel::adopt_fit(const Data& data, Worker& worker) {
  using Status = Worker::Ticket::Status;
  const Status status = fitting_.fit ? fitting_.ticket->status() : Status::waiting;
  if (status == Status::waiting) return false;
  if (status == Status::done) {
    AdditiveModel& fitted = fitting_.fit->model;
    fitted.catch_up(data, size_);
    // A model is judged by what it foresaw at the time.
    if (!fitting_.fit->held) fitted.state_.forecasts = state_.forecasts;
    *this = AdditiveModel(std::move(fitted));
    if (!is_due(size_)) return true;
  }
  drop_fit();
  if (status == Status::failed) {
    warning_ = "a fit in the background failed, for want of memory or of a thread";
  } else {
    start_fit(data.first(size_), 0, worker);
  }
  return status == Status::done;
}

void AdditiveModel::inherit(const AdditiveModel& other) {
  const AdditiveOptions& theirs = other.options_;
  const auto same = [](const Group& a, const Group& b) { return a.knobs == b.knobs; };
  if (size_ == 0 && !options_.features && !theirs.features && options_.choices == theirs.choices &&
      options_.remainder == theirs.remainder && options_.warp == theirs.warp &&
      std::ranges::equal(options_.groups, theirs.groups, same)) {
    state_.hyper = other.state_.hyper;
    state_.hyper.kernel.geometry = options_.geometry;
  }
}

}  // namespace quadrabo
