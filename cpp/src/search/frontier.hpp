// The bookkeeping of a branch and bound: the regions that may still hold a lower value.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"

namespace quadrabo {

struct Bounds {
  double value;  // reached
  double lower;  // proved
};

// A Region has a `bound`, below which the function does not go in it. A thread may use one
// Frontier of each kind at a time.
template <class Region>
class Frontier {
 public:
  // `rounding` bounds the error of a value, and `waves` is how many it takes to compute one.
  Frontier(double tolerance, double rounding, Size waves)
      : tolerance_(std::max(tolerance - 2 * rounding, rounding)),
        rounding_(rounding),
        work_each_(waves + overhead) {
    open_.clear();
    open_.reserve(reserved);
  }

  double best() const { return best_; }

  // Takes a value of the function, and tells whether it is the lowest so far.
  bool record(double value) {
    work_ += work_each_;
    if (!(value < best_)) return false;
    best_ = value;
    return true;
  }

  // Keeps the region, unless it is ruled out.
  void offer(const Region& region) {
    if (region.bound >= best_ - tolerance_) return set_aside(region);
    open_.push_back(region);
    std::ranges::push_heap(open_, std::greater(), &Region::bound);
  }

  void set_aside(const Region& region) { closed_ = std::min(closed_, region.bound); }

  // Calls split(region) on the lowest until none is left. That offers its parts, or sets it aside.
  template <class Split>
  Bounds run(Size max_work, const Split& split) {
    for (Size step = 1; !open_.empty() && open_.front().bound < best_ - tolerance_; ++step) {
      if (work_ > max_work || open_.size() > most_open) break;
      if (step % 64 == 0) check_interrupt();
      std::ranges::pop_heap(open_, std::greater(), &Region::bound);
      const Region region = open_.back();
      open_.pop_back();
      split(region);
    }
    if (!open_.empty()) set_aside(open_.front());
    return {best_, std::min(closed_, best_) - rounding_};
  }

 private:
  static constexpr Size overhead = 64;  // a region costs about as much as this many waves
  static constexpr Size most_open = 1 << 21;
  // Enough for a max_work of 2e6, so that a step of a control loop never grows the heap.
  static constexpr Size reserved = 1 << 15;

  static std::vector<Region>& heap() {
    thread_local std::vector<Region> regions;
    return regions;
  }

  std::vector<Region>& open_ = heap();
  double tolerance_, rounding_;
  double best_ = HUGE_VAL, closed_ = HUGE_VAL;  // closed_: the lowest bound of a region set aside
  Size work_ = 0, work_each_;
};

}  // namespace quadrabo
