#include "surrogate/archive.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/simd.hpp"

namespace quadrabo {
namespace {

// Once there are so many rows, it keeps so many. This bounds the time of a step.
constexpr Size archive_capacity = 256, archive_kept = 192;

}  // namespace

void Archive::offer(Size row, View values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return;
  rows_.push_back(row);
  values_.append({values.data(), 1, values.size()});
  if (rows_.size() == archive_capacity) thin();
}

// Takes the rows that the fewest others dominate, since noise may have pushed them off the front.
// Among equals it takes the one that lies farthest from those taken so far.
void Archive::thin() {
  const Size count = rows_.size(), axes = values_.cols();
  Indices above(count);
  for (Size a = 0; a < count; ++a) {
    for (Size b = 0; b < count; ++b) {
      above[a] += std::ranges::equal(values_[b], values_[a], std::less_equal());
    }
  }
  Vector gaps(count, 1.0 * axes), scales;
  for (Size axis = 0; axis < axes; ++axis) {
    Size lowest = 0;
    double highest = -HUGE_VAL;
    for (Size a = 0; a < count; ++a) {
      if (values_[a][axis] < values_[lowest][axis]) lowest = a;
      if (above[a] == 1) highest = std::max(highest, values_[a][axis]);
    }
    scales.push_back(1 / std::max(highest - values_[lowest][axis], 1e-300));
  }
  Indices rows;
  Matrix values(0, axes);
  while (rows.size() < archive_kept) {
    Size next = 0;
    for (Size a = 0; a < count; ++a) {
      if (std::pair(above[a], -gaps[a]) < std::pair(above[next], -gaps[next])) next = a;
    }
    rows.push_back(rows_[next]);
    values.append(Rows(values_).slice(next, 1));
    above[next] = count + 1;
    for (Size a = 0; a < count; ++a) {
      double gap = 0;
      for (Size j = 0; j < axes; ++j) gap += square(scales[j] * (values_[a][j] - values_[next][j]));
      gaps[a] = std::min(gaps[a], gap);
    }
  }
  rows_ = std::move(rows), values_ = std::move(values);
}

}  // namespace quadrabo
