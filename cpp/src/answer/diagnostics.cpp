// Signs in the measurements that a recommendation should not be trusted.
#include <algorithm>
#include <numeric>

#include "answer/answer.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// A point is remote if a knob lies so far outside all its measured values. It is remote too if the
// nearest row is further off than all of these: a distance, one per knob, and a multiple of the
// spacing of the rows there.
constexpr double beyond_measured = 0.15;
constexpr double remote_distance = 0.2, remote_per_knob = 0.07, remote_spacings = 2;
constexpr Size spacing_rows = 8;

constexpr Size fewest_for_drift = 20;
// Independent errors pass this once in a hundred times (Anderson and Darling 1952).
constexpr double drift_threshold = 0.74;

// Of the count of errors with one sign. A search picks the points that its model overrates, so they
// lean to the worse side even without drift.
constexpr double worse_lag_sds = 4, better_lag_sds = 2.5;

Indices ascending(View keys) {
  Indices order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Size a, Size b) { return keys[a] < keys[b]; });
  return order;
}

// Whether most pairs of the values rise with time.
bool rises(View values) {
  double lead = 0;
  for (Size late = 1; late < values.size(); ++late) {
    for (double early : values.first(late)) lead += (values[late] > early) - (values[late] < early);
  }
  return lead > 0;
}

}  // namespace

bool is_remote(const Geometry& geometry, View point, Rows measured) {
  if (!measured.count) return true;
  for (Size knob = 0; knob < point.size(); ++knob) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    bool tried = false;
    for (Size row = 0; row < measured.count; ++row) {
      const double own = measured[row][knob];
      low = std::min(low, own), high = std::max(high, own), tried |= own == point[knob];
    }
    const double beyond = std::max(low - point[knob], point[knob] - high);
    if (geometry[knob].is_periodic) continue;
    if (geometry[knob].choices ? !tried : beyond > beyond_measured) return true;
  }
  Vector distances, spacings;
  for (Size row = 0; row < measured.count; ++row) {
    distances.push_back(geometry.separation(point, measured[row]));
  }
  const Indices order = ascending(distances);
  const double nearest = distances[order[0]];
  if (nearest <= std::max(remote_distance, remote_per_knob * std::sqrt(point.size()))) return false;
  for (Size rank = 0; rank < std::min(spacing_rows, order.size()); ++rank) {
    double least = HUGE_VAL;
    for (Size row = 0; row < measured.count; ++row) {
      const double gap = geometry.separation(measured[order[rank]], measured[row]);
      if (gap > 0) least = std::min(least, gap);
    }
    spacings.push_back(least);
  }
  return nearest > remote_spacings * median(spacings);
}

// The test of Kwiatkowski et al. (1992) for a level that wanders: the mean square of the running
// sum. It is taken on ranks, so that an outlier or a change in the noise counts for little.
double shift_in_time(View errors) {
  const Size count = errors.size();
  if (count < fewest_for_drift) return 0;
  const Indices order = ascending(errors);
  Vector ranks(count);
  for (Size place = 0; place < count; ++place) {
    ranks[order[place]] = ((place + 0.5) / count - 0.5) * std::sqrt(12.0);
  }
  double sum = 0, statistic = 0, largest = 0;
  Size split = 1;
  for (Size row = 0; row + 1 < count; ++row) {
    sum += ranks[row];
    statistic += square(sum / count);
    if (std::abs(sum) > largest) largest = std::abs(sum), split = row + 1;
  }
  if (statistic < drift_threshold) return 0;
  return median(errors.subspan(split)) - median(errors.first(split));
}

// A model takes some of a slow drift for the effect of the knobs. Its errors on the rows that it
// has seen then look innocent, but its forecasts keep falling behind. A model that overrates a flat
// optimum is always disappointed too, but there the values themselves do not get worse.
double forecast_lag(const AdditiveModel& model, View values) {
  Vector errors;
  double lead = 0;
  for (const Forecast& each : model.fair_forecasts()) {
    errors.push_back(each.measured - each.expected);
    lead += (errors.back() > 0) - (errors.back() < 0);
  }
  const double sd = std::sqrt(errors.size());
  const bool worse = lead > worse_lag_sds * sd && rises(values.last(values.size() / 2));
  return worse || lead < -better_lag_sds * sd ? median(errors) : 0;
}

}  // namespace quadrabo
