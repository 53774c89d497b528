// Minimises score(t) = Likelihood::value() + prior_penalty() over t (p), the parameters' logs, by
// Levenberg-Marquardt steps: (H + damping I) step = -g, with g (p) and H (p, p) from both terms.
#include <algorithm>

#include "base/linalg.hpp"
#include "base/simd.hpp"
#include "model/fit/likelihood.hpp"

namespace quadrabo {
namespace {

constexpr double longest_step = 2;   // in a parameter's log
constexpr double least_gain = 0.15;  // in log probability, for another step
// Marquardt's rule: less damping after a step that gains, and more after one that does not.
constexpr double first_damping = 0.03, damping_fall = 3, damping_rise = 6;
constexpr int attempts = 4;       // at a step
constexpr double pinning = 1e12;  // damping that holds a parameter at its limit

// Solves (hessian + damping) step = -gradient, without the parameters that press on a limit.
Vector newton_step(const std::vector<Parameter>& parameters, View logs, Vector gradient,
                   Matrix hessian, double damping) {
  for (Size p = 0; p < parameters.size(); ++p) {
    const double probe = logs[p] - std::copysign(1e-6, gradient[p]);
    const bool pinned = parameters[p].clamp_log(probe) != probe;
    // The middle term keeps the step of a parameter with a flat likelihood near the longest.
    hessian[p][p] += damping + std::abs(gradient[p]) / (2 * longest_step) + (pinned ? pinning : 0);
    gradient[p] = -gradient[p];
  }
  if (!cholesky(hessian)) return Vector(gradient.size());
  solve(hessian, gradient);
  solve_transposed(hessian, gradient);
  for (double& step : gradient) step = std::clamp(step, -longest_step, longest_step);
  return gradient;
}

}  // namespace

Fit fit(const Sample& sample, const ModelOptions& options, const Hyper& start, Size iterations) {
  const std::vector<Parameter> parameters = free_parameters(start, options);
  const Size count = parameters.size();
  const auto evaluate = [&](View logs) {
    Hyper hyper = start;
    for (Size p = 0; p < count; ++p) parameters[p].in(hyper) = std::exp(logs[p]);
    Likelihood likelihood(sample, options, std::move(hyper));
    const double score = likelihood.value() + prior_penalty(parameters, logs, options.dim);
    return Fit{std::move(likelihood), score};
  };

  Vector logs(count);
  Hyper initial = start;
  for (Size p = 0; p < count; ++p) logs[p] = std::log(parameters[p].in(initial));
  Fit best = evaluate(logs);
  double damping = first_damping;
  for (Size iteration = 0; iteration < iterations && count && std::isfinite(best.score);
       ++iteration) {
    Vector gradient(count);
    Matrix hessian(count, count);
    best.likelihood.differentiate(parameters, gradient, hessian);
    prior_penalty(parameters, logs, options.dim, &gradient, &hessian);

    double gain = 0;
    for (int attempt = 0; attempt < attempts && gain == 0; ++attempt) {
      Vector next = newton_step(parameters, logs, gradient, hessian, damping);
      for (Size p = 0; p < count; ++p) next[p] = parameters[p].clamp_log(logs[p] + next[p]);
      Fit tried = evaluate(next);
      if (tried.score < best.score) {
        gain = best.score - tried.score;
        best = std::move(tried);
        logs = std::move(next);
        damping /= damping_fall;
      } else {
        damping = std::max(damping_rise * damping, 1.0);
      }
    }
    if (gain < least_gain) break;
  }
  return best;
}

}  // namespace quadrabo
