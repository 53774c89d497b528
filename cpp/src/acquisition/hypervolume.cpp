#include "acquisition/hypervolume.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace quadrabo {

Indices nondominated(Rows values) {
  Indices order(values.count), front;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Size a, Size b) {
    return std::ranges::lexicographical_compare(values[a], values[b]);
  });
  // In that order, only an earlier row can dominate. With two columns, the latest kept one would.
  for (Size row : order) {
    check_interrupt();
    const auto dominates = [&](Size kept) {
      return std::ranges::equal(values[kept], values[row], std::less_equal());
    };
    const auto last = values.width <= 2 && !front.empty() ? front.rbegin() + 1 : front.rend();
    const auto found = std::find_if(front.rbegin(), last, dominates);
    if (found == last || std::ranges::equal(values[*found], values[row])) front.push_back(row);
  }
  std::ranges::sort(front);
  return front;
}

OpenRegion::OpenRegion(Rows values, View reference) {
  const Size axes = reference.size();
  if (axes < 1 || axes > max_objectives || values.width != axes) {
    refuse("a hypervolume needs 1 to ", max_objectives, " columns, and a reference for each");
  }
  Matrix inside(0, axes);
  for (Size row = 0; row < values.count; ++row) {
    if (std::ranges::equal(values[row], reference, std::less()))
      inside.append(values.slice(row, 1));
  }
  const Indices front = nondominated(inside);
  // Ranks stand in for the coordinates, because they have no ties.
  std::vector<Ranks> points(front.size());
  ends_ = Matrix(axes, front.size() + 2);
  for (Size axis = 0; axis < axes; ++axis) {
    std::vector<std::pair<double, Size>> sorted;
    for (Size i = 0; i < front.size(); ++i) sorted.emplace_back(inside[front[i]][axis], i);
    std::ranges::sort(sorted);
    for (Size rank = 0; rank < sorted.size(); ++rank) {
      ends_[axis][rank + 1] = sorted[rank].first;
      points[sorted[rank].second][axis] = rank + 1;
    }
    ends_[axis].front() = -HUGE_VAL, ends_[axis].back() = reference[axis];
  }
  split(points);
}

void OpenRegion::split(const std::vector<Ranks>& points) {
  const Size axes = ends_.rows();
  // A corner is known by the point that bounds it along each axis: its end there is corner[i][i].
  using Corner = std::array<Ranks, max_objectives>;
  std::vector<Corner> corners(1), next;
  for (Size i = 0; i < axes; ++i) corners[0][i][i] = ends_.cols() - 1;
  for (const Ranks& point : points) {
    check_interrupt();
    next.clear();
    for (const Corner& corner : corners) {
      bool dominated = true;
      for (Size i = 0; i < axes; ++i) dominated &= point[i] < corner[i][i];
      if (!dominated) next.push_back(corner);
      for (Size j = 0; dominated && j < axes; ++j) {
        bool needed = true;  // and not inside the box of another corner
        for (Size i = 0; i < axes; ++i) needed &= i == j || corner[i][j] < point[j];
        if (needed) next.emplace_back(corner)[j] = point;
      }
    }
    corners.swap(next);
  }
  for (const Corner& corner : corners) {
    Box& box = boxes_.emplace_back();
    for (Size j = 0; j < axes; ++j) {
      box.upper[j] = corner[j][j];
      for (Size i = 0; i < j; ++i) box.lower[j] = std::max(box.lower[j], corner[i][j]);
    }
  }
}

// Along the first axis, all that lies between a box and the reference is dominated.
double OpenRegion::hypervolume() const {
  double total = 0;
  for (const Box& box : boxes_) {
    double part = ends_[0].back() - ends_[0][box.upper[0]];
    for (Size j = 1; part > 0 && j < ends_.rows(); ++j) {
      part *= ends_[j][box.upper[j]] - ends_[j][box.lower[j]];
    }
    total += part;
  }
  return total;
}

double OpenRegion::volume(const Matrix& moved, Matrix* slopes) const {
  const Size axes = ends_.rows();
  double total = 0;
  for (const Box& box : boxes_) {
    std::array<double, max_objectives> side{1, 1, 1, 1};
    for (Size j = 0; j < axes; ++j) side[j] = moved[j][box.upper[j]] - moved[j][box.lower[j]];
    const double front = side[0] * side[1], back = side[2] * side[3];
    total += front * back;
    if (!slopes) continue;
    const std::array faces{side[1] * back, side[0] * back, front * side[3], front * side[2]};
    for (Size j = 0; j < axes; ++j) {
      (*slopes)[j][box.upper[j]] += faces[j];
      (*slopes)[j][box.lower[j]] -= faces[j];
    }
  }
  return total;
}

}  // namespace quadrabo
