#include "strategy/plan.hpp"

#include "base/check.hpp"
#include "strategy/strategies.hpp"

namespace quadrabo {
namespace {

// Gaps between levels: up to the first a knob can climb a peak, and up to the second it can take a
// step that is not most of its range.
constexpr double fine_gap = 0.05, coarsest_gap = 0.26;
constexpr double gap_rounding = 1e-12;

const char* own_method(const PlanOptions& options) {
  return options.kernel     ? "kernel"
         : options.features ? "features"
         : options.policy   ? "policy"
                            : nullptr;
}

bool is_described(const Knob& knob) { return knob.descriptors != nullptr; }

// Levels count as rough only where all knobs are discrete, and the user has not given a kernel.
Geometry geometry_of(const PlanOptions& options) {
  std::vector<Knob> knobs = options.knobs;
  for (Size knob = 0; options.candidates && knob < knobs.size(); ++knob) {
    if (!knobs[knob].is_context) knobs[knob].levels = options.candidates->values(knob, few_values);
  }
  const auto has_few = [](const Knob& knob) {
    return knob.choices || !knob.is_free || !knob.levels.empty();
  };
  const bool is_discrete =
      std::ranges::all_of(knobs, has_few) && !options.kernel && !options.features;
  for (Knob& knob : knobs) {
    if (!is_discrete || knob.choices || knob.is_periodic || knob.levels.size() < 3)
      knob.levels.clear();
  }
  return Geometry(knobs, is_discrete);
}

void check_options(const PlanOptions& options) {
  if (options.has_prior && (options.policy || options.features)) {
    refuse("prior has its own model and policy, so it cannot be combined with the option ",
           options.policy ? "policy" : "features");
  }
  if (options.features && std::ranges::any_of(options.knobs, &Knob::is_periodic)) {
    refuse("features cannot model a periodic knob; give kernel and groups instead");
  }
  if (!options.x0.empty()) check_points(one_row(options.x0), options.knobs.size());
  if (options.safe && options.x0.empty()) refuse("safe needs x0, a setting known to be safe");
  if (options.drift != Drift::none && (own_method(options) || options.has_front)) {
    refuse(
        "drift has its own model and its own policy for one objective, so it cannot be combined "
        "with ",
        options.has_front ? "several objectives" : "the option ",
        options.has_front ? "" : own_method(options),
        "; the option memory forgets old trials under any model");
  }
}

double candidate_gap(const PlanOptions& options) {
  return options.candidates && !options.x0.empty() ? options.candidates->gap(options.x0) : 0;
}

bool is_safe_to_move(const Knob& knob) {
  return !knob.choices && knob.least_gap <= largest_safe_radius + gap_rounding;
}

std::optional<LocalOptions> local_options(const PlanOptions& options) {
  LocalOptions local{options.x0, options.safe, options.drift};
  bool has_ordered_knob = false, has_fine_knob = false;
  for (const Knob& knob : options.knobs) {
    if (!knob.is_free || !knob.is_ordered()) continue;
    has_ordered_knob |= knob.least_gap <= coarsest_gap;
    if (options.safe && !knob.is_fine()) continue;
    has_fine_knob |= knob.widest_gap <= fine_gap;
    local.least_radius = std::max(local.least_radius, knob.widest_gap);
  }
  has_fine_knob &= !options.candidates;
  local.least_radius = std::max(local.least_radius, candidate_gap(options));
  const bool fixed_model = options.features && options.noise;
  if (!local.judges() && (options.x0.empty() || !has_ordered_knob || fixed_model)) return {};

  // In a safe run, the global models lead where the user has told them more than one reading shows.
  if (own_method(options) || options.has_front || (!has_fine_knob && !local.judges())) {
    local.lead = LocalOptions::never;
  } else if (local.drifts() || (options.safe && !options.has_formula && !options.groups)) {
    local.lead = LocalOptions::always;
  }
  local.clustered = options.has_cost && !local.judges();
  local.noise = options.noise;
  return local;
}

void add_strategies(const PlanOptions& options, Plan& plan) {
  const auto add = [&](bool wanted, Strategy strategy) {
    if (wanted) plan.strategies.push_back(strategy);
  };
  const std::optional<LocalOptions>& local = plan.local;
  const bool may_lead = local && local->lead != LocalOptions::never;
  const bool may_wander = may_lead && !options.safe && !options.has_cost;
  const bool plain = plan.goal == &reading_goal && !options.policy;
  add(options.safe, stay_safe);
  add(local && options.noise != 0.0, confirm_surprise);
  // Where the local models lead and judge, the source's model guides their trust region instead.
  const bool guides = options.has_prior && !(local && local->lead == LocalOptions::always);
  add(guides && !options.safe, follow_prior);
  add(local && !local->clustered, widening_design);
  add(options.has_prior && options.safe && !options.has_front, head_for_prior);
  add(guides && options.safe, follow_prior);
  add(may_wander && !options.x0.empty(), seek_signal);
  add(may_wander && local->drifts(), explore_under_drift);
  add(may_lead, local_step);
  add(true, try_again);
  add(!local || !local->judges(), space_filling_design);
  add(options.policy, users_policy);
  add(plain && options.has_cost, explore_rough_objective);
  // Staying put saves a cost, old measurements go out of date, and only checked points are safe.
  const bool repeats_are_welcome = options.has_cost || (local && local->judges());
  const bool weighs_repeats = plain && !repeats_are_welcome && !(options.features && options.noise);
  // Draws come from Fourier features, which know nothing of ranks and descriptors.
  const bool improves = weighs_repeats && (plan.geometry->is_discrete() || options.candidates ||
                                           std::ranges::any_of(options.knobs, is_described));
  add(improves, greatest_improvement);
  add(true, global_step);
  plan.reads_pending = improves || options.has_front;

  if (!options.policy && !(local && local->judges()) && !(options.features && options.noise)) {
    plan.reviews.push_back(avoid_failures);
  }
  if (!options.x0.empty() && !own_method(options) && !options.has_front) {
    plan.reviews.push_back(hold_idle_knobs);
  }
  plan.reviews.push_back(keep_legal);
  if (options.safe) plan.reviews.push_back(keep_safe);
  if (weighs_repeats) plan.reviews.push_back(avoid_needless_repeat);
}

void add_warnings(const PlanOptions& options, Plan& plan) {
  for (const Knob& knob : options.knobs) {
    if (!options.safe || !knob.is_free || is_safe_to_move(knob)) continue;
    plan.warnings.push_back("a safe run holds " + knob.label +
                            " still, because its smallest move is too large to judge; ask for "
                            "another value of it yourself, or give it a max_step of 0");
  }
  if (options.safe && candidate_gap(options) > largest_safe_radius) {
    plan.warnings.push_back(
        "a safe run cannot leave x0, because the nearest other candidate is too far from it to "
        "judge; list settings in between, or ask for one yourself");
  }
  if (options.drift != Drift::none && std::ranges::any_of(options.knobs, is_described)) {
    plan.warnings.push_back(
        "descriptors only shape the summary here, because under drift the points come from a local "
        "model that takes all choices as equally unlike");
  }
  if (plan.local && plan.local->lead == LocalOptions::always &&
      (options.groups || options.initial_groups)) {
    plan.warnings.push_back(std::string(options.groups ? "groups" : "initial_groups") +
                            " only shapes the summary here, because under " +
                            (plan.local->drifts() ? "drift" : "safe") +
                            " the points come from a local model that couples every knob");
  }
}

}  // namespace

Plan make_plan(PlanOptions options) {
  check_options(options);
  Plan plan{std::make_shared<Geometry>(geometry_of(options)),
            options.has_front     ? &front_goal
            : options.has_formula ? &formula_goal
                                  : &reading_goal,
            local_options(options)};
  add_strategies(options, plan);
  add_warnings(options, plan);
  return plan;
}

}  // namespace quadrabo
