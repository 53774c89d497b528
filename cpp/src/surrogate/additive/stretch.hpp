// The kernel's terms between one point and a stretch of others, as loops that vectorise.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "surrogate/additive/covariance.hpp"
#include "surrogate/matern.hpp"

namespace quadrabo {

inline constexpr double half_log2e = std::numbers::log2e / 2;  // exp(-x / 2) = 2^-(this x)

// Each `out` has an entry for the points from `first` on. Both that and the count are whole
// multiples of Points::block, so no loop has a scalar tail.
class Stretch {
 public:
  Stretch(const Kernel& kernel, View x, const Points& points, Size first, Size count)
      : kernel_(kernel), x_(x), points_(points), first_(first), blocks_(count / Points::block) {}

  Size count() const { return blocks_ * Points::block; }

  // Calls each(j, x - point j) along one knob. The calls must be independent. They vectorise only
  // if they are inlined, so callers are flattened.
  template <class Each>
  [[gnu::always_inline]] void along(Size knob, const Each& each) const {
    const Knob& kind = (*kernel_.geometry)[knob];
    const double *p = points_.knob(knob) + first_, at = x_[knob];
    const Size count = this->count();
    if (kind.is_periodic || kind.descriptors || !kind.levels.empty()) {
      const double* offsets = unusual_offsets(knob);
#pragma omp simd
      for (Size j = 0; j < count; ++j) each(j, offsets[j]);
    } else if (kernel_.choices[knob]) {
#pragma omp simd
      for (Size j = 0; j < count; ++j) each(j, at != p[j] ? 1.0 : 0.0);
    } else {
#pragma omp simd
      for (Size j = 0; j < count; ++j) each(j, at - p[j]);
    }
  }

  // The squared distances over a part's knobs, in its lengthscales.
  [[gnu::flatten]] void distances(const Group& part, double* out) const {
    std::fill_n(out, count(), 0);
    const auto rate = [&](Size axis) { return 1 / square(part.lengthscales[axis]); };
    for (Size axis = 0; axis < part.knobs.size();) {
      if (!are_plain(std::span(part.knobs).subspan(axis))) {
        along(part.knobs[axis],
              [=, own = rate(axis)](Size j, double offset) { out[j] += own * square(offset); });
        ++axis;
        continue;
      }
      const double* p[4];
      Four at, rates;
      for (Size i = 0; i < 4; ++i, ++axis) {
        p[i] = points_.knob(part.knobs[axis]) + first_;
        at[i] = x_[part.knobs[axis]], rates[i] = rate(axis);
      }
      for (Size j = 0; j < count(); j += packet_size) {
        const auto term = [&](Size i) {
          const Packet offset = at[i] - load_packet(p[i] + j);
          return rates[i] * offset * offset;
        };
        store_packet((load_packet(out + j) + term(0) + term(1)) + (term(2) + term(3)), out + j);
      }
    }
  }

  // The trend is kernel.trend times the square of these.
  void trend_roots(double* out) const {
    const Size count = this->count();
    std::fill_n(out, count, 1);
    for (Size knob = 0; knob < x_.size() && kernel_.trend > 0; knob += 4) {
      const double* p[4];
      Four levers{};
      for (Size i = 0; i < 4; ++i) {
        const Size own = std::min(knob + i, x_.size() - 1);
        p[i] = points_.knob(own) + first_;
        if (own != knob + i || !kernel_.has_trend(own)) continue;
        levers[i] = 12.0 / x_.size() * ((*kernel_.geometry)[own].rank(x_[own]) - 0.5);
      }
      const double middle = (levers[0] + levers[1] + levers[2] + levers[3]) / 2;
      for (Size j = 0; j < count; j += packet_size) {
        const auto term = [&](Size i) { return levers[i] * load_packet(p[i] + j); };
        store_packet((load_packet(out + j) + term(0) + term(1)) + (term(2) - middle + term(3)),
                     out + j);
      }
    }
  }

  // A group's values.
  [[gnu::flatten]] void values(const Group& group, double* out) const {
    const Size count = this->count();
    const double variance = group.variance;
    if (group.nu != squared_exponential) {
      std::fill_n(out, count, variance);
      const double linear = group.nu > 1, quadratic = (group.nu > 2) / 3.0;
      for (Size axis = 0; axis < group.knobs.size(); ++axis) {
        const double rate = std::sqrt(2 * group.nu) / group.lengthscales[axis];
        along(group.knobs[axis], [=](Size j, double offset) {
          const double s = rate * std::abs(offset);
          out[j] *= (1 + s * (linear + s * quadratic)) * decay(s);
        });
      }
    } else if (const Knob& kind = (*kernel_.geometry)[group.knobs[0]];
               group.knobs.size() == 1 && kind.choices && !kind.descriptors) {
      const double unlike = variance * decay(0.5 / square(group.lengthscales[0]));
      along(group.knobs[0], [=](Size j, double offset) { out[j] = offset ? unlike : variance; });
    } else if (group.knobs.size() == 1) {
      const double rate = half_log2e / square(group.lengthscales[0]);
      along(group.knobs[0],
            [=](Size j, double offset) { out[j] = variance * halving(rate * square(offset)); });
    } else {
      distances(group, out);
#pragma omp simd
      for (Size j = 0; j < count; ++j) out[j] = variance * halving(half_log2e * out[j]);
    }
  }

 private:
  // Whether there are four, and the first four are plain, so that one pass can take them.
  bool are_plain(std::span<const Size> knobs) const {
    return knobs.size() >= 4 &&
           std::ranges::all_of(knobs.first(4), [&](Size knob) { return kernel_.is_plain(knob); });
  }

  // Of a knob that is periodic, or that has levels or descriptors. They have no sign.
  [[gnu::noinline]] const double* unusual_offsets(Size knob) const {
    thread_local AlignedVector buffer;
    const Knob& kind = (*kernel_.geometry)[knob];
    const Size count = this->count();
    const double *p = points_.knob(knob) + first_, at = kind.rank(x_[knob]);
    const double slope = !kind.levels.empty();
    const double step = slope              ? kernel_.level_roughness
                        : kind.descriptors ? kernel_.choice_roughness
                                           : 0;
    double *out = reuse(buffer, count).data(), own[Points::most_coordinates];
    Points::locate(kind, at, own);
#pragma omp simd
    for (Size j = 0; j < count; ++j) out[j] = slope * square(at - p[j]) + (at != p[j] ? step : 0);
    for (Size k = 0; k < points_.coordinates(knob).size(); ++k) {
      const double* q = points_.coordinates(knob)[k].data() + first_;
#pragma omp simd
      for (Size j = 0; j < count; ++j) out[j] += square(own[k] - q[j]);
    }
#pragma omp simd
    for (Size j = 0; j < count; ++j) out[j] = std::sqrt(out[j]);
    return out;
  }

  const Kernel& kernel_;
  View x_;
  const Points& points_;
  Size first_, blocks_;
};

}  // namespace quadrabo
