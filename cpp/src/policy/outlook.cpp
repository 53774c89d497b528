#include "policy/outlook.hpp"

#include <algorithm>

namespace quadrabo {
namespace {

constexpr Size fewest_judged = 4, most_judged = 50;  // forecasts
// Of the rows. Earlier forecasts came from a model that knew much less than today's.
constexpr double judged_part = 0.4;
constexpr double capped_miss = 2;  // in sds of the values, so that one error cannot decide

// A fit picks the hyperparameters that suit these rows best, and takes some noise for signal. So
// the variance is multiplied by 1 + this * knobs / rows. It was set on other problems than
// bench/answer's.
constexpr double fit_doubt = 7;

double fit_widening(Size knobs, Size rows) {
  return std::sqrt(1 + fit_doubt * knobs / std::max(rows, knobs));
}

double chance_between(double low, double high, Estimate value) {
  if (!(value.sd > 0)) return low <= value.mean && value.mean <= high;
  const auto below = [&](double end) {
    return std::erfc((value.mean - end) / value.sd / std::numbers::sqrt2) / 2;
  };
  return below(high) - below(low);
}

// 1 - mean(errors^2) / variance(values). Dividing by the range keeps the squares finite.
double explained_part(View errors, View values) {
  if (errors.size() < fewest_judged || values.empty()) return NAN;
  const auto [lowest, highest] = std::ranges::minmax(values);
  if (lowest == highest) return 1;
  const double range = highest - lowest;
  double mean = 0, variance = 0, squares = 0;
  for (double value : values) mean += (value - lowest) / range / values.size();
  for (double value : values) variance += square((value - lowest) / range - mean) / values.size();
  for (double error : errors) {
    squares += std::min(square(error / range), square(capped_miss) * variance) / errors.size();
  }
  return 1 - squares / variance;
}

}  // namespace

Outlook::Outlook(const Models& models, Size column, View centre, double time)
    : models_(models),
      column_(column),
      centre_(centre),
      time_(time),
      when_(models.near() ? models.near()->instant(time) : Instant()),
      local_(local_at(centre)) {}

bool Outlook::is_given() const {
  const ModelOptions& options = models_.column(column_).options();
  return !local_ && options.noise && options.groups[0].variance != learned;
}

Estimate Outlook::predicted(View x) const {
  Estimate value;
  models_.predict(column_, one_row(x), time_, {&value.mean, 1}, {&value.sd, 1});
  return value;
}

double Outlook::global_mean(View x) const {
  Estimate value;
  models_.column(column_).predict(one_row(x), {&value.mean, 1}, {&value.sd, 1});
  return value.mean;
}

const LocalModel* Outlook::local_at(View x) const {
  const Neighbourhood* near = models_.near();
  if (!near || column_ > near->limits().size() || !near->reading(column_)) return nullptr;
  return predicted(x).mean == global_mean(x) ? nullptr : &near->reading(column_)->best();
}

Estimate Outlook::at(View x) const {
  Estimate value = predicted(x);
  const Surrogate& model = models_.column(column_);
  if (local_at(x)) {
    value.sd *= fit_widening(models_.dim(), models_.near()->window().size());
  } else if (value.mean == global_mean(x)) {
    const double mean = model.latent_mean(x), sd = std::sqrt(model.whole_variance(x));
    value.sd = (model.to_value(mean + sd) - model.to_value(mean - sd)) / 2;
    const ModelOptions& options = model.options();
    const Size rows = options.memory ? std::min(options.memory, model.size()) : model.size();
    if (!is_given()) value.sd *= fit_widening(models_.dim(), rows);
  }
  return value;
}

// From var(a - b) = var(a) + var(b) - 2 cov(a, b), for the latent functions.
double Outlook::correlation(View x) const {
  if (local_at(x) != local_) return 0;
  double here, there, between;
  if (local_) {
    const LocalModel::Reference centre = local_->reference(centre_, when_);
    here = square(LocalModel::Belief(*local_, centre_, when_).sd);
    there = square(LocalModel::Belief(*local_, x, when_).sd);
    between = square(LocalModel::Belief(*local_, x, when_, &centre).sd);
  } else {
    const Surrogate& model = models_.column(column_);
    here = model.whole_variance(centre_), there = model.whole_variance(x);
    between = model.contrast_variance(x, centre_);
  }
  const double scale = 2 * std::sqrt(here * there);
  return scale > 0 ? std::clamp((here + there - between) / scale, -1.0, 1.0) : 0;
}

double Outlook::curve(View x) const {
  if (local_) return local_->link().to_value(local_->mean(x, when_));
  const Surrogate& model = models_.column(column_);
  return model.to_value(model.latent_mean(x));
}

double Outlook::chance(const Limit& limit) const {
  if (std::isinf(limit.low) && std::isinf(limit.high)) return 1;
  const Estimate value = at(centre_);
  if (!models_.has_values(column_) || std::isnan(value.mean)) return 0.5;  // it was never measured
  if (!local_) return chance_between(limit.low, limit.high, value);
  const LocalModel::Belief belief(*local_, centre_, when_);
  const Link& link = local_->link();
  const auto latent = [&](double end) { return std::isinf(end) ? end : link.to_latent(end); };
  const double sd = belief.sd * fit_widening(models_.dim(), models_.near()->window().size());
  return chance_between(latent(limit.low), latent(limit.high), {belief.mean, sd});
}

double Outlook::skill(View values) const {
  const Surrogate& model = models_.column(column_);
  const std::span<const Forecast> fair = model.fair_forecasts();
  const Size count = std::min({fair.size(), most_judged, Size(judged_part * model.size())});
  Vector errors;
  for (const Forecast& each : fair.last(count)) errors.push_back(each.measured - each.expected);
  const double global = explained_part(errors, values);
  return local_ && !std::isnan(global) ? std::fmax(global, local_skill()) : global;
}

// A local model keeps no forecasts, so each row is predicted from the others.
double Outlook::local_skill() const {
  const Window& window = models_.near()->window();
  const std::vector<Moments> others = local_->leave_one_out();
  Vector errors, values;
  for (Size row = 0; row < others.size(); ++row) {
    const double value = window[row].values[column_];
    if (std::isnan(value)) continue;
    values.push_back(value);
    if (row < (1 - judged_part) * others.size()) continue;
    errors.push_back(value - local_->link().to_value(others[row].mean));
  }
  return explained_part(errors, values);
}

}  // namespace quadrabo
