#include "surrogate/additive/group_features.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace quadrabo {
namespace {

constexpr Size most_per_group = 3000;
// In ranges: the excess that a read-back may have, and the steps in which an extent grows.
constexpr double tolerated = 0.05, extent_step = 0.25;

std::optional<Block> quadrature_block(const Group& group, const Kernel& kernel) {
  const Size knobs = group.knobs.size();
  if (knobs > 3) return {};
  FeatureOptions options{.rule = Rule::equispaced, .choices = kernel.choices};
  for (const Knob& knob : kernel.geometry->knobs()) options.periodic.push_back(knob.is_periodic);
  if (group.nu == squared_exponential)
    options.tolerance = knobs == 1 ? 1e-11 : knobs == 2 ? 1e-9 : 1e-6;
  try {
    return make_block(group, options, most_per_group);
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
  for (Size part = 0; part < kernel.groups(); ++part) {
    if (auto block = stretched_block(kernel.parts[part], kernel, extent)) {
      blocks.push_back(*std::move(block));
    } else {
      rough.push_back(make_block(kernel.parts[part], {.rule = Rule::random, .seed = part}));
    }
  }
  const auto accurate = std::make_shared<FourierFeatures>(kernel.choices.size(), blocks);
  if (rough.empty()) return {accurate, accurate};
  blocks.insert(blocks.end(), rough.begin(), rough.end());
  return {std::make_shared<FourierFeatures>(kernel.choices.size(), std::move(blocks)), accurate};
}

}  // namespace quadrabo
