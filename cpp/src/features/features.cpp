#include "quadrabo/features.hpp"

#include <numeric>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "features/waves.hpp"

namespace quadrabo {
namespace {

std::vector<Block> make_blocks(Size dim, const std::vector<Group>& groups, FeatureOptions options) {
  if (dim < 1 || dim > max_features) refuse("dim is ", dim, "; expected 1 to ", max_features);
  if (groups.empty()) refuse("groups is empty; expected at least one group");
  if (!options.choices.empty() && options.choices.size() != dim) {
    refuse("choices has ", options.choices.size(), " entries; expected ", dim);
  }
  for (const Group& group : groups) check_knobs(group.knobs, dim);

  Random seeds(options.seed);
  const bool repeatable = options.rule != Rule::random && options.choices.empty();
  std::vector<Block> blocks;
  Size room = max_features;
  for (const Group& group : groups) {
    const auto twin = std::ranges::find_if(blocks, [&](const Block& block) {
      return repeatable && block.size <= room && block.group.nu == group.nu &&
             block.group.variance == group.variance &&
             block.group.knobs.size() == group.knobs.size() &&
             block.group.lengthscales == group.lengthscales;
    });
    options.seed = seeds.next();
    Block block = twin == blocks.end() ? make_block(group, options, room) : *twin;
    block.group = group;
    room -= block.size;
    blocks.push_back(std::move(block));
  }
  return blocks;
}

std::vector<Component> find_components(Size dim, const std::vector<Block>& blocks) {
  Indices parent(dim);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Size knob) {
    while (parent[knob] != knob) knob = parent[knob] = parent[parent[knob]];
    return knob;
  };
  for (const Block& block : blocks) {
    for (Size knob : block.group.knobs) parent[root(knob)] = root(block.group.knobs[0]);
  }
  std::vector<Component> components(dim);
  for (Size knob = 0; knob < dim; ++knob) components[root(knob)].knobs.push_back(knob);
  for (Size index = 0; index < blocks.size(); ++index) {
    components[root(blocks[index].group.knobs[0])].blocks.push_back(index);
  }
  std::erase_if(components, [](const Component& component) { return component.knobs.empty(); });
  return components;
}

}  // namespace

FourierFeatures::FourierFeatures(Size dim, const std::vector<Group>& groups,
                                 const FeatureOptions& options)
    : FourierFeatures(dim, make_blocks(dim, groups, options)) {}

FourierFeatures::FourierFeatures(Size dim, std::vector<Block> blocks)
    : dim_(dim), blocks_(std::move(blocks)) {
  for (const Block& block : blocks_) {
    check_knobs(block.group.knobs, dim);
    size_ += block.size;
  }
  components_ = find_components(dim, blocks_);
}

double FourierFeatures::error_bound() const {
  double bound = 0;
  for (const Block& block : blocks_) bound += block.error_bound;
  return bound;
}

void FourierFeatures::evaluate(View x, Span features) const {
  double* out = features.data();
  for (const Block& block : blocks_) {
    for_phases(block, x, [&](Size first, Size count, double* phases) {
      alignas(64) double sines[wave_chunk];
#pragma omp simd
      for (Size j = 0; j < count; ++j) {
        const auto [sine, cosine] = sin_cos(phases[j]);
        sines[j] = block.amplitudes[first + j] * sine;
        phases[j] = block.amplitudes[first + j] * cosine;
      }
      std::copy_n(phases, std::min(count, block.nodes - first), out + first);
      std::copy_n(sines, std::min(count, block.size - block.nodes - first),
                  out + block.nodes + first);
    });
    out += block.size;
  }
}

void FourierFeatures::evaluate(Rows points, Span features) const {
  check_points(points, dim_);
  check_output(features, points.count * size_);
  parallel_rows(points.count, 2.0 * size_,
                [&](Size row) { evaluate(points[row], features.subspan(row * size_, size_)); });
}

void FourierFeatures::pull_back(View features, View weights, Span gradient) const {
  std::ranges::fill(gradient, 0);
  Size cosines = 0;
  for (const Block& block : blocks_) {
    const Size sines = cosines + block.nodes;
    for (Size axis = 0; axis < block.group.knobs.size(); ++axis) {
      const View frequency = block.frequencies[axis];
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Size j = 0; j < block.size - block.nodes; ++j) {
        sum += frequency[j] * (weights[sines + j] * features[cosines + j] -
                               weights[cosines + j] * features[sines + j]);
      }
      gradient[block.group.knobs[axis]] += sum;
    }
    cosines += block.size;
  }
}

}  // namespace quadrabo
