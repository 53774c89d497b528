#include "surrogate/prior/priors.hpp"

namespace quadrabo {
namespace {

// Until it has so many rows, a source has the benefit of the doubt. These are logs of odds.
constexpr Size doubtful_rows = 8;
constexpr double early_odds = -6, later_odds = 0, least_relevance = 0.15;
constexpr double lag_memory = 15, greatest_lag = 0.25, greatest_ratio = 1;
// One that is this far behind the best is fitted again only when the rows have grown by a quarter.
constexpr double far_behind_odds = 12;

// The latest rows, as many as a fit takes.
Data latest(Data data) {
  const Size skipped = data.size() - std::min(data.size(), Priors::most_rows);
  data.places = data.places.subspan(skipped), data.values = data.values.subspan(skipped);
  if (!data.sds.empty()) data.sds = data.sds.subspan(skipped);
  return data;
}

}  // namespace

Priors::Priors(const AdditiveOptions& options, const std::vector<Source>& sources, Size columns)
    : readings_(columns), sources_(sources.size()) {
  if (sources_ > most_sources) refuse("got ", sources_, " sources; the most is ", most_sources);
  for (Size column = 0; column < columns; ++column) {
    const auto has = [&](const Source& source) { return column < source.size() && source[column]; };
    if (std::ranges::none_of(sources, has)) continue;
    auto& models = readings_[column].models;
    for (const Source& source : sources) {
      models.emplace_back();
      if (has(source)) models.back().emplace(options, source[column]);
    }
    models.emplace_back(TransferModel(options, nullptr));
  }
}

double Priors::odds(const Reading& reading, const TransferModel& model) const {
  const double lead = model.evidence() - reading.models.back()->evidence();
  return reading.fitted < 3 ? 0 : std::isnan(lead) ? -HUGE_VAL : lead;
}

void Priors::judge(Size column, View x, double value, double expected) {
  Reading& reading = readings_[column];
  const std::vector<const TransferModel*> models = credible(column);
  if (models.empty() || reading.rows < doubtful_rows || std::isnan(expected)) return;
  const TransferModel& model = *models[0];
  const double mean = model.latent_mean(x), noise = model.latent_noise() * model.slope(mean);
  const double ratio = std::log(std::hypot(value - model.to_value(mean), noise) /
                                std::hypot(value - expected, noise));
  if (std::isnan(ratio)) return;
  reading.lag += (std::clamp(ratio, -greatest_ratio, greatest_ratio) - reading.lag) / lag_memory;
}

void Priors::update(Size column, const Data& data) {
  Reading& reading = readings_[column];
  if (reading.models.empty() || data.size() == reading.rows) return;
  if (reading.rows <= most_rows) {
    double best = -HUGE_VAL;
    for (const auto& model : reading.models)
      best = model ? std::max(best, model->evidence()) : best;
    const bool reviews =
        4 * std::log2(data.size()) >= std::floor(4 * std::log2(reading.rows + 0.5)) + 1;
    std::vector<std::optional<TransferModel>> models = reading.models;
    for (auto& model : models) {
      if (!model) continue;
      reviews || model->evidence() > best - far_behind_odds ? model->update(latest(data))
                                                            : model->restore(latest(data));
    }
    reading.models = std::move(models), reading.fitted = data.size();
  }
  reading.rows = data.size();
}

void Priors::serialize(Serializer& io, const std::function<Data(Size)>& data_of) {
  for (Size column = 0; column < readings_.size(); ++column) {
    Reading& reading = readings_[column];
    io(reading.rows, reading.fitted, reading.lag);
    io.require(reading.fitted <= reading.rows && reading.rows <= data_of(column).size());
    for (auto& model : reading.models) {
      if (model) model->serialize(io);
      if (model && io.reads()) model->restore(latest(data_of(column).first(reading.fitted)));
    }
  }
}

std::vector<const TransferModel*> Priors::credible(Size column) const {
  const Reading& reading = readings_[column];
  std::vector<const TransferModel*> found;
  if (reading.models.empty() || reading.rows > most_rows) return found;
  const bool is_early = reading.rows < doubtful_rows;
  for (const auto& model : std::span(reading.models).first(sources_)) {
    if (model && odds(reading, *model) > (is_early ? early_odds : later_odds) &&
        (is_early || model->relevance() > least_relevance))
      found.push_back(&*model);
  }
  std::stable_sort(found.begin(), found.end(),
                   [&](auto* a, auto* b) { return odds(reading, *a) > odds(reading, *b); });
  return found;
}

const TransferModel* Priors::trusted(Size column) const {
  const std::vector<const TransferModel*> models = credible(column);
  return models.empty() || readings_[column].lag > greatest_lag ? nullptr : models[0];
}

Vector Priors::trust() const {
  Vector trust(sources_);
  for (Size source = 0; source < sources_; ++source) {
    for (const Reading& reading : readings_) {
      if (reading.models.empty() || !reading.models[source]) continue;
      const TransferModel& model = *reading.models[source];
      trust[source] = model.relevance() / (1 + std::exp(-odds(reading, model)));
      break;
    }
  }
  return trust;
}

}  // namespace quadrabo
