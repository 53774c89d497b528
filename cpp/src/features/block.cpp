// Chooses the rule and the size of one group's features.
#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/random.hpp"
#include "features/tensor.hpp"
#include "quadrabo/quadrature.hpp"

namespace quadrabo {
namespace {

constexpr Size default_random_nodes = 256;
constexpr Size most_searched_nodes = 2048;  // per axis, for a tolerance
constexpr double random_failure_rate = 1e-6;

// Matern rules converge only algebraically. These take a few dozen features for one knob.
double default_tolerance(const Group& group) {
  if (group.nu == squared_exponential) return 1e-6;
  const double one_knob = group.nu > 2 ? 2e-4 : group.nu > 1 ? 3e-3 : 6e-2;
  return std::min(0.5, one_knob * std::pow(3.0, group.knobs.size() - 1.0));
}

[[noreturn]] void refuse_size(const Group& group, double size, Size room) {
  refuse("a group of ", group.knobs.size(), " knobs needs too many features: up to ", size,
         ", where ", room, " are left of the limit of ", max_features,
         "; use smaller groups, a larger tol or lengthscale, fewer nodes, or rule='random'");
}

Block random_block(const Group& group, const FeatureOptions& options, Size room) {
  // Hoeffding's inequality for a mean of cosines: error^2 * nodes <= spread.
  const double spread = 2 * std::log(2 / random_failure_rate);
  const double wanted = options.tolerance ? std::ceil(spread / square(*options.tolerance))
                                          : options.nodes.value_or(default_random_nodes);
  if (2 * wanted > room) refuse_size(group, 2 * wanted, room);

  Block block = empty_block(group, static_cast<Size>(wanted));
  block.rule = Rule::random;
  block.error_bound = group.variance * std::min(2.0, std::sqrt(spread / wanted));
  Random random(options.seed);
  for (Size node = 0; node < block.nodes; ++node) {
    block.amplitudes[node] = std::sqrt(group.variance / wanted);
    for (Size axis = 0; axis < group.knobs.size(); ++axis) {
      double frequency = random.normal() / group.lengthscales[axis];
      if (group.nu != squared_exponential) {
        double chi_squared = 0;
        for (int i = 0; i < 2 * group.nu; ++i) chi_squared += square(random.normal());
        frequency *= std::sqrt(2 * group.nu / std::max(chi_squared, 1e-14));
      }
      block.frequencies[axis][node] = frequency;
    }
  }
  return block;
}

Tensor make_tensor(const Group& group, const Indices& periodic, const FeatureOptions& options,
                   Rule rule, double tolerance, Size most_nodes) {
  // The axes take most of the tolerance, and pruning takes what they leave.
  const double per_axis = std::expm1(std::log1p(0.8 * tolerance) / group.knobs.size());
  std::vector<Spectrum> axes;
  for (Size i = 0; i < group.knobs.size(); ++i) {
    const double lengthscale = group.lengthscales[i];
    if (!options.choices.empty() && options.choices[group.knobs[i]] > 1) {
      axes.push_back(spectrum_of_choices(group.nu, lengthscale, options.choices[group.knobs[i]]));
    } else if (std::ranges::count(periodic, group.knobs[i])) {
      axes.push_back(spectrum_of_circle(group.nu, lengthscale, std::max(per_axis, 1e-13)));
    } else if (i > 0 && options.choices.empty() && periodic.empty() &&
               lengthscale == group.lengthscales[i - 1]) {
      axes.push_back(axes.back());
    } else if (options.nodes) {
      axes.push_back(spectrum_with_nodes(rule, group.nu, lengthscale, *options.nodes));
    } else {
      axes.push_back(spectrum_within(rule, group.nu, lengthscale, per_axis, most_nodes));
    }
  }
  return Tensor(std::move(axes));
}

void check_options(const Group& group, const FeatureOptions& options) {
  if (options.tolerance && options.nodes) refuse("give tol or nodes, not both");
  if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance < 1)) {
    refuse("tol is ", *options.tolerance, "; expected a number above 0 and below 1");
  }
  if (options.nodes && *options.nodes == 0) refuse("nodes is 0; expected at least 1");
  if (options.nodes && options.rule != Rule::random && *options.nodes > max_quadrature_nodes) {
    refuse("nodes is ", *options.nodes, "; the limit per axis is ", max_quadrature_nodes);
  }
  if (options.rule == Rule::hermite && group.nu != squared_exponential) {
    refuse(
        "the hermite rule needs a squared exponential kernel; for Matern, use 'legendre' or "
        "'equispaced'");
  }
}

}  // namespace

Block make_block(const Group& group, const FeatureOptions& options, Size room) {
  return make_periodic_block(group, {}, options, room);
}

Block make_periodic_block(const Group& group, const Indices& periodic,
                          const FeatureOptions& options, Size room) {
  check_kernel(group);
  check_options(group, options);
  if (options.rule == Rule::random && !periodic.empty())
    refuse("the random rule takes no periodic knobs");
  if (options.rule == Rule::random) return random_block(group, options, room);
  if (options.nodes) {
    const double size = std::pow(*options.nodes, group.knobs.size());
    if (size > room) refuse_size(group, size, room);
  }

  const double tolerance = options.nodes ? 0 : options.tolerance.value_or(default_tolerance(group));
  std::optional<Block> best;
  double reachable = HUGE_VAL, smallest_grid = HUGE_VAL;
  Size most_nodes = most_searched_nodes;
  for (Rule rule : {Rule::equispaced, Rule::hermite, Rule::legendre}) {
    if (options.rule != Rule::smallest && options.rule != rule) continue;
    if (rule == Rule::hermite && group.nu != squared_exponential) continue;
    Tensor tensor = make_tensor(group, periodic, options, rule, tolerance, most_nodes);
    reachable = std::min(reachable, tensor.error());
    if (!options.nodes && tensor.error() > tolerance) continue;
    smallest_grid = std::min(smallest_grid, tensor.full_size());
    // A rule that needs many times this one's nodes will not win after pruning either.
    const double per_axis = std::pow(tensor.full_size(), 1.0 / group.knobs.size());
    most_nodes = static_cast<Size>(std::min<double>(most_nodes, 12 * per_axis));
    if (!tensor.prune(tolerance, room)) continue;
    if (!best || std::pair(tensor.size(), group.variance * tensor.error()) <
                     std::pair(best->size, best->error_bound)) {
      best = tensor.block(group);
      best->rule = rule;
    }
  }
  if (best) return *std::move(best);
  if (smallest_grid < HUGE_VAL) refuse_size(group, smallest_grid, room);
  refuse("tol=", tolerance, " is out of reach for this kernel: ", most_searched_nodes,
         " nodes per axis reach about ", 1.3 * reachable,
         "; use a larger tol or lengthscale, or a smoother kernel");
}

}  // namespace quadrabo
