"""Tunes the wind farm when yawing wears the drives, with and without regard to that."""

import numpy as np

import quadrabo as qb
from quadrabo.problems import wind_farm

WEAR = 0.02  # per degree yawed, in MW for one step
STEPS = 200

farm = wind_farm()  # its function is minus the power
print("policy     mean power (MW)   degrees yawed   power less wear (MW)")
for policy in ("thompson", "auto"):
    measure = farm.noisy(seed=0)
    result = qb.maximize(
        lambda yaw, measure=measure: -measure(yaw),
        farm.bounds,
        budget=STEPS,
        x0=np.zeros(16),
        move_cost=WEAR,
        max_step=10,
        policy=policy,
        seed=0,
    )
    power, degrees = result.objective_sum / STEPS, result.cost_sum / WEAR
    print(f"{policy:10} {power:15.2f} {degrees:15.0f} {result.total / STEPS:22.2f}")
