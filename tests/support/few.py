"""A system with eight knobs of mixed kinds, of which three matter."""

import numpy as np

import quadrabo as qb

SPACE = {
    "a": (0, 1),
    "b": qb.Integer(0, 10),
    "mode": qb.Choice(["slow", "fast", "quick", "broken"]),
    "c": (0, 1),
    "d": (0, 1),
    "e": qb.Integer(0, 10),
    "f": qb.Choice([False, True]),
    "g": (0, 1),
}
X0 = {"a": 0.3, "b": 2, "mode": "slow", "c": 0.5, "d": 0.5, "e": 5, "f": False, "g": 0.5}
MODES = {"slow": 0.15, "fast": 0, "quick": 0.005, "broken": 0.5}


def loss(x):
    """It is 1 at X0 and 0 at best. The parts of a, b and mode are 0.55, 0.3 and 0.15."""
    return 0.55 * ((x["a"] - 0.8) / 0.5) ** 2 + 0.3 * ((x["b"] - 7) / 5) ** 2 + MODES[x["mode"]]


def noisy(function, sd, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: function(x) + sd * rng.normal()


def surveyed(measure=loss, space=SPACE, rows=70, **options):
    """An optimiser that has observed the start and random settings."""
    rng = np.random.default_rng(0)

    def draw(knob):
        if isinstance(knob, qb.Choice):
            return knob.values[rng.integers(len(knob.values))]
        if isinstance(knob, qb.Integer):
            return int(rng.integers(knob.low, knob.high + 1))
        return rng.uniform(*knob) if isinstance(knob, tuple) else rng.uniform(knob.low, knob.high)

    xs = [{name: draw(knob) for name, knob in space.items()} for _ in range(rows)]
    xs[0] |= X0
    values = [measure(x) for x in xs]
    if isinstance(values[0], dict):
        values = {name: [each[name] for each in values] for name in values[0]}
    optimizer = qb.Optimizer(space, **{"x0": X0, "seed": 0, "threads": 1} | options)
    optimizer.observe(xs, values)
    return optimizer


def changes(x, x0=X0):
    return [name for name in x0 if x[name] != x0[name]]
