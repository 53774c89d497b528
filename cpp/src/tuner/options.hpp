// Checks the native tuner's options, and turns them into a plan and the options of its models.
#pragma once

#include "quadrabo/tuner.hpp"
#include "strategy/plan.hpp"

namespace quadrabo {

void check_limit_count(Size count);

// With one number per knob in each list of costs and steps.
TunerOptions checked(TunerOptions options);

// `options` must have been checked.
Matrix points_of(const TunerOptions& options, View settings);
Region region_of(const TunerOptions& options);  // with no step limit yet
Plan plan_of(const TunerOptions& options, const MachineOptions& machine, const Region& region);
CampaignOptions campaign_options(const TunerOptions& options, const MachineOptions& machine,
                                 const Plan& plan);

}  // namespace quadrabo
