// Checks the native tuner's options, and turns them into those of its models.
#pragma once

#include "policy/models.hpp"
#include "quadrabo/tuner.hpp"

namespace quadrabo {

void check_limit_count(Size count);

// With one number per knob in each list of costs and steps.
TunerOptions checked(TunerOptions options);

// `options` must have been checked.
CampaignOptions campaign_options(const TunerOptions& options, const MachineOptions& machine);

}  // namespace quadrabo
