// Which of a campaign's models answers a question: the global one, a linear one or a local one.
#include <set>

#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "surrogate/models.hpp"
#include "surrogate/observation/failures.hpp"

namespace quadrabo {
namespace {

// In the logarithm of a peak's signal. Further out, the global model knows more.
constexpr double widest_local_belief = 1.5;
constexpr Size formula_samples = 256, loosening_rows = 1000;
constexpr double accepted_risk = 0.3;  // of failure

// A model of failures that strike at random fits chance patterns, and would hold the search back.
// It is set aside while it foresees this many outcomes clearly worse than their mean would, unless
// the failures lie together: along the edge of a region that fails, a good model errs often too.
constexpr Size outcomes_to_judge = 30;
constexpr double least_skill = -0.1;

Estimate value_of(const Surrogate& model, Moments latent) {
  const double sd = std::sqrt(latent.variance);
  return {model.to_value(latent.mean),
          (model.to_value(latent.mean + sd) - model.to_value(latent.mean - sd)) / 2};
}

}  // namespace

std::vector<Bound> Models::bounds() const {
  if (judges_locally()) return local_->bounds();
  std::vector<Bound> found;
  for (Size i = 1; i <= options_.limits.size(); ++i) {
    const auto [low, high] = limit_of(i);
    const Surrogate* model = transferred(i);
    if (!model && is_needed(i)) model = &column(i);
    if (model && std::isfinite(low)) found.push_back({model, low, -1, i});
    if (model && std::isfinite(high)) found.push_back({model, high, 1, i});
  }
  if (readings_.size() == columns()) return found;
  const AdditiveModel& model = readings_.back().model;
  if (model.forecasts().size() < outcomes_to_judge || !(model.skill().r2 < least_skill) ||
      failures_lie_together(geometry(), points_, outcomes_)) {
    found.push_back(failure_bound(model, points_, outcomes_, accepted_risk));
  }
  return found;
}

Limit Models::limit_of(Size index) const {
  const View values = readings_[index].values;
  return options_.limits[index - 1].loosened(values.last(std::min(values.size(), loosening_rows)));
}

double Models::failure_chance(View x) const {
  for (const Bound& bound : bounds()) {
    const Surrogate& model = *bound.model;
    if (bound.of_failure())
      return std::clamp((1 + model.to_value(model.latent_mean(x))) / 2, 0.0, 1.0);
  }
  return 1.0 * failures_ / std::max<Size>(size(), 1);
}

Indices Models::distrusted() const {
  std::set<Size> rows;
  for (const auto& [row, sds] : hidden_) {
    if (ranks_[row] < HUGE_VAL) rows.insert(row);
  }
  for (Size index = 0; index < columns(); ++index) {
    if (local_ && local_->reading(composes() && !is_limited(index) ? 0 : index)) continue;
    for (const Size row : column(index).outliers()) rows.insert(readings_[index].places[row]);
  }
  for (const Row& row : local_ ? local_->window() : Window()) {
    for (Size index = 0; index < local_->columns(); ++index) {
      if (row.is_doubted(index)) rows.insert(row.serial);
    }
  }
  return {rows.begin(), rows.end()};
}

const LinearModel* Models::plane(Size index) const {
  return linear_ && !is_needed(index) ? linear_->plane(index - 1) : nullptr;
}

bool Models::is_only_local(Size index) const {
  return judges_locally() && !local_->window().empty() &&
         (is_limited(index) || local_->options().drifts());
}

const LocalModel* Models::local_model(Size index, View x, double global_sd) const {
  const LocalReading* reading = local_ ? local_->reading(index) : nullptr;
  if (!reading) return nullptr;
  const LocalModel& model = reading->best();
  if (is_only_local(index)) return &model;
  const Moments there = model.latent(x);
  const bool knows = model.link().kind == Link::floored
                         ? there.variance < square(widest_local_belief)
                         : there.variance < 1 || value_of(model, there).sd < global_sd;
  return knows ? &model : nullptr;
}

const TransferModel* Models::transferred(Size index) const {
  if (is_limited(index) && judges_locally()) return nullptr;
  // It knows nothing of time, and forgets nothing.
  const bool forgets = options_.objective.memory;
  const Size rows = count(index), most = std::min(options_.objective.memory, early_rows());
  return priors_ && rows && !(forgets && rows > most) ? priors_->trusted(index) : nullptr;
}

const Surrogate* Models::surrogate(Size index, View x) const {
  const Surrogate* model = transferred(index);
  return model ? model : own_surrogate(index, x);
}

const Surrogate* Models::own_surrogate(Size index, View x) const {
  double mean, sd;
  predict_globally(index, one_row(x), {&mean, 1}, {&sd, 1});
  if (const LocalModel* model = local_model(index, x, sd)) return model;
  if (is_limited(index) && is_only_local(index)) return nullptr;
  return plane(index) ? static_cast<const Surrogate*>(plane(index)) : &column(index);
}

void Models::predict_globally(Size index, Rows points, Span mean, Span sd) const {
  plane(index) ? linear_->predict(index - 1, points, mean, sd)
               : column(index).predict(points, mean, sd);
}

void Models::predict(Size index, Rows points, Span mean, Span sd) const {
  if (index == 0 && composes()) return predict_formula(points, mean, sd);
  predict_globally(index, points, mean, sd);
  if (const TransferModel* model = transferred(index)) {
    return parallel_rows(points.count, 2e4, [&](Size row) {
      const Estimate value = value_of(*model, model->latent(points[row]));
      mean[row] = value.mean, sd[row] = value.sd;
    });
  }
  if (!local_) return;
  parallel_rows(points.count, 2 * square(local_->window().size()), [&](Size row) {
    if (const LocalModel* model = local_model(index, points[row], sd[row])) {
      const Estimate value = value_of(*model, model->latent(points[row]));
      mean[row] = value.mean, sd[row] = value.sd;
    } else if (is_limited(index) && is_only_local(index)) {  // it is far from its limit
      std::tie(mean[row], sd[row]) = local_->nearest_value(index, points[row]);
    }
  });
}

void Models::predict_formula(Rows points, Span mean, Span sd) const {
  const Matrix normals = Formula::normals(formula_samples, parts());
  Matrix means(parts(), points.count), sds = means, readings = normals;
  for (Size i = 0; i < parts(); ++i) predict(part_column(i), points, means[i], sds[i]);
  for (Size row = 0; row < points.count; ++row) {
    check_interrupt();
    for (Size i = 0; i < parts(); ++i) {
      // The sd that was predicted allows for doubt about the fit, and the latent one does not.
      const Surrogate* own = local_model(part_column(i), points[row], sds[i][row]);
      const Surrogate& model = own ? *own : part(i);
      const double centre = model.latent_mean(points[row]);
      const double width = sds[i][row] / model.slope(model.to_latent(means[i][row]));
      for (Size s = 0; s < formula_samples; ++s) {
        readings[s][i] = model.to_value(centre + width * normals[s][i]);
      }
    }
    Vector values(formula_samples);
    options_.formula->evaluate(readings, values);
    const Estimate found = estimate_of(values);
    mean[row] = found.mean, sd[row] = found.sd;
  }
}

}  // namespace quadrabo
