#include "quadrabo/local_search.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "search/lbfgs.hpp"

namespace quadrabo {
namespace {

constexpr int max_rounds = 4;
constexpr Size few_levels = 32;

bool has_cost(const Axis& axis) { return axis.weight > 0 || axis.charge > 0; }

// L-BFGS on the continuous knobs. Each stays on one side of its position, where its cost is smooth.
void descend(const Function& function, const Domain& domain, Vector& x, Size iterations) {
  Vector lower = x, upper = x, side(x.size()), slope(x.size());
  if (std::ranges::any_of(domain, has_cost)) function(x, slope);
  for (Size i = 0; i < x.size(); ++i) {
    const Axis& axis = domain[i];
    const bool stays = x[i] == axis.position;
    if (axis.levels || (stays && axis.charge > 0)) continue;
    if (has_cost(axis)) side[i] = std::copysign(1.0, stays ? -slope[i] : x[i] - axis.position);
    lower[i] = side[i] > 0 ? std::max(axis.lower, axis.position) : axis.lower;
    upper[i] = side[i] < 0 ? std::min(axis.upper, axis.position) : axis.upper;
    const bool goes_round = axis.is_periodic() && upper[i] - lower[i] > 1 - 1e-9;
    if (goes_round) lower[i] = x[i] - 0.5, upper[i] = x[i] + 0.5;
  }
  if (lower == upper) return;
  const Function total = [&](View at, Span gradient) {
    for (Size i = 0; i < at.size(); ++i) gradient[i] += side[i] * domain[i].slope(at[i]);
    return function(at, gradient) + move_cost(domain, at);
  };
  lbfgs(total, lower, upper, x, iterations);
  for (Size i = 0; i < x.size(); ++i) {
    if (domain[i].is_periodic()) x[i] = domain[i].snap(x[i]);
  }
}

// The values of one knob that a gradient cannot lead to from `at`.
Vector jumps(const Axis& axis, double at) {
  Vector values;
  if (axis.lower == axis.upper) return values;
  if (axis.levels) {
    const View levels = axis.legal_levels();
    if (levels.size() <= few_levels) return {levels.begin(), levels.end()};
    const Size index = std::ranges::lower_bound(levels, at) - levels.begin();
    for (Size step = 1; step < levels.size(); step *= 2) {
      values.push_back(levels[index - std::min(index, step)]);
      values.push_back(levels[std::min(index + step, levels.size() - 1)]);
    }
  } else if (axis.charge > 0 && at == axis.position) {
    for (double step = axis.upper - axis.lower, i = 0; i < 6; step /= 2, ++i) {
      values.insert(values.end(), {axis.snap(at - step), axis.snap(at + step)});
    }
  }
  if (axis.charge > 0) values.push_back(axis.snap(axis.position));
  return values;
}

// Near `start`, in a random subset of the knobs and at a random scale.
void perturb(const Domain& domain, View start, Random& random, Span x) {
  const double scale = 0.5 * std::pow(0.02, random.uniform());
  const double share = std::pow(1.0 / domain.size(), random.uniform());
  for (Size i = 0; i < domain.size(); ++i) {
    const Axis& axis = domain[i];
    const double step = random.uniform() < share ? scale * random.normal() : 0;
    x[i] = axis.snap(start[i] + step * (axis.upper - axis.lower));
  }
}

// A descent from this close to a known minimum would most likely end there again.
bool is_near(View x, Rows minima) {
  const auto close = [](double a, double b) { return std::abs(a - b) < 0.05; };
  for (Size row = 0; row < minima.count; ++row) {
    if (std::ranges::equal(x, minima[row], close)) return true;
  }
  return false;
}

}  // namespace

double polish(const Function& function, const Domain& domain, Vector& x, Size iterations) {
  const auto total = [&] { return function(x, {}) + move_cost(domain, x); };
  double value = 0;
  for (int round = 0; round < max_rounds; ++round) {
    const Vector before = x;
    descend(function, domain, x, iterations);
    value = total();
    bool again = false;
    for (Size i = 0; i < x.size(); ++i) {
      check_interrupt();
      // A knob that has come back to its position may want to go on past it.
      again |= has_cost(domain[i]) && x[i] == domain[i].position && x[i] != before[i];
      double best = x[i];
      for (double candidate : jumps(domain[i], best)) {
        x[i] = candidate;
        if (const double tried = total(); tried < value)
          value = tried, best = candidate, again = true;
      }
      x[i] = best;
    }
    if (!again) break;
  }
  return value;
}

Vector multistart(const Function& function, const Domain& domain, Rows starts, std::uint64_t seed,
                  const Effort& effort) {
  const Size dim = domain.size();
  check_domain(domain, dim);
  check_points(starts, dim);
  if (starts.count == 0 || effort.descents == 0) refuse("a search needs a start and a descent");

  Random random(seed);
  Matrix candidates(starts.count + effort.samples, dim);
  std::vector<std::pair<double, Size>> ranking;
  for (Size row = 0; row < candidates.rows(); ++row) {
    check_interrupt();
    const Span x = candidates[row];
    if (row < starts.count) {
      for (Size i = 0; i < dim; ++i) x[i] = domain[i].snap(starts[row][i]);
    } else if (row % 2) {
      perturb(domain, starts[row / 2 % starts.count], random, x);
    } else {
      for (Size i = 0; i < dim; ++i) {
        x[i] = domain[i].snap(std::lerp(domain[i].lower, domain[i].upper, random.uniform()));
      }
    }
    const double value = function(x, {}) + move_cost(domain, x);
    ranking.emplace_back(std::isnan(value) ? HUGE_VAL : value, row);
  }
  std::ranges::sort(ranking);

  Vector best;
  double lowest = HUGE_VAL;
  Matrix reached(0, dim);
  for (Size rank = 0; rank < ranking.size() && reached.rows() < effort.descents; ++rank) {
    const View start = candidates[ranking[rank].second];
    if (ranking[rank].second >= starts.count && is_near(start, reached)) continue;
    Vector x(start.begin(), start.end());
    const double value = polish(function, domain, x, effort.iterations);
    reached.append({x.data(), 1, dim});
    if (best.empty() || value < lowest) lowest = value, best = std::move(x);
  }
  return best;
}

}  // namespace quadrabo
