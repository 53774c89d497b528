"""Rows that name no trial: which of them the campaign has already.

A sheet that has grown repeats the rows of its earlier imports, whereas a replicate is a further
experiment. Values alone cannot tell them apart. So the trials that one call recorded are judged
together: a table that repeats them has most of them, and one that replicates them does not.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._record.history import History
from .._record.rows import FAILED, PENDING, READING
from .._util.checks import Array
from ._table import Table

NO_CHANCE = 3  # so many equal results show that a table repeats a batch, whatever it lacks of it
_ANY = "any"


class Mark(NamedTuple):
    """What a row and a trial are compared by."""

    setting: bytes
    results: bytes
    time: float | None  # if it is known


class Pairs(NamedTuple):
    """By trial, the place of its row."""

    equal: dict[int, int]
    changed: dict[int, int]  # the setting and the time agree, but not the results


class Repeats:
    """Compares these rows with the finished trials, other than those that are `named` by id."""

    def __init__(self, table: Table, places: list[int], history: History, named: set[int]) -> None:
        keys, rows = [(READING, name) for name in history.goals.named], history.rows
        given = np.column_stack([table.numbers[each][places] for each in keys])
        failed = (np.array(table.states) == "failed") | table.failed | ~table.measured
        given[failed[places]] = np.nan
        self._places: dict[tuple[object, ...], list[int]] = defaultdict(list)
        marks = _marks(table.settings[places], given, table.times[places])
        for place, mark in zip(places, marks, strict=True):
            for results in (mark.results, _ANY):
                for time in (mark.time, _ANY):
                    self._places[mark.setting, results, time].append(place)

        ids = np.setdiff1d(np.flatnonzero(rows["state"] != PENDING), list(named))
        recorded, times = history.table(keys, ids), rows["time"][ids]
        recorded[rows["state"][ids] == FAILED] = np.nan
        # Trials that came with no time share the clock's reading at their import.
        _, which, counts = np.unique(times, return_inverse=True, return_counts=True)
        times = np.where((counts[which] > 1) & (times % 1 != 0), np.nan, times)
        self._unfinished = set(ids[~np.isfinite(recorded).all(axis=1)].tolist())
        self._observed = set(ids[~rows["asked"][ids].astype(bool)].tolist())
        self._sizes = Counter(rows["revision"][ids].tolist())
        self._marks: dict[int, Mark] = {}
        self._batches: dict[int, list[int]] = defaultdict(list)
        marks = _marks(rows["setting"][ids], recorded, times)
        for trial_id, mark in zip(ids.tolist(), marks, strict=True):
            if (mark.setting, _ANY, _ANY) in self._places:
                self._marks[trial_id] = mark
                self._batches[int(rows["revision"][trial_id])].append(trial_id)

    def equal(self) -> dict[int, int]:
        """By trial, the place of a row that equals it."""
        return self._pair(list(self._marks), []).equal

    def repeated(self) -> tuple[dict[int, int], bool]:
        """The same for the batches that the table repeats, and whether that is beyond doubt."""
        trials, whole, sure = list[int](), list[int](), False
        for revision, batch in self._batches.items():
            equal, changed = self._pair(batch, batch)
            results = len(equal.keys() - self._unfinished)
            corrected = len(changed.keys() - self._unfinished)
            most = 2 * (len(equal) + len(changed)) > self._sizes[revision]
            if equal and results >= corrected and (most or results >= NO_CHANCE):
                trials += batch
                whole += batch * most
                sure |= results > 1
        others = self._observed.intersection(self._marks).difference(trials) if sure else set()
        equal, changed = self._pair(sorted(trials), sorted(whole) + sorted(others))
        # A sheet grows at its end, so a row above a repeated one is an old one, corrected.
        last = max(equal.values(), default=0)
        return equal | {t: p for t, p in changed.items() if t not in others or p < last}, sure

    def _pair(self, trials: list[int], changeable: list[int]) -> Pairs:
        """In the order of both, so that a row beyond the recorded count is left as a new one."""
        pairs, taken = Pairs({}, {}), set[int]()
        queues: dict[tuple[object, ...], Iterator[int]] = {}
        for found, each in ((pairs.equal, trials), (pairs.changed, changeable)):
            for trial_id in (trial_id for trial_id in each if trial_id not in pairs.equal):
                setting, results, time = self._marks[trial_id]
                for when in (_ANY,) if time is None else (time, None):
                    key = (setting, results if found is pairs.equal else _ANY, when)
                    queue = queues.setdefault(key, iter(self._places.get(key, ())))
                    if (place := next((p for p in queue if p not in taken), None)) is not None:
                        found[trial_id] = place
                        taken.add(place)
                        break
        return pairs


def _marks(settings: Array, results: Array, times: Array) -> Iterator[Mark]:
    results = np.where(np.isfinite(results), results + 0.0, np.inf)  # adding 0 makes -0 into 0
    for setting, row, time in zip(settings + 0.0, results, times.tolist(), strict=True):
        yield Mark(setting.tobytes(), row.tobytes(), time if time == time else None)
