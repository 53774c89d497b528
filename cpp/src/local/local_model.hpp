// An exact Gaussian process of one reading on a window's rows, through a link.
#pragma once

#include <optional>

#include "local/link.hpp"
#include "local/local_kernel.hpp"

namespace quadrabo {

// What a fit assumes before it sees the rows: the latent changes by about `change` over `distance`.
struct Expectation {
  double change = 1, distance = 1;
  // For a limit, a knob that has not shown its effect must not count as harmless. So all knobs
  // share one stretch, and no reading is passed over as an outlier.
  bool wary = false;
  double spreads =
      1;  // under a straight link, the change is at least so many of the values' spread
};

class LocalModel {
 public:
  LocalModel(Size column, Link link, Size dim, bool drifts, bool wary);

  const Link& link() const { return link_; }
  // The log density of each row given all the others, summed. It compares links, and is as of the
  // last fit.
  double score() const { return score_; }
  // The log posterior density of the kernel's parameters at the last fit, up to a constant.
  double evidence() const { return evidence_; }
  double noise_variance() const { return gram_.noise_variance(); }

  // Follows a window that now holds the rows `kept` of its old ones and the new ones after them.
  void follow(const Window& window, const Indices& kept);
  // Makes the posterior, with the parameters as they are.
  void update(const Window& window);
  // The same with new parameters, for the neighbourhood of `centre`. In local_fit.cpp.
  void fit(const Window& window, View centre, Expectation expected);
  void serialize(Serializer& io, const Window& window);

  // Each row's latent, noise included, given all the other rows.
  std::vector<Moments> leave_one_out() const;
  double mean(View x, Instant when) const;
  // The latent at a point, ready for differences from it.
  struct Reference {
    Gram::Probe probe;
    Vector whitened;
    double mean, prior;
  };
  Reference reference(View x, Instant when) const;

  // The latent at a point, less that at `from` if there is one.
  class Belief {
   public:
    Belief(const LocalModel& model, View x, Instant when, const Reference* from = nullptr);
    double mean, sd;
    // Adds the derivative of by_mean * mean + by_sd * sd.
    void add_slopes(double by_mean, double by_sd, Span gradient) const;

   private:
    const LocalModel& model_;
    const Reference* from_;
    Gram::Probe probe_;
    Vector whitened_;
  };

 private:
  // Sets factor_ and weights_ from the kernel's matrix and the sites.
  void factorize(const Matrix& prior);
  // One parallel round of expectation propagation. Returns the score before it.
  double refine_sites(const Window& window, const Matrix& prior);
  void rescale(const Window& window);
  void fit_floor(const Window& window);
  void fit_kernel(const Window& window, Expectation expected);

  Size column_;
  bool wary_, fitted_ = false;
  Link link_;
  // The floor's noise stays above its first estimate. With less, the rows on the floor would count
  // as faint signals, and bend the quadratic to fit them.
  double least_noise_;
  LocalKernel kernel_;
  std::vector<Site> sites_;
  double score_ = 0, evidence_ = 0;

  Gram gram_;
  Matrix factor_;   // L, with L L^T = the kernel's matrix + the sites' variances
  Vector weights_;  // (L L^T)^-1 times the sites' values
};

}  // namespace quadrabo
