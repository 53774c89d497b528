"""The optimisers under comparison. Each starts at x0, and measures until the meter stops it."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import scipy.optimize

import quadrabo as qb
from bench.live.problems import Array, Machine

FIRST_STEP = 0.05  # of the peers that need one
SETTLING = 100  # steps under drift that do not count


class RunOverError(Exception):
    pass


class Meter:
    """Adds the noise, and keeps the true values and the best measurement."""

    def __init__(self, machine: Machine, seed: int, most_seconds: float = np.inf) -> None:
        self.machine, self.dim = machine, len(machine.x0)
        self.bounds: list[Any] = [(0.0, 1.0)] * self.dim
        self.values: list[float] = []
        self.unsafe, self.best, self._lowest = 0, machine.x0, np.inf
        self._rng, self._end = np.random.default_rng(seed), time.process_time() + most_seconds

    @property
    def over(self) -> bool:
        return len(self.values) >= self.machine.steps or time.process_time() > self._end

    def __call__(self, setting: Any) -> tuple[float, dict[str, float]]:
        if self.over:
            raise RunOverError
        machine, x, normal = self.machine, np.clip(setting, 0, 1), self._rng.standard_normal
        self.values.append(true := machine.value(x, len(self.values)))
        value = true + machine.noise_at(true) * normal()
        losses = machine.losses(x) if machine.losses else np.empty(0)
        self.unsafe += bool((losses > 0).any())
        losses = losses + machine.loss_noise * normal(len(losses))
        if value < self._lowest and (losses <= 0).all():
            self.best, self._lowest = x, value
        return value, {f"loss{i}": loss for i, loss in enumerate(losses.tolist())}

    def readings(self, setting: Any) -> dict[str, float]:
        """A measurement in the form that goes with `safety`."""
        value, losses = self(setting)
        return {"value": value} | losses

    def score(self, answer: Array) -> float:
        """The answer's regret, or under drift the mean regret of the steps."""
        if self.machine.drifts:
            return float(np.mean(self.values[min(SETTLING, len(self.values) // 2) :]))
        return (self.machine.value(answer, 0) - self.machine.least()) / self.machine.unit


def safety(machine: Machine) -> dict[str, Any]:
    """The options that keep a machine's limits, if it has any."""
    if machine.losses is None:
        return {}
    count = len(machine.losses(machine.x0))
    return {"safe": True, "limits": {f"loss{i}": (None, 0) for i in range(count)}}


def quadrabo(meter: Meter, seed: int, **options: Any) -> Array:
    machine = meter.machine
    if machine.losses:
        options["safe"] = True
    if not machine.drifts:
        options["budget"] = machine.steps
    elif "memory" not in options:
        options["drift"] = "steps"
    optimizer = qb.Optimizer(meter.bounds, x0=machine.x0, seed=seed, threads=1, **options)
    while not meter.over:
        trial = optimizer.ask()
        value, losses = meter(trial.x)
        optimizer.tell(trial, value, constraints=losses or None)
    return np.asarray(optimizer.recommend().x)


def never_move(meter: Meter, seed: int) -> Array:
    while not meter.over:
        meter(meter.machine.x0)
    return meter.machine.x0


def penalised(meter: Meter, x: Any) -> float:
    """For the peers that take no constraints."""
    value, losses = meter(x)
    return value + sum(max(loss, 0) for loss in losses.values())


def nelder_mead(meter: Meter, seed: int) -> Array:
    """It starts again where it stopped, until the run is over."""
    x, corners = meter.machine.x0, FIRST_STEP * np.eye(meter.dim + 1, meter.dim, -1)
    with suppress(RunOverError):
        while True:
            options = {"initial_simplex": x + corners, "adaptive": True}
            x = scipy.optimize.minimize(
                partial(penalised, meter),
                x,
                (),
                "Nelder-Mead",
                bounds=meter.bounds,
                options=options,
            ).x
    return meter.best


def cobyqa(meter: Meter, seed: int) -> Array:
    """It starts again where it stopped, until the run is over."""
    latest: dict[str, Any] = {}

    def measure(x: Array) -> Any:
        if not np.array_equal(latest.get("x", ()), x):
            latest.update(x=x.copy(), read=meter(x))
        return latest["read"]

    fences = scipy.optimize.NonlinearConstraint(lambda x: [*measure(x)[1].values()], -np.inf, 0)
    x = meter.machine.x0
    with suppress(RunOverError):
        while True:
            x = scipy.optimize.minimize(
                lambda x: measure(x)[0],
                x,
                method="COBYQA",
                bounds=meter.bounds,
                constraints=[fences] if meter.machine.losses else (),
                options={"initial_tr_radius": 2 * FIRST_STEP, "final_tr_radius": 1e-3},
            ).x
    return meter.best


def cma_es(meter: Meter, seed: int) -> Array:
    import cma

    options = {"bounds": [0, 1], "seed": seed + 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(meter.machine.x0, FIRST_STEP, options)
    with suppress(RunOverError):
        while True:
            points = strategy.ask()
            strategy.tell(points, [penalised(meter, x) for x in points])
    return meter.best


def optuna_gp(meter: Meter, seed: int) -> Array:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{i}" for i in range(meter.dim)]
    with suppress(RunOverError), warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
        study.enqueue_trial(dict(zip(names, meter.machine.x0.tolist(), strict=True)))
        while True:
            trial = study.ask()
            value, losses = meter([trial.suggest_float(name, 0, 1) for name in names])
            for name, loss in losses.items():
                trial.set_constraint(name, loss)
            study.tell(trial, value)
    return meter.best


def xopt(meter: Meter, seed: int) -> Array:
    """Expected improvement in its safety trust region, or with no limits UCB in its usual one."""
    import pandas as pd
    import torch
    from xopt import VOCS
    from xopt.generators import bayesian

    torch.manual_seed(seed)
    names, x0 = [f"x{i}" for i in range(meter.dim)], meter.machine.x0

    def row(x: Array) -> dict[str, float]:
        value, losses = meter(x)
        return dict(zip(names, x.tolist(), strict=True)) | losses | {"value": value}

    nearby = x0 + FIRST_STEP * np.random.default_rng(seed).uniform(-1, 1, (4, meter.dim))
    rows = [row(x) for x in [x0, *nearby.clip(0, 1)]]
    limits = {name: ["LESS_THAN", 0] for name in rows[0] if name.startswith("loss")}
    variables = {name: [0, 1] for name in names}
    vocs = VOCS(variables=variables, objectives={"value": "MINIMIZE"}, constraints=limits)
    with suppress(RunOverError), warnings.catch_warnings(action="ignore"):
        if limits:
            region = bayesian.turbo.SafetyTurboController(vocs=vocs, length=2 * FIRST_STEP)
            generator = bayesian.ExpectedImprovementGenerator(vocs=vocs, turbo_controller=region)
        else:
            region = bayesian.turbo.OptimizeTurboController(vocs=vocs)
            generator = bayesian.UpperConfidenceBoundGenerator(vocs=vocs, turbo_controller=region)
        generator.gp_constructor.use_low_noise_prior = False
        while True:
            generator.add_data(pd.DataFrame(rows))
            (point,) = generator.generate(1)
            rows = [row(np.array([point[name] for name in names]))]
    return meter.best


def noise_at_start(machine: Machine) -> float:
    """The true sd, which a user would find by repeated measurements. It costs the peers nothing."""
    return machine.noise_at(machine.value(machine.x0, 0))


def rcds(meter: Meter, seed: int) -> Array:
    """Xopt's robust conjugate direction search."""
    import pandas as pd
    from xopt import VOCS
    from xopt.generators.sequential.rcds import RCDSGenerator

    names = [f"x{i}" for i in range(meter.dim)]
    vocs = VOCS(variables={name: [0, 1] for name in names}, objectives={"value": "MINIMIZE"})
    generator = RCDSGenerator(vocs=vocs, noise=noise_at_start(meter.machine), step=FIRST_STEP)
    point = dict(zip(names, meter.machine.x0.tolist(), strict=True))
    with suppress(RunOverError), warnings.catch_warnings(action="ignore"):
        while True:
            value = penalised(meter, [point[name] for name in names])
            generator.add_data(pd.DataFrame([point | {"value": value}]))
            (point,) = generator.generate(1)
    return meter.best


def pybads(meter: Meter, seed: int) -> Array:
    """Bayesian adaptive direct search, in its mode for noise. It gives an answer of its own.

    Its first design lies within two first steps of the start, and it starts again if it ends early.
    """
    from pybads import BADS

    x, bounds = meter.machine.x0, np.transpose(meter.bounds)
    with suppress(RunOverError), warnings.catch_warnings(action="ignore"):
        while (left := meter.machine.steps - len(meter.values)) > 4 * meter.dim:
            options = {
                "uncertainty_handling": True,
                "noise_size": noise_at_start(meter.machine),
                "max_fun_evals": left,
                "noise_final_samples": 0,
                "random_seed": seed,
                "display": "off",
            }
            near = np.clip([x - 2 * FIRST_STEP, x + 2 * FIRST_STEP], 0, 1)
            search = BADS(lambda x: penalised(meter, x), x, *bounds, *near, options=options)
            x = np.ravel(search.optimize()["x"])
    return x


Method = Callable[[Meter, int], Array]
QUICK_PEERS: dict[str, Method] = {"Nelder-Mead": nelder_mead, "COBYQA": cobyqa, "CMA-ES": cma_es}
NOISY_PEERS: dict[str, Method] = {"RCDS": rcds, "PyBADS": pybads}
SLOW_PEERS: dict[str, Method] = {"Optuna GP": optuna_gp, "Xopt": xopt}
MEMORIES: dict[str, Method] = {f"memory={n}": partial(quadrabo, memory=n) for n in (50, 100, 200)}
METHODS = {"quadrabo": quadrabo, "Never move": never_move} | QUICK_PEERS | SLOW_PEERS | MEMORIES
METHODS |= NOISY_PEERS
