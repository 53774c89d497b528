#include "surrogate/local/local_kernel.hpp"

#include <algorithm>

#include "surrogate/matern.hpp"

namespace quadrabo {
namespace {

using K = LocalKernel;

// Rounding may leave a squared distance below 0.
[[gnu::always_inline]] inline Radial falloff(double r2) { return radial(1, r2 > 0 ? r2 : 0); }

}  // namespace

// The kernel's factors between one point and the first rows. The last four are 0 with no drift.
struct Gram::Pairs {
  Size count;
  double square;
  double *g, *near, *near_slope, *glide, *glide_by_period, *walk, *walk_by_period;
  double *value, *by_product, *by_square;
};

Gram::Gram(const LocalKernel& kernel, const Window& window)
    : drifts_(kernel.drifts),
      length_(std::exp(kernel.logs[K::length])),
      period_(std::exp(kernel.logs[K::period])),
      centre_(kernel.centre),
      periodic_(kernel.geometry->periodic()),
      rows_(window.size(), centre_.size()),
      columns_(round_up(centre_.size(), 4), round_up(window.size(), simd_width)) {
  for (Size term = 0; term < (drifts_ ? K::length : K::glide_level); ++term) {
    variances_[term] = std::exp(2 * kernel.logs[term]);
  }
  for (Size knob = 0; knob < centre_.size(); ++knob) {
    stretch_.push_back(std::exp(kernel.logs[K::stretch + knob]));
    if ((*kernel.geometry)[knob].choices) choices_.push_back(knob);
  }
  labels_ = Matrix(window.size(), choices_.size());
  for (Size row = 0; row < window.size(); ++row) {
    place(window[row].point, rows_[row], labels_[row]);
    for (Size knob = 0; knob < centre_.size(); ++knob) columns_[knob][row] = rows_[row][knob];
    squares_.push_back(dot(rows_[row], rows_[row]));
    times_.push_back(window[row].time);
    epochs_.push_back(window[row].epoch);
  }
  for (Vector* list : {&squares_, &times_, &epochs_}) list->resize(columns_.cols());
}

void Gram::place(View x, Span u, Span labels) const {
  for (Size knob = 0; knob < u.size(); ++knob) u[knob] = stretch_[knob] * (x[knob] - centre_[knob]);
  for (const Size knob : periodic_)
    u[knob] = stretch_[knob] * std::remainder(x[knob] - centre_[knob], 1);
  for (Size i = 0; i < choices_.size(); ++i) {
    const Size knob = choices_[i];
    labels[i] = x[knob], u[knob] = x[knob] == centre_[knob] ? 0 : stretch_[knob];
  }
}

Gram::Pairs Gram::pairs(View u, View labels, Instant when, Size count) const {
  thread_local AlignedVector buffer;
  const Size n = round_up(count, simd_width);
  double* const a = reuse(buffer, 10 * n).data();
  std::fill_n(a, n, 0);
  if (!drifts_) std::fill_n(a + 3 * n, 4 * n, 0);
  const Pairs p{count,     dot(u, u), a,         a + n,     a + 2 * n, a + 3 * n,
                a + 4 * n, a + 5 * n, a + 6 * n, a + 7 * n, a + 8 * n, a + 9 * n};
  for (Size knob = 0; knob < u.size(); knob += 4) {
    Four own{};
    std::copy_n(&u[knob], std::min<Size>(4, u.size() - knob), own.begin());
    add_four(columns_[knob].data(), columns_.cols(), own, p.g, n);
  }
  for (Size i = 0; i < choices_.size(); ++i) {
    for (Size j = 0, knob = choices_[i]; j < count && u[knob] != 0; ++j) {
      if (labels_[j][i] != labels[i]) p.g[j] -= u[knob] * columns_[knob][j] / 2;
    }
  }
  const double *squares = squares_.data(), *times = times_.data(), *epochs = epochs_.data();
  const double per_period = 1 / period_, per_length = 1 / square(length_);
  if (drifts_) {
#pragma omp simd
    for (Size j = 0; j < n; ++j) {
      const double gap = std::abs(when.time - times[j]) * per_period, lag = gap < 50 ? gap : 50;
      const double same = when.epoch == epochs[j] ? 1 : 0;
      const Radial smooth = falloff(lag * lag);
      p.glide[j] = same * smooth.value;
      p.glide_by_period[j] = same * lag * lag * smooth.steepness;
      p.walk[j] = same * decay(lag);
      p.walk_by_period[j] = lag * p.walk[j];
    }
  }
  const auto v = variances_;
#pragma omp simd
  for (Size j = 0; j < n; ++j) {
    const double g = p.g[j];
    const Radial near = falloff((p.square + squares[j] - 2 * g) * per_length);
    const double roughness = v[K::rough] + p.glide[j] * v[K::glide_rough];
    const double tilt = v[K::slope] + p.glide[j] * v[K::glide_slope] + p.walk[j] * v[K::walk_slope];
    p.near[j] = near.value;
    p.near_slope[j] = -0.5 * roughness * near.steepness * per_length;
    p.value[j] = v[K::level] + p.glide[j] * v[K::glide_level] + p.walk[j] * v[K::walk_level] +
                 (tilt + v[K::coupling] * g) * g + v[K::bowl] * p.square * squares[j] +
                 roughness * near.value;
    p.by_product[j] = tilt + 2 * v[K::coupling] * g - 2 * p.near_slope[j];
    p.by_square[j] = v[K::bowl] * squares[j] + p.near_slope[j];
  }
  return p;
}

Matrix Gram::matrix() const {
  Matrix result(size(), size());
  for (Size i = 0; i < size(); ++i) {
    std::copy_n(pairs(rows_[i], labels_[i], {times_[i], epochs_[i]}, i + 1).value, i + 1,
                result[i].begin());
    result[i][i] += noise_variance();
  }
  return result;
}

void Gram::add_derivatives(const Matrix& weights, Span derivatives) const {
  const auto v = variances_;
  const double* squares = squares_.data();
  Vector w(size()), by_product(size()), by_square(size());
  for (Size i = 0; i < size(); ++i) {
    // Each pair counts once, and the diagonal by half.
    const Pairs p = pairs(rows_[i], labels_[i], {times_[i], epochs_[i]}, i + 1);
    std::copy_n(weights[i].begin(), p.count, w.begin());
    w[i] /= 2;
    double s[K::stretch] = {}, own_square = 0;
#ifndef __clang__  // at -O1, Clang 19 gets a reduction over an array wrong
#pragma omp simd reduction(+ : s[ : K::stretch], own_square)
#endif
    for (Size j = 0; j < p.count; ++j) {
      const double g = p.g[j], glide = w[j] * p.glide[j], walk = w[j] * p.walk[j];
      s[K::level] += w[j], s[K::slope] += w[j] * g, s[K::coupling] += w[j] * g * g;
      s[K::bowl] += w[j] * p.square * squares[j], s[K::rough] += w[j] * p.near[j];
      s[K::glide_level] += glide, s[K::glide_slope] += glide * g;
      s[K::glide_rough] += glide * p.near[j];
      s[K::walk_level] += walk, s[K::walk_slope] += walk * g;
      s[K::length] -= 2 * w[j] * p.near_slope[j] * (p.square + squares[j] - 2 * g);
      s[K::period] += w[j] * (p.glide_by_period[j] * (v[K::glide_level] + v[K::glide_slope] * g +
                                                      v[K::glide_rough] * p.near[j]) +
                              p.walk_by_period[j] * (v[K::walk_level] + v[K::walk_slope] * g));
      by_product[j] = w[j] * p.by_product[j];
      own_square += w[j] * p.by_square[j];
      by_square[j] += w[j] * (v[K::bowl] * p.square + p.near_slope[j]);
    }
    s[K::noise] = w[i];
    by_square[i] += own_square;
    for (Size term = 0; term < K::stretch; ++term) {
      derivatives[term] += s[term] * (term < K::length ? 2 * v[term] : 1);
    }
    for (Size knob = 0; knob < centre_.size(); ++knob) {
      derivatives[K::stretch + knob] +=
          2 * rows_[i][knob] * dot(by_product.data(), columns_[knob].data(), p.count);
    }
    for (Size c = 0; c < choices_.size(); ++c) {
      for (Size j = 0, knob = choices_[c]; j < p.count; ++j) {
        if (labels_[j][c] == labels_[i][c]) continue;
        derivatives[K::stretch + knob] -= rows_[i][knob] * by_product[j] * columns_[knob][j];
      }
    }
  }
  for (Size knob = 0; knob < centre_.size(); ++knob) {
    for (Size i = 0; i < size(); ++i) {
      derivatives[K::stretch + knob] += 2 * by_square[i] * square(columns_[knob][i]);
    }
  }
}

Gram::Probe Gram::probe(View x, Instant when) const {
  Vector u(x.size()), labels(choices_.size());
  place(x, u, labels);
  const Pairs p = pairs(u, labels, when, size());
  const auto own = [&](const double* list) { return Vector(list, list + p.count); };
  return {std::move(u), std::move(labels), p.square,
          own(p.value), own(p.by_product), own(p.by_square)};
}

void Gram::add_slopes(const Probe& at, View weights, Span gradient) const {
  Vector by_product(size());
  for (Size j = 0; j < size(); ++j) by_product[j] = weights[j] * at.by_product[j];
  const double by_square = dot(weights, at.by_square);
  for (Size knob = 0; knob < gradient.size(); ++knob) {
    gradient[knob] +=
        stretch_[knob] * (dot(by_product, columns_[knob]) + 2 * by_square * at.u[knob]);
  }
}

double Gram::between(const Probe& a, const Probe& b, double factor, Span gradient) const {
  const auto& v = variances_;
  double g = dot(a.u, b.u);
  for (Size i = 0; i < choices_.size(); ++i) {
    if (a.labels[i] != b.labels[i]) g -= a.u[choices_[i]] * b.u[choices_[i]] / 2;
  }
  const double roughness = v[K::rough] + v[K::glide_rough];
  const double tilt = v[K::slope] + v[K::glide_slope] + v[K::walk_slope];
  const Radial near = falloff((a.square + b.square - 2 * g) / square(length_));
  const double near_slope = -0.5 * roughness * near.steepness / square(length_);
  for (Size knob = 0; knob < gradient.size(); ++knob) {
    gradient[knob] += factor * stretch_[knob] *
                      ((tilt + 2 * v[K::coupling] * g - 2 * near_slope) * b.u[knob] +
                       2 * (v[K::bowl] * b.square + near_slope) * a.u[knob]);
  }
  return v[K::level] + v[K::glide_level] + v[K::walk_level] + (tilt + v[K::coupling] * g) * g +
         v[K::bowl] * a.square * b.square + roughness * near.value;
}

}  // namespace quadrabo
