"""Measuring one trial several times, and making one result of that."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._record import reports
from .._record.history import History
from .._record.rows import CONSTRAINT, READING, SD, Key
from .._record.told import NO_VALUE, numbers_told
from .._util import checks

Reply = dict[str, Any]  # one measurement, as the arguments of `tell`


@dataclass(frozen=True)
class Repeats:
    """It holds plain data alone, because `collect` may run in another process."""

    count: int
    sources: list[str]
    limits: dict[str, tuple[float, float]]
    safe: bool

    def collect(self, measure: Callable[[int], Reply]) -> list[Reply]:
        """Stops at a failure, and in a safe run at a violation, so as not to stay there."""
        replies = [measure(0)]
        while len(replies) < self.count and self._may_stay(replies[-1]):
            replies.append(measure(len(replies)))
        return replies

    def merged(self, history: History, replies: list[Reply]) -> Reply:
        """Each number's mean, and for a reading the standard deviation of that mean."""
        if len(replies) == 1:
            return replies[0]
        each = [
            numbers_told(history, r["value"], r.get("sd"), r.get("constraints")) for r in replies
        ]
        (last, failed, _), told = each[-1], _besides_numbers(replies)
        if failed:
            cause = replies[-1].get("reason") or NO_VALUE
            return told | {"reason": f"measurement {len(replies)} of {self.count} failed: {cause}"}

        merged: dict[str, dict[str, float | None]] = {READING: {}, SD: {}, CONSTRAINT: {}}
        for kind, name in {key: 0 for numbers, _, _ in each for key in numbers if key[0] != SD}:
            rows = [n for n, _, _ in each if not math.isnan(n.get((kind, name), math.nan))]
            if self._breaks((kind, name), last.get((kind, name), math.nan)):
                rows = [last]  # a mean could hide it
            values = [row[kind, name] for row in rows]
            merged[kind][name] = _mean(values) if rows else None
            if kind == READING and rows:
                merged[SD][name] = _sd_of_mean(values, [row.get((SD, name)) for row in rows])
        given = [r.get("note") or note for r, (_, _, note) in zip(replies, each, strict=True)]
        notes = [checks.text("note", note, reports.MAX_TEXT) for note in given if note]
        return told | {
            "value": merged[READING],
            "sd": {name: sd for name, sd in merged[SD].items() if sd is not None},
            "constraints": merged[CONSTRAINT],
            "note": "; ".join(dict.fromkeys(notes))[: reports.MAX_TEXT] or None,
        }

    def _may_stay(self, reply: Reply) -> bool:
        value = reply["value"]
        try:
            readings = dict(value) if reports.is_named(value) else {self.sources[0]: float(value)}
            numbers = {(READING, name): each for name, each in readings.items()}
            numbers |= {(CONSTRAINT, n): c for n, c in (reply.get("constraints") or {}).items()}
            for name in (*self.sources, *self.limits):
                if isinstance(pair := numbers[READING, name], tuple | list):
                    numbers[READING, name] = pair[0]
            sources = [numbers[READING, name] for name in self.sources]
            return all(each is None or math.isfinite(each) for each in sources) and not any(
                self._breaks(key, number) for key, number in numbers.items() if number is not None
            )
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
            return False  # it has failed, or `tell` will say what is wrong with it

    def _breaks(self, key: Key, number: float) -> bool:
        kind, name = key
        if not self.safe or (kind == READING and name not in self.limits):
            return False
        low, high = self.limits[name] if kind == READING else (-math.inf, 0.0)
        return bool(number < low or number > high)


def _besides_numbers(replies: list[Reply]) -> Reply:
    """The latest read-back, the sum of the costs, and the middle of the times."""
    given = {key: [r[key] for r in replies if r.get(key) is not None] for r in replies for key in r}
    told = dict(replies[-1])
    told |= {key: given[key][-1] for key in ("x", "pivot_cost", "reason") if given.get(key)}
    if costs := given.get("cost"):
        told["cost"] = sum(checks.finite("cost", cost, 0) for cost in costs)
    if times := given.get("time"):
        told["time"] = _mean([reports.time(time) for time in times])
    return told


def _mean(values: list[float]) -> float:
    infinite = [value for value in values if math.isinf(value)]
    return infinite[-1] if infinite else float(statistics.mean(values))


def _sd_of_mean(values: list[float], stated: list[float | None]) -> float | None:
    """From the scatter, or from the sds that came with the values if those give more."""
    sds = []
    if len(values) > 1 and all(map(math.isfinite, values)):
        sds.append(
            2 * statistics.stdev(value / 2 for value in values)
        )  # the halves cannot overflow
    if known := [sd for sd in stated if sd is not None and not math.isnan(sd)]:
        sds.append(math.hypot(*known) / math.sqrt(len(known)))
    return min(max(sds) / math.sqrt(len(values)), reports.MAX_SD) if sds else None
