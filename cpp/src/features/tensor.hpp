// The tensor product of one spectrum per knob, less its nodes of negligible weight.
#pragma once

#include "features/spectrum.hpp"

namespace quadrabo {

class Tensor {
 public:
  explicit Tensor(std::vector<Spectrum> axes);

  // Drops the lightest nodes while error() stays within `tolerance`. False if over `room` features
  // remain; the work is bounded by `room`, not by the size of the full product.
  bool prune(double tolerance, Size room);

  double error() const { return axis_error_ + dropped_; }  // relative to the variance
  double full_size() const;
  Size size() const { return size_; }

  // The kept nodes. Of each frequency and its negative, one remains, at twice the weight.
  Block block(const Group& group) const;

 private:
  template <class Visit>
  double walk(Size axis, double weight, double copies, double threshold, Vector& frequency,
              const Visit& visit) const;

  std::vector<Spectrum> axes_;  // each with its heaviest line first
  std::vector<Vector> tails_;   // per axis and line: the weight from that line on
  Vector peaks_, masses_;       // per axis: the largest and the total weight of all later axes
  double axis_error_ = 0;
  double threshold_ = 0;
  double dropped_ = 0;
  Size size_ = 0;
};

// A block with room for `nodes` nodes, all still zero.
Block empty_block(const Group& group, Size nodes);

}  // namespace quadrabo
