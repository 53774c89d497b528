#include "local/local_model.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/linalg.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// A row that is this many sds worse than the others foresee counts as if it were only that far,
// provided that they know its place well: their variance is at most so many times the noise's.
constexpr double outlier_sds = 3, well_known = 4;
// Below that of a typical row, so that one row cannot decide between links.
constexpr double lowest_log_density = -12;

}  // namespace

LocalModel::LocalModel(Size column, Link link, Size dim, bool drifts, bool wary)
    : column_(column),
      wary_(wary),
      link_(link),
      least_noise_(link.noise),
      kernel_{Vector(dim), Vector(LocalKernel::stretch + dim), drifts} {}

void LocalModel::follow(const Window& window, const Indices& kept) {
  std::vector<Site> sites;
  for (Size row = 0; row < window.size(); ++row) {
    const Row& own = window[row];
    const double value = own.values[column_], sd = own.sds[column_];
    if (row < kept.size() && kept[row] < sites_.size()) {
      sites.push_back(sites_[kept[row]]);
    } else if (fitted_ && !wary_ && link_.kind == Link::floored) {
      // A first site would put a far row just below the noise, and so flatten the whole peak.
      const Belief belief(*this, own.point, {own.time, own.epoch});
      const Moments others{belief.mean, square(belief.sd) + noise_variance()};
      sites.push_back(link_.match(value, sd, others).site);
    } else {
      sites.push_back(link_.first_site(value, sd));
    }
  }
  sites_ = std::move(sites);
}

void LocalModel::update(const Window& window) {
  gram_ = Gram(kernel_, window);
  const Matrix prior = gram_.matrix();
  factorize(prior);
  if (link_.kind != Link::straight || !wary_) refine_sites(window, prior);
}

void LocalModel::factorize(const Matrix& prior) {
  check_interrupt();
  for (double jitter = 1e-13;; jitter *= 100) {
    if (jitter > 1) throw std::runtime_error("the local model's covariance is not finite");
    factor_ = prior;
    for (Size i = 0; i < sites_.size(); ++i) {
      factor_[i][i] += sites_[i].variance + jitter * prior[i][i];
    }
    if (cholesky(factor_)) break;
  }
  weights_.clear();
  for (const Site& site : sites_) weights_.push_back(site.value);
  solve(factor_, weights_);
  solve_transposed(factor_, weights_);
}

std::vector<Moments> LocalModel::leave_one_out() const {
  const Matrix inverse = invert_lower(factor_);
  Vector precisions(sites_.size());
  for (Size i = 0; i < sites_.size(); ++i) {
    for (Size j = 0; j <= i; ++j) precisions[j] += square(inverse[i][j]);
  }
  std::vector<Moments> others;
  for (Size i = 0; i < sites_.size(); ++i) {
    others.push_back({sites_[i].value - weights_[i] / precisions[i],
                      std::max(1 / precisions[i] - sites_[i].variance, noise_variance())});
  }
  return others;
}

double LocalModel::refine_sites(const Window& window, const Matrix& prior) {
  const std::vector<Moments> others = leave_one_out();
  double score = 0;
  bool changed = false;
  for (Size i = 0; i < sites_.size(); ++i) {
    if (std::isnan(window[i].values[column_])) continue;
    auto [site, log_density] =
        link_.match(window[i].values[column_], window[i].sds[column_], others[i]);
    const double variance = others[i].variance + site.variance;
    const double z = (site.value - others[i].mean) / std::sqrt(variance);
    const double worst = -0.5 * square(z) - lowest_log_density;
    score += log_density - (link_.kind == Link::straight ? std::min(worst, 0.0) : 0);
    if (!wary_ && z > outlier_sds && others[i].variance < well_known * noise_variance()) {
      site.variance += variance * (square(z / outlier_sds) - 1);
    }
    changed |= site.value != sites_[i].value || site.variance != sites_[i].variance;
    if (link_.kind != Link::straight) {  // all sites move at once, which overshoots unless damped
      const double fresh = 2 / site.variance, old = 1 / sites_[i].variance;
      site = {(fresh * site.value + old * sites_[i].value) / (fresh + old), 3 / (fresh + old)};
    }
    sites_[i] = site;
  }
  if (changed) factorize(prior);
  return score;
}

void LocalModel::serialize(Serializer& io, const Window& window) {
  io(fitted_), io(score_), io(evidence_);
  io(link_.origin), io(link_.scale), io(link_.noise), io(least_noise_);
  io(kernel_.centre, kernel_.centre.size()), io(kernel_.logs, kernel_.logs.size());
  sites_.resize(window.size());
  for (Site& site : sites_) io(site.value), io(site.variance);
  if (!io.reads()) return;
  gram_ = Gram(kernel_, window);
  factorize(gram_.matrix());
}

double LocalModel::mean(View x, Instant when) const {
  return dot(gram_.probe(x, when).covariances, weights_);
}

LocalModel::Reference LocalModel::reference(View x, Instant when) const {
  Reference at{gram_.probe(x, when)};
  at.mean = dot(at.probe.covariances, weights_);
  at.prior = gram_.between(at.probe, at.probe, 0, {});
  solve(factor_, at.whitened = at.probe.covariances);
  return at;
}

// variance = k(x, x) - 2 k(x, r) + k(r, r) - |L^-1 (k_x - k_r)|^2, with r the reference.
LocalModel::Belief::Belief(const LocalModel& model, View x, Instant when, const Reference* from)
    : model_(model),
      from_(from),
      probe_(model.gram_.probe(x, when)),
      whitened_(probe_.covariances) {
  mean = dot(whitened_, model.weights_);
  const double own = model.gram_.between(probe_, probe_, 0, {});
  double prior = own;
  solve(model.factor_, whitened_);
  if (from) {
    mean -= from->mean;
    prior += from->prior - 2 * model.gram_.between(probe_, from->probe, 0, {});
    add_scaled(-1, from->whitened, whitened_);
  }
  sd = std::sqrt(std::max(prior - dot(whitened_, whitened_), 1e-15 * own));
}

void LocalModel::Belief::add_slopes(double by_mean, double by_sd, Span gradient) const {
  if (gradient.empty()) return;
  Vector weights = whitened_;
  solve_transposed(model_.factor_, weights);
  for (Size j = 0; j < weights.size(); ++j) {
    weights[j] = by_mean * model_.weights_[j] - by_sd / sd * weights[j];
  }
  model_.gram_.add_slopes(probe_, weights, gradient);
  model_.gram_.between(probe_, probe_, by_sd / sd, gradient);
  if (from_) model_.gram_.between(probe_, from_->probe, -by_sd / sd, gradient);
}

}  // namespace quadrabo
