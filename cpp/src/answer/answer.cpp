#include "answer/answer.hpp"

#include <algorithm>

#include "base/check.hpp"

namespace quadrabo {
namespace {

constexpr double tolerated_part = 0.1;  // of the gain
constexpr double clear_sds = 1.96, doubt_sds = 1;
// A knob presses on a bound if it is so close to it, and a step of this length inward clearly loses
// at least this part of the gain.
constexpr double on_bound = 0.002, inward_step = 0.1, pressing_part = 0.002;
constexpr Size latest_rows = 300;
constexpr double drift_part = 0.01;  // of the gain: a smaller shift does not matter

// What the model is wrong about is likelier to be picked than to be measured. So the part of the
// gain that no measured point is expected to reach counts as an error, up to so many sds of the
// value.
constexpr double unmeasured_sds = 2;
// Where next to no row is near the point, as in a table that was only observed, the interval rests
// on the kernel alone. It is then so much wider.
constexpr double neighbour_distance = 0.15, unvisited_widening = 1.6;
constexpr Size least_neighbours = 3;
// So does the difference between a local model's gain and the global one's, up to so many of its
// sds.
constexpr double disagreement_sds = 2;
// A run that has left its start cannot tell well what drift has done there since. So these parts
// count as errors: of the gain, and of the change that the model believes in at the start.
constexpr double stale_gain = 0.07, stale_change = 0.7;
constexpr double at_start = 0.005;  // a distance

bool follows_drift(const Models& models) {
  return models.local() && models.local()->options().drifts();
}

// It shrinks with the part of the rows that came after the start's latest measurement.
double staleness(const Geometry& geometry, const ObjectiveSlice& objective, const Query& query,
                 double gain) {
  const Size count = query.points.count;
  for (Size row = count; row-- > 0;) {
    const double measured = query.values[row][0];
    if (std::isnan(measured) || geometry.distance(query.points[row], query.start) > at_start)
      continue;
    const double change = objective.curve(one_row(query.start))[0] - measured;
    return std::hypot(stale_gain * gain, stale_change * change) * (count - 1 - row) / count;
  }
  return stale_gain * std::abs(gain);
}

// Once `memory` has dropped the start, only its own measurements say what it was worth. Both are
// NaN if it has none.
std::optional<Estimate> forgotten_start(const Models& models, const Query& query, Size objective) {
  const Size memory = models.options().objective.memory, count = query.points.count;
  if (!memory || count <= memory || follows_drift(models)) return {};
  const Size column = objective ? models.part_column(objective) : 0;
  Vector values;
  for (Size row = 0; row < count; ++row) {
    if (models.geometry().separation(query.points[row], query.start) > at_start) continue;
    if (row + memory >= count) return {};
    values.push_back(query.values[row][column]);
  }
  if (models.geometry().separation(query.point, query.start) <= at_start) return {};
  Estimate found = estimate_of(values);
  found.sd = std::hypot(found.sd, models.column(column).noise(),
                        stale_gain * (found.mean - query.values[count - 1][column]));
  return found;
}

Rows latest_of(Rows rows) {
  const Size count = std::min(rows.count, latest_rows);
  return rows.slice(rows.count - count, count);
}

// `expected` is the objective's curve at the latest rows.
Estimate gain_of(const Geometry& geometry, const ObjectiveSlice& objective, const Query& query,
                 View expected) {
  Estimate gain = objective.rise(query.start);
  if (!(gain.sd > 0) || objective.is_given()) return gain;
  double lowest = HUGE_VAL;
  for (double value : expected) lowest = std::fmin(lowest, value);
  const double unmeasured = std::max(0.0, lowest - objective.curve(one_row(query.point))[0]);
  const double disagreement = std::abs(objective.disagreement(query.start));
  gain.sd = std::hypot(gain.sd, std::min(unmeasured, unmeasured_sds * objective.centre_sd()),
                       std::min(disagreement, disagreement_sds * gain.sd));
  Size neighbours = 0;
  for (Size row = 0; row < query.points.count; ++row) {
    neighbours += geometry.separation(query.points[row], query.point) < neighbour_distance;
  }
  if (neighbours < least_neighbours && lowest > objective.curve(one_row(query.point))[0])
    gain.sd *= unvisited_widening;
  return gain;
}

// An objective that is to be held on to, and the size of its gain.
struct Stake {
  const ObjectiveSlice* objective;
  double size;
  Size index;
};

// The objectives that count and that clearly gain; or if none does, the first that counts.
std::vector<Stake> stakes_of(const std::vector<ObjectiveSlice>& objectives,
                             const std::vector<Estimate>& gains, View weights) {
  std::vector<Stake> clear, counted;
  for (Size j = 0; j < objectives.size(); ++j) {
    if (!weights.empty() && weights[j] == 0) continue;
    const bool is_clear = gains[j].mean > clear_sds * gains[j].sd;
    // At the start itself, the gain and its sd are both 0, and no move at all would be tolerated.
    const double least = is_clear ? 0 : std::max(gains[j].sd, objectives[j].centre_sd());
    counted.push_back({&objectives[j], std::max(std::abs(gains[j].mean), least), j});
    if (is_clear) clear.push_back(counted.back());
  }
  if (counted.empty()) refuse("some objective needs a weight");
  return clear.empty() ? std::vector{counted[0]} : clear;
}

// With `sds`, so many of them are added to each loss.
Losses losses_of(const std::vector<Stake>& stakes, View centre, double sds = 0) {
  Vector bases;
  for (const Stake& stake : stakes) bases.push_back(stake.objective->curve(one_row(centre))[0]);
  return [&stakes, bases, sds](Rows points, Span losses) {
    std::ranges::fill(losses, 0);
    for (Size j = 0; j < stakes.size(); ++j) {
      Vector values = stakes[j].objective->curve(points);
      for (Size row = 0; row < points.count; ++row) {
        const bool is_open = values[row] - bases[j] < tolerated_part * stakes[j].size;
        if (sds && is_open) values[row] += sds * stakes[j].objective->rise(points[row]).sd;
        if (values[row] <= bases[j]) continue;
        const double loss = (values[row] - bases[j]) / (tolerated_part * stakes[j].size);
        losses[row] = std::isnan(loss) ? HUGE_VAL : std::max(losses[row], loss);
      }
    }
  };
}

// That a knob may be anywhere is a strong claim, which a model also makes for want of measurements.
// So such a knob's tolerance allows for the doubt.
Vector cautious_tolerances(const std::vector<Stake>& stakes, const Query& query,
                           std::vector<bool> free) {
  Vector found = find_tolerances(losses_of(stakes, query.point), query.point, query.domain, free);
  for (Size knob = 0; knob < free.size(); ++knob) {
    free[knob] = std::isinf(found[2 * knob]) && std::isinf(found[2 * knob + 1]);
  }
  const Vector doubted =
      find_tolerances(losses_of(stakes, query.point, doubt_sds), query.point, query.domain, free);
  for (Size ray = 0; ray < found.size(); ++ray)
    found[ray] = free[ray / 2] ? doubted[ray] : found[ray];
  return found;
}

Vector alternatives_of(const Models& models, const std::vector<Stake>& stakes, const Query& query,
                       Size knob) {
  const View levels = query.domain[knob].legal_levels();
  Matrix points(0, models.dim());
  for (const double level : levels) {
    points.append(one_row(query.point));
    points[points.rows() - 1][knob] = level;
  }
  Vector losses(levels.size()), means = losses, sds = losses, found;
  losses_of(stakes, query.point, doubt_sds)(points, losses);
  for (Size column = 1; column <= models.options().limits.size(); ++column) {
    if (!models.has_values(column)) continue;
    models.predict(column, points, means, sds);
    const Limit limit = models.limit_of(column);
    for (Size row = 0; row < levels.size(); ++row) losses[row] += !limit.holds(means[row]);
  }
  for (Size row = 0; row < levels.size(); ++row) {
    if (losses[row] < 1 || levels[row] == query.point[knob]) found.push_back(levels[row]);
  }
  return found;
}

// A knob that has no effect may end on a bound too, so being there is not enough.
bool presses(const std::vector<Stake>& stakes, const Query& query, Size knob) {
  const Axis& axis = query.domain[knob];
  if (axis.levels && axis.legal_levels().size() <= 2) return false;  // a switch is always on one
  if (axis.is_periodic()) return false;
  const double here = query.point[knob];
  const double side = here - axis.lower < on_bound ? 1 : axis.upper - here < on_bound ? -1 : 0;
  if (side == 0) return false;
  Vector inward(query.point.begin(), query.point.end());
  inward[knob] += side * inward_step;
  return std::ranges::any_of(stakes, [&](const Stake& stake) {
    const Estimate rise = stake.objective->rise(inward);
    return rise.mean > std::max(clear_sds * rise.sd, pressing_part * stake.size);
  });
}

// The measured points, with each knob that may have any value as in the recommendation.
Matrix without_idle_knobs(const Query& query, const Answer& answer) {
  Matrix points(0, query.point.size());
  points.append(query.points);
  for (Size knob = 0; knob < points.cols(); ++knob) {
    const Size alternatives = answer.alternatives[knob].size();
    const bool is_idle =
        alternatives
            ? alternatives > 1 && alternatives == query.domain[knob].legal_levels().size()
            : std::isinf(std::min(answer.tolerances[2 * knob], answer.tolerances[2 * knob + 1]));
    for (Size row = 0; is_idle && row < points.rows(); ++row) points[row][knob] = query.point[knob];
  }
  return points;
}

Vector measured_values(const Query& query, Size column) {
  Vector values;
  for (Size row = 0; row < query.values.count; ++row) {
    if (const double value = query.values[row][column]; !std::isnan(value)) {
      values.push_back(value);
    }
  }
  return values;
}

// Of the worst objective. A formula has the mean of its readings'.
double skill_of(const std::vector<Stake>& stakes, const Query& query) {
  double worst = NAN;
  for (const Stake& stake : stakes) {
    double mean = 0;
    for (const PosteriorSlice& slice : stake.objective->slices()) {
      const double own = slice.skill(measured_values(query, slice.column()));
      mean += std::max(own, 0.0) / stake.objective->slices().size();
    }
    worst = std::fmin(worst, mean);
  }
  return worst;
}

double drift_of(const Stake& stake, const Models& models, const Query& query, View expected) {
  if (follows_drift(models)) return 0;
  const Size column = models.options().formula ? 0 : stake.objective->slices()[0].column();
  const Rows measured = latest_of(query.values);
  Vector values, errors;
  for (Size row = 0; row < measured.count; ++row) {
    const double value = measured[row][column];
    if (!std::isfinite(value - expected[row])) continue;
    values.push_back(value), errors.push_back(value - expected[row]);
  }
  // A table that was sorted by its results is not in the order of time.
  if (std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater())) return 0;
  // The global model is always behind a run that a local one leads.
  const bool is_led = (models.local() && models.local()->leads()) || models.transferred(column);
  const double lag = is_led ? 0 : forecast_lag(models.column(column), values);
  for (double shift : {shift_in_time(errors), lag}) {
    if (std::abs(shift) > drift_part * stake.size) return shift;
  }
  return 0;
}

void check_query(const Models& models, const Query& query) {
  const CampaignOptions& options = models.options();
  check_points(one_row(query.point), models.dim());
  check_points(one_row(query.start), models.dim());
  check_points(query.points, models.dim());
  check_domain(query.domain, models.dim());
  if (query.values.count != query.points.count || query.values.width != models.columns()) {
    refuse("the measurements differ in shape from their points");
  }
  if (!query.weights.empty() && query.weights.size() != options.references.size()) {
    refuse("each objective needs a weight");
  }
}

}  // namespace

Answer assess(const Models& models, const Query& query) {
  check_query(models, query);
  const CampaignOptions& options = models.options();
  Answer answer;
  std::vector<ObjectiveSlice> objectives;
  std::vector<Vector> expected;
  for (Size j = 0; j < std::max<Size>(options.references.size(), 1); ++j) {
    const ObjectiveSlice& objective = objectives.emplace_back(models, j, query.point);
    expected.push_back(objective.curve(latest_of(query.points)));
    Estimate& gain =
        answer.gains.emplace_back(gain_of(models.geometry(), objective, query, expected.back()));
    if (const auto measured = forgotten_start(models, query, j)) {
      const double here = objective.curve(one_row(query.point))[0];
      gain = {measured->mean - here, std::hypot(measured->sd, objective.centre_sd())};
    } else if (follows_drift(models) && gain.sd > 0) {
      gain.sd = std::hypot(gain.sd, staleness(models.geometry(), objective, query, gain.mean));
    }
  }
  for (Size i = 0; i < options.limits.size(); ++i) {
    const PosteriorSlice slice(models, i + 1, query.point);
    answer.chances.push_back(slice.chance(models.limit_of(i + 1)));
  }

  if (!models.parts() && !objectives[0].slices()[0].is_local() && !models.transferred(0)) {
    objectives[0].set_curve(unwarped_fit(models, query, answer.gains[0].mean));
  }
  const std::vector<Stake> stakes = stakes_of(objectives, answer.gains, query.weights);
  std::vector<bool> free;
  for (Size knob = 0; knob < models.dim(); ++knob) {
    free.push_back(!models.geometry()[knob].choices &&
                   query.domain[knob].lower < query.domain[knob].upper);
    if (free[knob] && presses(stakes, query, knob)) answer.pressed.push_back(knob);
  }
  answer.tolerances = cautious_tolerances(stakes, query, free);
  for (Size knob = 0; knob < models.dim(); ++knob) {
    const bool is_choice = models.geometry()[knob].choices;
    answer.alternatives.push_back(is_choice ? alternatives_of(models, stakes, query, knob)
                                            : Vector());
  }
  answer.skill = skill_of(stakes, query);
  answer.failure = models.failure_chance(query.point);
  answer.remote = is_remote(models.geometry(), query.point, without_idle_knobs(query, answer));
  for (const Stake& stake : stakes) {
    if (answer.drift == 0) answer.drift = drift_of(stake, models, query, expected[stake.index]);
  }
  return answer;
}

}  // namespace quadrabo
