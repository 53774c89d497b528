"""Reads the tables of measured systems, and scores a run on one. docs/real-systems.md has both."""

import csv
import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
EARLY, LATE = (5, 10, 15, 20), (20, 30, 40, 50)  # the trials after which a score looks
BUDGET = LATE[-1]


@dataclass(frozen=True, eq=False)
class System:
    levels: dict[str, NDArray[Any]]  # each knob's sorted values
    choices: frozenset[str]  # the knobs with no order, or with only two values
    ranks: NDArray[np.intp]  # for each row and knob, the place of its value among the levels
    tasks: Array  # for each task and row, the value to minimise, or NaN where the run failed

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        pairs = zip(self.levels.items(), self.ranks.T, strict=True)
        return {knob: levels[ranks] for (knob, levels), ranks in pairs}

    @cached_property
    def _rows(self) -> dict[tuple[Any, ...], int]:
        settings = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return {setting: row for row, setting in enumerate(settings)}

    def row(self, x: dict[str, Any]) -> int:
        return self._rows[tuple(x[knob] for knob in self.levels)]

    def values(self, seed: int) -> Array:
        """Each seed has the next task."""
        return np.asarray(self.tasks[seed % len(self.tasks)])

    def orders(self, seed: int) -> dict[str, list[int]]:
        """The order in which each knob's levels are declared.

        That of a choice is random, or a method could profit from trying "all off" first.
        """
        rng = np.random.default_rng(seed)
        return {
            knob: (rng.permutation if knob in self.choices else np.arange)(len(levels)).tolist()
            for knob, levels in self.levels.items()
        }

    def nearest(self, ranks: Sequence[int], measured: list[int], rng: np.random.Generator) -> int:
        """The closest row that is not yet measured. Ties are broken at random."""
        apart = np.abs(self.ranks - ranks) / [max(len(v) - 1, 1) for v in self.levels.values()]
        distances = np.where([k in self.choices for k in self.levels], apart > 0, apart).sum(axis=1)
        distances[measured] = np.inf
        return int(rng.choice(np.flatnonzero(distances <= distances.min() + 1e-9)))


def names(folder: Path) -> list[str]:
    if found := sorted(path.parent.name for path in folder.glob("*/meta.json")):
        return found
    raise SystemExit(f"{folder} holds no table: none of its folders has a meta.json")


@cache
def read(folder: Path, name: str) -> System:
    """Of rows with the same setting, the first counts."""
    meta = json.loads((folder / name / "meta.json").read_text())
    path = folder / name / meta["file"]
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open(newline="") as file:
        header, *lines = csv.reader(file)
    cells = dict(zip(header, np.array(lines, object).T, strict=True))
    levels, places = {}, []
    for knob in meta["knobs"]:
        column = cells[knob] if knob in meta["unordered"] else cells[knob].astype(float)
        levels[knob], place = np.unique(column, return_inverse=True)
        places.append(place)
    ranks = np.transpose(places)
    kept = np.sort(np.unique(ranks, axis=0, return_index=True)[1])
    tasks = np.array([np.where(cells[t] == "", "nan", cells[t]) for t in meta["tasks"]], float)
    tasks *= {"minimize": 1, "maximize": -1}[meta["direction"]]
    choices = frozenset(k for k in levels if k in meta["unordered"] or len(levels[k]) == 2)
    return System(levels, choices, ranks[kept], tasks[:, kept])


def descriptors(folder: Path, name: str) -> dict[str, dict[str, list[float]]]:
    """By knob and value, from the lines of descriptors.csv: knob, value, descriptor, number."""
    found: dict[str, dict[str, list[float]]] = {}
    with (folder / name / "descriptors.csv").open(newline="") as file:
        for knob, value, _, number in sorted(csv.reader(file)):
            found.setdefault(knob, {}).setdefault(value, []).append(float(number))
    return found


def random_regret(regrets: Array, draws: int) -> float:
    """The expected least of so many regrets, drawn without replacement."""
    remaining = np.arange(len(regrets), 1, -1)
    all_missed = np.cumprod(np.maximum(1 - draws / remaining, 0))  # the best 1, 2, ... rows
    return float(all_missed @ np.diff(np.sort(regrets)))


def score(values: Array, rows: Sequence[int], after: Sequence[int]) -> float:
    """The regret of the rows measured so far, summed over `after`, over that of random search."""
    regrets = np.where(np.isnan(values), np.nanmax(values), values) - np.nanmin(values)
    ours = sum(regrets[list(rows[:count])].min() for count in after)
    return float(ours / sum(random_regret(regrets, count) for count in after))
