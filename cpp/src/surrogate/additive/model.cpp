// The public Model: an AdditiveModel together with its rows.
#include <algorithm>

#include "base/check.hpp"
#include "surrogate/additive/model_parts.hpp"

namespace quadrabo {

Model::Model(ModelOptions options) : parts_(new Parts{AdditiveModel({std::move(options)})}) {}
Model::~Model() = default;
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;

void Model::add(Rows points, View values) {
  check_data(points, values, dim());
  auto& [additive, kept_points, kept_values] = *parts_;
  if (!additive.needs_rows()) {
    return additive.take({.table = points, .values = values, .dropped = size()});
  }
  try {
    kept_points.append(points);
    kept_values.insert(kept_values.end(), values.begin(), values.end());
    additive.take({.table = kept_points, .values = kept_values});
  } catch (...) {
    kept_points.resize_rows(size());
    kept_values.resize(size());
    throw;
  }
}

void Model::restore(Rows points, View values, View snapshot) {
  check_data(points, values, dim());
  parts_->additive.restore({.table = points, .values = values}, snapshot);
  if (!parts_->additive.needs_rows()) return;
  parts_->points.resize_rows(0);
  parts_->points.append(points);
  parts_->values.assign(values.begin(), values.end());
}

std::pair<Rows, View> Model::latest(Size count) const {
  const View values = parts_->values;
  count = std::min(count, values.size());
  return {Rows(parts_->points).slice(values.size() - count, count), values.last(count)};
}

Size Model::dim() const { return parts_->additive.dim(); }
Size Model::size() const { return parts_->additive.size(); }
void Model::predict(Rows x, Span mean, Span sd) const { parts_->additive.predict(x, mean, sd); }
double Model::noise() const { return parts_->additive.noise(); }
Moments Model::latent(View x, Slopes slopes) const { return parts_->additive.latent(x, slopes); }
double Model::latent_mean(View x, Span to) const { return parts_->additive.latent_mean(x, to); }
double Model::latent_noise() const { return parts_->additive.latent_noise(); }
double Model::to_latent(double value) const { return parts_->additive.to_latent(value); }
double Model::unit() const { return parts_->additive.unit(); }
double Model::information_gain() const { return parts_->additive.information_gain(); }
Size Model::feature_count() const { return parts_->additive.feature_count(); }
Draw Model::draw(std::uint64_t seed, double scale) {
  return parts_->additive.lasting_draw(seed, scale);
}
std::vector<Group> Model::groups() const { return parts_->additive.groups(); }
Vector Model::shares() const { return parts_->additive.shares(); }
std::vector<Forecast> Model::forecasts() const { return parts_->additive.forecasts(); }
double Model::recent_error() const { return parts_->additive.recent_error(); }
Size Model::fits() const { return parts_->additive.fits(); }
std::string Model::take_warning() { return parts_->additive.take_warning(); }
Vector Model::snapshot() const { return parts_->additive.snapshot(); }

}  // namespace quadrabo
