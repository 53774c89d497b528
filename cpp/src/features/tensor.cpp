#include "features/tensor.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"

namespace quadrabo {

Tensor::Tensor(std::vector<Spectrum> axes)
    : axes_(std::move(axes)),
      tails_(axes_.size()),
      peaks_(axes_.size() + 1, 1.0),
      masses_(axes_.size() + 1, 1.0) {
  for (Size axis = axes_.size(); axis-- > 0;) {
    auto& lines = axes_[axis].lines;
    std::ranges::stable_sort(lines, std::greater{}, &Line::weight);
    Vector& tail = tails_[axis] = Vector(lines.size() + 1);
    for (Size i = lines.size(); i-- > 0;)
      tail[i] = tail[i + 1] + lines[i].copies() * lines[i].weight;
    peaks_[axis] = peaks_[axis + 1] * lines[0].weight;
    masses_[axis] = masses_[axis + 1] * tail[0];
    // Correlations are at most 1, so their product errs by at most prod(1 + error) - 1.
    axis_error_ += axes_[axis].error * (1 + axis_error_);
  }
}

// Visits, up to signs, each node whose weight reaches `threshold`, until `visit` returns false.
// Returns the total weight of the others, or -1 if it was stopped.
template <class Visit>
double Tensor::walk(Size axis, double weight, double copies, double threshold, Vector& frequency,
                    const Visit& visit) const {
  if (axis == axes_.size()) return visit(weight, copies) ? 0 : -1;
  double dropped = 0;
  Size index = 0;
  for (const Line& line : axes_[axis].lines) {
    if (weight * line.weight * peaks_[axis + 1] < threshold) break;
    frequency[axis] = line.frequency;
    const double below =
        walk(axis + 1, weight * line.weight, copies * line.copies(), threshold, frequency, visit);
    if (below < 0) return -1;
    dropped += below;
    ++index;
  }
  return dropped + weight * copies * tails_[axis][index] * masses_[axis + 1];
}

bool Tensor::prune(double tolerance, Size room) {
  Vector frequency(axes_.size());
  const double budget = tolerance - axis_error_;
  // Records the threshold if it meets both limits, and says whether a larger one might.
  const auto attempt = [&](double threshold) {
    double size = 0;
    const double dropped = walk(0, 1, 1, threshold, frequency,
                                [&](double, double copies) { return (size += copies) <= room; });
    if (dropped < 0) return true;
    if (dropped > std::max(budget, 0.0)) return false;
    threshold_ = threshold, dropped_ = dropped, size_ = static_cast<Size>(size);
    return true;
  };
  if (budget <= 0) {
    attempt(0);
  } else {
    double low = std::log(1e-30), high = std::log(peaks_[0]);
    for (int step = 0; step < 14; ++step) {
      const double middle = (low + high) / 2;
      (attempt(std::exp(middle)) ? low : high) = middle;
    }
  }
  return size_ > 0;
}

double Tensor::full_size() const {
  double size = 1;
  for (const Spectrum& axis : axes_) size *= axis.size();
  return std::min(size, 1e300);
}

Block Tensor::block(const Group& group) const {
  Block block = empty_block(group, (size_ + 1) / 2);
  block.size = size_;
  block.error_bound = group.variance * error();
  Vector frequency(axes_.size());
  Size next = 0;
  walk(0, 1, 1, threshold_, frequency, [&](double weight, double copies) {
    if (copies == 1) block.amplitudes[block.nodes - 1] = std::sqrt(group.variance * weight);
    // Only the last axis that is not zero keeps its sign: (a, b) and (-a, b) are different waves.
    for (Size signs = 0; 2 * signs + 1 < copies; ++signs, ++next) {
      Size bits = signs;
      for (Size axis = 0; axis < frequency.size(); ++axis) {
        if (frequency[axis] == 0) continue;
        block.frequencies[axis][next] = bits & 1 ? -frequency[axis] : frequency[axis];
        bits >>= 1;
      }
      block.amplitudes[next] = std::sqrt(2 * group.variance * weight);
    }
    return true;
  });
  return block;
}

Block empty_block(const Group& group, Size nodes) {
  const Size padded = round_up(nodes, simd_width);
  return {.group = group,
          .nodes = nodes,
          .size = 2 * nodes,
          .frequencies = Matrix(group.knobs.size(), padded),
          .amplitudes = Vector(padded)};
}

}  // namespace quadrabo
