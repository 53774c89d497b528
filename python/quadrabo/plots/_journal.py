"""The report's account of what people wrote and did: notes, failures, corrections and changes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.history import Event
from .._record.rows import FAILED, STATES
from .._space.labels import knob_names
from .._space.space import Space
from .._storage.encoding import remembered
from ._html import Column, heading, moment, number, paragraph, table
from ._tables import range_of

MAX_ROWS, MAX_IDS = 200, 12


def notes(view: View) -> Iterator[str]:
    ids = [each for each, note in enumerate(view.rows["note"]) if note]
    if not ids:
        return
    yield heading("Notes")
    yield from _part_shown(len(ids))
    rows = view.rows[ids := ids[-MAX_ROWS:]]
    yield table(
        [
            Column("Time", [moment(time) for time in rows["time"]], "left"),
            Column("Trial", [str(each) for each in ids]),
            Column("State", [STATES[state] for state in rows["state"]], "left"),
            Column("Note", rows["note"].tolist(), "words"),
        ]
    )


def failures(view: View) -> Iterator[str]:
    by_cause = defaultdict(list)
    for each in np.flatnonzero(view.rows["state"] == FAILED).tolist():
        by_cause[view.rows["failure"][each] or "not recorded"].append(each)
    if not by_cause:
        return
    yield heading("Failures")
    yield from _part_shown(len(by_cause))
    causes = sorted(by_cause, key=lambda cause: by_cause[cause][-1])[-MAX_ROWS:]
    trials = [
        ", ".join(map(str, ids[:MAX_IDS]))
        + f", and {len(ids) - MAX_IDS:,} more" * (len(ids) > MAX_IDS)
        for ids in map(by_cause.__getitem__, causes)
    ]
    yield table([Column("Trials", trials, "words"), Column("Cause", causes, "words")])


def corrections(optimizer: Optimizer, view: View) -> Iterator[str]:
    """An event holds what it replaced. What it put there is found by going back from today."""
    if not view.events:
        return
    events, trials, space = view.events[-MAX_ROWS:], optimizer.trials, view.space
    options = {name: remembered(name, option) for name, option in vars(view.options).items()}
    options["space"] = space.knobs()
    later: dict[int, dict[str, Any]] = {}
    texts = []
    for event in reversed(events):
        before = event.get("before", {})
        if "trial" in event:
            trial = trials[event["trial"]]
            now = vars(trial) | {"x": space.listed(space.to_setting(trial.x))}
            texts.append(_of_trial(space, event, later.get(trial.id, now)))
            later[trial.id] = before
        else:
            texts.append(_of_campaign(space, event, options))
            options |= before
    yield heading("Corrections and changes")
    yield from _part_shown(len(view.events))
    yield table(
        [
            Column("Time", [moment(event["time"]) for event in events], "left"),
            Column("Trials by then", [f"{event['trials']:,}" for event in events]),
            Column("What was done", texts[::-1], "words"),
        ]
    )


def _part_shown(count: int) -> Iterator[str]:
    if count > MAX_ROWS:
        yield paragraph(f"These are the latest {MAX_ROWS} of {count:,}.")


def _of_trial(space: Space, event: Event, after: dict[str, Any]) -> str:
    before = event["before"]
    if event["kind"] == "discard":
        readings = f", with {_words(before['readings'])}" * bool(before["readings"])
        return f"Trial {event['trial']} was discarded. It was {before['state']}{readings}."
    old, new = (_fields(space, each) for each in (before, after))
    # A knob that was added since has no former value.
    knobs = _named(space, after["x"]).keys() - _named(space, before["x"]).keys()
    new = {name: item for name, item in new.items() if name[0] != "x" or name[1] not in knobs}
    changes = [
        _change(key[1], old.get(key), new.get(key))
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    return "\n".join([f"Trial {event['trial']} was amended.", *changes])


def _fields(space: Space, trial: dict[str, Any]) -> dict[tuple[str, str], Any]:
    """By a kind, which keeps users' names apart from ours, and a label."""
    fields = {("", f"its {name}"): trial[name] for name in ("state", "cost", "note", "reason")}
    fields["", "its time"] = None if trial["time"] is None else moment(trial["time"])
    fields |= {("x", name): value for name, value in _named(space, trial["x"]).items()}
    for kind, prefix in [("readings", ""), ("sd", "the sd of "), ("constraints", "constraint ")]:
        fields |= {(kind, prefix + name): value for name, value in trial[kind].items()}
    return fields


def _of_campaign(space: Space, event: Event, after: dict[str, Any]) -> str:
    if event["kind"] == "position":
        return f"The position was set to {_words(_named(space, event['position']))}."
    lines = ["The campaign was " + ("changed." if event["kind"] == "change" else "reopened.")]
    for name, old in event["before"].items():
        was, now = (_entries(name, option) for option in (old, after.get(name)))
        lines += [
            _change(key, was.get(key), now.get(key))
            for key in was | now
            if was.get(key) != now.get(key)
        ]
    return "\n".join(lines)


def _entries(name: str, option: Any) -> dict[str, str]:
    """An option in parts, so that only those that changed are named."""
    if name == "space":
        return _knobs(option)
    if isinstance(option, dict):
        return {f"{name}, {key}": _item(item) for key, item in option.items()}
    return {} if option is None else {name: _item(option)}


def _knobs(knobs: Any) -> dict[str, str]:
    """The same knob always comes out the same, however it was written."""
    space = Space(knobs)
    return {
        f"knob {name}": f"({range_of(axis, len(axis.choices or axis.levels))})"
        for name, axis in zip(knob_names(space), space.axes, strict=True)
    }


def _named(space: Space, x: Any) -> dict[str, Any]:
    """Of an `x` from the past, which lacks the knobs that were added since."""
    return dict(x) if space.named else dict(zip(knob_names(space), x, strict=False))


def _change(name: str, old: Any, new: Any) -> str:
    return f"{name}: {_item(old)} → {_item(new)}"


def _words(items: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {_item(item)}" for name, item in items.items())


def _item(item: Any) -> str:
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    if isinstance(item, dict):
        return _words(item) or "none"
    if isinstance(item, list | tuple):
        return f"({', '.join(map(_item, item))})"
    return "none" if item is None else number(item, 8) if isinstance(item, float) else str(item)
