#include "tuner/options.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

bool has_cost(const JointOptions& options) {
  return std::ranges::max(options.move_cost) > 0 || std::ranges::max(options.move_charge) > 0;
}

std::vector<Knob> knobs_of(const JointOptions& options) {
  std::vector<Knob> knobs;
  for (Size knob = 0; knob < options.bounds.size(); ++knob) {
    knobs.push_back({.is_free = options.max_step[knob] > 0, .is_periodic = options.periodic[knob]});
  }
  return knobs;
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

JointOptions checked(JointOptions options) {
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
  if (options.periodic.empty()) options.periodic.resize(dim);
  if (options.periodic.size() != dim) {
    refuse("periodic has ", options.periodic.size(), " entries; expected ", dim);
  }
  if (options.candidates.size() % dim) {
    refuse("candidates has ", options.candidates.size(), " numbers; expected ", dim, " for each");
  }
  for (Size i = 0; i < options.candidates.size(); ++i) {
    const auto [low, high] = options.bounds[i % dim];
    if (!(low <= options.candidates[i] && options.candidates[i] <= high)) {
      refuse("knob ", i % dim, " of candidate ", i / dim, " is ", options.candidates[i],
             "; expected ", low, " to ", high);
    }
  }
  if (options.rule && !options.candidates.empty()) {
    Vector legal;
    for (auto x = options.candidates.begin(); x != options.candidates.end(); x += dim) {
      if (options.rule({x, dim})) legal.insert(legal.end(), x, x + dim);
    }
    if (legal.empty()) refuse("no candidate keeps the rule");
    options.candidates = std::move(legal), options.rule = {};
  }
  return options;
}

Matrix points_of(const JointOptions& options, View settings) {
  const Size dim = options.bounds.size();
  Matrix points(settings.size() / dim, dim);
  for (Size i = 0; i < settings.size(); ++i) {
    const auto [low, high] = options.bounds[i % dim];
    double& x = points.data()[i] = (settings[i] - low) / (high - low);
    if (options.periodic[i % dim]) x -= std::floor(x);
  }
  return points;
}

Region region_of(const JointOptions& options) {
  Region region{.domain = Domain(options.bounds.size()), .placed = !options.x0.empty()};
  const Matrix start = points_of(options, options.x0);
  region.start.assign(start.data(), start.data() + options.x0.size());
  if (!options.candidates.empty()) {
    region.candidates = std::make_shared<Candidates>(Geometry(knobs_of(options)),
                                                     points_of(options, options.candidates));
  }
  if (!options.rule) return region;
  const auto keeps = [bounds = options.bounds, periodic = options.periodic,
                      rule = options.rule](View point) {
    Vector x(point.begin(), point.end());
    for (Size knob = 0; knob < x.size(); ++knob) {
      if (periodic[knob]) x[knob] -= std::floor(x[knob]);
      x[knob] = std::lerp(bounds[knob].first, bounds[knob].second, x[knob]);
    }
    return rule(x);
  };
  Rules rules(std::vector<Units>(region.domain.size()), {}, {}, keeps);
  if (!rules.find_examples(region.domain) && !(region.placed && options.rule(options.x0))) {
    refuse("no setting within the bounds was found that keeps the rule");
  }
  region.rules = std::make_shared<Rules>(std::move(rules));
  return region;
}

Plan plan_of(const JointOptions& options, const MachineOptions& machine, const Region& region) {
  const Matrix x0 = points_of(options, options.x0);
  if (machine.safe && x0.rows() &&
      ((options.rule && !options.rule(options.x0)) ||
       (region.candidates && !region.candidates->find(x0[0])))) {
    refuse("a safe run starts at x0, which must keep the rule and be among any candidates");
  }
  return make_plan({.knobs = knobs_of(options),
                    .x0 = {x0.data(), x0.data() + options.x0.size()},
                    .safe = machine.safe,
                    .drift = machine.drift,
                    .has_cost = has_cost(options),
                    .noise = options.noise,
                    .features = options.features != nullptr,
                    .candidates = region.candidates,
                    .has_prior = !options.priors.empty()});
}

static std::vector<Source> sources_of(const JointOptions& options, Size limits,
                                      const Geometry& geometry) {
  if (options.priors.size() > most_sources) {
    refuse("got ", options.priors.size(), " priors; the most is ", most_sources);
  }
  const Size dim = geometry.dim();
  Indices knobs(dim);
  std::iota(knobs.begin(), knobs.end(), 0);
  std::vector<Source> sources;
  for (const auto& [settings, values, readings] : options.priors) {
    const Size count = values.size();
    if (settings.size() != count * dim ||
        (!readings.empty() && readings.size() != count * limits)) {
      refuse("prior ", sources.size(), " has ", count, " values, so it needs ", count * dim,
             " numbers for its settings, and none or ", count * limits, " for its readings");
    }
    const Matrix all = points_of(options, settings);
    Source source(1 + limits);
    for (Size column = 0; column <= (readings.empty() ? 0 : limits); ++column) {
      Matrix points(0, dim);
      Vector known;
      for (Size row = 0; row < count; ++row) {
        const double value = column ? readings[row * limits + column - 1] : values[row];
        const auto is_near = [](double x) {
          return std::abs(x - 0.5) <= 0.5 + model_margin(false);
        };
        if (!std::isfinite(value) || !std::ranges::all_of(all[row], is_near)) continue;
        points.append(one_row(all[row])), known.push_back(value);
      }
      if (known.empty()) continue;
      source[column] =
          std::make_shared<SourceModel>(geometry, knobs, std::vector<Knob>(), points, known);
    }
    if (std::ranges::count(source, nullptr) == std::ssize(source)) {
      refuse("prior ", sources.size(), " has no measurement near the bounds");
    }
    sources.push_back(source);
  }
  return sources;
}

CampaignOptions campaign_options(const JointOptions& options, const MachineOptions& machine,
                                 const Plan& plan) {
  // If a later member of the same braces threw, GCC 12 would destroy this one's members twice.
  AdditiveOptions objective{
      {.dim = options.bounds.size(), .noise = options.noise, .features = options.features},
      plan.geometry};
  return {.objective = std::move(objective),
          .limits = checked_limits(machine),
          .has_cost = has_cost(options),
          .local = plan.local,
          .sources = sources_of(options, machine.limits.size(), *plan.geometry)};
}

}  // namespace quadrabo
