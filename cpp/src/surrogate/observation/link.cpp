#include "surrogate/observation/link.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace quadrabo {
namespace {

constexpr double log_root_two_pi = 0.9189385332046728;
constexpr double logistic_scale = 0.85;  // tanh(this z) is within 0.02 of 2 Phi(z) - 1
constexpr Size link_nodes = 32;          // of the midpoint rule over the latent
constexpr double link_reach = 6;         // sds, past which a density counts as zero
constexpr double unseen = 0.02;          // a signal of this part of the noise is as good as none
constexpr double farthest_site = 8;  // sds from the others' mean, which keeps a fit to sites sound

double log_normal(double error, double variance) {
  return -0.5 * (square(error) / variance + std::log(variance)) - log_root_two_pi;
}

// `shift` and `spread` are the posterior's mean and variance, with `others` as N(0, 1).
Site site_for(Moments others, double shift, double spread) {
  const double gain = std::max({1 - spread, std::abs(shift) / farthest_site, 1e-6});
  return {others.mean + std::sqrt(others.variance) * shift / gain,
          others.variance * std::max(1 / gain - 1, 1e-9)};
}

// signal = exp(latent) + noise, with the signal in units of the scale.
Site rough_site(double signal, double noise) {
  const double seen = std::max(signal, noise);
  return {std::log(seen) - (signal < noise), square(noise / seen) * (signal < noise ? 4 : 1)};
}

Link::Match match_signal(double signal, double noise, Moments others) {
  const double sd = std::sqrt(others.variance), reach = link_reach * noise;
  const auto standard = [&](double level) { return (std::log(level) - others.mean) / sd; };
  if (signal < -reach / 2) {  // so far beyond the floor, it is dark, and speaks against that floor
    Link::Match found = match_signal(-reach / 2, noise, others);
    found.log_density -= link_reach * std::log(-2 * signal / reach);
    return found;
  }
  const double dark = standard(std::max(signal - reach, unseen * noise));
  const double low = std::max(dark, -link_reach);
  const double high = std::min(standard(signal + reach), link_reach);

  // Below `dark` the likelihood is constant, so those moments are a truncated normal's.
  const double flat = decay(0.5 * square(signal / noise)) * (signal < reach);
  double mass = flat * normal_chance(dark), first = -flat * normal_density(dark);
  double second = mass + dark * first;
  const double width = std::max(high - low, 0.0) / link_nodes, top = others.mean + sd * high;
  const double weight = width * std::exp(-log_root_two_pi),
               brightest = std::exp(std::min(top, 300.0));
#pragma omp simd reduction(+ : mass, first, second)
  for (int node = 0; node < static_cast<int>(link_nodes); ++node) {
    const double below = (node + 0.5) * width, z = high - below;
    const double error = (signal - brightest * decay(sd * below)) / noise;
    const double term = weight * decay(0.5 * (z * z + error * error));
    mass += term, first += term * z, second += term * z * z;
  }
  if (const double shift = first / mass; mass > 1e-7 * width && std::abs(shift) < link_reach - 2) {
    return {site_for(others, shift, second / mass - square(shift)),
            std::log(mass / noise) - log_root_two_pi};
  }
  // The measurement and the others disagree, and the quadrature has missed their product.
  const Site site = rough_site(signal, noise);
  return {site, log_normal(site.value - others.mean, others.variance + site.variance) - site.value};
}

Link::Match match_outcome(double side, Moments others) {
  const double part = others.variance / (1 + others.variance);
  const double z = std::max(side * others.mean / std::sqrt(1 + others.variance), -30.0);
  const double ratio = normal_density(z) / normal_chance(z);
  return {site_for(others, side * std::sqrt(part) * ratio, 1 - part * ratio * (z + ratio)),
          std::log(normal_chance(z))};
}

}  // namespace

double Link::to_value(double latent) const {
  if (kind == binary) return std::tanh(logistic_scale * latent);
  if (kind == straight) return origin + scale * latent;
  return origin + scale * std::exp(std::min(scale < 0 ? -latent : latent, 100.0));
}

double Link::slope(double latent) const {
  if (kind == binary) return logistic_scale * (1 - square(to_value(latent)));
  return kind == straight ? scale : std::abs(to_value(latent) - origin);
}

double Link::to_latent(double value) const {
  if (kind == binary) return std::atanh(std::clamp(value, -1.0, 1.0)) / logistic_scale;
  const double ratio = (value - origin) / scale;
  if (kind == straight) return ratio;
  return std::copysign(1.0, scale) * std::log(std::max(ratio, 0.0));
}

Site Link::first_site(double value, double sd) const {
  if (std::isnan(value)) return {};
  if (kind == binary) return {value > 0 ? 1.0 : -1.0, 4};
  const double ratio = (value - origin) / scale;
  if (kind == straight) return {ratio, std::min(square(sd / scale), Site().variance)};
  const Site site = rough_site(ratio, std::hypot(noise, sd) / std::abs(scale));
  return {scale < 0 ? -site.value : site.value, site.variance};
}

double Link::error(double value, double sd, Moments others) const {
  if (kind != floored) {
    return (to_latent(value) - others.mean) / std::sqrt(others.variance + square(sd / scale));
  }
  // The floor's noise explains a part of the miss, and all that lies beyond the floor is just dark.
  const double signal = std::max((value - origin) / scale, 0.0);
  const double slack = link_reach / 2 * std::hypot(noise, sd) / std::abs(scale);
  const double expected = (to_value(others.mean) - origin) / scale;
  const double nearest = std::clamp(expected, signal - slack, signal + slack);
  if (nearest == expected) return 0;
  return (to_latent(origin + scale * nearest) - others.mean) / std::sqrt(others.variance);
}

Link::Match Link::match(double value, double sd, Moments others) const {
  if (std::isnan(value)) return {{}, 0};
  if (kind == binary) return match_outcome(value > 0 ? 1 : -1, others);
  const double side = std::copysign(1.0, scale), size = std::abs(scale);
  if (kind == straight) {
    const Site site = first_site(value, sd);
    return {site,
            log_normal(site.value - others.mean, others.variance + site.variance) - std::log(size)};
  }
  const Match found = match_signal((value - origin) / scale, std::hypot(noise, sd) / size,
                                   {side * others.mean, others.variance});
  return {{side * found.site.value, found.site.variance}, found.log_density - std::log(size)};
}

}  // namespace quadrabo
