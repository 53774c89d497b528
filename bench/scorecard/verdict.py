"""Compares two runs on the seeds that both have."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

# By problem and seed: the score, the share of unsafe steps, and the CPU seconds per step.
# None stands for what does not apply, and for all three if the run raised an exception.
Run = Mapping[str, Mapping[str, list[float | None]]]
SCORE, UNSAFE, SECONDS = range(3)
FALSE_MARKS = 0.05  # the chance that equal builds get a mark in any of the rows of one kind
LEAST_EFFECT = 0.02  # in the log of a score
LOSS = 10  # an exception scores this many times the problem's worst score
HEADER = ["", "Seeds", "Old", "New", "New / old", "Interval", "Verdict", "Unsafe", "Time"]


class Effect(NamedTuple):
    mean: float
    low: float
    high: float


def effect(differences: list[NDArray[Any]], level: float) -> Effect:
    """The mean of the problems' mean differences, with Welch's interval."""
    mean = np.mean([each.mean() for each in differences])
    sizes = np.array([len(each) for each in differences])
    if sizes.min() < 2:
        return Effect(mean, -np.inf, np.inf)
    parts = np.array([each.var(ddof=1) for each in differences]) / sizes
    freedom = parts.sum() ** 2 / np.sum(parts**2 / (sizes - 1)) if parts.any() else 1
    half = stats.t.isf(level / 2, freedom) * np.sqrt(parts.sum()) / len(parts)
    return Effect(mean, mean - half, mean + half)


def paired(old: Run, new: Run, name: str) -> NDArray[Any]:
    """Its axes are the build (old, new), the seed, and the figure. None becomes NaN."""
    seeds = [seed for seed in new[name] if seed in old.get(name, ())]
    figures = [[run[name][seed] for seed in seeds] for run in (old, new)]
    return np.array(figures, float).reshape(2, len(seeds), 3)


def log_ratios(pairs: NDArray[Any], floor: float) -> NDArray[Any]:
    scores = np.maximum(pairs[..., SCORE], floor)
    logs = np.log(np.nan_to_num(scores, nan=LOSS * np.nanmax(scores, initial=floor)))
    return logs[1] - logs[0]


def row(old: Run, new: Run, floors: Mapping[str, float], level: float) -> list[str]:
    """The cells after the name, for one problem or several. Each problem counts the same."""
    pairs = {name: each for name in floors if (each := paired(old, new, name)).size}
    own = {name: np.array([*new[name].values()], float) for name in floors}
    raised = sum(int(np.isnan(each[:, SCORE]).sum()) for each in own.values())
    marks = [f"{raised} raised"] * bool(raised)

    def median(scores: Mapping[str, NDArray[Any]]) -> str:
        """For several problems, the geometric mean of their medians."""
        medians = [np.median(np.nan_to_num(each, nan=np.inf)) for each in scores.values()]
        if len(floors) == 1:
            return f"{medians[0]:.3g}"
        return f"{stats.gmean(np.maximum(medians, [floors[name] for name in scores])):.3g}"

    if not pairs:
        every, scores = np.vstack([*own.values()]), {n: a[:, SCORE] for n, a in own.items()}
        shares = every[np.isfinite(every[:, UNSAFE]), UNSAFE]
        unsafe = f"{shares.mean():.2%}" if shares.size else ""
        return [str(len(every)), "", median(scores), "", "", ", ".join(marks), unsafe, ""]

    found = effect([log_ratios(each, floors[name]) for name, each in pairs.items()], level)
    both = np.concatenate([*pairs.values()], axis=1)
    lost = np.isnan(both[..., SCORE])
    unsafe, less_safe = "", False
    if (shares := both[:, np.isfinite(both[..., UNSAFE]).all(axis=0), UNSAFE]).size:
        unsafe = "{:.2%} to {:.2%}".format(*shares.mean(axis=1))
        less_safe = effect([shares[1] - shares[0]], level).low > 0
    if less_safe or lost[1].sum() > lost[0].sum() or (found.low > 0 and found.mean > LEAST_EFFECT):
        marks = ["worse", *marks, *["less safe"] * bool(less_safe)]
    elif found.high < 0 and found.mean < -LEAST_EFFECT:
        marks = ["better", *marks]
    seconds = both[:, ~lost.any(axis=0), SECONDS]
    unpaired = sum(map(len, own.values())) - both.shape[1]
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp(found)
    return [
        f"{both.shape[1]}" + f" (+{unpaired})" * bool(unpaired),
        *(median({name: each[i, :, SCORE] for name, each in pairs.items()}) for i in (0, 1)),
        f"{ratio:.2f}",
        f"{low:.2g} to {high:.3g}",
        ", ".join(marks),
        unsafe,
        f"{stats.gmean(seconds[1] / seconds[0]):.2f}" if seconds.size else "",
    ]


def compare(old: Run, new: Run, families: Mapping[str, Mapping[str, float]]) -> tuple[str, bool]:
    """The table, and whether a family is worse. `families` has each problem's floor.

    The intervals hold for all problems at once, and for all families at once (Bonferroni).
    """
    rows, worse, count = [HEADER], False, sum(map(len, families.values()))
    for family, floors in families.items():
        rows.append([family.upper(), *row(old, new, floors, FALSE_MARKS / len(families))])
        worse |= "worse" in rows[-1][HEADER.index("Verdict")]
        rows += [[f"  {n}", *row(old, new, {n: floors[n]}, FALSE_MARKS / count)] for n in floors]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, each, widths)).rstrip() for each in rows), worse
