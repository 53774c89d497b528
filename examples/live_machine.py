"""Tunes a simulated beam line from its present setting without tripping it, and plots the run."""

import matplotlib.pyplot as plt
import numpy as np

import quadrabo as qb

LOSS_LIMIT, STEPS = 50, 150
PRESENT = {"H1": 0.4, "H2": -1.1, "H3": 0.2, "H4": 0.9, "V1": -0.3, "V2": 0.6}  # in A
BEST = np.array([1.3, -1.8, -0.4, 1.5, 0.6, 0.0])  # which the optimiser is not told

rng = np.random.default_rng(0)
optics = np.eye(6) + 0.3 * rng.standard_normal((6, 6))  # each magnet moves the beam everywhere


def measure(currents):
    """The pulse energy peaks narrowly. The losses soar as the beam nears the wall."""
    orbit = optics @ (np.array(list(currents.values())) - BEST)
    energy = 2 * np.exp(-orbit @ orbit / 1.8)
    loss = 4 + 10 * np.sum(np.exp(3 * (np.abs(orbit) - 1.2)))
    return {"energy": energy + rng.normal(0, 0.01 + 0.03 * energy), "loss": loss + rng.normal()}


optimizer = qb.Optimizer(
    dict.fromkeys(PRESENT, (-5, 5)),
    objectives={"energy": "maximize"},
    limits={"loss": (None, LOSS_LIMIT)},
    x0=PRESENT,
    safe=True,
    max_step=0.5,
    budget=STEPS,
    seed=0,
)
for _ in range(STEPS):
    trial = optimizer.ask()
    optimizer.tell(trial, measure(trial.x))
print(optimizer.recommend())

trials = optimizer.trials
figure, (top, middle, bottom) = plt.subplots(3, sharex=True, figsize=(8, 6.5), layout="constrained")
top.plot([trial.readings["energy"] for trial in trials], ".")
top.set(ylabel="Pulse energy (mJ)")
middle.plot([trial.readings["loss"] for trial in trials], ".")
middle.axhline(LOSS_LIMIT, color="tab:red", label="Limit")
middle.set(ylabel="Beam loss", ylim=(0, 1.2 * LOSS_LIMIT))
middle.legend(loc="center right")
for name in PRESENT:
    bottom.plot([trial.x[name] for trial in trials], label=name, linewidth=1)
bottom.set(xlabel="Measurement", ylabel="Current (A)")
bottom.legend(loc="upper left", bbox_to_anchor=(1, 1))
figure.savefig("live_machine.png", dpi=100)
print("Saved live_machine.png")
