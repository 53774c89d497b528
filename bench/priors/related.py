"""A table of bench.systems, with rows of another of its tasks as the prior."""

import warnings
from typing import Any

import numpy as np

from bench.common.records import Record
from bench.systems import methods, tables
from bench.systems.tables import EARLY, LATE, Array, System

ROWS, DECOYS = 100, 3


def related(system: System, seed: int) -> tuple[Any, Array]:
    """Random rows that did not fail in the task before this seed's, and their values there."""
    values = system.values(seed - 1)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~np.isnan(values)))[:ROWS]
    return rows, values[rows]


def quadrabo(system: System, kind: str, seed: int) -> Record:
    """`kind` is "cold", "related", "shuffled", "negated" or "several"."""
    rows, values = related(system, seed)
    rng, helpful = np.random.default_rng([seed, 2]), seed % (DECOYS + 1)
    decoys = [rng.permutation(values) for _ in range(DECOYS)]
    readings = {
        "cold": [],
        "related": [values],
        "shuffled": decoys[:1],
        "negated": [-values],
        "several": [*decoys[:helpful], values, *decoys[helpful:]],
    }[kind]
    settings = {knob: column[rows] for knob, column in system.columns.items()}
    sources = [settings | {"value": each} for each in readings]
    steps = EARLY[-1] if kind in ("related", "several") else LATE[-1]
    optimizer, measured = methods.campaign(system, seed, steps, prior=sources or None)
    record = scores(system.values(seed), measured)
    if kind == "several":
        trust = list(optimizer.summary().trust)
        record["found"] = bool(trust.pop(helpful) > max(trust))
    return record


def scores(values: Array, rows: list[int]) -> Record:
    reached = {"early": EARLY} | ({"late": LATE} if len(rows) >= LATE[-1] else {})
    return {key: round(tables.score(values, rows, after), 4) for key, after in reached.items()}


def encoded(system: System) -> Array:
    """Ranks from 0 to 1, and one column for each value of a choice that has more than two."""
    columns = []
    for (knob, levels), ranks in zip(system.levels.items(), system.ranks.T, strict=True):
        if knob in system.choices and len(levels) > 2:
            columns += [ranks == rank for rank in range(len(levels))]
        else:
            columns.append(ranks / max(len(levels) - 1, 1))
    return np.array(columns, float).T


def botorch(system: System, kind: str, seed: int) -> Record:
    """Log expected improvement on a MultiTaskGP, over all rows that are not yet measured.

    It starts with the source's two best rows. Each task's values are standardised on their own, and
    each fit starts from the last.
    """
    import torch
    from botorch.acquisition import LogExpectedImprovement
    from botorch.models import MultiTaskGP
    from botorch.optim.fit import fit_gpytorch_mll_scipy
    from gpytorch.mlls import ExactMarginalLogLikelihood

    def standardised(values: Any) -> Array:
        return np.asarray((np.mean(values) - values) / (np.std(values) or 1))  # higher is better

    torch.manual_seed(seed)
    points, values = encoded(system), system.values(seed)
    known, known_values = related(system, seed)
    rows, parameters = known[np.argsort(known_values)[:2]].tolist(), {}
    with warnings.catch_warnings(action="ignore"):
        while len(rows) < EARLY[-1]:
            worst = np.nan_to_num(np.fmax.reduce(values[rows]))
            today = standardised(np.nan_to_num(values[rows], nan=worst))
            tasks = np.repeat([0, 1], [len(known), len(rows)])
            model = MultiTaskGP(
                torch.tensor(np.column_stack([points[[*known, *rows]], tasks])),
                torch.tensor(np.append(standardised(known_values), today))[:, None],
                task_feature=-1,
                output_tasks=[1],
                outcome_transform=None,
            )
            model.load_state_dict(parameters, strict=False)
            likelihood = ExactMarginalLogLikelihood(model.likelihood, model)
            fit_gpytorch_mll_scipy(likelihood, options={"maxiter": 100})
            parameters = dict(model.named_parameters())
            acquisition = LogExpectedImprovement(model.eval(), today.max())
            with torch.no_grad():
                chunks = torch.tensor(points)[:, None].split(512)
                worth = torch.cat([acquisition(chunk) for chunk in chunks])
            worth[rows] = -torch.inf
            rows.append(int(worth.argmax()))
    return scores(values, rows)
