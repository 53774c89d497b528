// Many limited readings at the cost of a few. Each has a plane, which takes every row at once. Only
// a reading that is near its limit, and that its plane does not explain, needs a model of its own.
#pragma once

#include "surrogate/linear/linear_model.hpp"
#include "surrogate/observation/data.hpp"
#include "surrogate/serializer.hpp"

namespace quadrabo {

// Up to this many limits, each has a model of its own, and none has a plane.
inline constexpr Size few_limits = 3;

class LinearLimits {
 public:
  // With a `memory`, the planes follow only so many of each reading's latest rows.
  LinearLimits(const std::vector<Limit>& limits, Size memory);

  // Takes all the rows of each reading. If it is interrupted, the next call finishes it.
  void update(const std::vector<Data>& readings);
  // The planes follow from the rows, so this holds only the verdicts.
  void serialize(Serializer& io);

  bool needs_model(Size index) const { return entries_[index].verdict == own_model; }

  // Null if the reading has no rows.
  const LinearModel* plane(Size index) const { return entries_[index].plane.get(); }

  // Minus the log of the chance that all readings without a model of their own keep their limits.
  Function infeasibility() const;
  // Of such a reading, which must have a plane.
  void predict(Size index, Rows points, Span mean, Span sd) const;

 private:
  enum Verdict : Size {
    rough,     // the plane will do for now, and what it misses counts as doubt
    straight,  // the plane misses only noise
    own_model,
  };
  struct Entry {
    Limit limit;
    Size verdict = rough, rows = 0;
    double lowest = HUGE_VAL, highest = -HUGE_VAL;  // of all its values
    std::shared_ptr<const LinearModel> plane;

    bool is_near() const;
    bool was_broken() const { return lowest < limit.low || highest > limit.high; }
    double sd(double leverage) const;  // the sd, in the plane's units
  };

  Verdict judge(const Entry& entry, const Data& data, bool review) const;
  Size first_row(const Data& data) const;
  Indices sample(const Data& data) const;

  Size memory_, reviewed_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace quadrabo
