#include "surrogate/local/window.hpp"

#include <algorithm>
#include <numeric>

namespace quadrabo {
namespace {

constexpr Size rows_per_warning = 8;  // one place in this many is held for rows that broke a limit

}  // namespace

Vector values_of(const Window& window, Size column) {
  Vector values;
  for (const Row& row : window) {
    if (!std::isnan(row.values[column])) values.push_back(row.values[column]);
  }
  return values;
}

Indices every_row(const Window& window) {
  Indices rows(window.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Indices rows_to_keep(const Geometry& geometry, const Window& window, Size capacity, View centre,
                     bool by_age) {
  Indices rows = every_row(window);
  if (rows.size() <= capacity) return rows;
  if (by_age) return {rows.end() - capacity, rows.end()};

  Vector remoteness(rows.size(), -1);  // the newer half stays
  for (Size row = rows.size() - capacity / 2, held = 0; row-- > 0;) {
    if (window[row].broken && ++held <= capacity / rows_per_warning) continue;
    remoteness[row] = geometry.distance(window[row].point, centre);
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Size a, Size b) { return remoteness[a] < remoteness[b]; });
  rows.resize(capacity);
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace quadrabo
