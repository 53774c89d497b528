// The public Model: a Surrogate together with its rows.
#include <algorithm>

#include "base/check.hpp"
#include "model/model_parts.hpp"

namespace quadrabo {

Model::Model(ModelOptions options) : parts_(new Parts{Surrogate(std::move(options))}) {}
Model::~Model() = default;
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;

void Model::add(Rows points, View values) {
  check_data(points, values, dim());
  auto& [surrogate, kept_points, kept_values] = *parts_;
  if (!surrogate.needs_rows()) {
    return surrogate.take({.table = points, .values = values, .dropped = size()});
  }
  try {
    kept_points.append(points);
    kept_values.insert(kept_values.end(), values.begin(), values.end());
    surrogate.take({.table = kept_points, .values = kept_values});
  } catch (...) {
    kept_points.resize_rows(size());
    kept_values.resize(size());
    throw;
  }
}

void Model::restore(Rows points, View values, View snapshot) {
  check_data(points, values, dim());
  parts_->surrogate.restore({.table = points, .values = values}, snapshot);
  if (!parts_->surrogate.needs_rows()) return;
  parts_->points.resize_rows(0);
  parts_->points.append(points);
  parts_->values.assign(values.begin(), values.end());
}

std::pair<Rows, View> Model::latest(Size count) const {
  const View values = parts_->values;
  count = std::min(count, values.size());
  return {Rows(parts_->points).slice(values.size() - count, count), values.last(count)};
}

Size Model::dim() const { return parts_->surrogate.dim(); }
Size Model::size() const { return parts_->surrogate.size(); }
void Model::predict(Rows x, Span mean, Span sd) const { parts_->surrogate.predict(x, mean, sd); }
double Model::noise() const { return parts_->surrogate.noise(); }
Moments Model::latent(View x, Slopes slopes) const { return parts_->surrogate.latent(x, slopes); }
double Model::latent_mean(View x, Span to) const { return parts_->surrogate.latent_mean(x, to); }
double Model::latent_noise() const { return parts_->surrogate.latent_noise(); }
double Model::to_latent(double value) const { return parts_->surrogate.to_latent(value); }
double Model::unit() const { return parts_->surrogate.unit(); }
double Model::information_gain() const { return parts_->surrogate.information_gain(); }
Size Model::feature_count() const { return parts_->surrogate.feature_count(); }
Draw Model::draw(std::uint64_t seed, double scale) {
  return parts_->surrogate.lasting_draw(seed, scale);
}
std::vector<Group> Model::groups() const { return parts_->surrogate.groups(); }
Vector Model::shares() const { return parts_->surrogate.shares(); }
std::vector<Forecast> Model::forecasts() const { return parts_->surrogate.forecasts(); }
double Model::recent_error() const { return parts_->surrogate.recent_error(); }
Size Model::fits() const { return parts_->surrogate.fits(); }
std::string Model::take_warning() { return parts_->surrogate.take_warning(); }
Vector Model::snapshot() const { return parts_->surrogate.snapshot(); }

}  // namespace quadrabo
