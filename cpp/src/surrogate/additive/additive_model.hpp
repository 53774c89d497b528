// The global model of one reading, without its rows. quadrabo/model.hpp describes the queries.
#pragma once

#include "base/worker.hpp"
#include "surrogate/additive/fit/learn.hpp"
#include "surrogate/additive/solver.hpp"
#include "surrogate/surrogate.hpp"

namespace quadrabo {

// How well the latest measurements were foreseen. NaN until there are enough of them.
struct Skill {
  // 1 - their mean squared error over the variance of all rows, or over their own if that is more.
  // A run that has found the optimum stays there, so its latest rows vary by the noise alone.
  double r2 = NAN;
  double coverage = NAN;  // the part of them that fell in the 95% intervals
};

class AdditiveModel final : public Surrogate {
 public:
  explicit AdditiveModel(AdditiveOptions options, Limit limit = {});

  const Limit& limit() const { return limit_; }
  const AdditiveOptions& options() const { return options_; }
  Size dim() const { return options_.dim; }
  Size size() const { return size_; }
  // A fixed model is Mutny and Krause's: its features and noise are given, and nothing is fitted.
  bool is_fixed() const { return options_.features && options_.noise; }
  // Whether it ever looks at a row again after taking it.
  bool needs_rows() const { return !is_fixed() || options_.memory; }

  // Takes the rows from size() on, and refits when that is due. If it is interrupted, it holds a
  // prefix of them.
  void take(const Data& data);

  // The same with the refit left to a worker, if there is one. These are in background.cpp.
  void take(const Data& data, Worker* worker);
  // Becomes the model that a finished fit has made, and says whether there was one.
  bool adopt_fit(const Data& data, Worker& worker);
  bool is_fitting() const { return fitting_.fit != nullptr; }
  void drop_fit() { fitting_ = {}; }
  // Before any row: takes another model's hyperparameters, to use until its own are fitted.
  void inherit(const AdditiveModel& other);

  // A copy for questions only, as if these points had been measured just as it expects.
  AdditiveModel expecting(Rows points) const;

  void predict(Rows points, Span mean, Span sd) const;
  double noise() const;

  Moments latent(View x, Slopes slopes = {}) const override {
    return solver_->predict(x, slopes, true);
  }
  double latent_mean(View x, Span to = {}) const override { return solver_->mean(x, to); }
  Vector latent_means(Rows points) const { return solver_->means(points); }  // on one thread
  double whole_variance(View x) const override { return solver_->predict(x, {}, false).variance; }
  Belief difference_from(View centre) const override;
  double latent_noise() const override { return std::sqrt(state_.hyper.noise_variance); }
  double to_latent(double value) const override { return warp().to_latent(value); }
  double to_value(double latent) const override { return warp().to_value(latent); }
  double slope(double latent) const override { return warp().slope(latent); }

  const Warp& warp() const { return state_.hyper.warp; }
  double unit() const { return slope(-HUGE_VAL); }
  double information_gain() const { return solver_->weights().information_gain(); }
  Size feature_count() const { return solver_->weights().size(); }

  // Valid until the next draw or row. A fixed model allocates nothing for it.
  const Draw& draw(std::uint64_t seed, double scale);

  Draw lasting_draw(std::uint64_t seed, double scale);  // this one outlives the model

  std::vector<Group> groups() const;
  Vector shares() const;
  const std::vector<Forecast>& forecasts() const { return state_.forecasts; }
  // Those by which the model is judged, which leaves out the ones from its first few rows.
  std::span<const Forecast> fair_forecasts() const;
  double recent_error() const;
  const Indices& outliers() const { return state_.outliers; }  // as of the last fit
  Skill skill() const;
  Size fits() const { return state_.fits; }
  std::string take_warning();

  Vector snapshot() const { return write_snapshot(state_); }
  // Becomes the model that had taken exactly these rows when it gave the snapshot.
  void restore(const Data& data, View snapshot);

 private:
  struct Background;
  struct Fitting {
    std::shared_ptr<Background> fit;
    std::shared_ptr<Worker::Ticket> ticket;
    Size posted = 0;  // the rows that it has been given
  };

  bool comes_in_bulk(Size rows) const;  // those up to `rows` that it has not taken
  bool is_due(Size rows) const;
  bool awaits_fit() const { return !is_fixed() && state_.fits == 0; }  // after rescale()
  void catch_up(const Data& data, Size rows);
  void start_fit(const Data& data, Size batch, Worker& worker);
  void rescale(const Data& data);
  void rebuild(const Data& data, ModelState next);
  void refit(const Data& data);
  void absorb(const Data& data);  // its next row
  double widening() const;

  AdditiveOptions options_;
  Limit limit_;
  Size size_ = 0;
  ModelState state_;
  std::shared_ptr<Solver> solver_;
  double variance_ = 0;  // of the rows at the last fit, in squared spreads of the warp
  std::string warning_;
  Fitting fitting_;
};

}  // namespace quadrabo
