#include "surrogate/additive/fit/learn.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/linalg.hpp"
#include "base/simd.hpp"
#include "surrogate/additive/fit/pairs.hpp"
#include "surrogate/additive/fit/smooth.hpp"
#include "surrogate/observation/outliers.hpp"

namespace quadrabo {
namespace {

constexpr Size fewest_rows = 4;  // below this, the starting point is a better guess than a fit
// A history this dense among the combinations of the choices is given a larger sample.
constexpr double dense_share = 0.25, most_rows_for_choices = 800;
constexpr Size warm_iterations = 6, cold_iterations = 12;
constexpr double restart_growth = 1.3;                    // of the rows, between fresh starts
constexpr double pure_share = 0.999, mixed_share = 0.05;  // the groups', in the two fresh starts
// In log probability per row: how far a smooth fit must be ahead, and how far behind that its first
// guess may be and still be worth a search.
constexpr double smooth_margin = 0.2, smooth_reach = 0.5;
// Past these rows, a promising smooth guess goes first. A smooth fit that leaves next to nothing
// unexplained has no rival. The errors are mean squares, as shares of the values' variance.
constexpr Size costly_rows = 600;
constexpr double promising_error = 0.1, settled_error = 1e-3;
// An outlier is off by at least this much, in the model's units.
constexpr double outlier_error = 0.5;
constexpr double roughness_step = 3, roughness_doubt = 1.5;  // the second is the sd of its log
constexpr Size roughness_moves = 3;
// Real discrete systems are skewed, and with no more rows than these, a fit would not see that.
constexpr Size rows_for_knee = 120;
constexpr Size grace_rows = 8;  // a low value gets this long to be confirmed by a neighbour

Indices outlying_rows(const Likelihood& likelihood, const Indices& rows, View values) {
  if (!std::isfinite(likelihood.value())) return {};
  const auto is_outlier = [&](Size index, double error, double excess) {
    if (error > 0) return error > outlier_error;
    // It may be the discovery that the search is for.
    const bool wild = values[rows[index]] < likelihood.hyper().warp.floor;
    return -error > outlier_error && rows[index] + grace_rows < values.size() &&
           (wild || excess > 3);
  };
  Indices outliers = find_outliers(likelihood.factor(), likelihood.alpha(), is_outlier);
  for (Size& index : outliers) index = rows[index];
  std::ranges::sort(outliers);
  return outliers;
}

// On a screen, a sparse sample holds too few neighbours to tell the noise from the remainder.
Indices sample_rows(const ModelState& state, View values, const AdditiveOptions& options) {
  double combinations = options.remainder;
  for (Size count : options.choices) combinations *= std::max<Size>(count, 1);
  Indices rows = telling_rows(state, values);
  const bool dense = rows.size() >= dense_share * combinations;
  const Size for_choices = dense ? std::min(combinations / 2, most_rows_for_choices) : 0;
  rows.resize(std::min(rows.size(), std::max(sample_limit(options.dim), for_choices)));
  return rows;
}

double standing(const Fit& fitted, const AdditiveOptions& options) {
  return std::isfinite(fitted.score) ? charged_score(fitted, options) + fitted.latitude : HUGE_VAL;
}

Hyper fresh_start(const AdditiveOptions& options, double additive, const Warp& warp) {
  Hyper start = starting_point(options, additive);
  const double knee = warp.holds_knee ? warp.knee : start.warp.knee;
  start.warp = warp;
  start.warp.knee = knee;
  return start;
}

// The likelihood has one optimum where the groups explain the data, and one where the remainder
// does. A warm start never crosses between them, so now and then both are tried afresh.
void restart(const Sample& sample, const AdditiveOptions& options, const Warp& warp,
             std::optional<Fit>& best) {
  for (double additive : {pure_share, mixed_share}) {
    Fit tried = fit(sample, options, fresh_start(options, additive, warp), cold_iterations);
    untie(sample, options, cold_iterations, tried);
    if (standing(tried, options) < (best ? standing(*best, options) : HUGE_VAL))
      best = std::move(tried);
    if (!options.remainder) break;
  }
}

// Multiplies or divides each roughness by a fixed factor, for as long as that gains.
void revise_roughness(const Sample& sample, const AdditiveOptions& options, Fit& best) {
  const std::vector<Knob>& knobs = options.geometry->knobs();
  const bool has_levels = std::ranges::any_of(knobs, [](auto& k) { return !k.levels.empty(); });
  const bool is_described = std::ranges::any_of(knobs, [](auto& k) { return !!k.descriptors; });
  const Kernel usual = starting_point(options, 0.5).kernel;
  for (const auto& [is_used, roughness] : {std::pair(has_levels, &Kernel::level_roughness),
                                           {is_described, &Kernel::choice_roughness}}) {
    const auto penalty = [&, member = roughness](const Hyper& hyper) {
      return square(std::log(hyper.kernel.*member / usual.*member) / roughness_doubt) / 2;
    };
    for (const double factor : {1 / roughness_step, roughness_step}) {
      for (Size moves = 0; is_used && moves < roughness_moves; ++moves) {
        Hyper hyper = best.likelihood.hyper();
        hyper.kernel.*roughness *= factor;
        Likelihood tried(sample, options, hyper);
        const double change = tried.value() - best.likelihood.value();
        if (!(change + penalty(hyper) - penalty(best.likelihood.hyper()) < 0)) break;
        best = {std::move(tried), best.score + change, best.latitude};
      }
    }
  }
}

// The most probable fit that is found from the last one, and if `afresh` from new starts too.
std::optional<Fit> most_probable(const Sample& sample, const AdditiveOptions& options,
                                 ModelState& state, bool afresh, const char*& warning) {
  std::optional<Fit> best;
  if (!state.hyper.smooth) {
    best = fit(sample, options, state.hyper, warm_iterations);
    untie(sample, options, warm_iterations, *best);
    if (!std::isfinite(best->score)) {
      warning = "fitting the hyperparameters failed, and started afresh";
      best.reset();
    }
  }
  afresh |= !best;
  if (afresh) {
    restart(sample, options, state.hyper.warp, best);
    state.restarted = state.built;
  }
  if (best) revise_roughness(sample, options, *best);
  if (state.hyper.warp.holds_knee) return best;  // so few rows show no pair on rough levels
  if (best && options.find_pairs) revise_pairs(sample, options, state.fits, *best);
  if (best && options.find_pairs && afresh) unmask_pairs(sample, options, *best);
  return best;
}

// Pairs that only make up for the fixed parts' variance do not predict better, and are turned down.
Judged best_smooth(const Sample& sample, const AdditiveOptions& options, Judged guess, Size turn,
                   bool seeks_pairs) {
  Fit fitted = fit_smooth(sample, options, std::move(guess), warm_iterations);
  const Hyper plain = fitted.likelihood.hyper();
  const LeftOut left_out = leave_one_out(fitted.likelihood);
  if (!seeks_pairs || !std::isfinite(fitted.score)) return {std::move(fitted.likelihood), left_out};
  const double before = fitted.score;
  revise_pairs(sample, options, turn, fitted);
  if (fitted.score == before) return {std::move(fitted.likelihood), left_out};
  Judged revised{std::move(fitted.likelihood)};
  const bool grown = revised.likelihood.hyper().kernel.groups() > plain.kernel.groups();
  if (!grown || revised.left_out.score < left_out.score) return revised;
  return {Likelihood(sample, options, plain, &revised.likelihood), left_out};
}

// Whether a smooth fit is so far ahead that a costly search for the most probable one is no use.
bool is_unrivalled(const Sample& sample, const AdditiveOptions& options, const Judged& smooth) {
  if (smooth.left_out.squared_error < settled_error) return true;
  const Hyper start = fresh_start(options, mixed_share, smooth.likelihood.hyper().warp);
  const Fit rival = fit(sample, options, start, warm_iterations);
  return smooth.left_out.score + smooth_reach * sample.values.size() <
         leave_one_out(rival.likelihood).score;
}

// Replaces the state's hyperparameters by the most probable ones, or by smooth ones if those
// predict clearly better. False if no fit succeeded.
bool refine(const Sample& sample, const AdditiveOptions& options, ModelState& state,
            const char*& warning) {
  const Size rows = sample.values.size();
  const bool afresh = state.built >= restart_growth * state.restarted, costly = rows > costly_rows;
  if (afresh) state.restarted = state.built;
  std::optional<Judged> guess = smooth_start(sample, options, state.hyper), smooth;
  const auto finish_smooth = [&] {
    const bool has_pairs = guess->likelihood.hyper().kernel.groups() > options.groups.size();
    smooth = best_smooth(
        sample, options, *std::exchange(guess, {}), state.fits,
        options.find_pairs && (afresh || (!costly && (has_pairs || !state.hyper.smooth))));
    if (!std::isfinite(smooth->left_out.score)) smooth.reset();
  };

  if (guess &&
      (state.hyper.smooth || (costly && guess->left_out.squared_error < promising_error))) {
    finish_smooth();
  }
  const bool keeps = smooth && state.hyper.smooth && !afresh;
  if (!keeps && !(smooth && is_unrivalled(sample, options, *smooth))) {
    const std::optional<Fit> probable = most_probable(sample, options, state, afresh, warning);
    if (probable) state.hyper = probable->likelihood.hyper();
    if (!guess && !smooth) return probable.has_value();
    const double to_beat =
        probable ? leave_one_out(probable->likelihood).score - smooth_margin * rows : HUGE_VAL;
    if (guess && guess->left_out.score < to_beat + smooth_reach * rows) finish_smooth();
    if (!smooth || !(smooth->left_out.score < to_beat)) return probable.has_value();
  }
  state.hyper = smooth->likelihood.hyper();
  return true;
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

const char* learn(const AdditiveOptions& options, Limit limit, const Data& data, Size known,
                  ModelState& state) {
  const View values = data.values;
  state.surprised = false;
  state.outliers.clear();
  ++state.fits;
  state.hyper.warp.cover(values.subspan(state.first), fixed_scale(options));
  for (double end : {limit.low, limit.high}) {
    state.hyper.warp.keep_apart(end, values.subspan(state.first));
  }

  Warp& warp = state.hyper.warp;
  warp.holds_knee = warps(options) && options.geometry->is_discrete() &&
                    state.built - state.first <= rows_for_knee;
  if (warp.holds_knee) warp.bend_at_median(values.subspan(state.first));

  Indices rows = sample_rows(state, values, options);
  Sample sample(options, data, rows);
  if (rows.size() < fewest_rows) {
    state.hyper = Likelihood(sample, options, state.hyper).hyper();
    return nullptr;
  }
  const char* warning = nullptr;
  // After a bulk load, the old hyperparameters are no ground for judging a row.
  bool fitted = known < state.built / 2 && refine(sample, options, state, warning);
  if (rows.size() >= 12) {
    state.outliers = outlying_rows(Likelihood(sample, options, state.hyper), rows, values);
    std::erase_if(state.outliers, [&](Size row) { return !limit.holds(values[row]); });
    if (!state.outliers.empty())
      sample = Sample(options, data, sample_rows(state, values, options));
    fitted &= state.outliers.empty();
  }
  if (fitted || refine(sample, options, state, warning)) return warning;

  Hyper safe = starting_point(options, 0.5);
  safe.warp = state.hyper.warp;
  state.hyper = Likelihood(sample, options, safe).hyper();
  return "fitting the hyperparameters failed; using the prior's until the next fit";
}

}  // namespace quadrabo
