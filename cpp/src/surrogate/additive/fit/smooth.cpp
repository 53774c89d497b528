#include "surrogate/additive/fit/smooth.hpp"

#include <algorithm>

#include "base/linalg.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

// With fewer rows per knob than this, not even parabolas can be told; with more, the likelihood
// finds smooth parts itself.
constexpr Size fewest_rows_per_knob = 2, most_rows_per_knob = 16;
constexpr Size fewest_knobs = 4;

// Polynomials up to about the fifth degree then stand out from the noise.
constexpr double first_lengthscale = 0.6, first_variance = 3e3, first_noise = 1e-3;
constexpr double shortest = 0.25, longest = 1;
// The sum of the variances. Beyond it, rounding would hide a small noise.
constexpr double largest_variance = 1e6;

// The second move keeps the variance of the fourth degree, which goes as lengthscale^-8.
struct Move {
  double variance, lengthscale, remainder = 1;
};
constexpr Move moves[] = {{10, 1}, {25, 1.5}};
constexpr Move less_remainder{1, 1, 0.1};
constexpr int most_repeats = 3;
constexpr double least_move_gain = 0.01;

// Makes the move to the given power, and keeps it if it gains.
bool try_move(const Sample& sample, const AdditiveOptions& options, Move move, double power,
              Judged& best) {
  Hyper hyper = best.likelihood.hyper();
  for (Group& group : std::span(hyper.kernel.parts).first(options.dim)) {
    group.variance *= std::pow(move.variance, power);
    group.lengthscales[0] *= std::pow(move.lengthscale, power);
  }
  if (hyper.kernel.remainder) hyper.kernel.parts.back().variance *= std::pow(move.remainder, power);
  hyper.kernel.trend *= std::pow(move.remainder, power);
  const double lengthscale = hyper.kernel.parts[0].lengthscales[0];
  if (lengthscale < shortest || lengthscale > longest) return false;
  Judged tried{Likelihood(sample, options, std::move(hyper), &best.likelihood)};
  const double gain = best.left_out.score - tried.left_out.score;
  if (!(gain > (move.remainder < 1 ? 0 : least_move_gain) * sample.values.size())) return false;
  best = std::move(tried);
  return true;
}

// False if it does not gain even once.
bool repeat_move(const Sample& sample, const AdditiveOptions& options, Move move, double power,
                 Judged& best) {
  int made = 0;
  while (made < most_repeats && try_move(sample, options, move, power, best)) ++made;
  return made > 0;
}

}  // namespace

// Row a errs by alpha_a / K^-1_aa, with a variance of 1 / K^-1_aa.
LeftOut leave_one_out(const Likelihood& likelihood) {
  if (!std::isfinite(likelihood.value())) return {};
  const Vector precisions = inverse_diagonal(likelihood.factor());
  const double count = precisions.size();
  LeftOut found{-likelihood.log_jacobian(), 1e-12, 0};
  for (Size a = 0; a < precisions.size(); ++a) {
    found.score -= std::log(precisions[a]) / 2;
    found.scale += square(likelihood.alpha()[a]) / precisions[a] / count;
    found.squared_error += square(likelihood.alpha()[a] / precisions[a]) / count;
  }
  found.score += count * std::log(found.scale) / 2;
  return found;
}

std::optional<Judged> smooth_start(const Sample& sample, const AdditiveOptions& options,
                                   const Hyper& last) {
  const Size dim = options.dim, rows = sample.values.size();
  if (!options.smooth || options.geometry->is_discrete()) return {};
  if (dim < fewest_knobs || options.groups.size() < dim || rows < fewest_rows_per_knob * dim ||
      rows >= most_rows_per_knob * dim) {
    return {};
  }
  for (Size knob = 0; knob < dim; ++knob) {
    const Group& group = options.groups[knob];
    if (group.knobs.size() > 1 || group.variance != learned || !group.lengthscales.empty())
      return {};
  }
  if (std::ranges::count(options.choices, Size{0}) < std::ssize(options.choices) / 2) return {};

  Hyper hyper = starting_point(options, 1 - first_noise);
  hyper.smooth = true;
  hyper.noise_variance = first_noise;
  const double knee = hyper.warp.knee;
  hyper.warp = last.warp;
  hyper.warp.knee = std::max(knee, highest_knee);
  for (Group& group : std::span(hyper.kernel.parts).first(dim)) {
    group.variance = first_variance / dim;
    group.lengthscales[0] = first_lengthscale;
  }
  Judged start{Likelihood(sample, options, last.smooth ? last : hyper)};
  return std::isfinite(start.left_out.score) ? std::optional(std::move(start)) : std::nullopt;
}

Fit fit_smooth(const Sample& sample, const AdditiveOptions& options, Judged best, Size iterations) {
  for (const Move& move : moves) {
    if (!repeat_move(sample, options, move, 1, best)) repeat_move(sample, options, move, -1, best);
  }
  Hyper hyper = best.likelihood.hyper();
  for (Group& part : hyper.kernel.parts) part.variance *= best.left_out.scale;
  for (Group& group : std::span(hyper.kernel.parts).first(options.dim)) {
    group.variance = std::min(group.variance, largest_variance / options.dim);
  }
  hyper.kernel.trend *= best.left_out.scale;
  hyper.noise_variance *= best.left_out.scale;
  for (const Parameter& parameter : free_parameters(hyper, options)) {
    parameter.set_log(hyper, parameter.clamp_log(parameter.log_in(hyper)));
  }
  Fit fitted = fit(sample, options, hyper, iterations, &best.likelihood);
  if (!std::isfinite(fitted.score)) return fitted;
  best = {std::move(fitted.likelihood)};
  // Leave-one-out errors have the last word on the size of the remainder too.
  repeat_move(sample, options, less_remainder, 1, best);
  return fit(sample, options, best.likelihood.hyper(), 0, &best.likelihood);
}

}  // namespace quadrabo
