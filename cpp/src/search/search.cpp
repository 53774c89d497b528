#include "quadrabo/search.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "quadrabo/local_search.hpp"
#include "search/branch_and_bound.hpp"
#include "search/message_passing.hpp"

namespace quadrabo {
namespace {

// Each block at its own minimum, with no movement cost.
double separate_bound(const Path& path, const Component& component, Domain domain,
                      const SearchOptions& options) {
  for (Axis& axis : domain) axis.weight = axis.charge = 0;
  Vector scratch(domain.size());
  double bound = 0;
  for (const Size& block : component.blocks) {
    const Indices& knobs = path.features().blocks()[block].group.knobs;
    bound += options.thorough && knobs.size() <= max_branched_knobs
                 ? branch_and_bound(path, {&block, 1}, knobs, domain,
                                    options.tolerance / component.blocks.size(), options.max_work,
                                    scratch)
                       .lower
                 : crude_bound(path, block);
  }
  return bound;
}

// For a component with too many knobs to branch on.
Bounds search_tangle(const Path& path, const Component& component, const Domain& whole,
                     const SearchOptions& options, Span x) {
  Domain domain(whole.size());
  for (Axis& axis : domain) axis.upper = 0;
  for (Size knob : component.knobs) domain[knob] = whole[knob];
  const Function function = [&](View at, Span gradient) {
    double value = 0;
    for (Size block : component.blocks) value += path.evaluate_block(block, at, gradient);
    return value;
  };

  // Basins that nearly tie swap places from grid to grid, so a thorough search tries several.
  const Size grids = options.thorough ? 3 : 1;
  Matrix starts(grids, domain.size());
  bool gridded = true;
  for (Size i = 0; i < grids && gridded; ++i) {
    gridded = pass_messages(path, component, domain, options.thorough ? 16 : 4, (i + 0.5) / grids,
                            starts[i]);
  }
  const Effort effort = options.thorough ? Effort{1024, gridded ? 16u : 64u, 300}
                        : gridded        ? Effort{0, 1, 30}
                                         : Effort{128, 4, 30};
  const Vector best = multistart(function, domain, starts, 0, effort);
  for (Size knob : component.knobs) x[knob] = best[knob];
  return {function(best, {}) + move_cost(domain, best),
          separate_bound(path, component, domain, options)};
}

double estimate_nanoseconds(const FourierFeatures& features) {
  double total = 0;
  for (const Block& block : features.blocks()) {
    const double boxes = 40 * std::pow(15.0, std::min<Size>(block.group.knobs.size(), 3) - 1.0);
    total += boxes * (60 + 2.0 * block.nodes);
  }
  return total;
}

}  // namespace

Minimum minimize(const Path& path, const Domain& domain, const SearchOptions& options) {
  Minimum found;
  minimize(path, domain, options, found);
  return found;
}

void minimize(const Path& path, const Domain& domain, const SearchOptions& options,
              Minimum& found) {
  const FourierFeatures& features = path.features();
  check_domain(domain, features.dim());
  if (!(options.tolerance > 0 && std::isfinite(options.tolerance))) {
    refuse("tol is ", options.tolerance, "; expected a finite number above 0");
  }
  const auto& components = features.components();
  SearchOptions each = options;
  each.tolerance = 0.99 * options.tolerance / components.size();

  thread_local std::vector<Bounds> buffer;
  std::vector<Bounds>& bounds = buffer;  // the caller's copy, for the whole team
  bounds.resize(components.size());
  found.x.resize(features.dim());
  for (Size knob = 0; knob < domain.size(); ++knob) found.x[knob] = domain[knob].lower;
  parallel_for(components.size(), estimate_nanoseconds(features), [&](Size index) {
    const Component& component = components[index];
    const Size most =
        options.thorough ? (component.blocks.size() == 1 ? max_branched_knobs : 3) : 2;
    bounds[index] = component.knobs.size() <= most
                        ? branch_and_bound(path, component.blocks, component.knobs, domain,
                                           each.tolerance, each.max_work, found.x)
                        : search_tangle(path, component, domain, each, found.x);
  });

  found.value = found.lower_bound = 0;
  for (const Bounds& part : bounds) {
    found.value += part.value;
    found.lower_bound += part.lower;
  }
  found.certified = found.value - found.lower_bound <= options.tolerance;
}

}  // namespace quadrabo
