// How far each knob may move alone. All knobs are searched in step, so that a formula which calls
// back into Python is called a few times, and not thousands.
#include <algorithm>

#include "answer/answer.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

constexpr double first_reach = 0.02;
// Outward steps are kept short, so that they do not jump a ridge into another valley.
constexpr double reach_growth = 3, longest_advance = 0.15;
constexpr double overshoot = 1.02;       // past the expected crossing, so as to enclose it
constexpr double reach_accuracy = 0.03;  // relative
constexpr Size most_rounds = 24;

// A search for the first distance at which the loss is 1. It interpolates the square root of the
// loss, which on a bowl is a straight line.
struct Ray {
  Size knob;
  double side, room;
  double next = std::min(first_reach, room);
  double inner = 0, inner_root = 0, outer = HUGE_VAL, outer_root = HUGE_VAL;
  std::optional<double> found;

  void take(double loss) {
    const double root = std::isnan(loss) ? HUGE_VAL : std::sqrt(std::max(loss, 0.0));
    if (root < 1) {
      inner = next, inner_root = root;
    } else {
      outer = next, outer_root = root;
    }
    if (outer == HUGE_VAL) {
      if (inner >= room) found = HUGE_VAL;
      next =
          std::min({overshoot * inner / root, reach_growth * inner, inner + longest_advance, room});
      return;
    }
    const double part = (1 - inner_root) / (outer_root - inner_root);
    if (std::abs(root - 1) < reach_accuracy || outer - inner < reach_accuracy * outer) {
      found = std::lerp(inner, outer, part);
    }
    next = std::lerp(inner, outer, std::clamp(part, 0.1, 0.9));
  }
};

}  // namespace

Vector find_tolerances(const Losses& losses, View centre, const Domain& domain,
                       const std::vector<bool>& free) {
  std::vector<Ray> rays;
  for (Size knob = 0; knob < centre.size(); ++knob) {
    for (double side : {-1, 1}) {
      const double bound = side < 0 ? domain[knob].lower : domain[knob].upper;
      const double room = domain[knob].is_periodic() ? 0.5 : side * (bound - centre[knob]);
      Ray& ray = rays.emplace_back(Ray{knob, side, room});
      if (ray.room <= 0) ray.found = HUGE_VAL;
      if (!free[knob]) ray.found = 0;
    }
  }
  for (Size round = 0; round < most_rounds; ++round) {
    check_interrupt();
    std::vector<Ray*> open;
    Matrix points(0, centre.size());
    for (Ray& ray : rays) {
      if (ray.found) continue;
      points.append(one_row(centre));
      points[open.size()][ray.knob] += ray.side * ray.next;
      open.push_back(&ray);
    }
    if (open.empty()) break;
    Vector found(open.size());
    losses(points, found);
    for (Size i = 0; i < open.size(); ++i) open[i]->take(found[i]);
  }
  Vector reaches;
  for (const Ray& ray : rays) reaches.push_back(ray.found.value_or(ray.inner));
  return reaches;
}

}  // namespace quadrabo
