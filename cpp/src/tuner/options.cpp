#include "tuner/options.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"

namespace quadrabo {
namespace {

constexpr Size most_limits = 256;

// Makes it one number per knob, from 0 to `most`.
void per_knob(const char* name, Vector& numbers, Size dim, double absent, double most) {
  if (numbers.size() <= 1) numbers = Vector(dim, numbers.empty() ? absent : numbers[0]);
  if (numbers.size() != dim) refuse(name, " has ", numbers.size(), " entries; expected 1 or ", dim);
  for (Size knob = 0; knob < dim; ++knob) {
    if (!(numbers[knob] >= 0 && numbers[knob] <= most)) {
      refuse(name, " of knob ", knob, " is ", numbers[knob], "; expected 0 to ", most);
    }
  }
}

bool has_cost(const TunerOptions& options) {
  return std::ranges::max(options.move_cost) > 0 || std::ranges::max(options.move_charge) > 0;
}

std::vector<Limit> checked_limits(const MachineOptions& machine) {
  check_limit_count(machine.limits.size());
  std::vector<Limit> limits;
  for (const auto& [low, high] : machine.limits) {
    if (!(low < high) || (std::isinf(low) && std::isinf(high))) {
      refuse("limit ", limits.size(), " is from ", low, " to ", high,
             "; expected low < high, and at least one of them finite");
    }
    limits.push_back({low, high});
  }
  return limits;
}

}  // namespace

void check_limit_count(Size count) {
  if (count > most_limits) refuse("got ", count, " limits; the most is ", most_limits);
}

TunerOptions checked(TunerOptions options) {
  const Size dim = options.bounds.size();
  if (dim < 1 || dim > max_knobs) refuse("got ", dim, " knobs; expected 1 to ", max_knobs);
  if (!options.x0.empty() && options.x0.size() != dim) {
    refuse("x0 has ", options.x0.size(), " entries; expected ", dim);
  }
  for (Size knob = 0; knob < dim; ++knob) {
    const auto [low, high] = options.bounds[knob];
    if (!(-1e100 <= low && low < high && high <= 1e100)) {
      refuse("knob ", knob, " has the bounds ", low, " and ", high,
             "; expected low < high, both up to 1e100 in size");
    }
    if (!options.x0.empty() && !(low <= options.x0[knob] && options.x0[knob] <= high)) {
      refuse("x0 of knob ", knob, " is ", options.x0[knob], "; expected ", low, " to ", high);
    }
  }
  per_knob("move_cost", options.move_cost, dim, 0, 1e100);
  per_knob("move_charge", options.move_charge, dim, 0, 1e100);
  per_knob("max_step", options.max_step, dim, HUGE_VAL, HUGE_VAL);
  if (options.features && options.features->dim() != dim) {
    refuse("features has ", options.features->dim(), " knobs; expected ", dim);
  }
  return options;
}

Plan plan_of(const TunerOptions& options, const MachineOptions& machine) {
  PlanOptions asked{.safe = machine.safe,
                    .drift = machine.drift,
                    .has_cost = has_cost(options),
                    .noise = options.noise,
                    .features = options.features != nullptr};
  for (Size knob = 0; knob < options.bounds.size(); ++knob) {
    const auto [low, high] = options.bounds[knob];
    asked.knobs.push_back({.is_free = options.max_step[knob] > 0});
    if (!options.x0.empty()) asked.x0.push_back((options.x0[knob] - low) / (high - low));
  }
  return make_plan(asked);
}

CampaignOptions campaign_options(const TunerOptions& options, const MachineOptions& machine,
                                 const Plan& plan) {
  return {.objective = {.dim = options.bounds.size(),
                        .noise = options.noise,
                        .features = options.features},
          .limits = checked_limits(machine),
          .has_cost = has_cost(options),
          .geometry = plan.geometry,
          .local = plan.local};
}

}  // namespace quadrabo
