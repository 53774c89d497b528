// Learns a local model's link and kernel. The priors were set by trials on problems of the kinds in
// bench/live, with other seeds.
#include <algorithm>

#include "base/linalg.hpp"
#include "base/statistics.hpp"
#include "search/lbfgs.hpp"
#include "surrogate/local/local_model.hpp"

namespace quadrabo {
namespace {

constexpr Size first_iterations = 25, later_iterations = 8;
constexpr double search_sds = 8;  // how far from its prior's mean a parameter may go

struct LogPrior {
  double mean = 0, sd = 1;
  // Most knobs act alike, and a few may differ by a decade. So a stretch's prior has long tails.
  bool long_tailed = false;

  // The parameter that lies z standard normal sds out, its derivative by z, and the inverse.
  double at(double z) const { return mean + sd * (long_tailed ? std::sinh(z) : z); }
  double slope(double z) const { return sd * (long_tailed ? std::cosh(z) : 1); }
  double z(double value) const {
    return long_tailed ? std::asinh((value - mean) / sd) : (value - mean) / sd;
  }
};

std::vector<LogPrior> log_priors(const Geometry& geometry, Expectation expected, bool cautious,
                                 double span) {
  using K = LocalKernel;
  const double change = expected.change, reach = expected.distance;
  const double amplitude_sd = cautious ? 1 : 0.8;
  const auto about = [&](double size) { return LogPrior{std::log(size), amplitude_sd}; };
  std::vector<LogPrior> priors(K::stretch);
  for (const Knob& knob : geometry.knobs()) {
    // Another choice, or a context's whole range, may do as much as a typical move, or nothing.
    priors.push_back(knob.is_ordered() ? LogPrior{0, cautious ? 0 : 0.12, true}
                                       : LogPrior{std::log(reach / 2), 0.5, true});
  }
  priors[K::level] = {std::log(5 * change), 0};
  priors[K::slope] = about(change / reach);
  priors[K::coupling] = about(0.5 * change / square(reach));
  priors[K::bowl] = about(change / square(reach));
  priors[K::rough] = about(0.03 * change);
  priors[K::noise] = {std::log(0.1 * change), 2};
  if (expected.noise) priors[K::noise] = {std::log(std::max(*expected.noise, 1e-4 * change)), 0};
  priors[K::glide_level] = about(change);
  priors[K::glide_rough] = about(0.1 * change);
  priors[K::glide_slope] = about(change / reach);
  priors[K::walk_level] = about(0.1 * change);
  priors[K::walk_slope] = about(0.1 * change / reach);
  priors[K::length] = {std::log(1.5 * reach), 0.7};
  priors[K::period] = {std::log(3 * span), 1};
  return priors;
}

// The time that the rows took, without the pauses. It is 1 if they all have the same time.
double working_time(const Window& window) {
  Vector gaps;
  for (Size row = 1; row < window.size(); ++row) {
    const double gap = std::abs(window[row].time - window[row - 1].time);
    if (gap > 0) gaps.push_back(gap);
  }
  return gaps.empty() ? 1 : median(gaps) * gaps.size();
}

// Minus the log marginal likelihood of the sites, (z^T C^-1 z + log det C) / 2, with C the kernel's
// matrix plus their variances. Its derivative is trace((C^-1 - a a^T) dC) / 2, with a = C^-1 z.
double misfit(const Gram& gram, const std::vector<Site>& sites, Span derivatives) {
  Matrix factor = gram.matrix();
  Vector a;
  for (Size i = 0; i < sites.size(); ++i) {
    factor[i][i] = factor[i][i] * (1 + 1e-13) + sites[i].variance;
    a.push_back(sites[i].value);
  }
  if (!cholesky(factor)) return HUGE_VAL;
  solve(factor, a);
  double value = dot(a, a) / 2;
  solve_transposed(factor, a);
  Matrix weights = inverse_from_cholesky(factor);
  for (Size i = 0; i < sites.size(); ++i) {
    value += std::log(factor[i][i]);
    add_scaled(-a[i], a, weights[i]);
  }
  gram.add_derivatives(weights, derivatives);
  return value;
}

}  // namespace

void LocalModel::fit(const Window& window, View centre, Expectation expected) {
  kernel_.centre.assign(centre.begin(), centre.end());
  if (link_.kind == Link::straight) {
    rescale(window);
    expected.change = std::max(expected.change / link_.scale, expected.spreads);
    if (expected.noise) *expected.noise /= link_.scale;
  } else if (link_.kind == Link::floored && expected.noise) {
    link_.noise = least_noise_ = std::max(*expected.noise, 1e-4 * std::abs(link_.scale));
    expected.noise.reset();
  }
  for (Size round = fitted_; round < 2; ++round) {
    fit_kernel(window, expected);
    update(window);
    if (link_.kind == Link::floored) fit_floor(window);
  }
  score_ = refine_sites(window, gram_.matrix());
}

// Standardises the values anew, and leaves the kernel as it was in the values' units.
void LocalModel::rescale(const Window& window) {
  const Vector values = values_of(window, column_);
  if (values.empty()) return;
  double mean = 0;
  for (double value : values) mean += value / values.size();
  double spread = mean_distance(values, mean);
  if (!(spread > 1e-14 * std::abs(mean) + 1e-300)) spread = mean == 0 ? 1 : 1e-6 * std::abs(mean);
  const double ratio = link_.scale / spread;
  for (Size term = 0; term < LocalKernel::length; ++term) kernel_.logs[term] += std::log(ratio);
  link_.origin = mean, link_.scale = spread;
  for (Size i = 0; i < window.size(); ++i) {
    sites_[i] = link_.first_site(window[i].values[column_], window[i].sds[column_]);
  }
}

void LocalModel::fit_kernel(const Window& window, Expectation expected) {
  const auto priors = log_priors(*kernel_.geometry, expected, cautious_, working_time(window));

  // The search runs in units of 20 prior sds, for the sake of its first step.
  constexpr double unit = 20;
  Vector z(priors.size()), lower(z), upper(z);
  for (Size i = 0; i < z.size(); ++i) {
    const bool of_drift =
        i == LocalKernel::period || (i > LocalKernel::noise && i < LocalKernel::length);
    if (priors[i].sd == 0 || (of_drift && !kernel_.drifts)) continue;
    upper[i] = (priors[i].long_tailed ? search_sds / 2 : search_sds) / unit, lower[i] = -upper[i];
    if (i == LocalKernel::noise) lower[i] = -4 / unit;
    const double last_time = priors[i].z(kernel_.logs[i]) / unit;
    if (fitted_) z[i] = std::clamp(last_time, lower[i], upper[i]);
  }
  const auto place = [&](View at) {
    for (Size i = 0; i < at.size(); ++i) kernel_.logs[i] = priors[i].at(unit * at[i]);
  };
  const Function objective = [&](View at, Span gradient) {
    place(at);
    Vector derivatives(at.size());
    const double value = misfit(Gram(kernel_, window), sites_, derivatives);
    for (Size i = 0; i < at.size(); ++i) {
      gradient[i] += unit * (priors[i].slope(unit * at[i]) * derivatives[i] + unit * at[i]);
    }
    return value + square(unit) * dot(at, at) / 2;
  };
  evidence_ = -lbfgs(objective, lower, upper, z, fitted_ ? later_iterations : first_iterations);
  place(z);
  fitted_ = true;
}

// A pattern search on the floor and its noise, for the density of each row given the others.
void LocalModel::fit_floor(const Window& window) {
  const std::vector<Moments> others = leave_one_out();
  const double first_noise = link_.noise;
  const auto score = [&](const Link& link) {
    // The last term keeps the noise from running off while few rows lie on the floor.
    double sum = -square(std::log(link.noise / first_noise));
    for (Size i = 0; i < window.size(); ++i) {
      sum += link.match(window[i].values[column_], window[i].sds[column_], others[i]).log_density;
    }
    return sum;
  };
  double best = score(link_);
  const auto improves = [&](double shift, double factor) {
    Link tried = link_;
    tried.origin += shift * link_.noise;
    tried.noise = std::max(factor * link_.noise, least_noise_);
    const double found = score(tried);
    if (!(found > best)) return false;
    best = found, link_ = tried;
    return true;
  };
  for (double step : {1.0, 0.4, 0.15}) {
    if (!improves(step, 1)) improves(-step, 1);
    if (!improves(0, std::exp(step / 2))) improves(0, std::exp(-step / 2));
  }
}

}  // namespace quadrabo
