"""Random combinations of options, in which every setting that comes out must be legal."""

import pickle
import warnings

import numpy as np
import pytest
from support.rates import OPTIONS

import quadrabo as qb

X0 = {"a": 0.2, "n": 4, "codec": "none", "level": 3, "phase": 170.0}
STEPS = {"a": 0.3, "n": 3, "level": 4, "phase": 50}
RULES = ["n * level <= 40", "not (codec == 'lz4' and n > 6)", "a * n < 5.5"]
ALL_RULES = compile(" and ".join(RULES), "rules", "eval")


def is_legal(x):
    return eval(ALL_RULES, {}, x)


def gap(knob, first, second):
    apart = abs(first[knob] - second[knob])
    return min(apart, 360 - apart) if knob == "phase" else apart


def measure(x):
    value = (x["a"] - 0.7) ** 2 - np.cos(np.radians(x["phase"] + 120)) - 0.1 * x["n"]
    return {"value": value - 0.05 * x["level"] * (x["codec"] == "zstd"), "heat": x["a"] + x["n"]}


def random_x(rng):
    return {
        "a": round(rng.random(), 2),
        "n": int(rng.integers(1, 13)),
        "codec": str(rng.choice(["none", "lz4", "zstd"])),
        "level": int(rng.integers(1, 10)),
        "phase": 10.0 * rng.integers(-18, 18),
    }


def combination(rng):
    def some(chance=0.35):
        return rng.random() < chance

    space = {
        "a": qb.Real(0, 1, step=0.01 if some() else None),
        "n": qb.Integer(1, 12),
        "codec": qb.Choice(["none", "lz4", "zstd"], descriptors=[0, 1, 3] if some() else None),
        "level": qb.Integer(1, 9),
        "phase": qb.Real(-180, 180, periodic=True, step=10 if some() else None),
    } | ({"room": qb.Context(0, 1)} if some(0.2) else {})
    offered = {
        "rules": some(0.7) and (RULES if some(0.7) else [is_legal]),
        "when": some() and {"level": "codec == 'zstd'"},
        "candidates": some() and [X0, X0 | {"a": 0.3}, *(random_x(rng) for _ in range(1500))],
        "max_changes": some() and int(rng.integers(1, 5)),
        "prior": some(0.25) and qb.Simulator(measure, calls=20),
        "max_step": some(0.5) and STEPS,
        "linear_constraints": some(0.2) and [({"a": 4, "n": 1}, "<=", 11)],
        "move_cost": some(0.2) and {"a": 0.1, "phase": 0.001},
        "limits": some() and {"heat": (None, 9)},
    }
    modes = [{"safe": True, "limits": {"heat": (None, 9)}}, {"drift": "steps"}, {}, {}, {}]
    modes += [{"objectives": {"value": "minimize", "heat": "minimize"}}, {"targets": {"heat": 7}}]
    options = {name: item for name, item in offered.items() if item} | rng.choice(modes)
    if "objectives" in options:
        options.pop("move_cost", None)
    return space, options


def check(options, x, before=None):
    x = {knob: x[knob] for knob in X0}
    assert -180 <= x["phase"] <= 180
    assert "rules" not in options or is_legal(x)
    assert "linear_constraints" not in options or 4 * x["a"] + x["n"] <= 11 + 1e-9
    assert sum(x[knob] != X0[knob] for knob in X0) <= options.get("max_changes", 5)
    is_resting = "when" in options and x["codec"] != "zstd"
    assert not is_resting or x["level"] == X0["level"]
    if "candidates" in options:
        rest = {"level": X0["level"]} if is_resting else {}
        assert any(row | rest == x for row in options["candidates"])
    if before and "max_step" in options:
        assert all(gap(knob, x, before) <= limit + 1e-9 for knob, limit in STEPS.items())


@pytest.mark.parametrize("case", range(24))
def test_suggestions_recommendations_and_routes_are_legal(case, tmp_path):
    warnings.simplefilter("ignore")  # of options that weaken each other
    rng = np.random.default_rng([OPTIONS["first_seed"], case])
    space, options = combination(rng)
    storage = tmp_path / "run.db" if case % 3 == 0 else None
    optimizer = qb.Optimizer(space, x0=X0, seed=case, storage=storage, threads=1, **options)
    code = {"rules": is_legal} if options.get("rules") == [is_legal] else {}
    context, here = {"room": 0.5} if "room" in space else None, X0
    for size in (1, 1, 4, 3, 4, 1, 1, 3):
        same = ["phase"] if size == 3 else None
        for trial in (batch := optimizer.ask_batch(size, context, same=same)):
            check(options, trial.x, here)
            assert not same or trial.x["phase"] == batch[0].x["phase"]
            here = trial.x
            optimizer.tell(trial, measure(trial.x))
        if storage:
            optimizer = qb.Optimizer.load(storage, threads=1, **code)

    check(options, answer := optimizer.recommend(context).x)
    try:
        route = optimizer.route(answer)
    except ValueError as error:  # a sparse list may have no way there
        assert "candidates" in options and "no route" in str(error)
        route = []
    for x in route:
        check(options, x, here)
        here = x
    if not storage:
        twin = pickle.loads(pickle.dumps(optimizer))
        assert twin.ask(context).x == optimizer.ask(context).x
