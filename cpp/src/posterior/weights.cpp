#include "quadrabo/weights.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "posterior/panel.hpp"

namespace quadrabo {
namespace {

// A copy that is padded with zeros to the height of the last panel.
double* padded(View values, AlignedVector& buffer) {
  const Span out = reuse(buffer, panel_height(values.size()));
  std::fill(std::ranges::copy(values, out.begin()).out, out.end(), 0);
  return out.data();
}

double* zeros(Size size, AlignedVector& buffer) {
  const Span out = reuse(buffer, panel_height(size));
  std::ranges::fill(out, 0);
  return out.data();
}

thread_local AlignedVector input_buffer, output_buffer;

}  // namespace

Weights::Weights(Size size) {
  root_.reserve(panel_offset(round_up(size, 4)));
  while (size_ < size) append();
}

double* Weights::column(Size index) { return root_.data() + column_offset(index); }
const double* Weights::column(Size index) const { return root_.data() + column_offset(index); }

void Weights::append() {
  root_.resize(panel_offset(round_up(size_ + 1, 4)));
  mean_.resize(panel_height(size_ + 1));
  column(size_)[size_] = 1;
  ++size_;
}

// Sherman-Morrison (Mutny and Krause, Lemma 9), applied to S and not to S S^T, where it would be
// unstable (Carlson 1973). With f = S^T features, a[-1] = noise^2 and e = 0, for each column j:
//   a[j] = a[j-1] + f[j]^2
//   S[j] <- sqrt(a[j-1] / a[j]) S[j] - f[j] / sqrt(a[j-1] a[j]) e,  and  e += f[j] (old S[j]).
Moments Weights::update(View features, double value, double noise_variance) {
  const double* phi = padded(features, input_buffer);
  double* e = zeros(size_, output_buffer);
  double explained = 0, root_a = std::sqrt(noise_variance);
  Four f = size_ ? panel_dot(column(0), panel_height(1), phi) : Four{};
  for (Size first = 0; first < size_; first += 4) {
    Four keep, mix;
    for (Size j = 0; j < 4; ++j) {
      explained += f[j] * f[j];
      const double next = std::sqrt(noise_variance + explained);
      keep[j] = root_a / next;
      mix[j] = f[j] / (root_a * next);
      root_a = next;
    }
    // The next panel's products come first, so that they overlap with the square roots above.
    const Four next_f =
        first + 4 < size_ ? panel_dot(column(first + 4), panel_height(first + 5), phi) : Four{};
    panel_rotate(column(first), panel_height(first + 1), f, keep, mix, e);
    f = next_f;
  }
  const double predicted = dot(features, mean());
  add_scaled((value - predicted) / (noise_variance + explained), {e, size_}, mean_);
  information_gain_ += 0.5 * std::log1p(explained / noise_variance);
  return {predicted, explained};
}

double Weights::variance(View features, Span covariance) const {
  const double* phi = padded(features, input_buffer);
  double* sum = covariance.empty() ? nullptr : zeros(size_, output_buffer);
  double total = 0;
  for (Size first = 0; first < size_; first += 4) {
    const Four f = panel_dot(column(first), panel_height(first + 1), phi);
    for (double entry : f) total += entry * entry;
    if (sum) panel_add(column(first), panel_height(first + 1), f, sum);
  }
  if (sum) std::copy_n(sum, size_, covariance.begin());
  return total;
}

void Weights::add_deviation(View normals, Span out) const {
  const double* z = padded(normals, input_buffer);
  double* sum = zeros(size_, output_buffer);
  // Backwards, because an update leaves the last panels in the cache.
  for (Size end = round_up(size_, 4); end > 0; end -= 4) {
    panel_add(column(end - 4), panel_height(end), {z[end - 4], z[end - 3], z[end - 2], z[end - 1]},
              sum);
  }
  add_scaled(1, {sum, size_}, out);
}

}  // namespace quadrabo
