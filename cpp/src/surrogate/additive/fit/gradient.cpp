// The likelihood's derivatives, in the symbols of likelihood.hpp. Each parameter needs the trace of
// K^-1 dK_p and the product dK_p alpha, and one pass over the lower half of dK_p gives both.
#include <algorithm>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "surrogate/additive/fit/likelihood.hpp"
#include "surrogate/additive/stretch.hpp"

namespace quadrabo {
namespace {

constexpr Size block = Points::block;
constexpr Size batch_parameters = 8;  // share a pass, so that K^-1 is read from memory less often

// Takes symmetric matrices D row by row. Rows are padded as in Triangle, and their entries in the
// diagonal's block are met twice, so these count half.
class Contraction {
 public:
  Contraction(const Matrix& factor, View alpha)
      : alpha_(round_up(alpha.size(), block)), inverse_(alpha.size()) {
    std::ranges::copy(alpha, alpha_.begin());
    const Matrix inverse = inverse_from_cholesky(factor);
    for (Size a = 0; a < alpha.size(); ++a) {
      const Size width = Triangle::width(a), known = std::min(width, alpha.size());
      std::fill(std::copy_n(inverse[a].data(), known, inverse_[a]), inverse_[a] + width, 0);
    }
  }

  Size padded() const { return alpha_.size(); }
  double diagonal(Size a) const { return inverse_[a][a]; }

  // Adds row a's part of D alpha to `product`, and its part of trace(K^-1 D) / 2 to the sum of
  // `traces` (block). It may change `row`.
  void add(Size a, double* row, double* product, double* traces) const {
    const Size width = Triangle::width(a);
    const double *alpha = alpha_.data(), *inverse = inverse_[a], own = alpha[a];
    for (Size b = width - block; b < width; ++b) row[b] /= 2;
    alignas(64) double trace[block] = {}, sum[block] = {};
    for (Size first = 0; first < width; first += block) {
#pragma omp simd
      for (Size i = 0; i < block; ++i) {
        const double value = row[first + i];
        trace[i] += value * inverse[first + i];
        sum[i] += value * alpha[first + i];
        product[first + i] += value * own;
      }
    }
    for (Size i = 0; i < block; ++i) traces[i] += trace[i];
    product[a] += ((sum[0] + sum[4]) + (sum[2] + sum[6])) + ((sum[1] + sum[5]) + (sum[3] + sum[7]));
  }

 private:
  static_assert(block == 8);
  AlignedVector alpha_;
  Triangle inverse_;
};

bool is_own_axis(const Parameter& parameter) {
  return parameter.family == Family::remainder_lengthscale && !parameter.tied;
}

}  // namespace

[[gnu::flatten]] void Likelihood::derivative_row(const Parameter& parameter, Size a,
                                                 const double* height, double* out) const {
  const Kernel& kernel = hyper_.kernel;
  const Stretch stretch(kernel, sample_->points[a], sample_->by_knob, 0, Triangle::width(a));
  const auto write = [&, count = stretch.count()](const auto& entry) {
#pragma omp simd
    for (Size b = 0; b < count; ++b) out[b] = entry(b);
  };
  const double* distances = distances_[a];
  const double variance = kernel.parts.back().variance, trend = kernel.trend;
  if (parameter.family == Family::trend) {
    write([=, roots = roots_[a]](Size b) { return trend * square(roots[b]); });
  } else if (parameter.family == Family::remainder_variance) {
    write([=](Size b) { return radial(variance, distances[b]).value; });
  } else if (!parameter.tied && parameter.is_lengthscale()) {
    const Group& part = kernel.parts[parameter.part];
    const double rate = 1 / square(part.lengthscales[parameter.axis]);
    stretch.along(part.knobs[parameter.axis],
                  [=](Size b, double offset) { out[b] = rate * square(offset) * height[b]; });
  } else if (!parameter.tied) {
    write([=](Size b) { return height[b]; });
  } else if (parameter.family == Family::remainder_lengthscale) {
    write([=](Size b) { return radial(variance, distances[b]).steepness * distances[b]; });
  } else if (parameter.family == Family::knob_lengthscale) {
    write([slopes = knob_slopes_[a]](Size b) { return 2 * std::numbers::ln2 * slopes[b]; });
  } else {
    write([knobs = knobs_[a]](Size b) { return knobs[b]; });
  }
}

void Likelihood::differentiate(const std::vector<Parameter>& parameters, Vector& gradient,
                               Matrix& hessian) const {
  const Size count = latents_.size();
  const Kernel& kernel = hyper_.kernel;
  const Contraction contraction(factor_, alpha_);
  Matrix products(parameters.size(), contraction.padded());  // (p, n): dK_p alpha
  Matrix traces(parameters.size(), block);                   // row p sums to trace(K^-1 dK_p) / 2

  const bool has_axes = std::ranges::any_of(parameters, is_own_axis);
  Triangle steepness(has_axes ? count : 0);
  parallel_rows(has_axes ? count : 0, count, [&](Size a) {
    const double *distances = distances_[a], variance = kernel.parts.back().variance;
    double* out = steepness[a];
    const Size width = Triangle::width(a);
#pragma omp simd
    for (Size b = 0; b < width; ++b) out[b] = radial(variance, distances[b]).steepness;
  });

  // There are few tied parameters, and then each is a task of its own.
  const Size batch = parameters.size() > 2 * batch_parameters ? batch_parameters : 1;
  const Size batches = (parameters.size() + batch - 1) / batch;
  parallel_for(batches, 0.2 * count * count * parameters.size(), [&](Size index) {
    AlignedVector values(contraction.padded()), row(values.size());
    for (Size a = 0; a < count; ++a) {
      const Stretch stretch(kernel, sample_->points[a], sample_->by_knob, 0, Triangle::width(a));
      Size evaluated = kernel.parts.size();  // the group whose values are at hand
      for (Size p = index * batch; p < std::min((index + 1) * batch, parameters.size()); ++p) {
        const Parameter& parameter = parameters[p];
        if (parameter.family >= Family::noise) continue;
        const bool of_group = parameter.family < Family::remainder_variance && !parameter.tied;
        if (of_group && parameter.part != evaluated) {
          stretch.values(kernel.parts[evaluated = parameter.part], values.data());
        }
        derivative_row(parameter, a, is_own_axis(parameter) ? steepness[a] : values.data(),
                       row.data());
        contraction.add(a, row.data(), products[p].data(), traces[p].data());
      }
    }
  });

  for (Size p = 0; p < parameters.size(); ++p) {
    const Span product = products[p].first(count);
    std::ranges::fill(products[p].subspan(count), 0);
    if (parameters[p].family == Family::noise) {
      for (Size a = 0; a < count; ++a) {
        traces[p][0] += hyper_.noise_variance * contraction.diagonal(a) / 2;
        product[a] = hyper_.noise_variance * alpha_[a];
      }
    } else if (parameters[p].family == Family::knee) {
      // Moving the latents by dz acts like a dK with dK alpha = -2 dz.
      constexpr double step = 1e-5;
      Warp moved = hyper_.warp;
      moved.knee *= std::exp(step);
      traces[p][0] = -(moved.standardize(sample_->values, product) - log_jacobian_) / step;
      for (Size a = 0; a < count; ++a) product[a] = -2 * (product[a] - latents_[a]) / step;
    }
    for (double trace : traces[p]) gradient[p] += trace;
    gradient[p] -= dot(alpha_, product) / 2;
  }
  // With B = (L^-1 dK_p alpha) as its rows, the information is B B^T / 2.
  solve_rows(factor_, products);
  const Matrix information = row_products(products);
  for (Size p = 0; p < parameters.size(); ++p) add_scaled(0.5, information[p], hessian[p]);
}

}  // namespace quadrabo
