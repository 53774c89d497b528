#include "surrogate/local/landscape.hpp"

#include "base/statistics.hpp"

namespace quadrabo {
namespace {

constexpr Size least_far_rows = 5;
// The far rows reach in to this part of the greatest distance, where a bowl has a sixth of its
// height.
constexpr double far_from = 0.4;
// Parts of the signal's height: how far one of them may lie from the floor, and their mean
// distance.
constexpr double greatest_stray = 0.3, mean_stray = 0.09;
constexpr double wild_heights = 1.5;
// The range of values that noise explains, when few rows show its size.
constexpr double flat_sds = 8;
constexpr Size rows_per_weak_signal = 15;  // one row in so many may stand out of a flat landscape
constexpr double weak_signal_sds = 3;
constexpr Size noise_rows = 5;

using Ranked = std::vector<std::pair<double, double>>;  // distances and values, the nearest first

Ranked by_distance(const Geometry& geometry, const Window& window, View from) {
  Ranked ranked;
  for (const Row& row : window) {
    if (!std::isnan(row.values[0]) && geometry.differ_finely(row.point, from))
      ranked.emplace_back(geometry.distance(row.point, from), row.values[0]);
  }
  std::sort(ranked.begin(), ranked.end());
  return ranked;
}

Vector sorted_values(std::span<const Ranked::value_type> rows) {
  Vector values;
  for (const auto& [far, value] : rows) values.push_back(value);
  std::sort(values.begin(), values.end());
  return values;
}

const Row* lowest_row(const Window& window) {
  const Row* best = nullptr;
  for (const Row& row : window) {
    if (row.values[0] < (best ? best->values[0] : HUGE_VAL)) best = &row;
  }
  return best;
}

// Whether enough of the rows beyond `radius` are also far from each other.
bool has_far_places(const Geometry& geometry, const Window& window, View centre, double radius) {
  std::vector<View> places;
  for (const Row& row : window) {
    if (std::isnan(row.values[0]) || geometry.distance(row.point, centre) < radius) continue;
    const auto is_apart = [&](View place) {
      return geometry.distance(place, row.point) > radius / 2;
    };
    if (std::ranges::all_of(places, is_apart)) places.push_back(row.point);
    if (places.size() == least_far_rows) return true;
  }
  return false;
}

}  // namespace

std::optional<Link> find_floor(const Geometry& geometry, const Window& window, bool clustered) {
  const Row* best = lowest_row(window);
  if (!best) return {};
  const Ranked ranked = by_distance(geometry, window, best->point);
  if (ranked.size() <= least_far_rows) return {};
  Size first = ranked.size() - least_far_rows;
  while (first > 0 && ranked[first].first > far_from * ranked.back().first) --first;
  // With nothing measured in between, a needle's surroundings are all that can be seen.
  if (first == 0 || ranked[first].first < square(far_from) * ranked.back().first) {
    if (ranked[++first].first > 2 * far_from * ranked.back().first) return {};
  }

  Vector far = sorted_values(std::span(ranked).subspan(first));
  const double floor = median(far), height = floor - best->values[0];
  const Size counted = far.size();
  // Nothing lies beyond a floor, so a few that do are wild.
  while (!clustered && 4 * far.size() > 3 * counted + 3 &&
         far.back() > floor + wild_heights * height)
    far.pop_back();
  const double stray = mean_distance(far, floor);
  const Size spared = far.size() / 10;  // a few may have found another peak, or be wild
  const double worst = std::max(
      {floor - far[spared], far[far.size() - 1 - spared] - floor, floor - ranked[first].second});
  if (far.size() < least_far_rows || !(worst < greatest_stray * height) ||
      !(stray < mean_stray * height)) {
    return {};
  }
  // The first rows are a cluster too, if the best one lies far from them.
  clustered |= geometry.distance(window[0].point, best->point) > ranked[first].first / 2;
  if (clustered && !has_far_places(geometry, window, best->point, ranked[first].first)) return {};
  return Link{Link::floored, floor, -height, std::max(1.5 * stray, 1e-4 * height)};
}

bool is_flat(const Geometry& geometry, const Window& window) {
  Ranked moves;  // their lengths, and the changes of the value
  for (Size row = 1; row < window.size(); ++row) {
    const double change = window[row].values[0] - window[row - 1].values[0];
    if (std::isnan(change)) continue;
    moves.emplace_back(geometry.distance(window[row].point, window[row - 1].point), change);
  }
  if (moves.size() + 1 < 2 * noise_rows) return false;
  std::ranges::sort(moves);
  Vector all = values_of(window, 0);
  std::ranges::sort(all);
  const Size spared = all.size() / rows_per_weak_signal;
  const double noise = mean_distance(sorted_values(std::span(moves).first(noise_rows - 1)), 0);
  return all[all.size() - 1 - spared / 4] - all[spared] <= flat_sds * noise;
}

double poor_level(const Window& window) {
  Vector values;
  for (const Row& row : window) {
    if (row.kept && !std::isnan(row.values[0])) values.push_back(row.values[0]);
  }
  if (values.size() < 4 * noise_rows) return HUGE_VAL;
  std::ranges::sort(values);
  return values[noise_rows] / 2 + values.end()[-3] / 2;
}

const Row* find_weak_signal(const Window& window) {
  const Row* best = lowest_row(window);
  if (!best) return nullptr;
  const Vector all = values_of(window, 0);
  const double floor = median(all), noise = 1.25 * mean_distance(all, floor);
  return best->values[0] < floor - weak_signal_sds * noise ? best : nullptr;
}

std::optional<Link> soaring_link(const Window& window, Size column, double limit, double side) {
  Vector values = values_of(window, column);
  for (double& value : values) value *= side;
  if (values.size() < noise_rows) return {};
  std::sort(values.begin(), values.end());
  const View low = View(values).first(std::max(noise_rows, values.size() / 2));
  const double noise = 1.5 * mean_distance(low, median(low)), floor = median(low) - noise;
  const double height = side * limit - floor;
  if (!(height > 3 * noise && height < HUGE_VAL)) return {};
  return Link{Link::floored, side * floor, side * height, std::max(noise, 1e-4 * height)};
}

}  // namespace quadrabo
