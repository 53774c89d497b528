#include "surrogate/linear/linear_limits.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "surrogate/observation/outliers.hpp"

namespace quadrabo {
namespace {

constexpr Size plane_rows = 400, plane_rows_per_knob = 4;  // a plane takes the larger number
constexpr Size spare_rows = 10;  // beyond one per knob, before a plane can be put to the test
constexpr double review_growth = 0.05;  // of the rows, between tests of all the planes

// A plane explains a reading if it misses no more than this part of its sd, if the misses are not
// curved by more than so many sds, and if no single row stands out. It is harder to lose a model
// than to do without one, so that a verdict does not flicker.
constexpr double largest_miss = 0.35, curved_sds = 4, uncurved_sds = 1.5;
constexpr double negligible_miss = 1e-3;  // of the reading's sd

constexpr double harmless_sds = 8;  // from its limit, past which a reading is sure to keep it

}  // namespace

LinearLimits::LinearLimits(const std::vector<Limit>& limits, Size memory) : memory_(memory) {
  for (const Limit& limit : limits) entries_.push_back({limit});
}

// Whether the room that is left is less than the range of the values so far.
bool LinearLimits::Entry::is_near() const {
  return std::min(lowest - limit.low, limit.high - highest) < highest - lowest;
}

double LinearLimits::Entry::sd(double leverage) const {
  return plane->noise * std::sqrt(leverage + (verdict != straight));
}

Size LinearLimits::first_row(const Data& data) const {
  return memory_ ? data.size() - std::min(data.size(), memory_) : 0;
}

// The latest rows, and as many that are spread evenly over those before.
Indices LinearLimits::sample(const Data& data) const {
  const Size half = std::max(plane_rows, plane_rows_per_knob * data.table.width) / 2;
  const Size first = first_row(data), earlier = std::max(data.size() - first, half) - half;
  const Size taken = std::min(earlier, half);
  Indices rows;
  for (Size i = 0; i < taken; ++i) rows.push_back(first + i * earlier / taken);
  for (Size row = first + earlier; row < data.size(); ++row) rows.push_back(row);
  return rows;
}

void LinearLimits::update(const std::vector<Data>& readings) {
  const Size total = readings[0].table.count;
  const bool review =
      total - reviewed_ > review_growth * (memory_ ? std::min(memory_, total) : total);
  const auto is_current = [&](const Entry& entry, const Data& data) {
    return entry.rows == data.size() && (entry.plane || entry.rows == 0);
  };
  if (std::ranges::equal(entries_, readings, is_current)) return;

  std::vector<Entry> next = entries_;
  std::map<Indices, std::shared_ptr<Design>> designs;
  for (Size i = 0; i < next.size(); ++i) {
    check_interrupt();
    Entry& entry = next[i];
    const Data& data = readings[i];
    if (data.size() == 0) continue;
    Indices places = sample(data);
    Vector values;
    double told_noise = HUGE_VAL;
    for (Size& row : places) {
      values.push_back(data.value(row));
      told_noise = std::min(told_noise, data.sd(row));
      row = data.place(row);
    }
    std::shared_ptr<Design>& design = designs[places];
    if (!design) {
      Matrix points(0, data.table.width);
      for (Size place : places) points.append(data.table.slice(place, 1));
      design = std::make_shared<Design>(std::move(points));
    }
    entry.plane = std::make_shared<LinearModel>(design, values, told_noise);
    if (entry.rows >= data.size()) continue;  // only the plane was missing, after a restore
    for (Size row = entry.rows; row < data.size(); ++row) {
      entry.lowest = std::min(entry.lowest, data.value(row));
      entry.highest = std::max(entry.highest, data.value(row));
    }
    entry.verdict = judge(entry, data, review || data.size() > entry.rows + spare_rows);
    entry.rows = data.size();
  }
  const auto as_before = [](const Entry& a, const Entry& b) { return a.rows == b.rows; };
  if (review && !std::ranges::equal(entries_, next, as_before)) reviewed_ = total;
  entries_ = std::move(next);
}

LinearLimits::Verdict LinearLimits::judge(const Entry& entry, const Data& data, bool review) const {
  if (!entry.is_near()) return rough;
  const LinearModel& plane = *entry.plane;
  const Size count = plane.residuals.size();
  if (count < plane.slopes.size() + spare_rows) return entry.was_broken() ? own_model : rough;
  if (entry.verdict == own_model && !review) return own_model;

  const double negligible = negligible_miss * plane.spread;
  const double bar = outlier_bar(plane.residuals, 2 * least_outlier_sds * negligible);
  const auto stands_out = [&](double residual) { return !(std::abs(residual) <= bar); };
  if (plane.noise > largest_miss * plane.spread ||
      std::ranges::any_of(plane.residuals, stands_out)) {
    return own_model;
  }
  if (entry.verdict == straight && !review) return straight;

  // The sample may have left out a violation, which must be explained as well.
  for (Size row = first_row(data); row < data.size(); ++row) {
    const double value = data.value(row);
    if (entry.limit.holds(value)) continue;
    if (stands_out(plane.to_latent(value) - plane.latent_mean(data.point(row)))) return own_model;
  }
  if (plane.noise < negligible) return straight;
  const double most = entry.verdict == own_model ? uncurved_sds : curved_sds;
  return plane.design->curvature(plane.residuals) < most ? straight : own_model;
}

Function LinearLimits::infeasibility() const {
  // Those that share a factorisation follow one another.
  std::vector<Entry> watched;
  std::map<const Design*, Size> order;
  for (const Entry& entry : entries_) {
    if (entry.verdict == own_model || !entry.plane || entry.plane->spread == 0) continue;
    watched.push_back(entry);
    order.emplace(entry.plane->design.get(), order.size());
  }
  const auto key = [&](const Entry& entry) {
    return std::pair(order[entry.plane->design.get()], entry.plane->ridge);
  };
  std::stable_sort(watched.begin(), watched.end(),
                   [&](const Entry& a, const Entry& b) { return key(a) < key(b); });
  return [watched](View x, Span gradient) {
    thread_local AlignedVector buffer;
    const Span by_leverage = reuse(buffer, gradient.size());
    const LinearModel* last = nullptr;
    double total = 0, leverage = 0;
    for (const Entry& entry : watched) {
      const LinearModel& plane = *entry.plane;
      if (!last || last->design != plane.design || last->ridge != plane.ridge) {
        leverage = plane.design->leverage(plane.ridge, x, by_leverage);
      }
      last = &plane;
      const double height = plane.latent_mean(x), sd = entry.sd(leverage);
      for (const double side : {-1, 1}) {
        const double end = plane.to_latent(side > 0 ? entry.limit.high : entry.limit.low);
        const double z = std::max(side * (end - height) / sd, -1e50);
        if (z > harmless_sds) continue;
        const auto [log_p, slope] = log_chance(z);
        total -= log_p;
        if (gradient.empty()) continue;
        add_scaled(side * slope / sd, plane.slopes, gradient);
        add_scaled(slope * z * square(plane.noise / sd) / 2, by_leverage, gradient);
      }
    }
    return total;
  };
}

void LinearLimits::predict(Size index, Rows points, Span mean, Span sd) const {
  const Entry& entry = entries_[index];
  const LinearModel& plane = *entry.plane;
  parallel_rows(points.count, plane.residuals.size() * points.width, [&](Size row) {
    const View x = points[row];
    const double bend = entry.verdict == straight ? 0 : plane.residual_near(x);
    mean[row] = plane.mean + plane.scale * (plane.latent_mean(x) + bend);
    sd[row] = plane.scale * entry.sd(plane.design->leverage(plane.ridge, x, {}));
  });
}

void LinearLimits::serialize(Serializer& io) {
  io(reviewed_);
  for (Entry& entry : entries_) {
    io(entry.verdict, entry.rows, entry.lowest, entry.highest);
    io.require(entry.verdict <= own_model);
  }
}

}  // namespace quadrabo
