"""The campaigns that releases have stored. Between them they use every knob, policy and option."""

import numpy as np
from quadrabo.policies._policy import Policy  # where 79e002e had it

import quadrabo as qb
from quadrabo import policies

MIXED = {
    "quad": (-2, 2),
    "gain": qb.Real(1e-4, 1, log=True),
    "bias": qb.Real(0, 1, step=0.05),
    "taps": qb.Integer(1, 9, step=2),
    "depth": qb.Integer(1, 1000, log=True),
    "mode": qb.Choice(["=fast", ("slow", 2), None, True, 2.5]),
    "rf": (30, 30),
    "room": qb.Context(15, 30),
}
START = {"quad": 0, "gain": 0.01, "bias": 0.5, "taps": 3, "depth": 10, "mode": None, "rf": 30}
BOX = [(-1, 2), (0, 10), (-5, 5)]


def distance(new, old):
    return float(np.abs(new - old).sum())


class Own(Policy):
    """A policy as a user may have written it."""

    def _choose(self, step):
        if step.number % 3 == 0:
            return step.lower + step.rng.random(step.space.dim) * (step.upper - step.lower)
        assert step.model.size and len(step.starts(2)) and step.position is not None
        return (step.thompson(1.0, cost_weight=0.5) + step.here) / 2


# Options that are code are given again on reopening.
CODE = {"own_code": {"policy": Own(), "move_cost": distance}}
CASES = {
    "mixed": (MIXED, {
        "direction": "maximize", "budget": 60, "x0": START, "move_cost": {"quad": 0.1},
        "move_charge": {"mode": 0.5}, "max_step": {"quad": 0.5, "bias": 0.1, "gain": np.inf},
        "linear_constraints": [({"quad": 1, "bias": 2}, "<=", 2.5)],
        "initial_groups": [["quad", "bias"]], "memory": 40,
    }),
    "thompson": (BOX, {
        "policy": policies.Thompson(policies.Schedule(form="qff")), "noise": 0.1, "threads": 1,
        "features": qb.FourierFeatures(qb.SquaredExponential(0.4, 9), 3, [[0, 1], [2]], tol=1e-3),
    }),
    "ucb": (BOX, {
        "policy": policies.UCB(3), "kernel": qb.Matern(1.5, (0.3, 0.4, 0.5)),
        "groups": [[0, 1], [2]], "remainder": True,
    }),
    "greedy": (BOX, {"policy": "greedy_search", "x0": [0, 0, 0], "move_cost": "observed"}),
    "alternating": (BOX, {
        "policy": policies.AlternatingSearch(eta=1.5), "x0": [0, 0, 0], "move_cost": "observed",
    }),
    "grid": ([qb.Integer(0, 9), qb.Choice([0.5, 1, 2]), qb.Real(0, 1, step=0.25)], {"noise": 0}),
    "own_code": (BOX, {"x0": [0, 0, 0], **CODE["own_code"]}),
}  # fmt: skip


def objective(x):
    numbers = [x["quad"], x["bias"], x["taps"]] if isinstance(x, dict) else x
    return float(np.sum((np.asarray(numbers) - 1) ** 2))


def context(name):
    return {"room": 21.5} if name == "mixed" else None


def finish(name, optimizer, trial, failed=False):
    told = {}
    if name == "mixed":
        told = {"constraints": {"heat": trial.x["quad"] - 1}, "x": {"rf": 30.001}}
    if CASES[name][1].get("move_cost") == "observed":
        told = {"cost": 0.25, "pivot_cost": None if trial.pivot is None else 0.5}
    optimizer.tell(trial.id, None if failed else objective(trial.x), **told)


def listed(trials):
    """In the form that JSON gives back."""

    def plain(x):
        return x and repr(x) if isinstance(x, dict | None) else x.tolist()

    return [
        [t.id, t.state, t.value, t.cost, plain(t.x), t.constraints, plain(t.pivot)] for t in trials
    ]
