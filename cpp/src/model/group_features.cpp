#include "model/group_features.hpp"

#include <algorithm>
#include <stdexcept>

namespace quadrabo {
namespace {

constexpr Size most_per_group = 3000;

std::optional<Block> quadrature_block(const Group& group, const Indices& choices) {
  const Size knobs = group.knobs.size();
  if (knobs > 3) return {};
  FeatureOptions options{.rule = Rule::equispaced, .choices = choices};
  if (group.nu == squared_exponential)
    options.tolerance = knobs == 1 ? 1e-11 : knobs == 2 ? 1e-9 : 1e-6;
  try {
    return make_block(group, options, most_per_group);
  } catch (const std::invalid_argument&) {  // too large
    return {};
  }
}

}  // namespace

GroupFeatures features_of_groups(const Kernel& kernel) {
  std::vector<Block> blocks, rough;
  for (Size part = 0; part < kernel.groups(); ++part) {
    if (auto block = quadrature_block(kernel.parts[part], kernel.choices)) {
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
