#include "search/branch_and_bound.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "search/line_search.hpp"
#include "search/pieces.hpp"

namespace quadrabo {
namespace {

using Corner = std::array<double, max_branched_knobs>;

// No box has the current position strictly inside, so the movement cost is smooth on each.
struct Box {
  Corner lower, upper;
  double bound;
};

// For a wave of amplitude c and frequency w, |d_i| <= c |w_i| and |d_i d_j| <= c |w_i w_j|.
struct Constants {
  Corner lipschitz{};
  std::array<Corner, max_branched_knobs> curvature{};
  double rounding = 0;
  Size waves = 0;

  Constants(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs) {
    for (Size index : blocks) {
      const Block& block = path.features().blocks()[index];
      const Indices& own = block.group.knobs;
      std::array<Size, max_branched_knobs> slot{};
      for (Size i = 0; i < own.size(); ++i)
        slot[i] = std::ranges::find(knobs, own[i]) - knobs.begin();
      for (Size node = 0; node < block.nodes; ++node) {
        const double amplitude = path.amplitude(index, node);
        rounding += 4e-15 * amplitude;
        for (Size i = 0; i < own.size(); ++i) {
          const double slope = amplitude * std::abs(block.frequencies[i][node]);
          lipschitz[slot[i]] += slope;
          rounding += 5e-16 * slope;
          for (Size j = 0; j < own.size(); ++j) {
            curvature[slot[i]][slot[j]] += slope * std::abs(block.frequencies[j][node]);
          }
        }
      }
      waves += block.nodes;
    }
  }
};

thread_local AlignedVector point_buffer, gradient_buffer;

class Search {
 public:
  Search(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs,
         const Domain& domain, double tolerance, Span best_x)
      : path_(path),
        blocks_(blocks),
        knobs_(knobs),
        domain_(domain),
        best_x_(best_x),
        x_(reuse(point_buffer, domain.size())),
        gradient_(reuse(gradient_buffer, domain.size())),
        most_(path, blocks, knobs),
        frontier_(tolerance, most_.rounding, most_.waves) {}

  Bounds run(Size max_work) {
    seed({}, 0);
    return frontier_.run(max_work, [&](const Box& box) { split(box); });
  }

 private:
  const Axis& axis(Size i) const { return domain_[knobs_[i]]; }

  // Opens the boxes that cover the domain, cutting each axis that has a cost at its position.
  void seed(Box box, Size i) {
    if (i == knobs_.size()) return open(box);
    for_smooth_pieces(axis(i), [&](double lower, double upper) {
      box.lower[i] = lower, box.upper[i] = upper;
      seed(box, i + 1);
    });
  }

  void split(const Box& box) {
    Size widest = 0;
    double most = -1;
    for (Size i = 0; i < knobs_.size(); ++i) {
      const double width = box.upper[i] - box.lower[i];
      const double bend = (most_.curvature[i][i] + cost_curvature(box, i)) * width * width;
      if (width > 0 && bend > most) most = bend, widest = i;
    }
    const double middle = (box.lower[widest] + box.upper[widest]) / 2;
    if (!(middle > box.lower[widest] && middle < box.upper[widest]))
      return frontier_.set_aside(box);
    const Axis& a = axis(widest);
    Box left = box, right = box;
    right.lower[widest] = a.levels ? legal_above(a, middle) : middle;
    left.upper[widest] = a.levels ? legal_below(a, right.lower[widest]) : middle;
    open(left);
    open(right);
  }

  double cost_curvature(const Box& box, Size i) const {
    return axis(i).growth <= 0 ? 0 : axis(i).growth * axis(i).slope(box.upper[i]);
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
    if (frontier_.record(value)) {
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
      for (Size j = 0; j < dim; ++j) drift += most_.curvature[i][j] * reach[j];
      first_order += (most_.lipschitz[i] + a.slope(box.upper[i])) * reach[i];
      second_order += (std::abs(slope) + drift / 2) * reach[i];
      if (std::abs(slope) > drift) {  // monotonic, so the minimum is on the downhill face
        box.lower[i] = box.upper[i] = slope > 0 ? box.lower[i] : box.upper[i];
        shrunk = true;
      }
    }
    box.bound = value - std::min(first_order, second_order);
    if (shrunk && box.bound < frontier_.best()) return open(box);
    frontier_.offer(box);
  }

  const Path& path_;
  std::span<const Size> blocks_, knobs_;
  const Domain& domain_;
  Span best_x_, x_, gradient_;
  Constants most_;
  Frontier<Box> frontier_;
};

}  // namespace

Bounds branch_and_bound(const Path& path, std::span<const Size> blocks, std::span<const Size> knobs,
                        const Domain& domain, double tolerance, Size max_work, Span x) {
  if (knobs.size() == 1 && is_line(domain[knobs[0]])) {
    return search_line(path, blocks, knobs[0], domain[knobs[0]], tolerance, max_work, x);
  }
  return Search(path, blocks, knobs, domain, tolerance, x).run(max_work);
}

double crude_bound(const Path& path, Size block) {
  double sum = 0;
  for (Size node = 0; node < path.features().blocks()[block].nodes; ++node) {
    sum += path.amplitude(block, node);
  }
  return -sum * (1 + 1e-12);
}

}  // namespace quadrabo
