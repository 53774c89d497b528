#include "region/expression.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/simd.hpp"

namespace quadrabo {
namespace {

constexpr double least_miss = 1e-12;  // that of a strict comparison of equal numbers

bool is_number(double value) { return std::abs(value) < first_symbol; }
bool is_true(double value) { return value != 0 && value > -first_symbol; }

// It has the sign of the divisor.
double floored_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double calculate(Operation operation, double a, double b) {
  switch (operation) {
    using enum Operation;
    case add:
      return a + b;
    case subtract:
      return a - b;
    case multiply:
      return a * b;
    case divide:
      return a / b;
    case floor_divide:
      return std::round((a - floored_remainder(a, b)) / b);
    case modulo:
      return floored_remainder(a, b);
    case power:
      return std::pow(a, b);
    case absolute:
      return std::abs(a);
    case minimum:
      return std::min(a, b);
    case maximum:
      return std::max(a, b);
    case less:
      return a < b;
    default:
      return a <= b;
  }
}

double apply(Operation operation, double a, double b) {
  if (std::isnan(a)) return NAN;
  if (operation == Operation::negation) return !is_true(a);
  if (operation == Operation::both) return is_true(a) ? b : a;
  if (operation == Operation::either) return is_true(a) ? a : b;
  if (operation == Operation::equal) return std::isnan(b) ? NAN : a == b;
  const double result = is_number(a) && is_number(b) ? calculate(operation, a, b) : NAN;
  return is_number(result) ? result : NAN;
}

}  // namespace

Expression::Expression(std::vector<Node> nodes, Size dim) : nodes_(std::move(nodes)) {
  if (nodes_.empty()) refuse("a rule needs an operation");
  for (Size index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    const bool is_knob = node.operation == Operation::knob;
    if (is_knob
            ? node.first >= dim
            : node.operation != Operation::constant && std::max(node.first, node.second) >= index) {
      refuse("operation ", index, " of a rule has no operand");
    }
    if (is_knob && !std::ranges::count(knobs_, node.first)) knobs_.push_back(node.first);
  }
}

View Expression::evaluate(View values) const {
  thread_local AlignedVector buffer;
  const Span results = reuse(buffer, nodes_.size());
  for (Size index = 0; index < nodes_.size(); ++index) {
    const auto& [operation, number, first, second] = nodes_[index];
    results[index] = operation == Operation::constant ? number
                     : operation == Operation::knob
                         ? values[first]
                         : apply(operation, results[first], results[second]);
  }
  return results;
}

bool Expression::holds(View values) const { return is_true(evaluate(values).back()); }

// Each node gets how far it is from having the other truth value (Tracey et al. 1998).
double Expression::violation(View values) const {
  const View results = evaluate(values);
  if (is_true(results.back())) return 0;
  thread_local AlignedVector buffer;
  const Span flips = reuse(buffer, nodes_.size());
  for (Size index = 0; index < nodes_.size(); ++index) {
    const auto& [operation, number, first, second] = nodes_[index];
    double& flip = flips[index] = 1;
    if (operation < Operation::less || std::isnan(results[index])) continue;
    const bool now = is_true(results[index]);
    if (operation == Operation::negation) {
      flip = flips[first];
    } else if (operation == Operation::both || operation == Operation::either) {
      const auto part = [&](Size node) { return is_true(results[node]) == now ? flips[node] : 0; };
      const bool needs_each = (operation == Operation::both) != now;
      flip = needs_each ? part(first) + part(second) : std::min(part(first), part(second));
    } else if (const double a = results[first], b = results[second];
               is_number(a) && is_number(b) && !(operation == Operation::equal && now)) {
      flip = std::abs(a - b) + least_miss;
    }
  }
  return std::clamp(flips.back(), least_miss, 1e100);
}

}  // namespace quadrabo
