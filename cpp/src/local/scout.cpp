// The numbers here were set by trials on a simple model of wakes, and on bowls whose level rises.
#include "local/scout.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr double scouted_share = 1.0 / 3;
constexpr Size level_rows = 9, rows_before_scouting = 64;
constexpr double worn_changes = 3;  // by how many of its usual changes the level must have worsened
constexpr double wide_strides = 2.5;  // of the usual steps
constexpr double shortest_wait = 4, longest_wait = 48;

// NaN if none is a number.
double middle_of(View numbers) {
  Vector known;
  for (double number : numbers) {
    if (!std::isnan(number)) known.push_back(number);
  }
  if (known.empty()) return NAN;
  std::nth_element(known.begin(), known.begin() + known.size() / 2, known.end());
  return known[known.size() / 2];
}

}  // namespace

Vector scout_point(View home, std::uint64_t seed) {
  Random random(seed);
  Vector x(home.begin(), home.end());
  for (double& knob : x) {
    if (random.uniform() < scouted_share) knob = random.uniform();
  }
  return x;
}

bool scout_is_due(const Window& window, View point) {
  const Size count = window.size();
  if (count < rows_before_scouting) return false;
  Vector values{window[0].values[0]}, changes, steps;
  for (Size row = 1; row < count; ++row) {
    changes.push_back(std::abs(window[row].values[0] - values.back()));
    steps.push_back(distance(window[row].point, window[row - 1].point));
    values.push_back(window[row].values[0]);
  }
  const auto level_before = [&](Size row) {
    return middle_of(View(values).subspan(row - level_rows, level_rows));
  };
  const double wide = wide_strides * middle_of(steps);
  const auto is_wide = [&](View x, Size row) {  // the way back from a scout is not
    return distance(x, window[row - 1].point) > wide && distance(x, window[row - 2].point) > wide;
  };

  double best_level = HUGE_VAL, worst_gap = 0, wait = 0, latest = 0;
  for (Size row = level_rows; row < count; ++row) {
    const double level = level_before(row), gap = values[row] - level;
    best_level = std::fmin(best_level, level);
    if (!is_wide(window[row].point, row)) continue;
    worst_gap = std::fmax(worst_gap, gap), latest = row;
    wait = window[row].broken ? longest_wait : gap > 0 ? longest_wait * gap / worst_gap : 0;
  }
  return level_before(count) - best_level > worn_changes * middle_of(changes) &&
         count - latest >= std::max(wait, shortest_wait) && is_wide(point, count);
}

}  // namespace quadrabo
