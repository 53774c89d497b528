#include "branch_and_bound.hpp"

#include <algorithm>
#include <cmath>

#include "parallel.hpp"
#include "simd.hpp"

namespace quadrabo {
namespace {

using Corner = std::array<double, max_branched_knobs>;
constexpr Size max_open_boxes = 1 << 21;
// Enough for a max_work of 2e6, so that a step of a control loop never grows the heap.
constexpr Size reserved_boxes = 1 << 15;

// No box has the current position strictly inside, so the movement cost is smooth on each.
struct Box {
  Corner lower, upper;
  double bound;

  bool operator<(const Box& other) const { return bound > other.bound; }  // lowest on top
};

thread_local std::vector<Box> open_boxes;
thread_local AlignedVector point_buffer, gradient_buffer;

class Search {
 public:
  Search(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs,
         const Domain& domain, Span best_x)
      : path_(path),
        blocks_(blocks),
        knobs_(knobs),
        domain_(domain),
        best_x_(best_x),
        x_(reuse(point_buffer, domain.size())),
        gradient_(reuse(gradient_buffer, domain.size())) {
    for (Size block : blocks) add_constants(block);
  }

  Bounds run(double tolerance, Size max_work) {
    tolerance_ = std::max(tolerance - 2 * rounding_, rounding_);
    open_.clear();
    open_.reserve(reserved_boxes);
    seed({}, 0);
    for (Size step = 1; !open_.empty() && open_.front().bound < best_ - tolerance_; ++step) {
      if (work_ > max_work || open_.size() > max_open_boxes) break;
      if (step % 64 == 0) check_interrupt();
      std::pop_heap(open_.begin(), open_.end());
      const Box box = open_.back();
      open_.pop_back();
      split(box);
    }
    if (!open_.empty()) closed_ = std::min(closed_, open_.front().bound);
    return {best_, std::min(closed_, best_) - rounding_};
  }

 private:
  const Axis& axis(Size i) const { return domain_[knobs_[i]]; }

  // For a wave of amplitude c and frequency w, |d_i| <= c |w_i| and |d_i d_j| <= c |w_i w_j|.
  void add_constants(Size index) {
    const Block& block = path_.features().blocks()[index];
    const Indices& own = block.group.knobs;
    std::array<Size, max_branched_knobs> slot{};
    for (Size i = 0; i < own.size(); ++i)
      slot[i] = std::ranges::find(knobs_, own[i]) - knobs_.begin();
    for (Size node = 0; node < block.nodes; ++node) {
      const double amplitude = path_.amplitude(index, node);
      rounding_ += 4e-15 * amplitude;
      for (Size i = 0; i < own.size(); ++i) {
        const double slope = amplitude * std::abs(block.frequencies[i][node]);
        lipschitz_[slot[i]] += slope;
        rounding_ += 5e-16 * slope;
        for (Size j = 0; j < own.size(); ++j) {
          curvature_[slot[i]][slot[j]] += slope * std::abs(block.frequencies[j][node]);
        }
      }
    }
    work_each_ += block.nodes;
  }

  // Opens the boxes that cover the domain, cutting each axis that has a cost at its position.
  void seed(Box box, Size i) {
    if (i == knobs_.size()) return open(box);
    const Axis& a = axis(i);
    const auto with = [&](double lower, double upper) {
      box.lower[i] = lower, box.upper[i] = upper;
      seed(box, i + 1);
    };
    if ((a.weight == 0 && a.charge == 0) || a.lower == a.upper || a.position < a.lower ||
        a.position > a.upper) {
      return with(a.lower, a.upper);
    }
    if (a.can_stay()) with(a.position, a.position);
    if (a.position > a.lower) with(a.lower, below(a, a.position));
    if (a.position < a.upper) with(above(a, a.position), a.upper);
  }

  // The nearest legal value on either side of x.
  static double below(const Axis& a, double x) {
    return a.levels ? std::ranges::lower_bound(*a.levels, x)[-1] : std::nextafter(x, -HUGE_VAL);
  }
  static double above(const Axis& a, double x) {
    return a.levels ? *std::ranges::upper_bound(*a.levels, x) : std::nextafter(x, HUGE_VAL);
  }

  void split(const Box& box) {
    Size widest = 0;
    double most = -1;
    for (Size i = 0; i < knobs_.size(); ++i) {
      const double width = box.upper[i] - box.lower[i];
      const double bend = (curvature_[i][i] + cost_curvature(box, i)) * width * width;
      if (width > 0 && bend > most) most = bend, widest = i;
    }
    const double middle = (box.lower[widest] + box.upper[widest]) / 2;
    if (!(middle > box.lower[widest] && middle < box.upper[widest])) {
      closed_ = std::min(closed_, box.bound);
      return;
    }
    const Axis& a = axis(widest);
    Box left = box, right = box;
    right.lower[widest] = a.levels ? above(a, middle) : middle;
    left.upper[widest] = a.levels ? below(a, right.lower[widest]) : middle;
    open(left);
    open(right);
  }

  double cost_curvature(const Box& box, Size i) const {
    return axis(i).growth == 0 ? 0 : axis(i).growth * axis(i).slope(box.upper[i]);
  }

  // Evaluates the box's centre, bounds the box from there, and keeps it unless it is ruled out.
  void open(Box box) {
    const Size dim = knobs_.size();
    Corner reach{};
    double value = 0;
    for (Size i = 0; i < dim; ++i) {
      const double centre = x_[knobs_[i]] = axis(i).snap((box.lower[i] + box.upper[i]) / 2);
      reach[i] = std::max(centre - box.lower[i], box.upper[i] - centre);
      gradient_[knobs_[i]] = 0;
      value += axis(i).cost(centre);
    }
    for (Size block : blocks_) value += path_.evaluate_block(block, x_, gradient_);
    work_ += work_each_;
    if (value < best_) {
      best_ = value;
      for (Size knob : knobs_) best_x_[knob] = x_[knob];
    }

    double first_order = 0, second_order = 0;
    bool shrunk = false;
    for (Size i = 0; i < dim; ++i) {
      if (reach[i] == 0) continue;
      const Axis& a = axis(i);
      const double centre = x_[knobs_[i]];
      const double slope =
          gradient_[knobs_[i]] + std::copysign(a.slope(centre), centre - a.position);
      double drift = cost_curvature(box, i) * reach[i];  // of the slope, within the box
      for (Size j = 0; j < dim; ++j) drift += curvature_[i][j] * reach[j];
      first_order += (lipschitz_[i] + a.slope(box.upper[i])) * reach[i];
      second_order += (std::abs(slope) + drift / 2) * reach[i];
      if (std::abs(slope) > drift) {  // monotonic, so the minimum is on the downhill face
        box.lower[i] = box.upper[i] = slope > 0 ? box.lower[i] : box.upper[i];
        shrunk = true;
      }
    }
    box.bound = value - std::min(first_order, second_order);
    if (shrunk && box.bound < best_) return open(box);
    if (box.bound >= best_ - tolerance_) {
      closed_ = std::min(closed_, box.bound);
    } else {
      open_.push_back(box);
      std::push_heap(open_.begin(), open_.end());
    }
  }

  const Path& path_;
  std::span<const Size> blocks_, knobs_;
  const Domain& domain_;
  Span best_x_, x_, gradient_;
  std::vector<Box>& open_ = open_boxes;
  Corner lipschitz_{};
  std::array<Corner, max_branched_knobs> curvature_{};
  double rounding_ = 0, tolerance_ = 0;
  double best_ = HUGE_VAL, closed_ = HUGE_VAL;  // closed_: the lowest bound of a box set aside
  Size work_ = 0, work_each_ = 64;              // a box costs about as much as 64 waves
};

}  // namespace

Bounds branch_and_bound(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs,
                        const Domain& domain, double tolerance, Size max_work, Span x) {
  return Search(path, blocks, knobs, domain, x).run(tolerance, max_work);
}

double crude_bound(const Path& path, Size block) {
  double sum = 0;
  for (Size node = 0; node < path.features().blocks()[block].nodes; ++node) {
    sum += path.amplitude(block, node);
  }
  return -sum * (1 + 1e-12);
}

}  // namespace quadrabo
