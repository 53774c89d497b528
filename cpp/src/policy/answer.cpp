#include "policy/answer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "policy/several.hpp"

namespace quadrabo {
namespace {

constexpr double tolerated_part = 0.1;  // of the gain
constexpr double clear_sds = 1.96;
constexpr Size contrast_samples = 256;
// A knob presses on a bound if it is so close to it, and a step of this length inward clearly loses
// at least this part of the gain.
constexpr double on_bound = 0.002, inward_step = 0.1, pressing_part = 0.002;
constexpr Size drift_rows = 300;     // the latest ones
constexpr double drift_part = 0.01;  // of the gain: a smaller shift does not matter

// One objective: a column of the measurements, or a formula of several.
class Goal {
 public:
  Goal(const Models& models, const Question& question, Size objective)
      : models_(models), centre_(question.point), formula_(models.options().formula) {
    const Size first = models.options().limits.size() + bool(formula_);
    for (Size i = 0; i < (formula_ ? formula_->width() : 1); ++i) {
      const Size column = formula_ ? first + i : objective ? first + objective : 0;
      outlooks_.emplace_back(models, column, question.point, question.time);
    }
    at_centre_ = at(centre_);
  }

  const std::vector<Outlook>& outlooks() const { return outlooks_; }

  // The value at x, less that at the centre.
  Estimate rise(View x) const {
    if (std::ranges::equal(x, centre_)) return {};
    const Estimate there = at(x), here = at_centre_;
    const double apart = 2 * (1 - correlation(x));
    return {there.mean - here.mean,
            std::hypot(there.sd - here.sd, std::sqrt(apart * there.sd) * std::sqrt(here.sd))};
  }

  // A smooth estimate of the value at points (n, dim).
  Vector curve(Rows points) const {
    Matrix readings(points.count, outlooks_.size());
    const double cost = 2.0 * points.width * std::min<Size>(models_.size(), 1000) * readings.cols();
    parallel_rows(points.count, cost, [&](Size row) {
      for (Size i = 0; i < readings.cols(); ++i) readings[row][i] = outlooks_[i].curve(points[row]);
    });
    if (!formula_) return {readings.data(), readings.data() + points.count};
    Vector values(points.count);
    formula_->evaluate(readings, values);
    return values;
  }

 private:
  Estimate at(View x) const {
    if (!formula_) return outlooks_[0].at(x);
    Estimate value;
    predict_formula(models_, one_row(x), {&value.mean, 1}, {&value.sd, 1});
    return value;
  }

  // A formula's is that of its values on joint draws of the readings at both points.
  double correlation(View x) const {
    if (!formula_) return outlooks_[0].correlation(x);
    const Size width = outlooks_.size();
    const Matrix normals = Formula::normals(contrast_samples, 2 * width);
    Matrix readings(2 * contrast_samples, width);
    for (Size i = 0; i < width; ++i) {
      const Estimate here = outlooks_[i].at(centre_), there = outlooks_[i].at(x);
      const double shared = outlooks_[i].correlation(x), own = std::sqrt(1 - square(shared));
      for (Size s = 0; s < contrast_samples; ++s) {
        const double first = normals[s][i], second = shared * first + own * normals[s][width + i];
        readings[2 * s][i] = here.mean + here.sd * first;
        readings[2 * s + 1][i] = there.mean + there.sd * second;
      }
    }
    Vector values(readings.rows());
    formula_->evaluate(readings, values);
    double count = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;  // Welford's running sums
    for (Size s = 0; s < contrast_samples; ++s) {
      const double u = values[2 * s], v = values[2 * s + 1], du = u - a, dv = v - b;
      if (!std::isfinite(u + v)) continue;
      ++count, a += du / count, b += dv / count;
      aa += du * (u - a), bb += dv * (v - b), ab += du * (v - b);
    }
    const double found = ab / std::sqrt(aa) / std::sqrt(bb);
    return std::isfinite(found) ? std::clamp(found, -1.0, 1.0) : 0;
  }

  const Models& models_;
  View centre_;
  const std::optional<Formula>& formula_;
  std::vector<Outlook> outlooks_;
  Estimate at_centre_;
};

// An objective that is to be held on to, and the size of its gain.
struct Stake {
  const Goal* goal;
  double size;
};

// The objectives that count and that clearly gain; or if none does, the first that counts.
std::vector<Stake> stakes_of(const std::vector<Goal>& goals, const std::vector<Estimate>& gains,
                             View weights) {
  std::vector<Stake> clear, counted;
  for (Size j = 0; j < goals.size(); ++j) {
    if (!weights.empty() && weights[j] == 0) continue;
    counted.push_back({&goals[j], std::max(std::abs(gains[j].mean), gains[j].sd)});
    if (gains[j].mean > clear_sds * gains[j].sd) clear.push_back(counted.back());
  }
  if (counted.empty()) refuse("some objective needs a weight");
  return clear.empty() ? std::vector{counted[0]} : clear;
}

Losses losses_of(const std::vector<Stake>& stakes, View centre) {
  Vector bases;
  for (const Stake& stake : stakes) bases.push_back(stake.goal->curve(one_row(centre))[0]);
  return [&stakes, bases](Rows points, Span losses) {
    std::ranges::fill(losses, 0);
    for (Size j = 0; j < stakes.size(); ++j) {
      const Vector values = stakes[j].goal->curve(points);
      for (Size row = 0; row < points.count; ++row) {
        if (values[row] <= bases[j]) continue;
        const double loss = (values[row] - bases[j]) / (tolerated_part * stakes[j].size);
        losses[row] = std::isnan(loss) ? HUGE_VAL : std::max(losses[row], loss);
      }
    }
  };
}

// A knob that has no effect may end on a bound too, so being there is not enough.
bool presses(const std::vector<Stake>& stakes, const Question& question, Size knob) {
  const Axis& axis = question.domain[knob];
  if (axis.levels && axis.legal_levels().size() <= 2) return false;  // a switch is always on one
  const double here = question.point[knob];
  const double side = here - axis.lower < on_bound ? 1 : axis.upper - here < on_bound ? -1 : 0;
  if (side == 0) return false;
  Vector inward(question.point.begin(), question.point.end());
  inward[knob] += side * inward_step;
  return std::ranges::any_of(stakes, [&](const Stake& stake) {
    const Estimate rise = stake.goal->rise(inward);
    return rise.mean > std::max(clear_sds * rise.sd, pressing_part * stake.size);
  });
}

Vector measured_values(const Question& question, Size column) {
  Vector values;
  for (Size row = 0; row < question.values.count; ++row) {
    if (const double value = question.values[row][column]; !std::isnan(value)) {
      values.push_back(value);
    }
  }
  return values;
}

// Of the worst objective. A formula has the mean of its readings'.
double skill_of(const std::vector<Stake>& stakes, const Question& question) {
  double worst = NAN;
  for (const Stake& stake : stakes) {
    double mean = 0;
    for (const Outlook& outlook : stake.goal->outlooks()) {
      const double own = outlook.skill(measured_values(question, outlook.column()));
      mean += std::max(own, 0.0) / stake.goal->outlooks().size();
    }
    worst = std::fmin(worst, mean);
  }
  return worst;
}

double drift_of(const Stake& stake, const Models& models, const Question& question) {
  if (models.near() && models.near()->options().drift != Drift::none) return 0;
  const Size count = std::min(question.points.count, drift_rows);
  const Size first = question.points.count - count;
  const Size column = models.options().formula ? 0 : stake.goal->outlooks()[0].column();
  const Vector expected = stake.goal->curve(question.points.slice(first, count));
  Vector values, errors;
  for (Size row = 0; row < count; ++row) {
    const double value = question.values[first + row][column];
    if (!std::isfinite(value - expected[row])) continue;
    values.push_back(value), errors.push_back(value - expected[row]);
  }
  // A table that was sorted by its results is not in the order of time.
  if (std::ranges::is_sorted(values) || std::ranges::is_sorted(values, std::greater())) return 0;
  const double shift = shift_in_time(errors);
  return std::abs(shift) > drift_part * stake.size ? shift : 0;
}

void check_question(const Models& models, const Question& question) {
  const CampaignOptions& options = models.options();
  check_points(one_row(question.point), models.dim());
  check_points(one_row(question.start), models.dim());
  check_points(question.points, models.dim());
  check_domain(question.domain, models.dim());
  if (question.values.count != question.points.count ||
      question.values.width != 1 + options.limits.size() + models.parts() - models.has_tradeoff()) {
    refuse("the measurements differ in shape from their points");
  }
  if (!question.weights.empty() && question.weights.size() != options.references.size()) {
    refuse("each objective needs a weight");
  }
}

}  // namespace

Answer assess(const Models& models, const Question& question) {
  check_question(models, question);
  const CampaignOptions& options = models.options();
  Answer answer;
  std::vector<Goal> goals;
  for (Size j = 0; j < std::max<Size>(options.references.size(), 1); ++j) {
    answer.gains.push_back(goals.emplace_back(models, question, j).rise(question.start));
  }
  for (Size i = 0; i < options.limits.size(); ++i) {
    const Outlook outlook(models, i + 1, question.point, question.time);
    answer.chances.push_back(outlook.chance(options.limits[i]));
  }

  const std::vector<Stake> stakes = stakes_of(goals, answer.gains, question.weights);
  const Indices& choices = models.objective().options().choices;
  std::vector<bool> free;
  for (Size knob = 0; knob < models.dim(); ++knob) {
    free.push_back(!choices[knob] && question.domain[knob].lower < question.domain[knob].upper);
    if (free[knob] && presses(stakes, question, knob)) answer.pressed.push_back(knob);
  }
  answer.tolerances =
      find_tolerances(losses_of(stakes, question.point), question.point, question.domain, free);
  answer.skill = skill_of(stakes, question);
  answer.remote = is_remote(question.point, question.points, choices);
  for (const Stake& stake : stakes) {
    if (answer.drift == 0) answer.drift = drift_of(stake, models, question);
  }
  return answer;
}

}  // namespace quadrabo
