// With little noise, a run converges far below the scale of its gain. Its model then takes the
// logarithm of the values, which resolves the optimum finely and blurs the slopes around it.
#include <algorithm>

#include "answer/answer.hpp"

namespace quadrabo {
namespace {

// A run has converged if this part of its rows lies within this part of the gain from the best.
constexpr double crowded_rows = 0.15, crowded_level = 0.002;
constexpr double least_bend = 2;  // how much the warp shortens a tenth of the gain
constexpr double row_spacing = 0.01;
constexpr Size most_refitted_rows = 200;  // a fit of more would be felt

}  // namespace

std::optional<AdditiveModel> unwarped_fit(const Models& models, const Query& query, double gain) {
  const AdditiveModel& model = models.objective();
  const Size count = query.points.count;
  const double lowest = model.to_value(model.latent_mean(query.point));
  const double span = model.to_latent(lowest + gain / 10) - model.to_latent(lowest);
  if (!(gain / 10 > least_bend * span * model.unit()) || model.options().memory) return {};
  Size crowd = 0;
  for (Size row = 0; row < count; ++row) {
    crowd += std::abs(query.values[row][0] - lowest) < crowded_level * gain;
  }
  if (crowd < crowded_rows * count) return {};

  Matrix points(0, model.dim());
  Vector values;
  for (Size row = count; row-- > 0;) {
    const View point = query.points[row];
    bool apart = !std::isnan(query.values[row][0]);
    for (Size kept = 0; apart && kept < values.size(); ++kept) {
      apart = models.geometry().separation(points[kept], point) > row_spacing;
    }
    if (!apart) continue;
    if (values.size() == most_refitted_rows) return {};
    points.append(one_row(point));
    values.push_back(query.values[row][0]);
  }
  AdditiveOptions options = model.options();
  options.warp = false;
  AdditiveModel plain(options);
  plain.take({.table = points, .values = values});
  return plain;
}

}  // namespace quadrabo
