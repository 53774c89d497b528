// The bounded set of rows from which the local models learn, so that a step's cost stays flat.
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace quadrabo {

inline double distance(View a, View b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Size i = 0; i < a.size(); ++i) sum += square(a[i] - b[i]);
  return std::sqrt(sum);
}

struct Row {
  Vector point;
  // The objective, each limited reading, and last 1 for a failure or else 0. NaN if not measured.
  Vector values, sds;
  double time = 0;
  double epoch = 0;            // how many jumps of the system came before it
  double serial = 0;           // how many rows came before it
  bool kept = false;           // whether it was measured to keep every limit
  bool broken = false;         // whether it failed, or was measured to break a limit
  bool disappointing = false;  // whether, under drift, it read far worse than was foreseen
};

using Window = std::vector<Row>;  // the oldest first

// A moment at which the system is asked about.
struct Instant {
  double time = 0, epoch = 0;
};

// Appends numbers to a snapshot, or takes them from it, so that one function describes both.
class Serializer {
 public:
  Serializer() = default;
  explicit Serializer(View stored) : stored_(stored), reads_(true) {}

  bool reads() const { return reads_; }
  View unread() const { return stored_; }
  const Vector& written() const { return written_; }

  void operator()(double& number);
  void operator()(bool& flag);
  void operator()(Size& count, Size most);
  void operator()(Vector& numbers, Size count);

 private:
  View stored_;
  Vector written_;
  bool reads_ = false;
};

// The rows that stay when only `capacity` may, ascending. If the system stands still, old rows go
// that lie far from `centre`. A few that broke a limit stay on, so that they are not tried again.
Indices rows_to_keep(const Window& window, Size capacity, View centre, bool by_age);

}  // namespace quadrabo
