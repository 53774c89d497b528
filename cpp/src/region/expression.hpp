// One rule as a list of operations, which gives what Python would give on floats.
#pragma once

#include <array>
#include <string_view>

#include "quadrabo/array.hpp"

namespace quadrabo {

enum class Operation {
  constant,
  knob,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  absolute,
  minimum,
  maximum,
  less,
  at_most,
  equal,
  negation,
  both,
  either,
};
inline constexpr std::array<std::string_view, 18> operation_names{
    "constant", "knob", "+",   "-", "*",  "/",  "//",  "%",   "**",
    "abs",      "min",  "max", "<", "<=", "==", "not", "and", "or"};

// A value that is no number, such as a name, is a code of at least this size. Its sign is negative
// if it counts as false. It can only be compared for equality.
inline constexpr double first_symbol = 0x1p1000;

struct Node {
  Operation operation;
  double number = 0;           // of a constant
  Size first = 0, second = 0;  // earlier nodes; for a knob, the first is its index
};

class Expression {
 public:
  // The last node is the result. Throws std::invalid_argument if they are not well formed.
  Expression(std::vector<Node> nodes, Size dim);

  const Indices& knobs() const { return knobs_; }

  // `values` has one per knob, in the user's units. Where Python would raise, it does not hold.
  bool holds(View values) const;
  // 0 if it holds, and otherwise by how much its comparisons miss.
  double violation(View values) const;

 private:
  View evaluate(View values) const;  // of every node, with NaN for an error

  std::vector<Node> nodes_;
  Indices knobs_;
};

}  // namespace quadrabo
