// Checks the native tuner's options, and turns them into a plan and the options of its models.
#pragma once

#include "quadrabo/tuner.hpp"
#include "strategy/plan.hpp"

namespace quadrabo {

struct JointOptions : TunerOptions, ProblemOptions {};

void check_limit_count(Size count);

// With one number per knob in each list of costs and steps.
JointOptions checked(JointOptions options);

// `options` must have been checked.
Matrix points_of(const JointOptions& options, View settings);
Region region_of(const JointOptions& options);  // with no step limit yet
Plan plan_of(const JointOptions& options, const MachineOptions& machine, const Region& region);
CampaignOptions campaign_options(const JointOptions& options, const MachineOptions& machine,
                                 const Plan& plan);

}  // namespace quadrabo
