#include "model/fit/learn.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/linalg.hpp"
#include "base/simd.hpp"
#include "model/fit/pairs.hpp"

namespace quadrabo {
namespace {

constexpr Size fewest_rows = 4;  // below this, the starting point is a better guess than a fit
constexpr Size warm_iterations = 6, cold_iterations = 12;
constexpr double restart_growth = 1.3;  // of the rows, between fresh starts
// An outlier is off by this many times the median standardised error, and by half the model's unit.
constexpr double outlier_ratio = 9, outlier_error = 0.5;
constexpr Size grace_rows = 8;  // a low value gets this long to be confirmed by a neighbour

double median_size(Vector values) {
  for (double& value : values) value = std::abs(value);
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

// The rows that the others contradict by far, by their leave-one-out errors under hyperparameters
// that were fitted before. A value that is measured twice confirms itself.
Indices find_outliers(const Likelihood& likelihood, const Indices& rows, View values) {
  if (!std::isfinite(likelihood.value())) return {};
  Matrix inverse = inverse_from_cholesky(likelihood.factor());
  Vector alpha = likelihood.alpha(), scores(rows.size());
  Indices outliers;
  while (outliers.size() < rows.size() / 12) {
    for (Size a = 0; a < rows.size(); ++a) {
      scores[a] = inverse[a][a] > 0 ? alpha[a] / std::sqrt(inverse[a][a]) : 0;
    }
    const Size worst = std::ranges::max_element(scores, {}, square) - scores.begin();
    const double error = alpha[worst] / inverse[worst][worst];
    const double limit = std::max(3.0, outlier_ratio * median_size(scores));
    if (!(std::abs(scores[worst]) > limit && std::abs(error) > outlier_error)) break;
    if (error < 0) {  // it may be the discovery that the search is for
      const bool wild = values[rows[worst]] < likelihood.hyper().warp.floor;
      if (rows[worst] + grace_rows >= values.size() || !(wild || -scores[worst] > 3 * limit)) break;
    }
    outliers.push_back(rows[worst]);

    const Vector removed(inverse[worst].begin(), inverse[worst].end());
    add_scaled(-error, removed, alpha);
    for (Size a = 0; a < rows.size(); ++a)
      add_scaled(-removed[a] / removed[worst], removed, inverse[a]);
    inverse[worst][worst] = 0;
  }
  std::ranges::sort(outliers);
  return outliers;
}

Indices sample_rows(const ModelState& state, View values, Size dim) {
  Indices rows = telling_rows(state, values);
  rows.resize(std::min(rows.size(), sample_limit(dim)));
  return rows;
}

// The likelihood has one optimum where the groups explain the data, and one where the remainder
// does. A warm start never crosses between them, so now and then both are tried afresh.
void restart(const Sample& sample, const ModelOptions& options, Fit& best) {
  for (double additive : {0.999, 0.05}) {
    Hyper start = starting_point(options, additive);
    const double knee = start.warp.knee;
    start.warp = best.likelihood.hyper().warp;
    start.warp.knee = knee;
    Fit tried = fit(sample, options, start, cold_iterations);
    if (charged_score(tried, options) < charged_score(best, options)) best = std::move(tried);
    if (!options.remainder) break;
  }
}

}  // namespace

Size sample_limit(Size dim) { return std::clamp<Size>(10 * dim, 320, 2000); }

Indices telling_rows(const ModelState& state, View values) {
  const Size count = state.built - state.first;
  Indices best(count), rows;
  std::iota(best.begin(), best.end(), state.first);
  const Size elite = std::min<Size>(count, 32);
  std::ranges::partial_sort(best, best.begin() + elite, {},
                            [&](Size row) { return std::pair(values[row], row); });
  std::vector<bool> taken(count);
  for (Size row : state.outliers) taken[row - state.first] = true;
  const auto take = [&](Size row) {
    if (taken[row - state.first]) return;
    taken[row - state.first] = true;
    rows.push_back(row);
  };
  // An odd stride near the golden section of a power of two visits every row, evenly throughout.
  const Size period = std::bit_ceil(count), stride = static_cast<Size>(0.618034 * period) | 1;
  for (Size i = 0; i < period; ++i) {
    if (i % 8 == 0 && i / 8 < elite) take(best[i / 8]);
    if (i % 3 == 0 && i / 3 < count) take(state.built - 1 - i / 3);
    if (const Size offset = i * stride % period; offset < count) take(state.first + offset);
  }
  return rows;
}

const char* learn(const ModelOptions& options, Limit limit, const Data& data, Size known,
                  ModelState& state) {
  const View values = data.values;
  state.surprised = false;
  state.outliers.clear();
  ++state.fits;
  state.hyper.warp.cover(values.subspan(state.first), fixed_scale(options));
  for (double end : {limit.low, limit.high}) {
    state.hyper.warp.keep_apart(end, values.subspan(state.first));
  }

  Indices rows = sample_rows(state, values, options.dim);
  Sample sample(data, rows);
  if (rows.size() < fewest_rows) {
    state.hyper = Likelihood(sample, options, state.hyper).hyper();
    return nullptr;
  }
  const char* warning = nullptr;
  const auto refine = [&] {
    Fit best = fit(sample, options, state.hyper, warm_iterations);
    if (!std::isfinite(best.score)) {
      warning = "fitting the hyperparameters failed, and started afresh";
      best.score = HUGE_VAL;
    }
    const bool afresh = state.built >= restart_growth * state.restarted || warning;
    if (afresh) {
      restart(sample, options, best);
      state.restarted = state.built;
    }
    if (!std::isfinite(best.score)) return false;
    if (options.find_pairs) revise_pairs(sample, options, state.fits, best);
    if (options.find_pairs && afresh) unmask_pairs(sample, options, best);
    state.hyper = best.likelihood.hyper();
    return true;
  };

  // After a bulk load, the old hyperparameters are no ground for judging a row.
  if (known < state.built / 2) refine();
  if (rows.size() >= 12) {
    state.outliers = find_outliers(Likelihood(sample, options, state.hyper), rows, values);
    std::erase_if(state.outliers, [&](Size row) { return !limit.holds(values[row]); });
    if (!state.outliers.empty()) sample = Sample(data, sample_rows(state, values, options.dim));
  }
  if (refine()) return warning;

  Hyper safe = starting_point(options, 0.5);
  safe.warp = state.hyper.warp;
  state.hyper = Likelihood(sample, options, safe).hyper();
  return "fitting the hyperparameters failed; using the prior's until the next fit";
}

}  // namespace quadrabo
