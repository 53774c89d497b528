#include "surrogate/additive/fit/pairs.hpp"

#include <algorithm>
#include <cmath>

#include "surrogate/additive/fit/pair_screen.hpp"

namespace quadrabo {
namespace {

constexpr Size most_at_once = 4;

// The best of many false pairs gains about the log of their number by chance.
double charge(const AdditiveOptions& options) {
  return 1 + std::log(1 + options.dim * (options.dim - 1) / 2.0);
}

Size found_pairs(const Hyper& hyper, const AdditiveOptions& options) {
  return hyper.kernel.groups() - options.groups.size();
}

bool keep_if_better(Fit tried, const AdditiveOptions& options, Fit& fitted) {
  if (!(charged_score(tried, options) < charged_score(fitted, options))) return false;
  fitted = std::move(tried);
  return true;
}

bool try_adding(const Sample& sample, const AdditiveOptions& options, Fit& fitted) {
  // A pair needs data of its own, beyond those that its knobs need.
  const Size most = std::min<Size>({2 * options.dim, 64, sample.values.size() / 8});
  const Size found = found_pairs(fitted.likelihood.hyper(), options);
  if (found >= most) return false;
  const std::vector<Candidate> pairs = rank_candidates(sample, fitted.likelihood);
  // Real pairs hide one another, so the promising ones are first tried together.
  const double promising = 0.4 * charge(options);
  Size count = std::ranges::count_if(pairs, [&](auto& pair) { return pair.gain > promising; });
  for (count = std::min({count, most_at_once, most - found}); count > 0;
       count = count > 1 ? 1 : 0) {
    Hyper hyper = fitted.likelihood.hyper();
    for (Size i = 0; i < count; ++i) {
      Group group = new_pair(options, pairs[i].first, pairs[i].second);
      group.variance = pairs[i].variance;
      hyper.kernel.parts.insert(hyper.kernel.parts.begin() + hyper.kernel.groups(), group);
    }
    if (keep_if_better(fit(sample, options, hyper, 5, &fitted.likelihood), options, fitted))
      return true;
  }
  return false;
}

bool try_dropping(const Sample& sample, const AdditiveOptions& options, Size pair, Size iterations,
                  Fit& fitted) {
  Hyper hyper = fitted.likelihood.hyper();
  hyper.kernel.parts.erase(hyper.kernel.parts.begin() + options.groups.size() + pair);
  return keep_if_better(fit(sample, options, hyper, iterations, &fitted.likelihood), options,
                        fitted);
}

}  // namespace

double charged_score(const Fit& fitted, const AdditiveOptions& options) {
  return fitted.score + charge(options) * found_pairs(fitted.likelihood.hyper(), options);
}

void revise_pairs(const Sample& sample, const AdditiveOptions& options, Size turn, Fit& fitted) {
  const auto found = [&] { return found_pairs(fitted.likelihood.hyper(), options); };
  if (found() > 0) try_dropping(sample, options, turn % found(), 3, fitted);
  while (try_adding(sample, options, fitted)) continue;
  for (Size pair = found(); pair-- > 0;) try_dropping(sample, options, pair, 0, fitted);
}

void unmask_pairs(const Sample& sample, const AdditiveOptions& options, Fit& fitted) {
  Hyper hyper = fitted.likelihood.hyper();
  const double hidden = hyper.kernel.remainder_variance();
  if (hidden <= hyper.noise_variance) return;
  Group remainder = hyper.kernel.parts.back();
  hyper.kernel.parts.pop_back();
  hyper.kernel.remainder = false;
  hyper.kernel.trend = 0;
  hyper.noise_variance += std::min(0.1 * hidden, 0.1);
  AdditiveOptions bare = options;
  bare.remainder = false;
  bare.noise.reset();
  bare.warp = std::isfinite(hyper.warp.knee);

  Fit tried = fit(sample, bare, hyper, 4);
  if (!std::isfinite(tried.score) || !try_adding(sample, bare, tried)) return;
  while (try_adding(sample, bare, tried)) continue;
  hyper = tried.likelihood.hyper();
  remainder.variance = hyper.kernel.trend = std::max(hyper.noise_variance, 1e-9);
  hyper.kernel.parts.push_back(remainder);
  hyper.kernel.remainder = true;
  keep_if_better(fit(sample, options, hyper, 6), options, fitted);
}

}  // namespace quadrabo
