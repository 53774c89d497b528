// The steps of a run on a live machine: its local start, its climb, and its safety.
#pragma once

#include <optional>
#include <string_view>

#include "local/climb.hpp"

namespace quadrabo {

// The reasons of the choices that the local models vouch for.
inline constexpr std::string_view trusted_reasons[] = {"probe", "summit", "guarded"};

struct LiveStep {
  const Ground& ground;
  std::uint64_t seed;
  Size number, budget, pending, attempt;  // as in Situation
  double time;
};

struct LiveChoice {
  Vector point;
  const char* reason;
};

// What must come before any policy's choice: the start, the first steps around it, and in a safe
// run the way back from a violation. Throws std::invalid_argument if a safe run has no way back.
std::optional<LiveChoice> live_duty(const Neighbourhood& near, const LiveStep& step);

// The local models' choice, unless this step is the global model's.
std::optional<LiveChoice> live_choice(const Neighbourhood& near, const LiveStep& step);

// Whether probing a peak would cost more than it gains, at the full prices in `domain`.
bool climb_is_too_dear(const Neighbourhood& near, const Domain& domain);

}  // namespace quadrabo
