#include "quadrabo/path.hpp"

#include <cmath>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "features/waves.hpp"

namespace quadrabo {

Path::Path(std::shared_ptr<const FourierFeatures> features) : features_(std::move(features)) {
  if (!features_) refuse("a path needs features");
  Size nodes = 0;
  for (const Block& block : features_->blocks()) {
    offsets_.push_back(nodes);
    nodes += block.amplitudes.size();
  }
  cosines_.resize(nodes);
  sines_.resize(nodes);
}

void Path::assign(View weights) {
  if (weights.size() != features_->size()) {
    refuse("expected ", features_->size(), " weights, got ", weights.size());
  }
  const double* weight = weights.data();
  for (Size index = 0; index < offsets_.size(); ++index) {
    const Block& block = features_->blocks()[index];
    for (Size j = 0; j < block.nodes; ++j) {
      cosines_[offsets_[index] + j] = block.amplitudes[j] * *weight++;
    }
    for (Size j = 0; j < block.size - block.nodes; ++j) {
      sines_[offsets_[index] + j] = block.amplitudes[j] * *weight++;
    }
  }
}

double Path::evaluate(View x, Span gradient) const {
  double value = 0;
  for (Size block = 0; block < offsets_.size(); ++block)
    value += evaluate_block(block, x, gradient);
  return value;
}

void Path::evaluate(Rows points, Span values, Span gradients) const {
  check_points(points, features_->dim());
  check_output(values, points.count);
  const Size width = gradients.empty() ? 0 : points.width;
  check_output(gradients, points.count * width);
  std::ranges::fill(gradients, 0);
  parallel_rows(points.count, 2.0 * features_->size(), [&](Size row) {
    values[row] = evaluate(points[row], gradients.subspan(row * width, width));
  });
}

double Path::evaluate_block(Size index, View x, Span gradient) const {
  const Block& block = features_->blocks()[index];
  double value = 0;
  for_phases(block, x, [&](Size first, Size count, double* phases) {
    const double* a = cosines_.data() + offsets_[index] + first;
    const double* b = sines_.data() + offsets_[index] + first;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size j = 0; j < count; ++j) {
      const auto [sine, cosine] = sin_cos(phases[j]);
      sum += a[j] * cosine + b[j] * sine;
      phases[j] = b[j] * cosine - a[j] * sine;  // the derivative by the phase
    }
    value += sum;
    if (gradient.empty()) return;
    for (Size axis = 0; axis < block.group.knobs.size(); ++axis) {
      gradient[block.group.knobs[axis]] +=
          dot(phases, block.frequencies[axis].data() + first, count);
    }
  });
  return value;
}

double Path::amplitude(Size block, Size node) const {
  const double a = cosines_[offsets_[block] + node], b = sines_[offsets_[block] + node];
  const double squares = a * a + b * b;
  return std::isnormal(squares) ? std::sqrt(squares) : std::hypot(a, b);  // the slow way is safe
}

}  // namespace quadrabo
