// Appends numbers to a snapshot, or takes them from it, so that one function describes both.
#pragma once

#include <type_traits>

#include "base/check.hpp"

namespace quadrabo {

class Serializer {
 public:
  Serializer() = default;
  explicit Serializer(View stored) : stored_(stored), reads_(true) {}

  bool reads() const { return reads_; }
  View unread() const { return stored_; }
  const Vector& written() const { return written_; }

  void operator()(auto&... fields) { (pass(fields), ...); }
  // A list's length, and then each item.
  void list(auto& items, const auto& each) {
    Size count = items.size();
    pass(count);
    if (reads_) require(count <= stored_.size());
    items.resize(count);
    for (auto& item : items) each(item);
  }
  void list(auto& numbers) {
    list(numbers, [&](auto& number) { pass(number); });
  }
  void numbers(Vector& numbers, Size count) {
    numbers.resize(count);
    for (double& number : numbers) pass(number);
  }
  // A number that must be the same when it is read.
  void constant(double expected) {
    double found = expected;
    pass(found);
    require(found == expected);
  }

  static void require(bool sound) {
    if (!sound) refuse("the model's snapshot is damaged, or does not fit these options and data");
  }

 private:
  template <class Field>
  void pass(Field& field) {
    if (!reads_) return written_.push_back(static_cast<double>(field));
    require(!stored_.empty() &&
            (std::is_floating_point_v<Field> || (stored_[0] >= 0 && stored_[0] < 1e15)));
    field = static_cast<Field>(stored_[0]);
    stored_ = stored_.subspan(1);
  }

  View stored_;
  Vector written_;
  bool reads_ = false;
};

}  // namespace quadrabo
