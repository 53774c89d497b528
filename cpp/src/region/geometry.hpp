// The kinds of knob, and how they count in a distance and in a straight move.
#pragma once

#include <cmath>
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

  bool is_ordered() const { return !choices && !is_context; }
  // Whether it can take steps that are short beside its range.
  bool is_fine() const { return is_ordered() && widest_gap <= 0.1 + 1e-12; }
};

// Points are in or near the unit cube.
class Geometry {
 public:
  explicit Geometry(std::vector<Knob> knobs = {}) : knobs_(std::move(knobs)) {
    for (const Knob& knob : knobs_) weights_.push_back(knob.is_ordered());
  }

  Size dim() const { return knobs_.size(); }
  const Knob& operator[](Size knob) const { return knobs_[knob]; }
  const std::vector<Knob>& knobs() const { return knobs_; }

  // How unlike two values of one knob are. All choices lie 1 apart.
  double gap(Size knob, double a, double b) const {
    return knobs_[knob].choices ? a != b : std::abs(a - b);
  }

  // The length of a move. A context changes by itself, and nothing lies between two choices, so
  // neither counts.
  double distance(View a, View b) const {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size i = 0; i < a.size(); ++i) sum += weights_[i] * square(a[i] - b[i]);
    return std::sqrt(sum);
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
  Vector weights_;
};

}  // namespace quadrabo
