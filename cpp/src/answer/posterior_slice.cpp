#include "answer/posterior_slice.hpp"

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

double chance_between(double low, double high, Estimate value) {
  if (!(value.sd > 0)) return low <= value.mean && value.mean <= high;
  return normal_chance((high - value.mean) / value.sd) -
         normal_chance((low - value.mean) / value.sd);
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

PosteriorSlice::PosteriorSlice(const Models& models, Size column, View centre)
    : models_(models), column_(column), centre_(centre), model_(models.surrogate(column, centre)) {}

bool PosteriorSlice::is_local(const Surrogate* model) const {
  const LocalReading* reading = models_.local() ? models_.local()->reading(column_) : nullptr;
  return reading && model == &reading->best();
}

bool PosteriorSlice::is_given() const {
  const AdditiveOptions& options = models_.column(column_).options();
  return !is_local() && options.noise && options.groups[0].variance != learned;
}

double PosteriorSlice::widening(const Surrogate* model) const {
  const AdditiveModel& global = models_.column(column_);
  const Size memory = global.options().memory, knobs = models_.dim();
  const Size rows = is_local(model) ? models_.local()->window().size()
                    : memory        ? std::min(memory, global.size())
                                    : global.size();
  return is_given() ? 1 : std::sqrt(1 + fit_doubt * knobs / std::max(rows, knobs));
}

double PosteriorSlice::global_mean(View x) const {
  Estimate value;
  models_.column(column_).predict(one_row(x), {&value.mean, 1}, {&value.sd, 1});
  return value.mean;
}

Estimate PosteriorSlice::at(View x) const {
  Estimate value;
  models_.predict(column_, one_row(x), {&value.mean, 1}, {&value.sd, 1});
  const Surrogate* model = models_.surrogate(column_, x);
  if (!is_local(model) && model != &models_.column(column_)) return value;
  const double mean = model->latent_mean(x), sd = std::sqrt(model->whole_variance(x));
  value.sd = widening(model) * (model->to_value(mean + sd) - model->to_value(mean - sd)) / 2;
  return value;
}

// From var(a - b) = var(a) + var(b) - 2 cov(a, b), for the latent functions.
double PosteriorSlice::correlation(View x) const {
  if (!model_ || models_.surrogate(column_, x) != model_) return 0;
  const double here = model_->whole_variance(centre_), there = model_->whole_variance(x);
  const double between = model_->difference_from(centre_)(x, {}).variance;
  const double scale = 2 * std::sqrt(here * there);
  return scale > 0 ? std::clamp((here + there - between) / scale, -1.0, 1.0) : 0;
}

double PosteriorSlice::curve(View x) const { return model_->to_value(model_->latent_mean(x)); }

double PosteriorSlice::chance(const Limit& limit) const {
  if (std::isinf(limit.low) && std::isinf(limit.high)) return 1;
  const Estimate value = at(centre_);
  if (!models_.has_values(column_) || std::isnan(value.mean)) return 0.5;  // it was never measured
  if (const Size count = models_.count(column_); count < fewest_judged) {  // Laplace's rule
    return (count * limit.holds(value.mean) + 1.0) / (count + 2);
  }
  if (!is_local()) return chance_between(limit.low, limit.high, value);
  const auto [mean, variance] = model_->latent(centre_);
  const auto latent = [&](double end) { return std::isinf(end) ? end : model_->to_latent(end); };
  return chance_between(latent(limit.low), latent(limit.high),
                        {mean, widening(model_) * std::sqrt(variance)});
}

double PosteriorSlice::skill(View values) const {
  const AdditiveModel& model = models_.column(column_);
  const std::span<const Forecast> fair = model.fair_forecasts();
  const Size count = std::min({fair.size(), most_judged, Size(judged_part * model.size())});
  Vector errors;
  for (const Forecast& each : fair.last(count)) errors.push_back(each.measured - each.expected);
  const double global = explained_part(errors, values);
  if (const TransferModel* model = models_.transferred(column_); model && model_ == model) {
    return values.size() < 2 * fewest_judged ? NAN : std::fmax(global, square(model->relevance()));
  }
  return is_local() && !std::isnan(global) ? std::fmax(global, local_skill()) : global;
}

// A local model keeps no forecasts, so each row is predicted from the others.
double PosteriorSlice::local_skill() const {
  const Window& window = models_.local()->window();
  const std::vector<Moments> others = models_.local()->reading(column_)->best().leave_one_out();
  Vector errors, values;
  for (Size row = 0; row < others.size(); ++row) {
    const double value = window[row].values[column_];
    if (std::isnan(value)) continue;
    values.push_back(value);
    if (row < (1 - judged_part) * others.size()) continue;
    errors.push_back(value - model_->to_value(others[row].mean));
  }
  return explained_part(errors, values);
}

}  // namespace quadrabo
