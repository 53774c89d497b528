#include "region/moves.hpp"

#include <algorithm>
#include <numeric>

#include "base/check.hpp"
#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

// Where the moves cannot tell knobs apart, these make them share the cost alike, and by distance.
constexpr double weight_ridge = 1e-6, charge_ridge = 1e-3;
constexpr double negligible_price = 1e-4;  // of the mean cost per range
constexpr int most_passes = 20;

double tour_cost(Rows costs, const Indices& tour) {
  double total = 0;
  for (Size i = 1; i < tour.size(); ++i) total += costs[tour[i - 1]][tour[i]];
  return total;
}

// Reverses the stretch from `first` on that saves most, if any does (2-opt, Croes 1958).
bool reverse_a_stretch(Rows costs, Size first, Indices& tour) {
  const View from = costs[tour[first - 1]];
  double inside = 0, best = -1e-12 * from[tour[first]];  // smaller savings are rounding
  Size end = first;
  for (Size last = first + 1; last < tour.size(); ++last) {
    inside += costs[tour[last]][tour[last - 1]] - costs[tour[last - 1]][tour[last]];
    double change = inside + from[tour[last]] - from[tour[first]];
    if (last + 1 < tour.size()) {
      change += costs[tour[first]][tour[last + 1]] - costs[tour[last]][tour[last + 1]];
    }
    if (change < best) best = change, end = last + 1;
  }
  std::reverse(tour.begin() + first, tour.begin() + end);
  return end > first;
}

}  // namespace

Vector fit_price(Rows distances, View costs) {
  if (distances.count != costs.size()) refuse("each move needs its cost");
  const Size dim = distances.width;
  Matrix design(costs.size(), 2 * dim), gram(2 * dim, 2 * dim);
  Vector target(2 * dim), price(2 * dim);
  double paid = 0, moved = 1e-300;
  for (Size row = 0; row < costs.size(); ++row) {
    for (Size knob = 0; knob < dim; ++knob) {
      moved += design[row][knob] = distances[row][knob];
      design[row][dim + knob] = distances[row][knob] > 0;
    }
    add_scaled(costs[row], design[row], target);
    paid += costs[row];
  }
  if (!costs.empty()) add_gram(design, gram);
  const double usual = paid / moved;
  for (Size knob = 0; knob < dim; ++knob) {
    gram[knob][knob] += weight_ridge, target[knob] += weight_ridge * usual;
    gram[dim + knob][dim + knob] += charge_ridge;
  }

  Indices active(2 * dim);
  std::iota(active.begin(), active.end(), 0);
  for (bool dropped = true; dropped && !active.empty();) {
    Matrix factor(active.size(), active.size());
    Vector solution;
    for (Size i = 0; i < active.size(); ++i) {
      for (Size j = 0; j <= i; ++j) factor[i][j] = gram[active[i]][active[j]];
      solution.push_back(target[active[i]]);
    }
    if (!cholesky(factor)) break;
    solve(factor, solution);
    solve_transposed(factor, solution);
    for (Size i = 0; i < active.size(); ++i) {
      price[active[i]] = solution[i] > negligible_price * usual ? solution[i] : 0;
    }
    dropped = std::erase_if(active, [&](Size index) { return price[index] == 0; });
  }
  return price;
}

Indices short_tour(Rows costs) {
  if (costs.count != costs.width || costs.count == 0) refuse("the costs must be a square table");
  Indices given(costs.count);
  std::iota(given.begin(), given.end(), 0);
  Indices nearest = given;
  for (auto next = nearest.begin() + 1; next < nearest.end(); ++next) {
    const View from = costs[next[-1]];
    std::iter_swap(next, std::min_element(next, nearest.end(),
                                          [&](Size a, Size b) { return from[a] < from[b]; }));
  }
  Indices tour = tour_cost(costs, nearest) < tour_cost(costs, given) ? nearest : given;
  bool improved = true;
  for (int pass = 0; pass < most_passes && improved; ++pass) {
    check_interrupt();
    improved = false;
    for (Size first = 1; first + 1 < tour.size(); ++first) {
      improved |= reverse_a_stretch(costs, first, tour);
    }
  }
  return {tour.begin() + 1, tour.end()};
}

}  // namespace quadrabo
