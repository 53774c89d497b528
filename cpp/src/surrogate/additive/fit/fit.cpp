// Minimises score(t) = Likelihood::value() + prior_penalty() over t (p), the parameters' logs, by
// Levenberg-Marquardt steps: (H + damping I) step = -g, with g (p) and H (p, p) from both terms.
#include <algorithm>
#include <map>

#include "base/linalg.hpp"
#include "base/simd.hpp"
#include "surrogate/additive/fit/likelihood.hpp"

namespace quadrabo {
namespace {

constexpr double longest_step = 2;  // in a parameter's log
constexpr double shortening = 2.5;  // of that limit, after a step that does not gain
// In log probability, for another step.
constexpr double least_gain = 0.15, least_gain_per_row = 1e-3;
// Untying is tried if one step promises this share of what it would gain by chance.
constexpr double least_promise = 0.5;
// Marquardt's rule: less damping after a step that gains, and more after one that does not.
constexpr double first_damping = 0.03, damping_fall = 3, damping_rise = 6;
constexpr int attempts = 4;       // at a step
constexpr double pinning = 1e12;  // damping that holds a parameter at its limit

// Solves (hessian + damping) step = -gradient, without the parameters that press on a limit.
Vector newton_step(const std::vector<Parameter>& parameters, View logs, Vector gradient,
                   Matrix hessian, double damping, double longest) {
  for (Size p = 0; p < parameters.size(); ++p) {
    const double probe = logs[p] - std::copysign(1e-6, gradient[p]);
    const bool pinned = parameters[p].clamp_log(probe) != probe;
    // The middle term keeps the step of a parameter with a flat likelihood near the longest.
    hessian[p][p] += damping + std::abs(gradient[p]) / (2 * longest) + (pinned ? pinning : 0);
    gradient[p] = -gradient[p];
  }
  if (!cholesky(hessian)) return Vector(gradient.size());
  solve(hessian, gradient);
  solve_transposed(hessian, gradient);
  for (double& step : gradient) step = std::clamp(step, -longest, longest);
  return gradient;
}

// The score near some logs, to second order.
struct Expansion {
  Vector gradient;
  Matrix hessian, prior_hessian;

  Expansion(const Likelihood& likelihood, const std::vector<Parameter>& parameters, View logs,
            const Geometry& geometry)
      : gradient(logs.size()), prior_hessian(logs.size(), logs.size()) {
    prior_penalty(parameters, logs, geometry, &gradient, &prior_hessian);
    hessian = prior_hessian;
    const Vector pulls = gradient;
    likelihood.differentiate(parameters, gradient, hessian);
    // Where a term is too small to matter, the likelihood is exponential in its log, and so curves
    // as much as it slopes. The information misses that, and steps would swing about the balance.
    for (Size p = 0; p < logs.size(); ++p) {
      const double push = gradient[p] - pulls[p];
      if (parameters[p].family >= Family::remainder_variance && !parameters[p].is_lengthscale() &&
          push * pulls[p] < 0) {
        hessian[p][p] += std::min(std::abs(push), std::abs(pulls[p]));
      }
    }
  }
};

// Half the log of the determinant of a Hessian, less that of its restriction to tied parameters.
double log_volume(const std::vector<Parameter>& parameters, Matrix hessian) {
  Indices places;
  std::map<Family, Size> shared;
  Size count = 0;
  for (const Parameter& parameter : parameters) {
    const Family family = parameter.family;
    const bool ties = family <= Family::knob_lengthscale || family == Family::remainder_lengthscale;
    places.push_back(ties ? shared.emplace(family, count).first->second : count);
    count += places.back() == count;
  }
  Matrix restricted(count, count);
  for (Size p = 0; p < places.size(); ++p) {
    for (Size q = 0; q < places.size(); ++q) {
      restricted[places[p]][places[q]] += hessian[std::max(p, q)][std::min(p, q)];
    }
  }
  if (!cholesky(hessian) || !cholesky(restricted)) return 0;
  double sum = 0;
  for (Size p = 0; p < places.size(); ++p) sum += std::log(hessian[p][p]);
  for (Size p = 0; p < count; ++p) sum -= std::log(restricted[p][p]);
  return sum;
}

double latitude(const std::vector<Parameter>& parameters, const Expansion& near) {
  return std::max(
      0.0, log_volume(parameters, near.hessian) - log_volume(parameters, near.prior_hessian));
}

Vector logs_of(const std::vector<Parameter>& parameters, const Hyper& hyper) {
  Vector logs;
  for (const Parameter& parameter : parameters) logs.push_back(parameter.log_in(hyper));
  return logs;
}

Fit descend(const Sample& sample, const AdditiveOptions& options, const Hyper& start, bool tied,
            Size iterations, const Likelihood* like) {
  const std::vector<Parameter> parameters = free_parameters(start, options, tied);
  const Size count = parameters.size();
  const auto evaluate = [&](View logs, const Likelihood* before) {
    Hyper hyper = start;
    for (Size p = 0; p < count; ++p) parameters[p].set_log(hyper, logs[p]);
    Likelihood likelihood(sample, options, std::move(hyper), before);
    const double score = likelihood.value() + prior_penalty(parameters, logs, *options.geometry);
    return Fit{std::move(likelihood), score};
  };

  Vector logs = logs_of(parameters, start);
  Fit best = evaluate(logs, like);
  std::optional<Expansion> near;
  double damping = first_damping;
  for (Size iteration = 0; iteration < iterations && count && std::isfinite(best.score);
       ++iteration) {
    near.emplace(best.likelihood, parameters, logs, *options.geometry);
    double gain = 0, longest = longest_step;
    for (int attempt = 0; attempt < attempts && gain == 0; ++attempt) {
      Vector next = newton_step(parameters, logs, near->gradient, near->hessian, damping, longest);
      for (Size p = 0; p < count; ++p) next[p] = parameters[p].clamp_log(logs[p] + next[p]);
      Fit tried = evaluate(next, &best.likelihood);
      if (tried.score < best.score) {
        gain = best.score - tried.score;
        best = std::move(tried);
        logs = std::move(next);
        damping /= damping_fall;
      } else {
        damping = std::max(damping_rise * damping, 1.0);
        longest /= shortening;
      }
    }
    if (gain < std::max(least_gain, least_gain_per_row * sample.values.size())) break;
  }
  if (near && !tied) best.latitude = latitude(parameters, *near);
  return best;
}

}  // namespace

Fit fit(const Sample& sample, const AdditiveOptions& options, const Hyper& start, Size iterations,
        const Likelihood* like) {
  return descend(sample, options, start, is_tied(start, options), iterations, like);
}

void untie(const Sample& sample, const AdditiveOptions& options, Size iterations, Fit& fitted) {
  const Hyper& hyper = fitted.likelihood.hyper();
  if (!std::isfinite(fitted.score) || !is_tied(hyper, options)) return;
  const std::vector<Parameter> parameters = free_parameters(hyper, options);
  const Vector logs = logs_of(parameters, hyper);
  const Expansion near(fitted.likelihood, parameters, logs, *options.geometry);
  const double promised = -dot(near.gradient, newton_step(parameters, logs, near.gradient,
                                                          near.hessian, 0, longest_step)) /
                          2;
  if (promised < least_promise * latitude(parameters, near)) return;
  Fit tried = descend(sample, options, hyper, false, iterations, &fitted.likelihood);
  if (tried.score + tried.latitude < fitted.score) fitted = std::move(tried);
}

}  // namespace quadrabo
