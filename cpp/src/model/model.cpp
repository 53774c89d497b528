// Keeps the data, and decides when to refit.
#include "quadrabo/model.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "model/fit/learn.hpp"
#include "model/solver.hpp"

namespace quadrabo {
namespace {

constexpr Size kept_forecasts = 100;
// Rebuilding the posterior takes time in proportion to the rows, so past these it stops.
constexpr Size last_refit = 8192;
constexpr Size large_batch = 4096;

bool learns(const ModelOptions& options) { return !(options.features && options.noise); }

// A model that is never rebuilt takes each row once, so its memory stays flat.
bool keeps_rows(const ModelOptions& options) { return learns(options) || options.memory; }

// Whether matrix products beat so many single updates, when that makes `rows` in all.
bool is_bulk(Size batch, Size rows) { return batch > 64 && 4 * batch > rows; }

ModelOptions completed(ModelOptions options) {
  if (options.features) {
    options.dim = options.features->dim();
    options.find_pairs = options.remainder = options.warp = false;
    options.groups.clear();
    for (const Block& block : options.features->blocks()) {
      options.groups.push_back(block.group);
      if (!options.noise) options.groups.back().variance = learned;
    }
  }
  if (options.dim < 1 || options.dim > max_knobs) {
    refuse("the model has ", options.dim, " inputs; expected 1 to ", max_knobs);
  }
  if (options.choices.empty()) options.choices.resize(options.dim);
  if (options.choices.size() != options.dim) refuse("choices needs one entry per knob");
  if (options.noise && !(*options.noise >= 0 && *options.noise <= 1e100)) {
    refuse("noise is ", *options.noise, "; expected a finite standard deviation of 0 or more");
  }
  if (options.groups.empty()) {
    for (Size knob = 0; knob < options.dim; ++knob) options.groups.push_back({{knob}, {}, learned});
  }
  if (options.groups.size() > 4 * max_knobs) refuse("the limit is ", 4 * max_knobs, " groups");
  for (Group group : options.groups) {
    check_knobs(group.knobs, options.dim);
    if (group.lengthscales.empty()) {
      if (group.nu != squared_exponential) refuse("a Matern group needs its lengthscales");
      group.lengthscales.assign(group.knobs.size(), 1);
    }
    if (group.variance == learned) group.variance = 1;
    check_kernel(group);
  }
  return options;
}

// Mutny and Krause's model as it is, only measured in its prior's sd.
Hyper fixed_hyper(const ModelOptions& options) {
  Hyper hyper = starting_point(options, 1);
  double variance = 0;
  for (const Group& group : options.groups) variance += group.variance;
  hyper.warp.spread = std::sqrt(variance);
  apply_fixed(options, hyper);
  hyper.noise_variance = std::max(square(*options.noise) / variance, square(noise_floor));
  return hyper;
}

// Refits grow apart geometrically, so their cost per row falls.
bool refit_is_due(const ModelOptions& options, const ModelState& state, Size rows, Size batch) {
  const Size fresh = rows - state.built;
  if (is_bulk(batch, rows)) return true;
  const Size used = state.built - state.first;
  if (options.memory && rows > options.memory && 10 * fresh >= options.memory) return true;
  if (!learns(options) || (rows > last_refit && !options.memory)) return false;
  const double growth = used < 400 ? 0.06 : used < sample_limit(options.dim) ? 0.12 : 0.25;
  return fresh >= (state.surprised ? growth / 3 : growth) * used;
}

void load_values(Solver& solver, const Warp& warp, Rows points, View values) {
  Vector latents(values.size());
  std::ranges::transform(values, latents.begin(), [&](double v) { return warp.to_latent(v); });
  solver.load(points, latents);
}

std::shared_ptr<Solver> build_solver(const ModelOptions& options, const ModelState& state,
                                     Rows points, View values) {
  Matrix ordered(0, options.dim);
  Vector ordered_values;
  for (Size row : telling_rows(state, values)) {
    ordered.append(points.slice(row, 1));
    ordered_values.push_back(values[row]);
  }
  const auto solver = options.features ? make_feature_solver(*options.features, state.hyper)
                                       : make_pivot_solver(state.hyper);
  load_values(*solver, state.hyper.warp, ordered, ordered_values);
  return solver;
}

}  // namespace

Model::Model(ModelOptions options)
    : options_(completed(std::move(options))),
      points_(0, options_.dim),
      state_(std::make_unique<ModelState>()) {
  state_->hyper = learns(options_) ? starting_point(options_, 0.5) : fixed_hyper(options_);
  refit();
}

Model::~Model() = default;
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;

void Model::add(Rows points, View values) {
  check_data(points, values, dim());
  const Size before = size(), total = before + points.count;
  if (!keeps_rows(options_) && (is_bulk(points.count, total) || points.count >= large_batch)) {
    load_values(*solver_, state_->hyper.warp, points, values);
    state_->loads.push_back({before, points.count});
    size_ = total;
    return;
  }
  Size done = 0;
  if (points.count > 16 && refit_is_due(options_, *state_, total, points.count)) {
    // The last few are held back, to test the refitted model on rows that it has not seen.
    done = points.count - (learns(options_) ? std::min(kept_forecasts, points.count / 5) : 0);
    points_.append(points.slice(0, done));
    values_.insert(values_.end(), values.begin(), values.begin() + done);
    size_ += done;
    try {
      refit();
    } catch (...) {
      points_.resize_rows(before);
      values_.resize(size_ = before);
      throw;
    }
  }
  for (; done < points.count; ++done) {
    check_interrupt();
    absorb(points[done], values[done]);
  }
  if (points.count > 0 && refit_is_due(options_, *state_, total, 1)) refit();
}

void Model::absorb(View x, double value) {
  const Hyper& hyper = state_->hyper;
  const double latent = hyper.warp.to_latent(value);
  const Moments expected = solver_->add(x, latent);
  ++size_;
  if (keeps_rows(options_)) {
    points_.append({x.data(), 1, x.size()});
    values_.push_back(value);
  }

  auto& forecasts = state_->forecasts;
  const double error = latent - expected.mean;
  const double needed =
      (square(error / 1.96) - hyper.noise_variance) / (expected.variance + 1e-300);
  forecasts.push_back({value, hyper.warp.to_value(expected.mean), needed <= widening(), needed});
  if (forecasts.size() > kept_forecasts) forecasts.erase(forecasts.begin());
  state_->surprised |= square(error) > 16 * (expected.variance + hyper.noise_variance);
}

void Model::refit() {
  const Size rows = size();
  ModelState next = *state_;
  next.built = rows;
  next.first = options_.memory ? rows - std::min(rows, options_.memory) : 0;
  const char* warning =
      learns(options_) ? learn(options_, points_, values_, state_->built, next) : nullptr;
  solver_ = build_solver(options_, next, points_, values_);
  *state_ = std::move(next);
  if (warning) warning_ = warning;
}

std::string Model::take_warning() { return std::exchange(warning_, {}); }

Vector Model::snapshot() const { return write_snapshot(*state_); }

void Model::restore(Rows points, View values, View snapshot) {
  check_data(points, values, dim());
  ModelState state = read_snapshot(snapshot, options_, points.count);
  auto solver = build_solver(options_, state, points, values);
  const Warp& warp = state.hyper.warp;
  auto load = state.loads.begin();
  for (Size row = state.built; row < points.count;) {
    check_interrupt();
    if (load != state.loads.end() && load->first == row) {
      load_values(*solver, warp, points.slice(row, load->count), values.subspan(row, load->count));
      row += load++->count;
    } else {
      solver->add(points[row], warp.to_latent(values[row]));
      ++row;
    }
  }
  if (keeps_rows(options_)) {
    points_.resize_rows(0);
    points_.append(points);
    values_.assign(values.begin(), values.end());
  }
  size_ = points.count;
  *state_ = std::move(state);
  solver_ = std::move(solver);
}

}  // namespace quadrabo
