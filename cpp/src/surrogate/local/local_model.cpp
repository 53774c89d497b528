#include "surrogate/local/local_model.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/linalg.hpp"
#include "base/parallel.hpp"

namespace quadrabo {
namespace {

// Below that of a typical row, so that one row cannot decide between links.
constexpr double lowest_log_density = -12;
constexpr double wild_sds = 10;

}  // namespace

LocalModel::LocalModel(std::shared_ptr<const Geometry> geometry, Size column, Link link,
                       bool drifts, bool cautious)
    : column_(column),
      cautious_(cautious),
      link_(link),
      least_noise_(link.noise),
      kernel_{geometry, Vector(geometry->dim()), Vector(LocalKernel::stretch + geometry->dim()),
              drifts} {}

LocalModel LocalModel::with_link(Link link) const {
  return {kernel_.geometry, column_, link, kernel_.drifts, cautious_};
}

void LocalModel::follow(const Window& window, const Indices& kept) {
  std::vector<Site> sites;
  for (Size row = 0; row < window.size(); ++row) {
    const Row& own = window[row];
    const double value = own.values[column_], sd = own.sds[column_];
    if (row < kept.size() && kept[row] < sites_.size() &&
        std::isnan(value) == (sites_[kept[row]].variance == Site().variance)) {
      sites.push_back(sites_[kept[row]]);
    } else if (fitted_ && !cautious_ && link_.kind == Link::floored) {
      // A first site would put a far row just below the noise, and so flatten the whole peak.
      sites.push_back(link_.match(value, sd, forecast(own)).site);
    } else {
      sites.push_back(link_.first_site(value, sd));
    }
  }
  sites_ = std::move(sites);
  errors_.clear();
}

void LocalModel::update(const Window& window) {
  gram_ = Gram(kernel_, window);
  const Matrix prior = gram_.matrix();
  factorize(prior);
  if (link_.kind != Link::straight || !cautious_) refine_sites(window, prior);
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
  const Vector precisions = inverse_diagonal(factor_);
  std::vector<Moments> others;
  for (Size i = 0; i < sites_.size(); ++i) {
    others.push_back({sites_[i].value - weights_[i] / precisions[i],
                      std::max(1 / precisions[i] - sites_[i].variance, gram_.noise_variance())});
  }
  return others;
}

double LocalModel::refine_sites(const Window& window, const Matrix& prior) {
  const std::vector<Moments> others = leave_one_out();
  double score = 0;
  bool changed = false;
  errors_.assign(sites_.size(), NAN);
  for (Size i = 0; i < sites_.size(); ++i) {
    if (std::isnan(window[i].values[column_])) continue;
    auto [site, log_density] =
        link_.match(window[i].values[column_], window[i].sds[column_], others[i]);
    const double z = errors_[i] =
        error(window[i].values[column_], window[i].sds[column_], others[i]);
    const double worst = -0.5 * square(z) - lowest_log_density;
    score += log_density - (link_.kind == Link::straight ? std::min(worst, 0.0) : 0);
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
  io(fitted_, kernel_.drifts, score_, evidence_, link_.origin, link_.scale, link_.noise,
     least_noise_);
  io.numbers(kernel_.centre, kernel_.centre.size()), io.numbers(kernel_.logs, kernel_.logs.size());
  sites_.resize(window.size());
  for (Site& site : sites_) io(site.value, site.variance);
  if (!io.reads()) return;
  gram_ = Gram(kernel_, window);
  factorize(gram_.matrix());
}

double LocalModel::mean_at(View x, Instant when, Span gradient) const {
  const Gram::Probe probe = gram_.probe(x, when);
  if (!gradient.empty()) gram_.add_slopes(probe, weights_, gradient);
  return dot(probe.covariances, weights_);
}

Moments LocalModel::forecast(const Row& row) const {
  const Moments there = moments(row.point, {row.time, row.epoch}, {}, {});
  return {there.mean, there.variance + gram_.noise_variance()};
}

// A link takes all that lies beyond its floor for dark, but an objective that lies far beyond is
// wild.
double LocalModel::error(double value, double sd, Moments others) const {
  const double beyond = (value - link_.origin) / std::hypot(link_.noise, sd);
  const bool is_wild = link_.kind == Link::floored && !cautious_ && beyond > wild_sds &&
                       value - link_.origin > std::abs(link_.scale) / 2;
  return is_wild ? beyond : link_.error(value, sd, others);
}

double LocalModel::latent_noise_at(double value) const {
  const double of_floor = link_.noise / std::abs(value - link_.origin);
  return std::hypot(latent_noise(), link_.kind == Link::floored ? of_floor : 0);
}

struct LocalModel::Reference {
  Gram::Probe probe;
  Vector whitened;
  double mean, prior;
};

Belief LocalModel::difference_from(View centre) const {
  Reference from{gram_.probe(centre, now_)};
  from.mean = dot(from.probe.covariances, weights_);
  from.prior = gram_.between(from.probe, from.probe, 0, {});
  solve(factor_, from.whitened = from.probe.covariances);
  return [this, from](View x, Slopes slopes) { return moments(x, now_, &from, slopes); };
}

// variance = k(x, x) - 2 k(x, r) + k(r, r) - |L^-1 (k_x - k_r)|^2, with r the reference.
Moments LocalModel::moments(View x, Instant when, const Reference* from, Slopes slopes) const {
  Gram::Probe probe = gram_.probe(x, when);
  Vector& whitened = probe.covariances;
  const double own = gram_.between(probe, probe, 0, {});
  Moments found{dot(whitened, weights_), own};
  solve(factor_, whitened);
  if (from) {
    found.mean -= from->mean;
    found.variance += from->prior - 2 * gram_.between(probe, from->probe, 0, {});
    add_scaled(-1, from->whitened, whitened);
  }
  found.variance = std::max(found.variance - dot(whitened, whitened), 1e-15 * own);
  if (slopes.mean.empty()) return found;

  std::ranges::fill(slopes.mean, 0), std::ranges::fill(slopes.variance, 0);
  gram_.add_slopes(probe, weights_, slopes.mean);
  solve_transposed(factor_, whitened);
  for (double& weight : whitened) weight *= -2;
  gram_.add_slopes(probe, whitened, slopes.variance);
  gram_.between(probe, probe, 2, slopes.variance);
  if (from) gram_.between(probe, from->probe, -2, slopes.variance);
  return found;
}

}  // namespace quadrabo
