#include "region/candidates.hpp"

#include <numeric>
#include <queue>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace quadrabo {
namespace {

constexpr double key_resolution = 1e-7, box_rounding = 1e-12;
constexpr Size searched_starts = 2, search_rounds = 2, rows_per_check = 16;

}  // namespace

Candidates::Candidates(Geometry geometry, Rows points)
    : geometry_(std::move(geometry)),
      points_(0, geometry_.dim()),
      lowest_(geometry_.dim(), HUGE_VAL),
      highest_(geometry_.dim(), -HUGE_VAL) {
  check_points(points, geometry_.dim());
  if (points.count < 1 || points.count > most_candidates) {
    refuse("got ", points.count, " candidates; expected 1 to ", most_candidates);
  }
  points_.append(points);
  keys_.reserve(size());
  for (Size row = 0; row < size(); ++row) {
    keys_.emplace_back(key(points[row]), row);
    for (Size knob = 0; knob < points.width; ++knob) {
      lowest_[knob] = std::min(lowest_[knob], points[row][knob]);
      highest_[knob] = std::max(highest_[knob], points[row][knob]);
    }
  }
  std::ranges::sort(keys_);
}

Vector Candidates::values(Size knob, Size most) const {
  Vector found;
  for (Size row = 0; row < size(); ++row) {
    const auto place = std::ranges::lower_bound(found, points_[row][knob]);
    if (place != found.end() && *place == points_[row][knob]) continue;
    if (found.size() == most) return {};
    found.insert(place, points_[row][knob]);
  }
  return found;
}

double Candidates::gap(View x) const {
  double least = HUGE_VAL;
  for (Size row = 0; row < size(); ++row) {
    const double apart = geometry_.distance(x, points_[row]);
    if (apart > key_resolution && apart < least &&
        geometry_.separation(geometry_.in_context(x, points_[row]), points_[row]) < apart + 1e-9)
      least = apart;
  }
  return least < HUGE_VAL ? least : 0;
}

std::uint64_t Candidates::key(View x) const {
  std::uint64_t hash = 0;
  for (Size knob = 0; knob < x.size(); ++knob) {
    if (geometry_[knob].is_context) continue;
    // The odd shift keeps round values away from the edges of the cells.
    const double cell =
        std::floor(geometry_.offset(knob, x[knob], 0.123456789) / key_resolution + 0.3);
    hash = Random(hash ^ std::bit_cast<std::uint64_t>(cell)).next();
  }
  return hash;
}

std::optional<Size> Candidates::find(View x) const {
  const std::uint64_t wanted = key(x);
  std::optional<Size> found;
  double least = HUGE_VAL;
  for (auto entry = std::ranges::lower_bound(keys_, std::pair(wanted, Size{0}));
       entry != keys_.end() && entry->first == wanted && least > 0; ++entry) {
    const double apart = geometry_.distance(x, points_[entry->second]);
    if (apart < least) least = apart, found = entry->second;
  }
  return found;
}

Indices Candidates::rows_within(const Domain& box) const {
  Indices narrowed, rows;
  for (Size knob = 0; knob < box.size(); ++knob) {
    const bool covers = box[knob].lower <= lowest_[knob] && highest_[knob] <= box[knob].upper;
    if (!covers && !geometry_[knob].is_context) narrowed.push_back(knob);
  }
  rows.reserve(size());
  for (Size row = 0; row < size(); ++row) {
    const auto is_inside = [&](Size knob) {
      const Axis& axis = box[knob];
      const double half = (axis.upper - axis.lower) / 2;
      return std::abs(geometry_.offset(knob, points_[row][knob], axis.lower + half)) <=
             half + box_rounding;
    };
    if (std::ranges::all_of(narrowed, is_inside)) rows.push_back(row);
  }
  return rows;
}

void Candidates::place(const Domain& box, Size row, Span x) const {
  for (Size knob = 0; knob < x.size(); ++knob) {
    const bool is_moved = geometry_[knob].is_context || geometry_[knob].is_periodic;
    x[knob] = is_moved ? box[knob].snap(points_[row][knob]) : points_[row][knob];
  }
}

// The nearest last.
Indices Candidates::neighbours(const Indices& rows, View x, Size count,
                               const std::function<bool(Size)>& counts) const {
  check_interrupt();
  Vector ordered, unordered;
  for (const Knob& knob : geometry_.knobs()) {
    ordered.push_back(knob.is_ordered() && !knob.is_periodic),
        unordered.push_back(knob.choices > 0);
  }
  std::priority_queue<std::pair<double, Size>> kept;
  double farthest = HUGE_VAL;
  for (const Size row : rows) {
    const double* point = points_[row].data();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size i = 0; i < x.size(); ++i) {
      sum += ordered[i] * square(point[i] - x[i]) + (point[i] != x[i] ? unordered[i] : 0);
    }
    for (const Size i : geometry_.periodic()) sum += square(geometry_.offset(i, point[i], x[i]));
    if (!(sum < farthest) || !counts(row)) continue;
    kept.emplace(sum, row);
    if (kept.size() > count) kept.pop();
    if (kept.size() == count) farthest = kept.top().first;
  }
  Indices found;
  for (; !kept.empty(); kept.pop()) found.push_back(kept.top().second);
  return found;
}

std::optional<Vector> Candidates::nearest(const Domain& box, const Filter& filter, View x,
                                          Size among) const {
  Vector point(x.size());
  const auto counts = [&](Size row) { return place(box, row, point), filter(point); };
  const Indices rows = rows_within(box);
  Indices sample;
  Random random(key(x));
  while (among < rows.size() && sample.size() < among) {
    sample.push_back(rows[random.next() % rows.size()]);
  }
  Indices found = neighbours(sample, x, 1, counts);
  // Of rows that are equally near, the first would always win.
  if (found.empty() && !rows.empty()) {
    sample = rows;
    std::rotate(sample.begin(), sample.begin() + random.next() % rows.size(), sample.end());
    found = neighbours(sample, x, 1, counts);
  }
  if (found.empty()) return {};
  counts(found[0]);
  return point;
}

std::optional<Vector> Candidates::lowest(const Domain& box, const Filter& filter,
                                         const Function& function, Rows starts, std::uint64_t seed,
                                         Size budget) const {
  const Indices rows = rows_within(box);
  std::vector<bool> is_seen(size());
  Vector x(box.size());
  std::optional<Vector> best;
  double least = HUGE_VAL;
  const auto is_open = [&](Size row) { return !is_seen[row] && (place(box, row, x), filter(x)); };
  const auto score = [&](Size row) {
    if (!is_open(row)) return;
    if (row % rows_per_check == 0) check_interrupt();
    is_seen[row] = true;
    const double value = function(x, {});
    if (!best || value < least || std::isnan(least)) least = value, best = x;
  };
  Random random(seed);
  if (rows.size() <= 2 * budget) {
    const Size first = random.next() % std::max<Size>(rows.size(), 1);
    for (Size i = 0; i < rows.size(); ++i) score(rows[(first + i) % rows.size()]);
    return best;
  }
  for (Size i = 0; i < budget / 2; ++i) score(rows[random.next() % rows.size()]);
  const Size count = budget / 2 / (searched_starts + search_rounds);
  for (Size i = 0; i < std::min(starts.count, searched_starts); ++i) {
    std::ranges::for_each(neighbours(rows, starts[i], count, is_open), score);
  }
  Vector centre;
  for (Size round = 0; round < search_rounds && best && *best != centre; ++round) {
    std::ranges::for_each(neighbours(rows, centre = *best, count, is_open), score);
  }
  return best;
}

}  // namespace quadrabo
