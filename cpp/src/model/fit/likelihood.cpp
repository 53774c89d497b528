#include "model/fit/likelihood.hpp"

#include <algorithm>

#include "base/linalg.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

thread_local Column column;

// Takes in row `a` of a symmetric matrix D, given up to the diagonal by entry(b). Adds its part of
// D alpha to `product`, and returns its part of trace(K^-1 D).
template <class Entry>
double accumulate(Size a, const double* inverse, const double* alpha, double* product,
                  const Entry& entry) {
  const double own = alpha[a];
  double trace = 0, sum = 0;
#pragma omp simd reduction(+ : trace, sum)
  for (Size b = 0; b < a; ++b) {
    const double value = entry(b);
    trace += value * inverse[b];
    sum += value * alpha[b];
    product[b] += value * own;
  }
  product[a] += sum + entry(a) * own;
  return 2 * trace + entry(a) * inverse[a];
}

}  // namespace

Sample::Sample(const Data& data, const Indices& rows)
    : points(0, data.table.width), by_knob(data.table.width) {
  for (Size row : rows) {
    points.append(one_row(data.point(row)));
    by_knob.append(data.point(row));
    values.push_back(data.value(row));
    sds.push_back(data.sd(row));
  }
}

Likelihood::Likelihood(const Sample& sample, const ModelOptions& options, Hyper hyper)
    : sample_(&sample),
      hyper_(std::move(hyper)),
      latents_(sample.values.size()),
      factor_(latents_.size(), latents_.size()),
      log_jacobian_(hyper_.warp.standardize(sample.values, latents_)) {
  apply_fixed(options, hyper_);
  const Size count = latents_.size();
  parallel_rows(count, 0.6 * count * hyper_.kernel.parts.size(), [&](Size a) {
    column.evaluate(hyper_.kernel, sample.points[a], sample.by_knob, a + 1);
    std::ranges::copy(column.values(), factor_[a].begin());
    factor_[a][a] +=
        nugget * factor_[a][a] + row_noise(options, hyper_, latents_[a], sample.sds[a]);
  });
  if (!cholesky(factor_)) return;
  alpha_ = latents_;
  solve(factor_, alpha_);
  value_ = dot(alpha_, alpha_) / 2 - log_jacobian_;
  for (Size a = 0; a < count; ++a) value_ += std::log(factor_[a][a]);
  solve_transposed(factor_, alpha_);
}

void Likelihood::differentiate(const std::vector<Parameter>& parameters, Vector& gradient,
                               Matrix& hessian) const {
  const Size count = latents_.size();
  const Kernel& kernel = hyper_.kernel;
  const Matrix inverse = inverse_from_cholesky(factor_);
  Matrix products(parameters.size(), count);  // (p, n): dK_p alpha
  Vector traces(parameters.size());           // (p): trace(K^-1 dK_p)

  for (Size a = 0; a < count; ++a) {
    if (a % 16 == 0) check_interrupt();
    column.evaluate(kernel, sample_->points[a], sample_->by_knob, a + 1);
    for (Size p = 0; p < parameters.size(); ++p) {
      const Parameter& parameter = parameters[p];
      const auto add = [&](const auto& entry) {
        traces[p] += accumulate(a, inverse[a].data(), alpha_.data(), products[p].data(), entry);
      };
      if (parameter.is_lengthscale()) {
        const Group& part = kernel.parts[parameter.part];
        const double* height = column.steepness(kernel, parameter.part).data();
        const double* offset = column.offsets(part.knobs[parameter.axis]).data();
        const double rate = 1 / square(part.lengthscales[parameter.axis]);
        add([=](Size b) { return rate * height[b] * square(offset[b]); });
      } else if (parameter.family == Family::noise) {
        traces[p] += hyper_.noise_variance * inverse[a][a];
        products[p][a] = hyper_.noise_variance * alpha_[a];
      } else if (parameter.family != Family::knee) {
        const double* values =
            (parameter.is_part_variance() ? column.part(parameter.part) : column.trend()).data();
        add([=](Size b) { return values[b]; });
      }
    }
  }

  for (Size p = 0; p < parameters.size(); ++p) {
    if (parameters[p].family == Family::knee) {
      // Moving the latents by dz acts like a dK with dK alpha = -2 dz.
      constexpr double step = 1e-5;
      Warp moved = hyper_.warp;
      moved.knee *= std::exp(step);
      traces[p] = -2 * (moved.standardize(sample_->values, products[p]) - log_jacobian_) / step;
      for (Size a = 0; a < count; ++a) products[p][a] = -2 * (products[p][a] - latents_[a]) / step;
    }
    gradient[p] += (traces[p] - dot(alpha_, products[p])) / 2;
  }
  // With B = (L^-1 dK_p alpha) as its rows, the information is B B^T / 2.
  solve_rows(factor_, products);
  const Matrix information = row_products(products);
  for (Size p = 0; p < parameters.size(); ++p) add_scaled(0.5, information[p], hessian[p]);
}

}  // namespace quadrabo
