#include "strategy/simulator_design.hpp"

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

constexpr double parent_share = 0.1, spread_share = 0.5, filling_share = 0.15;
constexpr double smallest_cloud = 0.01, largest_cloud = 0.3;
constexpr double least_scale = 0.3;  // of the difference between two rows

}  // namespace

Matrix simulator_design(const Geometry& geometry, const Region& region, Rows points, View ranks,
                        Size count, std::uint64_t seed) {
  check_points(points, geometry.dim());
  if (ranks.size() != points.count) refuse("each point needs its rank");
  Indices order;
  for (Size row = 0; row < ranks.size(); ++row) {
    if (!std::isnan(ranks[row])) order.push_back(row);
  }
  std::stable_sort(order.begin(), order.end(), [&](Size a, Size b) { return ranks[a] < ranks[b]; });
  Random random(seed + points.count);
  const auto among_best = [&](double share) {
    return points[order[static_cast<Size>(share * order.size() * random.uniform())]];
  };
  Matrix design(0, geometry.dim());
  for (Size row = 0; row < count; ++row) {
    check_interrupt();
    Vector x(geometry.dim());
    for (double& coordinate : x) coordinate = random.uniform();
    region.spread(geometry, x);
    const bool evolves = order.size() >= 10 && random.uniform() > filling_share;
    if (evolves || (order.empty() && !region.start.empty() && row % 2 == 0)) {
      const View centre = evolves ? among_best(parent_share) : View(region.start);
      const View a = evolves ? among_best(spread_share) : centre;
      const View b = evolves ? among_best(spread_share) : centre;
      const double cloud =
          smallest_cloud * std::pow(largest_cloud / smallest_cloud, random.uniform());
      const double scale = std::lerp(least_scale, 1, random.uniform());
      for (Size knob = 0; knob < x.size(); ++knob) {
        const bool is_coarse = !geometry[knob].is_fine();
        if (geometry[knob].is_context || (is_coarse && random.uniform() < cloud + 1.0 / x.size()))
          continue;
        x[knob] = centre[knob];
        if (is_coarse) continue;
        x[knob] += scale * geometry.offset(knob, a[knob], b[knob]) + (evolves ? cloud / 5
                                                                      : row   ? cloud
                                                                              : 0) *
                                                                         random.normal();
      }
    }
    design.append(one_row(region.legal(x)));
  }
  return design;
}

}  // namespace quadrabo
