// A point to measure next, and why.
#pragma once

#include <array>
#include <string_view>

#include "quadrabo/array.hpp"

namespace quadrabo {

// Their names are stored with the trials, and users read them.
enum class Reason {
  other,  // none of the engine's
  opening,
  position,
  fallback,
  random,
  untried,
  policy,
  mean,
  draw,
  bound,
  hypervolume,
  improvement,
  prior,
  summit,
  probe,
  guarded,
  search,
  scout,
  repeat,
};
inline constexpr std::array<std::string_view, 19> reason_names{
    "",      "opening", "position", "fallback",    "random",      "untried", "policy",
    "mean",  "draw",    "bound",    "hypervolume", "improvement", "prior",   "summit",
    "probe", "guarded", "search",   "scout",       "repeat"};

// Whether, in a safe run, the models had vouched for such a point.
constexpr bool is_vouched_for(Reason reason) { return reason >= Reason::summit; }

struct Proposal {
  View point;  // valid until the search is used again
  Reason reason;
};

}  // namespace quadrabo
