#include "surrogate/prior/source_model.hpp"

#include <numeric>

#include "base/random.hpp"
#include "base/statistics.hpp"
#include "surrogate/local/landscape.hpp"
#include "surrogate/observation/outliers.hpp"

namespace quadrabo {
namespace {

constexpr Size local_rows = 320, global_rows = 1000, fewest_local_rows = 12, narrowings = 3;
constexpr double narrowing_step = 0.3;
constexpr double floor_quantile = 0.9, floor_band = 0.05, least_on_floor = 0.1;
constexpr double peak_log_change = 1.5;

// Up to `count` of the rows: half are the lowest, and the others are spread over the rest. Their
// order is random, and the same each time.
Indices choose_rows(View values, Size count) {
  Indices order(values.size()), rows;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Size a, Size b) { return values[a] < values[b]; });
  count = std::min(count, order.size());
  for (Size i = 0; i < count; ++i) {
    const Size half = count / 2;
    rows.push_back(
        order[i < half ? i : half + (i - half) * (order.size() - half) / (count - half)]);
  }
  Random random(0);
  for (Size i = 1; i < count; ++i) std::swap(rows[i], rows[random.next() % (i + 1)]);
  return rows;
}

// Where many of the worst values are alike, they may be the floor from which a peak rises.
std::optional<Link> floor_of(Vector values) {
  std::ranges::sort(values);
  const double level = values[floor_quantile * (values.size() - 1)], height = level - values[0];
  const Size count = values.size();
  std::erase_if(values,
                [&](double value) { return std::abs(value - level) > floor_band * height; });
  if (!(height > 0) || values.size() < least_on_floor * count) return {};
  const double floor = median(values), stray = mean_distance(values, floor);
  return Link{Link::floored, floor, -height, std::max(1.5 * stray, 1e-3 * height)};
}

LocalModel fit_locally(std::shared_ptr<const Geometry> geometry, Window& window, View centre,
                       Link link, double narrowing) {
  Window lit = window;  // without the rows on a floor, whose first sites would flatten the peak
  double squares = 1e-12, count = 1e-12;
  for (Row& row : lit) {
    const bool is_dark =
        link.kind == Link::floored && !(row.values[0] < link.origin - 3 * link.noise);
    if (is_dark) row.values[0] = NAN;
    if (!is_dark) squares += square(geometry->distance(row.point, centre)), ++count;
  }
  const Expectation expected{link.kind == Link::floored ? peak_log_change : 0,
                             std::max(narrowing * std::sqrt(squares / count), 1e-6)};
  LocalModel model(geometry, 0, link, false, false);
  model.follow(lit, {});
  model.fit(lit, centre, expected);
  model.follow(window, every_row(window));
  model.fit(window, centre, expected);
  const double bar = outlier_bar(model.errors(), 2 * least_outlier_sds);
  for (Size row = 0; row < window.size(); ++row) {
    if (std::abs(model.errors()[row]) > bar) window[row].values[0] = NAN;
  }
  model.follow(window, every_row(window));
  model.fit(window, centre, expected);
  return model;
}

// Of the errors on the lower half of the values, which is where a search will go.
double typical_error(View values, View expected) {
  const double middle = median(values);
  Vector sizes;
  for (Size i = 0; i < values.size(); ++i) {
    if (values[i] <= middle) sizes.push_back(std::abs(values[i] - expected[i]));
  }
  const double cap = 5 * median(sizes);
  for (double& size : sizes) size = std::fmin(size, cap);
  return sizes.empty() ? HUGE_VAL : mean_distance(sizes, 0);
}

}  // namespace

SourceModel::SourceModel(const Geometry& campaign, Indices shared, const std::vector<Knob>& others,
                         Rows points, View values)
    : shared_(std::move(shared)), is_warped_(campaign.is_discrete()) {
  check_knobs(shared_, campaign.dim());
  check_data(points, values, shared_.size() + others.size());
  if (values.empty() || values.size() > most_source_rows) {
    refuse("a source has ", values.size(), " rows; expected 1 to ", most_source_rows);
  }
  std::vector<Knob> knobs;
  for (const Size knob : shared_) knobs.push_back(campaign[knob]);
  knobs.insert(knobs.end(), others.begin(), others.end());
  AdditiveOptions options{{.dim = knobs.size()}, std::make_shared<Geometry>(knobs, is_warped_)};
  for (const Knob& knob : knobs) options.choices.push_back(knob.choices);

  const Indices rows = choose_rows(values, global_rows);
  Vector chosen;
  for (const Size row : rows) chosen.push_back(values[row]);
  global_.emplace(options).take({points, rows, chosen});
  find_best(points, values);
  if (is_warped_) return;
  for (double& value : chosen)
    value = std::clamp(value, global_->warp().floor, global_->warp().ceiling);
  const Estimate spread = estimate_of(chosen);
  mean_ = spread.mean, unit_ = spread.sd > 0 ? spread.sd : 1;
  if (values.size() >= fewest_local_rows) try_local_models(points, values);
  find_best(points, values);
  double squares = 0;
  for (const Size row : rows) {
    Vector slopes(points.width);
    const double factor = model().slope(model().latent_mean(points[row], slopes)) / unit_;
    squares += square(factor) * dot(slopes, slopes) / rows.size();
  }
  reach_ = std::fmin(std::fmax(1 / std::sqrt(squares), 1e-4), 1);
}

void SourceModel::find_best(Rows points, View values) {
  std::pair least(HUGE_VAL, Size{0});
  for (const Size row : choose_rows(values, local_rows)) {
    least = std::min(least, {model().latent_mean(points[row]), row});
  }
  best_.assign(points[least.second].begin(), points[least.second].end());
}

void SourceModel::try_local_models(Rows points, View values) {
  Window window;
  Vector measured, expected;
  for (const Size row : choose_rows(values, local_rows)) {
    const double value = std::clamp(values[row], -1e100, 1e100);
    window.push_back({Vector(points[row].begin(), points[row].end()), {value}, {0}});
  }
  for (const Forecast& each : global_->forecasts()) {
    measured.push_back(each.measured), expected.push_back(each.expected);
  }
  double least = typical_error(measured, expected);
  measured = values_of(window, 0);
  for (const std::optional<Link>& link : {std::optional(Link()), floor_of(measured)}) {
    // Rows spread far where the reading is flat, which hides how steep it is in other directions.
    for (Size tries = 0; link && tries < narrowings; ++tries) {
      Window own = window;
      LocalModel local = fit_locally(global_->options().geometry, own, best_, *link,
                                     std::pow(narrowing_step, tries));
      expected.clear();
      for (const Moments& rest : local.leave_one_out())
        expected.push_back(local.to_value(rest.mean));
      const double error = typical_error(measured, expected);
      if (error < least) least = error, local_ = std::move(local);
    }
  }
  if (local_) global_.reset();
}

const Surrogate& SourceModel::model() const {
  return local_ ? static_cast<const Surrogate&>(*local_) : *global_;
}

double SourceModel::at(View x, Span gradient) const {
  Vector own = best_, slopes(gradient.empty() ? 0 : own.size());
  for (Size i = 0; i < shared_.size(); ++i) own[i] = x[shared_[i]];
  const double latent = model().latent_mean(own, slopes);
  const double factor = is_warped_ ? 1 : model().slope(latent) / unit_;
  for (Size i = 0; i < shared_.size() && !slopes.empty(); ++i) {
    gradient[shared_[i]] += factor * slopes[i];
  }
  return is_warped_ ? latent : std::clamp((model().to_value(latent) - mean_) / unit_, -1e6, 1e6);
}

Vector SourceModel::best(View other) const {
  Vector x(other.begin(), other.end());
  for (Size i = 0; i < shared_.size(); ++i) x[shared_[i]] = best_[i];
  return x;
}

}  // namespace quadrabo
