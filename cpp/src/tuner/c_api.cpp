#include <algorithm>
#include <cstdio>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "quadrabo/model.hpp"
#include "quadrabo/quadrabo.h"
#include "tuner/options.hpp"

struct quadrabo_tuner {
  quadrabo::JointOptions options;
  quadrabo::MachineOptions machine;
  quadrabo::Tuner tuner{options, machine, options};
  bool started = false;
};

namespace quadrabo {
namespace {

thread_local char last_error[512];  // not a string, whose allocation could fail in a handler

quadrabo_status report(quadrabo_status status, const char* message) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

quadrabo_status guarded(const auto& call) noexcept {
  const NoTraps no_traps;
  try {
    call();
    return QUADRABO_OK;
  } catch (const std::invalid_argument& error) {
    return report(QUADRABO_INVALID, error.what());
  } catch (const std::bad_alloc&) {
    return report(QUADRABO_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(QUADRABO_ERROR, error.what());
  } catch (...) {
    return report(QUADRABO_ERROR, "unknown error");
  }
}

template <class T>
T* given(const char* name, T* pointer) {
  if (!pointer) refuse(name, " is NULL");
  return pointer;
}

// Options are checked by making a tuner of them, which replaces the old one only if that works.
quadrabo_status set_options(quadrabo_tuner* tuner, const auto& change) noexcept {
  return guarded([&] {
    if (given("tuner", tuner)->started) refuse("options must come before the first ask or tell");
    JointOptions options = tuner->options;
    MachineOptions machine = tuner->machine;
    change(options, machine);
    *tuner = quadrabo_tuner{std::move(options), std::move(machine)};
  });
}

quadrabo_status set_option(quadrabo_tuner* tuner, const auto& change) noexcept {
  return set_options(tuner, [&](JointOptions& options, MachineOptions&) { change(options); });
}

quadrabo_status set_machine(quadrabo_tuner* tuner, const auto& change) noexcept {
  return set_options(tuner, [&](JointOptions&, MachineOptions& machine) { change(machine); });
}

quadrabo_status set_per_knob(quadrabo_tuner* tuner, Vector TunerOptions::* option, const char* name,
                             const double* numbers) noexcept {
  return set_option(tuner, [&](JointOptions& options) {
    given(name, numbers);
    (options.*option).assign(numbers, numbers + options.bounds.size());
  });
}

}  // namespace
}  // namespace quadrabo

using namespace quadrabo;

const char* quadrabo_version() { return version(); }

const char* quadrabo_last_error() { return last_error; }

quadrabo_status quadrabo_create(size_t knobs, const double* low, const double* high, uint64_t seed,
                                quadrabo_tuner** tuner) {
  return guarded([&] {
    *given("tuner", tuner) = nullptr;
    if (knobs > max_knobs) refuse("got ", knobs, " knobs; expected 1 to ", max_knobs);
    JointOptions options{{.seed = seed}};
    for (Size knob = 0; knob < knobs; ++knob) {
      options.bounds.emplace_back(given("low", low)[knob], given("high", high)[knob]);
    }
    *tuner = new quadrabo_tuner{std::move(options)};
  });
}

void quadrabo_destroy(quadrabo_tuner* tuner) { delete tuner; }

quadrabo_status quadrabo_set_x0(quadrabo_tuner* tuner, const double* x0) {
  return set_per_knob(tuner, &TunerOptions::x0, "x0", x0);
}

quadrabo_status quadrabo_set_move_cost(quadrabo_tuner* tuner, const double* cost) {
  return set_per_knob(tuner, &TunerOptions::move_cost, "cost", cost);
}

quadrabo_status quadrabo_set_move_charge(quadrabo_tuner* tuner, const double* charge) {
  return set_per_knob(tuner, &TunerOptions::move_charge, "charge", charge);
}

quadrabo_status quadrabo_set_max_step(quadrabo_tuner* tuner, const double* step) {
  return set_per_knob(tuner, &TunerOptions::max_step, "step", step);
}

quadrabo_status quadrabo_set_budget(quadrabo_tuner* tuner, size_t budget) {
  return set_option(tuner, [&](JointOptions& options) { options.budget = budget; });
}

quadrabo_status quadrabo_set_noise(quadrabo_tuner* tuner, double sd) {
  return set_option(tuner, [&](JointOptions& options) { options.noise = sd; });
}

quadrabo_status quadrabo_set_kernel(quadrabo_tuner* tuner, const double* lengthscale,
                                    const double* variance) {
  return set_option(tuner, [&](JointOptions& options) {
    given("lengthscale", lengthscale);
    given("variance", variance);
    std::vector<Group> groups;
    for (Size knob = 0; knob < options.bounds.size(); ++knob) {
      groups.push_back({{knob}, {lengthscale[knob]}, variance[knob]});
    }
    options.features = std::make_shared<FourierFeatures>(groups.size(), groups);
  });
}

quadrabo_status quadrabo_set_periodic(quadrabo_tuner* tuner, const int* periodic) {
  return set_option(tuner, [&](JointOptions& options) {
    given("periodic", periodic);
    options.periodic.assign(periodic, periodic + options.bounds.size());
  });
}

quadrabo_status quadrabo_set_candidates(quadrabo_tuner* tuner, size_t count,
                                        const double* settings) {
  return set_option(tuner, [&](JointOptions& options) {
    if (count < 1 || count > most_candidates) {
      refuse("got ", count, " candidates; expected 1 to ", most_candidates);
    }
    given("settings", settings);
    options.candidates.assign(settings, settings + count * options.bounds.size());
  });
}

quadrabo_status quadrabo_set_rule(quadrabo_tuner* tuner, quadrabo_rule rule, void* data) {
  return set_option(tuner, [&](JointOptions& options) {
    options.rule = [rule = given("rule", rule), data](View x) { return rule(x.data(), data) != 0; };
  });
}

quadrabo_status quadrabo_set_limits(quadrabo_tuner* tuner, size_t limits, const double* low,
                                    const double* high) {
  return set_machine(tuner, [&](MachineOptions& machine) {
    check_limit_count(limits);
    machine.limits.clear();
    for (Size i = 0; i < limits; ++i) {
      machine.limits.emplace_back(given("low", low)[i], given("high", high)[i]);
    }
  });
}

quadrabo_status quadrabo_set_safe(quadrabo_tuner* tuner, int safe) {
  return set_machine(tuner, [&](MachineOptions& machine) { machine.safe = safe; });
}

quadrabo_status quadrabo_set_drift(quadrabo_tuner* tuner, int drift) {
  return set_machine(tuner, [&](MachineOptions& machine) {
    if (drift < QUADRABO_DRIFT_NONE || drift > QUADRABO_DRIFT_TIME) {
      refuse("drift is ", drift, "; expected QUADRABO_DRIFT_NONE, _STEPS or _TIME");
    }
    machine.drift = static_cast<Drift>(drift);
  });
}

quadrabo_status quadrabo_set_refit(quadrabo_tuner* tuner, int refit) {
  return set_machine(tuner, [&](MachineOptions& machine) {
    if (refit != QUADRABO_REFIT_INLINE && refit != QUADRABO_REFIT_BACKGROUND) {
      refuse("refit is ", refit, "; expected QUADRABO_REFIT_INLINE or _BACKGROUND");
    }
    machine.refit = static_cast<Refit>(refit);
  });
}

quadrabo_status quadrabo_add_prior(quadrabo_tuner* tuner, size_t count, const double* settings,
                                   const double* values, const double* readings) {
  return set_options(tuner, [&](JointOptions& options, MachineOptions& machine) {
    if (count < 1 || count > most_source_rows) {
      refuse("the prior has ", count, " rows; expected 1 to ", most_source_rows);
    }
    given("settings", settings), given("values", values);
    options.priors.push_back(
        {{settings, settings + count * options.bounds.size()},
         {values, values + count},
         {readings, readings + (readings ? count * machine.limits.size() : 0)}});
  });
}

quadrabo_status quadrabo_trust(const quadrabo_tuner* tuner, double* trust) {
  return guarded(
      [&] { std::ranges::copy(given("tuner", tuner)->tuner.trust(), given("trust", trust)); });
}

quadrabo_status quadrabo_set_time(quadrabo_tuner* tuner, double seconds) {
  return guarded([&] {
    given("tuner", tuner)->tuner.set_time(seconds);
    tuner->started = true;
  });
}

quadrabo_status quadrabo_ask(quadrabo_tuner* tuner, double* x) {
  return guarded([&] {
    given("x", x);
    std::ranges::copy(given("tuner", tuner)->tuner.ask(), x);
    tuner->started = true;
  });
}

quadrabo_status quadrabo_tell(quadrabo_tuner* tuner, const double* x, double value) {
  return guarded([&] {
    if (!given("tuner", tuner)->machine.limits.empty() && std::isfinite(value)) {
      refuse(
          "the tuner has limits, so a measurement needs its readings, one per limit; use "
          "quadrabo_tell_readings");
    }
    x ? tuner->tuner.tell({x, tuner->options.bounds.size()}, value) : tuner->tuner.tell(value);
    tuner->started = true;
  });
}

quadrabo_status quadrabo_tell_readings(quadrabo_tuner* tuner, const double* x, double value,
                                       const double* readings) {
  return guarded([&] {
    const Size limits = given("tuner", tuner)->machine.limits.size();
    tuner->tuner.tell_readings(value, {limits ? given("readings", readings) : nullptr, limits},
                               {x, x ? tuner->options.bounds.size() : 0});
    tuner->started = true;
  });
}

quadrabo_status quadrabo_recommend(quadrabo_tuner* tuner, double* x) {
  return guarded([&] {
    given("x", x);
    std::ranges::copy(given("tuner", tuner)->tuner.recommend(), x);
  });
}

quadrabo_status quadrabo_best(const quadrabo_tuner* tuner, double* x, double* value) {
  return guarded([&] {
    const Trial* best = given("tuner", tuner)->tuner.best();
    given("x", x);
    given("value", value);
    if (!best)
      refuse("no measurement within the bounds has succeeded",
             tuner->machine.limits.empty() ? "" : " and kept every limit", " yet");
    std::ranges::copy(best->x, x);
    *value = best->value;
  });
}
