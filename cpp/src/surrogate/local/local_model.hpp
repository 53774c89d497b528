// An exact Gaussian process of one reading on a window's rows, through a link.
#pragma once

#include <optional>

#include "surrogate/local/local_kernel.hpp"
#include "surrogate/observation/link.hpp"
#include "surrogate/serializer.hpp"
#include "surrogate/surrogate.hpp"

namespace quadrabo {

// What a fit assumes before it sees the rows: the latent changes by about `change` over `distance`.
struct Expectation {
  double change = 1, distance = 1;
  // Under a straight link: the change is at least so many of the values' spread, and the noise's sd
  // may be known, in the values' units.
  double spreads = 1;
  std::optional<double> noise;
};

class LocalModel final : public Surrogate {
 public:
  // A model of a limit is `cautious`. A knob that has not shown its effect must not count as
  // harmless there, so all share one stretch.
  LocalModel(std::shared_ptr<const Geometry> geometry, Size column, Link link, bool drifts,
             bool cautious);
  // A new model of the same reading.
  LocalModel with_link(Link link) const;

  const Link& link() const { return link_; }
  bool drifts() const { return kernel_.drifts; }
  void let_drift() { kernel_.drifts = true; }  // the next update must be a fit
  bool is_cautious() const { return cautious_; }
  // The log density of each row given all the others, summed. It compares links, and is as of the
  // last fit.
  double score() const { return score_; }
  // The log posterior density of the kernel's parameters at the last fit, up to a constant.
  double evidence() const { return evidence_; }

  // Follows a window that now holds the rows `kept` of its old ones and the new ones after them.
  void follow(const Window& window, const Indices& kept);
  // Makes the posterior, with the parameters as they are.
  void update(const Window& window);
  // The same with new parameters, for the neighbourhood of `centre`. In local_fit.cpp.
  void fit(const Window& window, View centre, Expectation expected);
  void serialize(Serializer& io, const Window& window);

  // Each row's latent, noise included, given all the other rows.
  std::vector<Moments> leave_one_out() const;
  // By how many sds each row misses that, with NaN for no value. Empty if the last update did not
  // need to know.
  View errors() const { return errors_; }
  // The same for a row that the model has not seen.
  Moments forecast(const Row& row) const;
  // By how many sds a value is above what `others` foresee.
  double error(double value, double sd, Moments others) const;
  double mean_at(View x, Instant when, Span gradient = {}) const;

  // The moment that the queries below are about.
  void set_instant(Instant when) { now_ = when; }
  Moments latent(View x, Slopes slopes = {}) const override { return moments(x, now_, {}, slopes); }
  double latent_mean(View x, Span to = {}) const override { return mean_at(x, now_, to); }
  Belief difference_from(View centre) const override;
  double latent_noise() const override { return std::sqrt(gram_.noise_variance()); }
  double latent_noise_at(double value) const override;
  double to_latent(double value) const override { return link_.to_latent(value); }
  double to_value(double latent) const override { return link_.to_value(latent); }
  double slope(double latent) const override { return link_.slope(latent); }

 private:
  struct Reference;
  Moments moments(View x, Instant when, const Reference* from, Slopes slopes) const;
  // Sets factor_ and weights_ from the kernel's matrix and the sites.
  void factorize(const Matrix& prior);
  // One parallel round of expectation propagation. Returns the score before it.
  double refine_sites(const Window& window, const Matrix& prior);
  void rescale(const Window& window);
  void fit_floor(const Window& window);
  void fit_kernel(const Window& window, Expectation expected);

  Size column_;
  bool cautious_, fitted_ = false;
  Link link_;
  // The floor's noise stays above its first estimate. With less, the rows on the floor would count
  // as faint signals, and bend the quadratic to fit them.
  double least_noise_;
  LocalKernel kernel_;
  std::vector<Site> sites_;
  Vector errors_;
  double score_ = 0, evidence_ = 0;

  Instant now_;
  Gram gram_;
  Matrix factor_;   // L, with L L^T = the kernel's matrix + the sites' variances
  Vector weights_;  // (L L^T)^-1 times the sites' values
};

}  // namespace quadrabo
