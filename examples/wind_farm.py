"""Tunes the yaw angles of 16 wind turbines from 200 noisy measurements of the farm's power."""

import numpy as np
from matplotlib.figure import Figure

import quadrabo as qb
from quadrabo.problems import wind_farm

PLOT = "wind_farm.png"

farm = wind_farm()  # its function is minus the power
measure = farm.noisy(seed=0)
print(f"quadrabo {qb.__version__}, running on {qb.build_info()['instruction_set']}")

result = qb.maximize(lambda yaw: -measure(yaw), farm.bounds, budget=200, seed=0, progress=True)

before, after = -farm.function(np.zeros(16)), -farm.function(result.x)
print(f"Power before: {before:.2f} MW")
print(f"Power after:  {after:.2f} MW ({after / before - 1:+.0%})")
print("Yaw angles in degrees; the wind comes from the left:")
for row in result.x.reshape(4, 4).T[::-1]:
    print("".join(f"{angle:8.1f}" for angle in row))

figure = Figure(figsize=(7, 4), layout="constrained")
axes = figure.subplots()
steps = np.arange(1, len(result.objectives) + 1)
axes.plot(steps, result.objectives, ".", color="0.6", label="measured")
axes.plot(steps, np.maximum.accumulate(result.objectives), label="best so far")
axes.axhline(before, color="0.3", linestyle=":", label="unyawed")
axes.set(xlabel="measurement", ylabel="farm power (MW)")
axes.legend(loc="lower right")
figure.savefig(PLOT, dpi=120)
print(f"Saved the convergence plot to {PLOT}")
