// Fourier features of an additive kernel: k(x, y) ~ features(x) . features(y).
#pragma once

#include <cstdint>
#include <optional>

#include "quadrabo/group.hpp"
#include "quadrabo/runtime.hpp"

namespace quadrabo {

inline constexpr Size max_features = 20000;

enum class Rule { smallest, hermite, legendre, equispaced, random };

struct FeatureOptions {
  Rule rule = Rule::smallest;
  std::optional<double> tolerance;  // per group, relative to its variance
  std::optional<Size> nodes;        // per axis (random: per group), in place of the tolerance
  std::uint64_t seed = 0;           // of the random rule
  Indices choices;                  // per knob: its number of unordered values, or 0; may be empty
};

// One group's features: amplitude_j * cos(frequency_j . x) for all j, then the same with sin.
struct Block {
  Group group;
  Rule rule = Rule::smallest;
  Size nodes = 0;
  Size size = 0;       // 2 * nodes, less one if the last node is the frequency 0, which has no sine
  Matrix frequencies;  // (knobs, nodes padded with zeros to whole SIMD vectors)
  Vector amplitudes;   // (padded nodes)
  double error_bound = 0;
};

// Blocks that are linked by shared knobs. A path splits into one term per component.
struct Component {
  Indices blocks;
  Indices knobs;
};

// Throws std::invalid_argument if the tolerance is out of reach or needs over `room` features.
QUADRABO_API Block make_block(const Group& group, const FeatureOptions& options,
                              Size room = max_features);
// The same with periodic knobs, for which 0 and 1 are one point. An offset d then counts as
// sin(pi d) / pi. The random rule does not take them.
QUADRABO_API Block make_periodic_block(const Group& group, const Indices& periodic,
                                       const FeatureOptions& options, Size room = max_features);

class QUADRABO_API FourierFeatures {
 public:
  FourierFeatures(Size dim, const std::vector<Group>& groups, const FeatureOptions& options = {});
  FourierFeatures(Size dim, std::vector<Block> blocks);

  Size dim() const { return dim_; }
  Size size() const { return size_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const std::vector<Component>& components() const { return components_; }

  // Bounds |k(x, y) - features(x) . features(y)| on the unit cube. For the random rule it holds
  // for any one pair of points, and fails with probability 1e-6 per group.
  double error_bound() const;

  void evaluate(View x, Span features) const;       // (dim) -> (size)
  void evaluate(Rows points, Span features) const;  // (n, dim) -> (n, size)

  // gradient (dim) = the derivative of weights . features(x), given features(x).
  void pull_back(View features, View weights, Span gradient) const;

 private:
  Size dim_;
  Size size_ = 0;
  std::vector<Block> blocks_;
  std::vector<Component> components_;
};

}  // namespace quadrabo
