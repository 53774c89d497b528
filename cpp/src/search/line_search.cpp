#include "search/line_search.hpp"

#include "base/simd.hpp"
#include "search/pieces.hpp"

namespace quadrabo {
namespace {

struct Knot {
  double x, value, slope;
};

struct Segment {
  Knot left, right;
  double bound, cut;
};

// Bounds on the size of a sum of waves, and of its derivatives.
struct Steepness {
  double value = 0, first = 0, second = 0, fourth = 0;
  Size waves = 0;

  Steepness(const Path& path, std::span<const Size> blocks) {
    for (Size index : blocks) {
      const Block& block = path.features().blocks()[index];
      for (Size node = 0; node < block.nodes; ++node) {
        const double amplitude = path.amplitude(index, node);
        const double frequency = std::abs(block.frequencies[0][node]);
        value += amplitude;
        first += amplitude * frequency;
        second += amplitude * square(frequency);
        fourth += amplitude * square(square(frequency));
      }
      waves += block.nodes;
    }
  }
};

thread_local AlignedVector line_point, line_gradient;

// The lowest point on [0, 1] of the cubic with the values and slopes given at both ends. `unit`
// is a power of two near their size, which keeps their squares in range and changes no rounding.
Knot cubic_minimum(double value0, double slope0, double value1, double slope1, double unit) {
  const double rise = value1 - value0;
  const double second = 3 * rise - 2 * slope0 - slope1, third = slope0 + slope1 - 2 * rise;
  // Of the two forms of the derivative's rising root, the one in which nothing cancels.
  const double root =
      unit * std::sqrt(square(second / unit) - 3 * (third / unit) * (slope0 / unit));
  const double t = second > 0 ? -slope0 / (second + root) : (root - second) / (3 * third);
  const Knot end = rise < 0 ? Knot{1, value1} : Knot{0, value0};
  if (!(t > 0 && t < 1)) return end;
  const double value = value0 + t * (slope0 + t * (second + t * third));
  return value < end.value ? Knot{t, value} : end;
}

class LineSearch {
 public:
  LineSearch(const Path& path, std::span<const Size> blocks, Size knob, const Axis& axis,
             double tolerance, Span best_x)
      : path_(path),
        blocks_(blocks),
        knob_(knob),
        axis_(axis),
        best_x_(best_x[knob]),
        x_(reuse(line_point, best_x.size())),
        gradient_(reuse(line_gradient, best_x.size())),
        most_(path, blocks),
        frontier_(tolerance, 8e-15 * most_.value + 2e-15 * most_.first, most_.waves) {}

  Bounds run(Size max_work) {
    for_smooth_pieces(axis_, [&](double lower, double upper) { cover(lower, upper); });
    return frontier_.run(max_work, [&](const Segment& segment) {
      const auto& [left, right, bound, cut] = segment;
      if (!(left.x < cut && cut < right.x)) return frontier_.set_aside(segment);
      const Knot middle = evaluate(cut);
      open(left, middle);
      open(middle, right);
    });
  }

 private:
  // Starts from a coarse grid, whose evaluations do not wait for each other as cuts do.
  void cover(double lower, double upper) {
    constexpr Size most = 6;
    const auto count = static_cast<Size>(std::ceil(most * std::min(upper - lower, 1.0)));
    std::array<Knot, most + 1> knots;
    for (Size i = 0; i < count; ++i) knots[i] = evaluate(lower + (upper - lower) * i / count);
    knots[count] = evaluate(upper);
    for (Size i = 0; i < count; ++i) open(knots[i], knots[i + 1]);
  }

  Knot evaluate(double x) {
    x_[knob_] = x;
    gradient_[knob_] = std::copysign(axis_.weight, x - axis_.position);
    double value = axis_.cost(x);
    for (Size block : blocks_) value += path_.evaluate_block(block, x_, gradient_);
    if (frontier_.record(value)) best_x_ = x;
    return {x, value, gradient_[knob_]};
  }

  // Over a width h, a function lies within max|f''''| h^4 / 384 of its Hermite cubic, and within
  // max|f''| h^2 / 8 and max|f'| h / 2 of its chord. Rough kernels need the bounds of lower order.
  void open(const Knot& left, const Knot& right) {
    const double h = right.x - left.x;
    const Knot low = cubic_minimum(left.value, h * left.slope, right.value, h * right.slope, unit_);
    const double lower_end = std::min(left.value, right.value);
    const double by_cubic = low.value - most_.fourth * square(square(h)) / 384;
    const double by_chord = lower_end - std::min(most_.second * h * h / 8, most_.first * h / 2);
    const double cut = left.x + h * (by_cubic > by_chord ? std::clamp(low.x, 0.25, 0.75) : 0.5);
    frontier_.offer({left, right, std::max(by_cubic, by_chord), cut});
  }

  const Path& path_;
  std::span<const Size> blocks_;
  Size knob_;
  const Axis& axis_;
  double& best_x_;
  Span x_, gradient_;
  Steepness most_;
  double unit_ = std::ldexp(1.0, std::ilogb(std::max(most_.value, 1e-300)));
  Frontier<Segment> frontier_;
};

}  // namespace

Bounds search_line(const Path& path, std::span<const Size> blocks, Size knob, const Axis& axis,
                   double tolerance, Size max_work, Span x) {
  return LineSearch(path, blocks, knob, axis, tolerance, x).run(max_work);
}

}  // namespace quadrabo
