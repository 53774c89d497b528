#include "features/spectrum.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "quadrabo/quadrature.hpp"

namespace quadrabo {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;
constexpr double infinity = std::numeric_limits<double>::infinity();

// The spectral density at lengthscale 1: a normal, or Student's t with 2 nu degrees of freedom.
double density(double nu, double frequency) {
  if (nu == squared_exponential) return std::exp(-square(frequency) / 2) / std::sqrt(2 * pi);
  const double peak = std::tgamma(nu + 0.5) / (std::tgamma(nu) * std::sqrt(2 * nu * pi));
  return peak * std::pow(1 + square(frequency) / (2 * nu), -nu - 0.5);
}

// What rounding adds to the error, through the phases and the sum.
double rounding(const Spectrum& spectrum) {
  double sum = 0;
  for (const Line& line : spectrum.lines) sum += line.copies() * line.weight * line.frequency;
  return 4e-15 + 5e-16 * sum;
}

// Bounds the error between grid points too. On a panel of width h, the error is a polynomial of
// degree 15 plus a rest of at most 2 (h/4)^16 / 16! times its 16th derivative. That polynomial is
// at most 1 / cos(15 pi / 128) times its largest value on 64 Chebyshev points (Ehlich and Zeller
// 1964). Returns early, with no valid bound, once the error is known to exceed `limit`.
double measured_error(const Spectrum& spectrum, double nu, double lengthscale, double limit) {
  constexpr Size points = 64;
  const bool smooth = nu == squared_exponential;
  const auto panels = static_cast<Size>(std::min(2048.0, 1 + (smooth ? 4 : 32) / lengthscale));
  const double width = 1.0 / panels;
  const auto rest_of = [&](double rate, double factor) {
    return std::min(1.0, 2 * factor * std::pow(rate * width / 4, 16) * inverse_factorials[16]);
  };
  // The kernel's 16th derivative is below 15!! / l^16, or for Matern 100 (sqrt(2 nu) / l)^16.
  double rest =
      smooth ? rest_of(1 / lengthscale, 2027025) : rest_of(std::sqrt(2 * nu) / lengthscale, 100);
  for (const Line& line : spectrum.lines) {
    rest += line.copies() * line.weight * rest_of(line.frequency, 1);
  }

  double bound = 0;
  for (Size visit = 0; visit < panels && bound <= limit; ++visit) {
    check_interrupt();
    const Size panel = visit % 2 ? visit / 2 : panels - 1 - visit / 2;  // the ends are worst
    std::array<double, points> offset, error;
    for (Size i = 0; i < points; ++i) {
      offset[i] = width * (panel + 0.5 + 0.5 * sin_cos(pi * (i + 0.5) / points).cos);
      error[i] = correlation(nu, offset[i] / lengthscale);
    }
    for (const Line& line : spectrum.lines) {
      const double weight = line.copies() * line.weight;
#pragma omp simd
      for (Size i = 0; i < points; ++i)
        error[i] -= weight * sin_cos(line.frequency * offset[i]).cos;
    }
    for (double value : error) bound = std::max(bound, 1.072 * (std::abs(value) + rest) + rest);
  }
  return bound + rounding(spectrum);
}

Spectrum gaussian_rule(Rule rule, double nu, double lengthscale, Size nodes, double limit) {
  const Quadrature gauss = rule == Rule::hermite ? gauss_hermite(nodes) : gauss_legendre(nodes);
  // Mutny and Krause (Definition 8) substitute frequency = cot(angle). Scaling that to the width
  // of the density is up to 100 times more accurate.
  const double scale = nu == squared_exponential ? 3 : std::sqrt(2 * nu);
  Spectrum spectrum;
  for (Size i = nodes / 2; i < nodes; ++i) {
    const double z = gauss.nodes[i], w = gauss.weights[i];
    if (rule == Rule::hermite) {
      spectrum.lines.push_back({sqrt2 * z / lengthscale, w / std::sqrt(pi)});
    } else {
      const double tangent = std::tan(pi * z / 2);
      const double weight = pi / 2 * w * scale * (1 + square(tangent));
      spectrum.lines.push_back(
          {scale * tangent / lengthscale, weight * density(nu, scale * tangent)});
    }
  }
  spectrum.error = measured_error(spectrum, nu, lengthscale, limit);
  return spectrum;
}

// By Poisson summation, infinitely many frequencies spaced 2 pi / period give the kernel plus its
// images a period apart. So the error is at most those images plus the weight that was cut off.
// An even number of nodes sits at half steps, where the images alternate in sign.
class Equispaced {
 public:
  Equispaced(double nu, double lengthscale, double reach, bool even)
      : nu_(nu), lengthscale_(lengthscale), period_(1 + reach * lengthscale), even_(even) {
    for (int image = 1; image < 1000; ++image) {
      const double nearest = correlation(nu, (image * period_ - 1) / lengthscale);
      const double centre = correlation(nu, image * period_ / lengthscale);
      images_ += nearest + centre;
      cut_off_ += even && image % 2 ? -2 * centre : 2 * centre;
      if (nearest < 1e-18) break;
    }
  }

  void add_line() {
    const double step = 2 * pi * lengthscale_ / period_;
    const double frequency = step * (spectrum_.lines.size() + (even_ ? 0.5 : 0));
    const Line line{frequency / lengthscale_, step * density(nu_, frequency)};
    spectrum_.lines.push_back(line);
    cut_off_ -= line.copies() * line.weight;
  }
  Size size() const { return 2 * spectrum_.lines.size() - (even_ ? 0 : 1); }
  double error() const { return images_ + std::abs(static_cast<double>(cut_off_)); }
  Spectrum finish() const { return {spectrum_.lines, error() + rounding(spectrum_)}; }

 private:
  double nu_, lengthscale_, period_;
  bool even_;
  double images_ = 0;
  long double cut_off_ = 1;
  Spectrum spectrum_;
};

Spectrum equispaced_with_nodes(double nu, double lengthscale, Size nodes) {
  Spectrum best{{}, infinity};
  for (double reach = 0.5; reach < 40; reach *= 1.05) {
    Equispaced rule(nu, lengthscale, reach, nodes % 2 == 0);
    for (Size line = 0; line < (nodes + 1) / 2; ++line) rule.add_line();
    if (rule.error() < best.error) best = rule.finish();
  }
  return best;
}

Spectrum equispaced_within(double nu, double lengthscale, double tolerance, Size most) {
  double reach = 0.5;
  while (correlation(nu, reach) > tolerance / 4) reach *= 1.02;
  Equispaced rule(nu, lengthscale, reach, false);
  do {
    rule.add_line();
  } while (rule.error() > 0.9 * tolerance && rule.size() + 2 <= most);
  const Spectrum found = rule.finish();
  return found.error <= tolerance ? found : equispaced_with_nodes(nu, lengthscale, most);
}

}  // namespace

double correlation(double nu, double distance) {
  if (nu == squared_exponential) return std::exp(-square(distance) / 2);
  const double s = std::sqrt(2 * nu) * distance;
  return (1 + (nu > 1 ? s : 0) + (nu > 2 ? s * s / 3 : 0)) * std::exp(-s);
}

Size Spectrum::size() const {
  Size nodes = 0;
  for (const Line& line : lines) nodes += line.copies();
  return nodes;
}

Spectrum spectrum_with_nodes(Rule rule, double nu, double lengthscale, Size nodes) {
  if (rule == Rule::equispaced) return equispaced_with_nodes(nu, lengthscale, nodes);
  return gaussian_rule(rule, nu, lengthscale, nodes, infinity);
}

Spectrum spectrum_within(Rule rule, double nu, double lengthscale, double tolerance, Size most) {
  if (rule == Rule::equispaced) return equispaced_within(nu, lengthscale, tolerance, most);
  Size too_few = 0, enough = 1;
  Spectrum best;
  for (;; too_few = enough, enough = std::min(2 * enough, most)) {
    best = gaussian_rule(rule, nu, lengthscale, enough, enough == most ? infinity : tolerance);
    if (best.error <= tolerance) break;
    if (enough == most) return best;
  }
  while (enough - too_few > 1 + enough / 64) {
    const Size middle = (too_few + enough) / 2;
    Spectrum tried = gaussian_rule(rule, nu, lengthscale, middle, tolerance);
    if (tried.error <= tolerance) {
      best = std::move(tried);
      enough = middle;
    } else {
      too_few = middle;
    }
  }
  return best;
}

Spectrum spectrum_of_choices(double nu, double lengthscale, Size choices) {
  // The kernel matrix is circulant, so the discrete Fourier basis diagonalises it.
  const double shared = correlation(nu, 1 / lengthscale);
  const double own = (1 - shared) / choices;
  Spectrum spectrum{{{0, shared + own}}};
  for (Size q = 1; 2 * q <= choices; ++q) {
    spectrum.lines.push_back(
        {2 * pi * q * (choices - 1) / choices, 2 * q < choices ? own : own / 2});
  }
  spectrum.error = rounding(spectrum);
  return spectrum;
}

// The trapezoidal rule gives the coefficients. All are positive, so the error is what they leave of
// 1, once for the lines that are cut off and once more for their aliases.
Spectrum spectrum_of_circle(double nu, double lengthscale, double tolerance) {
  const auto count =
      static_cast<Size>(std::min(4096.0, 64 + (nu == squared_exponential ? 6 : 32) / lengthscale));
  Vector samples;
  for (Size j = 0; j < count; ++j) {
    samples.push_back(correlation(nu, std::sin(pi * j / count) / (pi * lengthscale)));
  }
  Spectrum spectrum;
  double left = 1;
  for (Size q = 0; 4 * q < count && 2.2 * left > tolerance; ++q) {
    double weight = 0;
    for (Size j = 0; j < count; ++j) {
      weight += samples[j] * sin_cos(2 * pi * (q * j % count) / count).cos / count;
    }
    spectrum.lines.push_back({2 * pi * q, std::max(weight, 0.0)});
    left -= spectrum.lines.back().copies() * weight;
  }
  spectrum.error = 2 * std::abs(left) + rounding(spectrum);
  return spectrum;
}

}  // namespace quadrabo
