"""The commands that show trials, and what corrections and changes have replaced."""

from argparse import Namespace
from typing import Any

from .._campaign.view import View
from .._record.history import Event
from .._record.rows import STATES
from .._space.labels import knob_names
from .._space.space import Space
from .._util import checks
from . import _inputs, _toml
from ._output import FIELDS, Answer, field_text, named_words, trial_data, x_words
from ._telling import find


def list_trials(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view, trials = View(optimizer), optimizer.trials
    wanted = {STATES.index(state) for state in arguments.state or STATES}
    ids = [each for each, state in enumerate(view.rows["state"].tolist()) if state in wanted]
    if arguments.last is not None:
        ids = ids[-checks.integer("--last", arguments.last, 1) :]
    if arguments.json:
        return Answer([trial_data(view.space, trials[each]) for each in ids], [])
    lines = []
    for trial in (trials[each] for each in ids):
        remark = trial.note or (trial.reason if trial.state == "failed" else None)
        parts = [
            f"{trial.id:>{len(str(ids[-1]))}} {trial.state:<9} {x_words(view.space, trial.x)}",
            trial.readings and f"-> {named_words(trial.readings)}",
            remark and f"# {remark}",
        ]
        lines.append("  ".join(part for part in parts if part))
    return Answer(None, lines)


def show(arguments: Namespace) -> Answer:
    optimizer = _inputs.snapshot(arguments.campaign)
    view = View(optimizer)
    if arguments.id is None:
        events = [_event_data(view.space, event) for event in view.events]
        lines = [_event_line(event) for event in events]
        return Answer(events, lines or ["nothing has been corrected or changed"])

    data = trial_data(view.space, find(optimizer, arguments.id))
    events = [_event_data(view.space, e) for e in view.events if e.get("trial") == arguments.id]
    why_not = view.why_not(arguments.id)
    lines = [f"trial {arguments.id}"]
    lines += [
        f"  {name}: {field_text(name, data[name])}"
        for name in FIELDS
        if data[name] not in (None, {})
    ]
    lines += [f"  cannot be the best: {why_not}"] * bool(why_not and data["state"] == "complete")
    for event, after in zip(events, [*(each["before"] for each in events[1:]), data], strict=False):
        lines.append(_event_line(event, after))
    return Answer(data | {"why_not_best": why_not, "replaced": events}, lines)


def _event_data(space: Space, event: Event) -> dict[str, Any]:
    data, before = dict(event), dict(event.get("before", {}))
    if "position" in data:
        data["position"] = _named(space, data["position"])
    if "trial" in event:
        return data | {"before": before | {"x": _named(space, before["x"])}}
    if "space" in before:
        before["knobs"] = _toml.knobs_data(Space(before.pop("space")))
    return data | {"before": {name: _toml.option_data(name, old) for name, old in before.items()}}


def _named(space: Space, x: Any) -> dict[str, Any]:
    """An `x` from the past, which lacks the knobs that were added since."""
    return dict(x) if space.named else dict(zip(knob_names(space), x, strict=False))


def _event_line(event: Event, after: dict[str, Any] | None = None) -> str:
    """Given the trial as it was `after` the event, this names only what was replaced."""
    before, when = event["before"], field_text("time", event["time"])
    if "trial" in event:
        names = (
            [n for n in FIELDS if before[n] != after[n]] if after else ["state", "x", "readings"]
        )
        names = [name for name in names if name != "value" or "readings" not in names]
        was = "; ".join(f"{name}: {field_text(name, before[name])}" for name in names)
        return f"{when} {event['kind']} trial {event['trial']}; before, {was or 'it was the same'}"
    parts = [
        f"{name} was not set" if old is None else f"{name} was {_toml.text(old)}"
        for name, old in before.items()
    ]
    parts += [f"now at {named_words(event['position'])}"] if "position" in event else []
    kind = "change" if event["kind"] == "reopen" else event["kind"]
    return f"{when} {kind}; {'; '.join(parts)}"
