// The fit's numerics, against the textbook formulas in plain loops and against finite differences.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/linalg.hpp"
#include "base/simd.hpp"
#include "expect.hpp"
#include "surrogate/additive/fit/smooth.hpp"

using namespace quadrabo;

namespace {

double inner(View a, View b, Size count) {
  return std::inner_product(a.begin(), a.begin() + count, b.begin(), 0.0);
}

void halving_is_exact_to_rounding() {
  for (double x = 0; x < 116; x += 0.0137) EXPECT(std::abs(halving(x) / std::exp2(-x) - 1) < 1e-15);
  EXPECT(halving(HUGE_VAL) < 1e-34);
}

// The sizes lie on both sides of a strip's width and of a band's height, and leave every tail.
void blocked_algebra_inverts(Size size) {
  const Matrix root = uniform(size, 5, size);
  Matrix whole(size, size);
  for (Size i = 0; i < size; ++i) {
    for (Size j = 0; j < size; ++j) whole[i][j] = inner(root[i], root[j], 5) + (i == j);
  }
  Matrix lower = whole;
  EXPECT(cholesky(lower));
  const Matrix inverse = inverse_from_cholesky(lower), given = uniform(150, size, 1);
  const Vector diagonal = inverse_diagonal(lower);
  Matrix solved = given;
  solve_rows(lower, solved);
  const Matrix root_inverse = invert_lower(lower);
  Vector both(given[0].begin(), given[0].end());
  solve(lower, both), solve_transposed(lower, both);
  double error = 0;
  const auto compare = [&](double a, double b) { error += std::abs(a - b) / size; };
  for (Size i = 0; i < size; ++i) {
    compare(diagonal[i], inverse[i][i]);
    compare(inner(whole[i], both, size), given[0][i]);
    compare(inner(root_inverse[i], given[0], size), solved[0][i]);
    for (Size j = i % 7; j < size; j += 7) {
      compare(inner(lower[i], lower[j], std::min(i, j) + 1), whole[i][j]);
      compare(inner(inverse[i], whole[j], size), i == j);
      compare(inner(lower[i], solved[j % 150], i + 1), given[j % 150][i]);
    }
  }
  EXPECT(error < 1e-10);
  whole[size - 1][size - 1] = -1;
  EXPECT(!cholesky(whole));
}

double covariance(const Kernel& kernel, View x, View y) {
  double root = 1;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (!kernel.choices[knob]) root += 12.0 / x.size() * (x[knob] - 0.5) * (y[knob] - 0.5);
  }
  double sum = constant_variance + kernel.trend * root * root;
  for (Size index = 0; index < kernel.parts.size(); ++index) {
    const Group& part = kernel.parts[index];
    double squares = 0;
    for (Size axis = 0; axis < part.knobs.size(); ++axis) {
      const Size knob = part.knobs[axis];
      const double offset = kernel.choices[knob] ? x[knob] != y[knob] : x[knob] - y[knob];
      squares += std::pow(offset / part.lengthscales[axis], 2);
    }
    const double s = std::sqrt(5 * squares);
    sum += part.variance * (kernel.is_remainder(index) ? (1 + s + s * s / 3) * std::exp(-s)
                                                       : std::exp(-squares / 2));
  }
  return sum;
}

// Three plain knobs, a choice and a pair, on more rows than one tile holds.
struct Case {
  static constexpr Size rows = 275;
  AdditiveOptions options{{.dim = 4, .choices = {0, 0, 0, 3}}};
  Matrix points = uniform(rows, 4, 7);
  Vector values;
  Hyper hyper;

  Case() {
    options.geometry = std::make_shared<Geometry>(std::vector<Knob>{{}, {}, {}, {.choices = 3}});
    for (Size row = 0; row < rows; ++row) {
      const Span x = points[row];
      x[3] = std::floor(3 * x[3]) / 2;
      values.push_back(std::exp(std::sin(5 * x[0]) + x[1] * x[2]) + x[3] + std::sin(1e3 * row) / 9);
    }
    for (Size knob = 0; knob < 4; ++knob) options.groups.push_back({{knob}, {}, learned});
    hyper = starting_point(options, 0.5);
    hyper.kernel.parts.insert(hyper.kernel.parts.begin() + 4, new_pair(options, 1, 3));
    hyper.warp.cover(values, 0);
  }

  Sample sample() const {
    Indices kept(rows);
    std::iota(kept.begin(), kept.end(), 0);
    return Sample(options, {.table = points, .values = values}, kept);
  }

  void scatter() {
    double phase = 0;
    for (const Parameter& parameter : free_parameters(hyper, options)) {
      parameter.set_log(hyper, parameter.log_in(hyper) + std::sin(++phase) / 2);
    }
  }
};

// Gaussian elimination of all rows before the last leaves that row's prediction from the others.
// Returns -log p of all the latents, and the last row's error and variance.
std::tuple<double, double, double> eliminate(const Case& c, const Hyper& hyper, Size last) {
  Indices order(c.rows);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[last], order.back());
  Matrix system(c.rows, c.rows + 1);
  for (Size a = 0; a < c.rows; ++a) {
    for (Size b = a; b < c.rows; ++b) {
      system[a][b] = covariance(hyper.kernel, c.points[order[a]], c.points[order[b]]);
    }
    system[a][a] += nugget * system[a][a] + hyper.noise_variance;
    system[a].back() = hyper.warp.to_latent(c.values[order[a]]);
  }
  double value = 0;
  for (Size a = 0; a < c.rows; ++a) {
    value += (std::pow(system[a].back(), 2) / system[a][a] + std::log(system[a][a])) / 2;
    for (Size b = a + 1; b < c.rows; ++b) {
      const double share = system[a][b] / system[a][a];
      for (Size j = b; j <= c.rows; ++j) system[b][j] -= share * system[a][j];
    }
  }
  return {value, system[c.rows - 1].back(), system[c.rows - 1][c.rows - 1]};
}

void the_likelihood_and_left_out_errors_match_elimination() {
  Case c;
  c.scatter();
  const Sample sample = c.sample();
  const Likelihood likelihood(sample, c.options, c.hyper);
  const Vector precisions = inverse_diagonal(likelihood.factor());
  for (Size row : {0, 100, 274}) {
    const auto [value, error, variance] = eliminate(c, likelihood.hyper(), row);
    EXPECT(near(likelihood.value() + likelihood.log_jacobian(), value, 1e-6));
    EXPECT(near(likelihood.alpha()[row] / precisions[row], error, 1e-8));
    EXPECT(near(variance * precisions[row], 1, 1e-7));
  }
}

// The moved likelihoods take their sums from the first, which tests that shortcut too.
void the_gradient_matches_differences(bool tied) {
  Case c;
  if (!tied) c.scatter();
  EXPECT(is_tied(c.hyper, c.options) == tied);
  const Sample sample = c.sample();
  const Likelihood likelihood(sample, c.options, c.hyper);
  const std::vector<Parameter> parameters = free_parameters(c.hyper, c.options, tied);
  EXPECT(parameters.size() == (tied ? 10 : 19));
  Vector gradient(parameters.size());
  Matrix hessian(parameters.size(), parameters.size());
  likelihood.differentiate(parameters, gradient, hessian);
  for (Size p = 0; p < parameters.size(); ++p) {
    const auto moved = [&](double step, const Likelihood* like) {
      Hyper hyper = c.hyper;
      parameters[p].set_log(hyper, parameters[p].log_in(hyper) + step);
      return Likelihood(sample, c.options, hyper, like).value();
    };
    const double above = moved(1e-3, &likelihood), slope = (above - moved(-1e-3, nullptr)) / 2e-3;
    EXPECT(near(above, moved(1e-3, nullptr), 1e-7));
    EXPECT(near(gradient[p], slope, 1e-4 * (1 + std::abs(slope))));
  }
}

// Here the knobs differ by far, so the data must tell them apart.
void unlike_knobs_are_untied() {
  const Case c;
  const Sample sample = c.sample();
  Fit fitted = fit(sample, c.options, c.hyper, 12);
  EXPECT(is_tied(fitted.likelihood.hyper(), c.options));
  untie(sample, c.options, 12, fitted);
  EXPECT(!is_tied(fitted.likelihood.hyper(), c.options));
}

}  // namespace

int main() {
  for (Size size : {1, 7, 16, 17, 48, 51, 130, 145, 310}) blocked_algebra_inverts(size);
  halving_is_exact_to_rounding();
  the_likelihood_and_left_out_errors_match_elimination();
  for (bool tied : {false, true}) the_gradient_matches_differences(tied);
  unlike_knobs_are_untied();
  return failures;
}
