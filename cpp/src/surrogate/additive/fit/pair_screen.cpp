#include "surrogate/additive/fit/pair_screen.hpp"

#include <algorithm>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

constexpr Size degrees = 3;  // of the polynomials that stand in for a pair while screening
constexpr Size shortlist = 12;

// 1 where two knobs share a group.
Matrix grouped_pairs(const Kernel& kernel, Size dim) {
  Matrix grouped(dim, dim);
  for (Size part = 0; part < kernel.groups(); ++part) {
    for (Size first : kernel.parts[part].knobs) {
      for (Size second : kernel.parts[part].knobs) grouped[first][second] = 1;
    }
  }
  return grouped;
}

// Stands in for a pair by products of its knobs' Legendre polynomials, with falling weights.
class Screen {
 public:
  Screen(const Sample& sample, const Likelihood& likelihood)
      : likelihood_(likelihood),
        count_(sample.values.size()),
        basis_(degrees * sample.points.cols(), count_),
        whitened_(count_),
        precision_(inverse_diagonal(likelihood.factor())) {
    for (Size a = 0; a < count_; ++a) {
      add_scaled(likelihood.alpha()[a], likelihood.factor()[a].first(a + 1), whitened_);
      for (Size knob = 0; knob < sample.points.cols(); ++knob) {
        const double t = 2 * sample.by_knob.knob(knob)[a] - 1;
        basis_[degrees * knob][a] = t;
        basis_[degrees * knob + 1][a] = 0.4 * (3 * t * t - 1);
        basis_[degrees * knob + 2][a] = 0.25 * t * (5 * t * t - 3);
      }
    }
  }

  // The score statistic of the products up to a degree, with K^-1 taken as diagonal. O(n).
  double rough_gain(Size first, Size second, Size degree) const {
    const double *alpha = likelihood_.alpha().data(), *precision = precision_.data();
    double signal = 0, chance = 1e-300;
    for (Size i = 0; i < degree * degree; ++i) {
      const double* u = basis_[degrees * first + i / degree].data();
      const double* v = basis_[degrees * second + i % degree].data();
      double sum = 0;
#pragma omp simd reduction(+ : sum, chance)
      for (Size a = 0; a < count_; ++a) {
        sum += u[a] * v[a] * alpha[a];
        chance += square(u[a] * v[a]) * precision[a];
      }
      signal += square(sum);
    }
    return signal / chance;
  }

  // The exact gain at the best of several variances, by Woodbury's identity. O(n^2).
  void measure(Candidate& pair) const {
    Matrix rows = products(pair);
    solve_rows(likelihood_.factor(), rows);
    const Matrix gram = row_products(rows);
    Vector projections, fit;
    for (Size i = 0; i < rows.rows(); ++i) projections.push_back(dot(rows[i], whitened_));
    Matrix inner;
    pair.gain = 0;
    for (double variance = 1e-7; variance < 10; variance *= 4) {
      inner = gram, fit = projections;
      for (Size i = 0; i < rows.rows(); ++i) inner[i][i] += 1 / variance;
      if (!cholesky(inner)) continue;
      solve(inner, fit);
      double volume = 1;
      for (Size i = 0; i < rows.rows(); ++i) volume *= inner[i][i] * std::sqrt(variance);
      const double gain = dot(fit, fit) / 2 - std::log(volume);
      if (gain > pair.gain) pair.gain = gain, pair.variance = variance;
    }
  }

 private:
  Matrix products(const Candidate& pair) const {
    Matrix rows(degrees * degrees, count_);
    for (Size i = 0; i < rows.rows(); ++i) {
      const View u = basis_[degrees * pair.first + i / degrees];
      const View v = basis_[degrees * pair.second + i % degrees];
      for (Size a = 0; a < count_; ++a) rows[i][a] = u[a] * v[a];
    }
    return rows;
  }

  const Likelihood& likelihood_;
  Size count_;
  Matrix basis_;
  Vector whitened_, precision_;  // L^-1 latents, and the diagonal of K^-1
};

}  // namespace

std::vector<Candidate> rank_candidates(const Sample& sample, const Likelihood& likelihood) {
  const Screen screen(sample, likelihood);
  const Size dim = sample.points.cols();
  Matrix taken = grouped_pairs(likelihood.hyper().kernel, dim);
  std::vector<Candidate> pairs;
  // Among many knobs, a plain product stands out only when it is ranked on its own.
  for (Size degree : {degrees, Size{1}}) {
    std::vector<Candidate> rough;
    for (Size first = 0; first < dim; ++first) {
      check_interrupt();
      for (Size second = first + 1; second < dim; ++second) {
        if (taken[first][second]) continue;
        rough.push_back({first, second, screen.rough_gain(first, second, degree)});
      }
    }
    std::ranges::stable_sort(rough, std::greater{}, &Candidate::gain);
    rough.resize(std::min(rough.size(), shortlist));
    for (const Candidate& pair : rough) taken[pair.first][pair.second] = 1;
    pairs.insert(pairs.end(), rough.begin(), rough.end());
  }
  for (Candidate& pair : pairs) screen.measure(pair);
  std::ranges::stable_sort(pairs, std::greater{}, &Candidate::gain);
  return pairs;
}

}  // namespace quadrabo
