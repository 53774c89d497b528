// Fits a TransferModel: Gauss-Newton steps on the gain and the shifts, and a pattern search on the
// hyperparameters. The priors were set on other seeds of the problems in bench/priors.
#include <utility>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/statistics.hpp"
#include "surrogate/observation/outliers.hpp"
#include "surrogate/prior/transfer_model.hpp"

namespace quadrabo {
namespace {

constexpr Size young_rows = 12;  // up to these, one row may change everything
constexpr double hyper_step = 0.7, farthest_sds = 4;
// The values are on the source's scale, give or take the first, or else on any other.
constexpr double same_scale_sd = 0.2, other_scale_penalty = 3;
constexpr double wild_row = 1e3;        // the sd that an outlier gets
constexpr double additive_share = 0.4;  // of the residual, in a discrete space
constexpr int halvings = 4;

}  // namespace

TransferModel::TransferModel(const AdditiveOptions& options,
                             std::shared_ptr<const SourceModel> source)
    : source_(std::move(source)), points_(options.geometry) {
  const Geometry& geometry = *options.geometry;
  AdditiveOptions plain{{.dim = options.dim, .choices = options.choices}, options.geometry};
  for (Size knob = 0; knob < options.dim; ++knob) plain.groups.push_back({{knob}});
  usual_ = starting_point(plain, additive_share).kernel;
  usual_.trend = 0;
  if (!geometry.is_discrete()) {
    usual_.parts.erase(usual_.parts.begin(), usual_.parts.end() - 1);
    usual_.parts[0].variance = 1;
  }
  for (const Size knob : source_ && !geometry.is_discrete() ? source_->shared() : Indices()) {
    if (geometry[knob].is_ordered()) shifted_.push_back(knob);
  }
  weights_.resize(source_ ? 1 + shifted_.size() : 0);
  update({.table = {nullptr, 0, options.dim}});
}

class TransferModel::Fitter {
  struct Normal {
    double mean, sd;

    double penalty(double value) const { return square((value - mean) / sd) / 2; }
  };

 public:
  Fitter(TransferModel& model, const Data& data)
      : model_(model), data_(data), count_(data.size()), features_(model.weights_.size(), count_) {
    const bool is_discrete = model.usual_.geometry->is_discrete();
    gain_ = is_discrete ? Normal{0.7, 0.55} : Normal{1, 0.3};
    priors_[unit] = {0, is_discrete ? 0.5 : 5};
    priors_[shift_sd] = {std::log(0.7 * (model.source_ ? model.source_->reach() : 1)), 1};
    priors_[residual_sd] = !model.source_ ? Normal{0, 0.7}
                           : is_discrete  ? Normal{std::log(0.7), 0.5}
                                          : Normal{std::log(0.1), 1.2};
    priors_[residual_length] = is_discrete ? Normal{0, 0.3} : Normal{0, 1};
    priors_[noise] = is_discrete ? Normal{std::log(0.1), 0.7} : Normal{std::log(0.03), 1.5};
    has_own_scale_ = is_discrete || !model.source_;

    model.points_ = Points(model.usual_.geometry);
    for (Size row = 0; row < count_; ++row) model.points_.append(data.point(row));
    Warp& warp = model.warp_ = {};
    warp.cover(data.values, 0);
    if (is_discrete && count_) warp.bend_at_median(data.values);
    Vector latents(count_);
    if (!has_own_scale_ && count_ < young_rows) warp.floor = -HUGE_VAL, warp.ceiling = HUGE_VAL;
    warp.standardize(data.values, latents);
    own_sd_ = warp.sd;
    for (Size row = 0; row < count_; ++row) sds_.push_back(data.sd(row));
    // `unit` counts from the source's scale, which stays as rows come.
    base_ = has_own_scale_ ? own_sd_ : model.source_->unit() / warp.spread;
  }

  void start_afresh() {
    for (Size i = 0; i < count; ++i) model_.logs_[i] = priors_[i].mean;
    std::ranges::fill(model_.weights_, 0);
    if (model_.source_) model_.weights_[0] = gain_.mean;
  }

  // Makes the posterior at the weights as they are, and returns the evidence.
  double settle() { return linearize(), solve_linear(); }

  double improve(Size rounds) {
    double best = settle();
    for (Size round = 0; round < rounds && count_; ++round) {
      check_interrupt();
      search_hypers(best);
      for (int step = 0; step < 2 && descend(); ++step) settle();
      best = settle();
    }
    return best;
  }

  // Leaves out the rows that the others contradict, and says whether there are any.
  bool drop_outliers() {
    if (count_ < young_rows) return false;
    const auto is_outlier = [](Size, double, double excess) { return excess > 1.5; };
    const Indices wild = find_outliers(model_.factor_, model_.alpha_, is_outlier);
    for (const Size row : wild) sds_[row] = wild_row * model_.warp_.spread;
    return !wild.empty();
  }

  double relevance() const {
    if (!model_.source_ || count_ < 3) return 1;
    Vector first(model_.weights_.size()), explained, rest;
    first[0] = 1;
    solve(model_.precision_, first);
    for (Size row = 0; row < count_; ++row) {
      if (sds_[row] >= wild_row * model_.warp_.spread) continue;
      explained.push_back(model_.weights_[0] * features_[0][row]);
      rest.push_back(latents_[row] - explained.back());
    }
    const double signal = estimate_of(explained).sd;
    const double missed =
        std::sqrt(std::max(square(estimate_of(rest).sd) - square(model_.latent_noise()), 0.0));
    return normal_chance(model_.weights_[0] / std::sqrt(dot(first, first))) * signal /
           (std::hypot(signal, missed) + 1e-300);
  }

 private:
  void linearize() {
    if (linearized_at_ == model_.weights_) return;
    linearized_at_ = model_.weights_;
    Vector own(features_.rows());
    for (Size row = 0; row < count_; ++row) {
      model_.features(data_.point(row), own);
      for (Size i = 0; i < own.size(); ++i) features_[i][row] = own[i];
    }
  }

  Normal weight_prior(Size i) const {
    return i ? Normal{0, std::exp(model_.logs_[shift_sd])} : gain_;
  }

  double hyper_penalty() const {
    double penalty = 0;
    for (Size i = 0; i < count; ++i) penalty += priors_[i].penalty(model_.logs_[i]);
    const double same = Normal{0, same_scale_sd}.penalty(model_.logs_[unit]);
    return penalty + (has_own_scale_ ? 0 : std::min(same, other_scale_penalty));
  }

  void set_kernel() {
    const auto& logs = model_.logs_;
    Kernel& kernel = model_.kernel_ = model_.usual_;
    for (Group& part : kernel.parts) {
      for (double& lengthscale : part.lengthscales) lengthscale *= std::exp(logs[residual_length]);
    }
    if (correlations_.rows() != count_ || length_ != logs[residual_length]) {
      correlations_ = Matrix(count_, count_), length_ = logs[residual_length];
      Column column;
      for (Size row = 0; row < count_; ++row) {
        column.evaluate(kernel, data_.point(row), model_.points_, row + 1);
        for (Size j = 0; j <= row; ++j)
          correlations_[row][j] = column.values()[j] - constant_variance;
      }
    }
    for (Group& part : kernel.parts) part.variance *= std::exp(2 * logs[residual_sd]);
  }

  // Misses are latents - gain * m, whitened by L. The step in the weights goes to `step_`.
  double solve_linear() {
    TransferModel& m = model_;
    m.warp_.sd = base_ * std::exp(m.logs_[unit]);
    set_kernel();
    latents_.clear();
    m.factor_ = Matrix(count_, count_);
    const double variance = std::exp(2 * m.logs_[residual_sd]);
    for (Size row = 0; row < count_; ++row) {
      latents_.push_back(m.to_latent(data_.value(row)));
      for (Size j = 0; j <= row; ++j) {
        m.factor_[row][j] = level_variance + constant_variance + variance * correlations_[row][j];
      }
      const double own = std::min(sds_[row] / m.slope(latents_[row]), wild_row);
      m.factor_[row][row] += square(m.latent_noise()) + square(own) + 1e-10 * (1 + variance);
    }
    if (count_ && !cholesky(m.factor_)) return -HUGE_VAL;
    const Size size = m.weights_.size();
    m.alpha_ = latents_, m.whitened_ = features_, m.precision_ = Matrix(size, size);
    if (size) add_scaled(-m.weights_[0], features_[0], m.alpha_);
    if (count_) solve(m.factor_, m.alpha_);
    if (count_ && size)
      solve_rows(m.factor_, m.whitened_), m.precision_ = row_products(m.whitened_);
    misfit_ = dot(m.alpha_, m.alpha_) / 2;
    double evidence = -hyper_penalty() - count_ * std::log(m.warp_.sd / own_sd_);
    step_.resize(size);
    for (Size i = 0; i < size; ++i) {
      const Normal prior = weight_prior(i);
      m.precision_[i][i] = m.precision_[i][i] * (1 + 1e-12) + 1 / square(prior.sd);
      misfit_ += prior.penalty(m.weights_[i]), evidence -= std::log(prior.sd);
      step_[i] = dot(m.whitened_[i], m.alpha_) - (m.weights_[i] - prior.mean) / square(prior.sd);
    }
    if (size && !cholesky(m.precision_)) return -HUGE_VAL;
    if (size) solve(m.precision_, step_);
    promise_ = dot(step_, step_) / 2;
    if (size) solve_transposed(m.precision_, step_);
    if (count_) solve_transposed(m.factor_, m.alpha_);
    for (Size row = 0; row < count_; ++row) evidence -= std::log(m.factor_[row][row]);
    for (Size i = 0; i < size; ++i) evidence -= std::log(m.precision_[i][i]);
    evidence += promise_ - misfit_;
    return std::isnan(evidence) ? -HUGE_VAL : evidence;
  }

  void search_hypers(double best) {
    auto& logs = model_.logs_;
    const auto improves = [&](Size i, double value) {
      if (std::abs(value - priors_[i].mean) >
          (i == unit && !has_own_scale_ ? 700 : farthest_sds * priors_[i].sd))
        return false;
      const double before = std::exchange(logs[i], value), found = solve_linear();
      found > best ? best = found : logs[i] = before;
      return logs[i] == value;
    };
    for (const Size i : {noise, residual_sd, shift_sd, residual_length, unit}) {
      if (i == shift_sd && model_.shifted_.empty()) continue;
      const double step = i == unit || i == residual_length ? hyper_step / 2 : hyper_step;
      if (!improves(i, logs[i] + step)) improves(i, logs[i] - step);
    }
    if (!has_own_scale_ && count_ > 1) {
      const double spread = estimate_of({features_[0].begin(), features_[0].end()}).sd;
      if (spread > 0) improves(unit, std::log(own_sd_ / spread / base_));
      if (logs[unit] != 0) improves(unit, 0);
    }
    solve_linear();
  }

  // One Gauss-Newton step, halved until it gains. False if there was nothing to gain.
  bool descend() {
    TransferModel& m = model_;
    if (!(promise_ > (m.shifted_.empty() ? 1e-9 : 0.02))) return false;
    const Vector before = m.weights_;
    for (int halving = 0; halving <= halvings; ++halving) {
      m.weights_ = before;
      add_scaled(std::pow(0.4, halving), step_, m.weights_);
      if (m.shifted_.empty()) return true;
      linearize();
      Vector misses = latents_;
      add_scaled(-m.weights_[0], features_[0], misses);
      solve(m.factor_, misses);
      double misfit = dot(misses, misses) / 2;
      for (Size i = 0; i < before.size(); ++i) misfit += weight_prior(i).penalty(m.weights_[i]);
      if (misfit < misfit_) return true;
    }
    m.weights_ = before;
    return false;
  }

  TransferModel& model_;
  const Data& data_;
  Size count_;
  Normal gain_;
  std::array<Normal, count> priors_;
  bool has_own_scale_;
  double own_sd_, base_, length_ = 0, misfit_ = 0, promise_ = 0;
  Matrix features_, correlations_;
  Vector sds_, latents_, step_, linearized_at_;
};

void TransferModel::update(const Data& data) {
  Fitter fitter(*this, data);
  const bool is_young = data.size() <= young_rows || 2 * fitted_rows_ < data.size();
  double warm = -HUGE_VAL;
  if (fitted_rows_) warm = fitter.improve(is_young ? 2 : 1);
  if (is_young || !std::isfinite(warm)) {
    const auto found = std::pair(logs_, weights_);
    fitter.start_afresh();
    if (fitter.improve(4) < warm) std::tie(logs_, weights_) = found;
  }
  fitted_rows_ = data.size();
  conclude(fitter, data);
}

void TransferModel::restore(const Data& data) {
  Fitter fitter(*this, data);
  conclude(fitter, data);
}

void TransferModel::conclude(Fitter& fitter, const Data& data) {
  evidence_ = fitter.settle();
  if (std::isfinite(evidence_) && fitter.drop_outliers()) fitter.settle();  // which is no evidence
  if (!std::isfinite(evidence_) && data.size()) {  // so that it can still be asked
    fitter.start_afresh();
    restore(data.first(0));
    evidence_ = -HUGE_VAL;
    return;
  }
  relevance_ = fitter.relevance();
}

void TransferModel::serialize(Serializer& io) {
  io(fitted_rows_);
  io.numbers(weights_, weights_.size());
  for (double& each : logs_) io(each), io.require(std::abs(each) <= 700);
}

}  // namespace quadrabo
