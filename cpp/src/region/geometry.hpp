// The kinds of knob, and how they count in a distance and in a straight move.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "base/simd.hpp"

namespace quadrabo {

struct Knob {
  std::string label;        // as messages name it
  Size choices = 0;         // its number of unordered values, or 0
  bool is_context = false;  // it is measured, and never set
  bool is_free = true;      // a step may move it
  // Between neighbouring levels, as parts of its range. Both are 0 if it is continuous.
  double least_gap = 0, widest_gap = 0;
  bool is_periodic = false;  // 0 and 1 are one point
  // Its values, ascending, if they are few and it is ordered. The global model sees their ranks.
  Vector levels;
  std::shared_ptr<const Matrix> descriptors;  // (choices, a few), from reduce_descriptors; or null

  bool is_ordered() const { return !choices && !is_context; }
  // Whether it can take steps that are short beside its range.
  bool is_fine() const { return is_ordered() && widest_gap <= 0.1 + 1e-12; }
  // From 0 to 1 over the levels. What lies close to a level, as a read-back does, has its rank.
  double rank(double x) const {
    if (levels.size() < 2) return x;
    const auto above = std::lower_bound(levels.begin() + 1, levels.end() - 1, x);
    const double part = (x - above[-1]) / (*above - above[-1]);
    const double near = std::abs(part - std::round(part)) < 0.1 ? std::round(part) : part;
    return (above - levels.begin() - 1 + std::clamp(near, -2.0, 3.0)) / (levels.size() - 1);
  }
};

// Points are in or near the unit cube.
class Geometry {
 public:
  explicit Geometry(std::vector<Knob> knobs = {}, bool is_discrete = false)
      : knobs_(std::move(knobs)), is_discrete_(is_discrete) {
    for (const Knob& knob : knobs_) {
      if (knob.is_periodic) periodic_.push_back(weights_.size());
      weights_.push_back(knob.is_ordered() && !knob.is_periodic);
    }
  }

  Size dim() const { return knobs_.size(); }
  const Knob& operator[](Size knob) const { return knobs_[knob]; }
  const std::vector<Knob>& knobs() const { return knobs_; }

  const Indices& periodic() const { return periodic_; }
  // Whether every knob has only a few values. Real systems of that kind are rough and skewed.
  bool is_discrete() const { return is_discrete_; }

  // a - b, the short way round.
  double offset(Size knob, double a, double b) const {
    return knobs_[knob].is_periodic ? a - b - std::nearbyint(a - b) : a - b;
  }

  // How unlike two values of one knob are. All choices lie 1 apart.
  double gap(Size knob, double a, double b) const {
    return knobs_[knob].choices ? a != b : std::abs(offset(knob, a, b));
  }

  // The length of a move. A context changes by itself, and nothing lies between two choices, so
  // neither counts.
  double distance(View a, View b) const {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size i = 0; i < a.size(); ++i) sum += weights_[i] * square(a[i] - b[i]);
    for (const Size i : periodic_) sum += square(offset(i, a[i], b[i]));
    return std::sqrt(sum);
  }

  // The number of choices in which two points differ.
  Size other_choices(View a, View b) const {
    Size count = 0;
    for (Size i = 0; i < a.size(); ++i) count += knobs_[i].choices && a[i] != b[i];
    return count;
  }

  // How unlike two points are to a model, which sees every knob.
  double separation(View a, View b) const {
    double sum = 0;
    for (Size i = 0; i < a.size(); ++i) sum += square(gap(i, a[i], b[i]));
    return std::sqrt(sum);
  }

  // Whether two points differ only in their fine knobs and their contexts.
  bool differ_finely(View a, View b) const {
    for (Size i = 0; i < a.size(); ++i) {
      const Knob& knob = knobs_[i];
      if (!knob.is_fine() && !knob.is_context && gap(i, a[i], b[i]) > knob.least_gap / 2)
        return false;
    }
    return true;
  }

  // So far along the straight move. Choices and contexts have their last values all the way.
  Vector between(View from, View to, double part) const {
    Vector x(to.begin(), to.end());
    for (Size i = 0; i < x.size(); ++i) {
      if (knobs_[i].is_ordered()) x[i] = std::lerp(from[i], to[i], part);
    }
    for (const Size i : periodic_) x[i] = from[i] + part * offset(i, to[i], from[i]);
    return x;
  }

  // The setting of `point`, under the contexts of `other`.
  Vector in_context(View point, View other) const {
    Vector x(point.begin(), point.end());
    for (Size i = 0; i < x.size(); ++i) {
      if (knobs_[i].is_context) x[i] = other[i];
    }
    return x;
  }

 private:
  std::vector<Knob> knobs_;
  bool is_discrete_;
  Vector weights_;
  Indices periodic_;
};

}  // namespace quadrabo
