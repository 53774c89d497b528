#include "surrogate/additive/group_features.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace quadrabo {
namespace {

constexpr Size most_per_group = 3000;
constexpr double exact_tolerance = nugget / 10;
// In ranges: the excess that a read-back may have, and the steps in which an extent grows.
constexpr double tolerated = 0.05, extent_step = 0.25;

std::optional<Block> quadrature_block(const Group& group, const Kernel& kernel) {
  const Size knobs = group.knobs.size();
  if (knobs > 3) return {};
  FeatureOptions options{.rule = Rule::equispaced, .choices = kernel.choices};
  // Rounding grows with the frequencies.
  const double exact = exact_tolerance / std::min(group.lengthscales[0], 1.0);
  if (group.nu == squared_exponential)
    options.tolerance = knobs == 1 ? exact : knobs == 2 ? 1e-9 : 1e-6;
  try {
    return make_periodic_block(group, kernel.geometry->periodic(), options, most_per_group);
  } catch (const std::invalid_argument&) {  // too large
    return {};
  }
}

std::optional<Block> stretched_block(const Group& group, const Kernel& kernel,
                                     const Extent& extent) {
  Group shrunk = group;
  for (Size axis = 0; axis < group.knobs.size(); ++axis) {
    shrunk.lengthscales[axis] /= extent.width(group.knobs[axis]);
  }
  std::optional<Block> block = quadrature_block(shrunk, kernel);
  for (Size axis = 0; block && axis < group.knobs.size(); ++axis) {
    for (double& frequency : block->frequencies[axis]) frequency /= extent.width(group.knobs[axis]);
  }
  if (block) block->group = group;
  return block;
}

}  // namespace

bool Extent::cover(View x) {
  bool grown = false;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (x[knob] >= low_[knob] - tolerated && x[knob] <= high_[knob] + tolerated) continue;
    low_[knob] = std::min(low_[knob], std::floor(x[knob] / extent_step) * extent_step);
    high_[knob] = std::max(high_[knob], std::ceil(x[knob] / extent_step) * extent_step);
    grown = true;
  }
  return grown;
}

GroupFeatures features_of_groups(const Kernel& kernel, const Extent& extent) {
  std::vector<Block> blocks, rough;
  GroupFeatures found{.rest = kernel};
  found.rest.parts.clear();
  for (Size part = 0; part < kernel.groups(); ++part) {
    const Group& group = kernel.parts[part];
    bool is_exact = false;
    if (auto block = stretched_block(group, kernel, extent)) {
      is_exact = group.knobs.size() == 1 && group.nu == squared_exponential &&
                 kernel.is_plain(group.knobs[0]);
      blocks.push_back(*std::move(block));
      found.is_exact.push_back(is_exact);
    } else {
      rough.push_back(make_block(group, {.rule = Rule::random, .seed = part}));
    }
    if (!is_exact) found.rest.parts.push_back(group);
  }
  if (kernel.remainder) found.rest.parts.push_back(kernel.parts.back());
  found.all = found.accurate = std::make_shared<FourierFeatures>(kernel.choices.size(), blocks);
  if (rough.empty()) return found;
  blocks.insert(blocks.end(), rough.begin(), rough.end());
  found.all = std::make_shared<FourierFeatures>(kernel.choices.size(), std::move(blocks));
  return found;
}

}  // namespace quadrabo
