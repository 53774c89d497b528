// Takes rows in, and decides when to refit.
#include "surrogate/additive/additive_model.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

constexpr Size kept_forecasts = 100;
// Rebuilding the posterior takes time in proportion to the rows, so past these it stops.
constexpr Size last_refit = 8192;
constexpr Size rows_for_forecasts = 2;
constexpr Size large_batch = 4096;
constexpr Size small_batch = 16;  // rows that are taken one by one even if a refit is due
// The growth of the rows that makes a refit due: at first, while a fit takes all, and later.
constexpr Size early_rows = 100;
constexpr double early_growth = 0.06, middle_growth = 0.12, late_growth = 0.25;
constexpr double surprise_sds = 4, surprise_haste = 3;  // such an error brings it so much sooner
constexpr double interval_sds = 1.96;                   // of a 95% interval

bool learns(const AdditiveOptions& options) { return !(options.features && options.noise); }

// Whether a refit only sets the values' scale anew, and looks for outliers.
bool is_given(const AdditiveOptions& options) {
  const auto given = [](const Group& group) {
    return group.variance != learned && !group.lengthscales.empty();
  };
  return options.noise && !options.remainder && !options.find_pairs &&
         std::ranges::all_of(options.groups, given);
}

// Whether matrix products beat so many single updates, when that makes `rows` in all.
bool is_bulk(Size batch, Size rows) { return batch > 64 && 4 * batch > rows; }

AdditiveOptions completed(AdditiveOptions options) {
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
  if (!options.geometry) {
    std::vector<Knob> knobs;
    for (const Size count : options.choices) knobs.push_back({.choices = count});
    options.geometry = std::make_shared<Geometry>(knobs);
  }
  if (options.geometry->dim() != options.dim) refuse("the plan is for other knobs");
  if (options.noise && !(*options.noise >= 0 && *options.noise <= 1e100)) {
    refuse("noise is ", *options.noise, "; expected a standard deviation from 0 to 1e100");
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
Hyper fixed_hyper(const AdditiveOptions& options) {
  Hyper hyper = starting_point(options, 1);
  double variance = 0;
  for (const Group& group : options.groups) variance += group.variance;
  hyper.warp.spread = std::sqrt(variance);
  apply_fixed(options, hyper);
  hyper.noise_variance = std::max(square(*options.noise) / variance, square(noise_floor));
  return hyper;
}

// Refits grow apart geometrically, so their cost per row falls.
bool refit_is_due(const AdditiveOptions& options, const ModelState& state, Size rows, Size batch) {
  const Size fresh = rows - state.built;
  if (is_bulk(batch, rows)) return true;
  const Size used = state.built - state.first;
  if (options.memory && rows > options.memory && 10 * fresh >= options.memory) return true;
  if (!learns(options) || (rows > last_refit && !options.memory)) return false;
  if (is_given(options) && !state.surprised) return fresh >= used;
  const double growth = used < early_rows                  ? early_growth
                        : used < sample_limit(options.dim) ? middle_growth
                                                           : late_growth;
  return fresh >= (state.surprised && !is_given(options) ? growth / surprise_haste : growth) * used;
}

// Gives a solver these rows at once, in this order.
void load_rows(Solver& solver, const AdditiveOptions& options, const Hyper& hyper, const Data& data,
               Indices rows) {
  Vector latents, sds;
  latents.reserve(rows.size());
  for (Size& row : rows) {
    latents.push_back(hyper.warp.to_latent(data.value(row)));
    if (!data.sds.empty()) {
      const double sd = data.sd(row);  // 0 must round as it does where no row has an sd
      sds.push_back(sd ? std::sqrt(row_noise(options, hyper, latents.back(), sd)) : 0);
    }
    row = data.place(row);
  }
  solver.load({data.table, rows, latents, sds});
}

Indices rows_of(Load load) {
  Indices rows(load.count);
  std::iota(rows.begin(), rows.end(), load.first);
  return rows;
}

std::shared_ptr<Solver> build_solver(const AdditiveOptions& options, const ModelState& state,
                                     const Data& data) {
  const auto solver = options.features ? make_feature_solver(*options.features, state.hyper)
                                       : make_inducing_solver(state.hyper);
  load_rows(*solver, options, state.hyper, data, telling_rows(state, data.values));
  return solver;
}

double variance_at_fit(const ModelState& state, const Data& data) {
  const Warp& warp = state.hyper.warp;
  const double count = state.built - state.first;
  double mean = 0, squares = 0;
  for (Size row = state.first; row < state.built; ++row) {
    const double u =
        (std::clamp(data.value(row), warp.floor, warp.ceiling) - warp.origin) / warp.spread;
    mean += u / count, squares += u * u / count;
  }
  return squares - square(mean);
}

}  // namespace

AdditiveModel::AdditiveModel(AdditiveOptions options, Limit limit)
    : options_(completed(std::move(options))), limit_(limit) {
  state_.hyper = is_fixed() ? fixed_hyper(options_) : starting_point(options_, 0.5);
  refit({.table = {nullptr, 0, dim()}});
}

void AdditiveModel::take(const Data& data) {
  const Size total = data.size(), batch = total - size_;
  if (!needs_rows() && (is_bulk(batch, total) || batch >= large_batch)) {
    load_rows(*solver_, options_, state_.hyper, data, rows_of({size_, batch}));
    state_.loads.push_back({size_, batch});
    size_ = total;
    return;
  }
  if (batch > small_batch && refit_is_due(options_, state_, total, batch)) {
    // The last few are held back, to test the refitted model on rows that it has not seen.
    refit(data.first(total - (is_fixed() ? 0 : std::min(kept_forecasts, batch / 5))));
  }
  while (size_ < total) {
    check_interrupt();
    absorb(data);
  }
  if (batch > 0 && refit_is_due(options_, state_, total, 1)) refit(data);
}

void AdditiveModel::absorb(const Data& data) {
  const Hyper& hyper = state_.hyper;
  const double value = data.value(size_), latent = hyper.warp.to_latent(value);
  const double noise = row_noise(options_, hyper, latent, data.sd(size_));
  const Moments expected = solver_->add(data.point(size_), latent, noise);
  ++size_;

  auto& forecasts = state_.forecasts;
  const double error = latent - expected.mean;
  const double needed = (square(error / interval_sds) - noise) / (expected.variance + 1e-300);
  // Before the first rows, a learned model has no scale, and so no forecast to be judged by.
  if (!is_fixed() && state_.built < rows_for_forecasts) return;
  forecasts.reserve(kept_forecasts + 1);
  forecasts.push_back({value, hyper.warp.to_value(expected.mean), needed <= widening(), needed});
  if (forecasts.size() > kept_forecasts) forecasts.erase(forecasts.begin());
  state_.surprised |= square(error / surprise_sds) > expected.variance + noise;
}

void AdditiveModel::refit(const Data& data) {
  ModelState next = state_;
  next.built = data.size();
  next.first = options_.memory ? next.built - std::min(next.built, options_.memory) : 0;
  const Size known = awaits_fit() ? 0 : state_.built;
  const char* warning = is_fixed() ? nullptr : learn(options_, limit_, data, known, next);
  rebuild(data, std::move(next));
  if (warning) warning_ = warning;
}

void AdditiveModel::rebuild(const Data& data, ModelState next) {
  solver_ = build_solver(options_, next, data);
  variance_ = variance_at_fit(next, data);
  state_ = std::move(next);
  size_ = data.size();
}

bool AdditiveModel::is_due(Size rows) const { return refit_is_due(options_, state_, rows, 1); }
bool AdditiveModel::comes_in_bulk(Size rows) const { return is_bulk(rows - size_, rows); }

AdditiveModel AdditiveModel::expecting(Rows points) const {
  AdditiveModel other = *this;
  other.drop_fit();
  other.solver_ = solver_->copy();
  for (Size row = 0; row < points.count; ++row) {
    other.solver_->add(points[row], other.latent_mean(points[row]), state_.hyper.noise_variance);
  }
  return other;
}

std::string AdditiveModel::take_warning() { return std::exchange(warning_, {}); }

void AdditiveModel::restore(const Data& data, View snapshot) {
  ModelState state = read_snapshot(snapshot, options_, data.size());
  auto solver = build_solver(options_, state, data);
  const Warp& warp = state.hyper.warp;
  auto load = state.loads.begin();
  for (Size row = state.built; row < data.size();) {
    check_interrupt();
    if (load != state.loads.end() && load->first == row) {
      load_rows(*solver, options_, state.hyper, data, rows_of(*load));
      row += load++->count;
    } else {
      const double latent = warp.to_latent(data.value(row));
      solver->add(data.point(row), latent, row_noise(options_, state.hyper, latent, data.sd(row)));
      ++row;
    }
  }
  size_ = data.size();
  variance_ = variance_at_fit(state, data);
  state_ = std::move(state);
  solver_ = std::move(solver);
}

}  // namespace quadrabo
