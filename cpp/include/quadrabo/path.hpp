// A function that is linear in Fourier features: a posterior draw, or a posterior mean.
#pragma once

#include <memory>

#include "quadrabo/features.hpp"

namespace quadrabo {

class QUADRABO_API Path {
 public:
  // The zero function.
  explicit Path(std::shared_ptr<const FourierFeatures> features);

  // Becomes weights . features(x). Allocates nothing.
  void assign(View weights);

  const FourierFeatures& features() const { return *features_; }

  // Both add the derivative to `gradient` (dim), unless that is empty.
  double evaluate(View x, Span gradient = {}) const;
  double evaluate_block(Size block, View x, Span gradient = {}) const;

  // values (n), and unless it is empty, gradients (n, dim).
  void evaluate(Rows points, Span values, Span gradients) const;

  // The amplitude of one of a block's waves, whatever its phase.
  double amplitude(Size block, Size node) const;

 private:
  std::shared_ptr<const FourierFeatures> features_;
  Indices offsets_;  // of each block's nodes in the two arrays below
  Vector cosines_;
  Vector sines_;
};

}  // namespace quadrabo
