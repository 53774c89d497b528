"""The commands that record and correct a trial."""

from argparse import Namespace
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.rows import READING
from .._record.trial import Trial
from .._util import checks
from . import _inputs
from ._output import FIELDS, Answer, field_text, named_words, trial_data
from ._replies import with_objective


def destination(optimizer: Optimizer, to: str) -> Trial | None:
    """The trial that --to names, or None for the start."""
    if to != "start" and not to.isdecimal():
        raise checks.refuse("--to", to, "a trial's id, or the word start")
    return None if to == "start" else find(optimizer, int(to))


def find(optimizer: Optimizer, trial_id: int) -> Trial:
    if not 0 <= trial_id < len(trials := optimizer.trials):
        raise ValueError(f"there is no trial {trial_id}; quadrabo list shows those that there are")
    return trials[trial_id]


def tell(arguments: Namespace) -> Answer:
    if not arguments.words:
        raise ValueError("the value is missing; give a number, NAME=VALUE per reading, or failed")
    optimizer = _inputs.load(arguments.campaign)
    view = View(optimizer)
    value = _value(view, arguments.words)
    optimizer.tell(arguments.id, value, **_told(arguments, view, find(optimizer, arguments.id)))
    known = view.names(READING)
    for name in value if isinstance(value, dict) else ():
        is_new = name not in known and name not in view.goals.named
        if is_new and (hint := checks.did_you_mean(name, set(known) - value.keys())):
            checks.warn(f"{name!r} is recorded as a new reading{hint}")
    trial = optimizer.trials[arguments.id]
    return Answer(trial_data(view.space, trial), [_outcome(optimizer, trial)])


def amend(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view, old = View(optimizer), find(optimizer, arguments.id)
    before = trial_data(view.space, old)
    value = _value(view, arguments.words) if arguments.words else ...
    optimizer.amend(arguments.id, value, **_told(arguments, view, old))
    trial = optimizer.trials[arguments.id]
    after = trial_data(view.space, trial)
    return Answer(after, [f"{_outcome(optimizer, trial)}; before, {_replaced(before, after)}"])


def discard(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    ids = [find(optimizer, trial_id).id for trial_id in dict.fromkeys(arguments.ids)]

    def edit(draft: Draft) -> None:
        for trial_id in ids:
            draft.discard(trial_id, arguments.note)

    together(optimizer, edit)
    space, trials = View(optimizer).space, optimizer.trials
    data = [trial_data(space, trials[trial_id]) for trial_id in ids]
    lines = [f"trial {each} is discarded; quadrabo amend {each} brings it back" for each in ids]
    return Answer(data if len(arguments.ids) > 1 else data[0], lines)


def _value(view: View, words: list[str]) -> Any:
    """A bare number, or readings by name."""
    bare = [_bare_value(view, word) for word in words if "=" not in word]
    if len(bare) > 1:
        raise ValueError(f"got {len(bare)} bare values; give each further reading as NAME=VALUE")
    named = _inputs.pairs("a reading", [word for word in words if "=" in word])
    for name in named.keys() & set(view.space.keys) - {*view.goals.named, *view.names(READING)}:
        raise ValueError(f"{name!r} is a knob; say where it went with --x {name}={named[name]}")
    readings = {name: _inputs.reading(f"the reading {name!r}", t) for name, t in named.items()}
    if not readings:
        return bare[0]
    return with_objective(view, bare[0], readings) if bare else readings


def _bare_value(view: View, word: str) -> float:
    if word in (*view.goals.named, *view.names(READING)):
        raise ValueError(f"write the reading {word!r} as {word}=VALUE, with no spaces")
    try:
        return _inputs.measurement("the value", word)
    except ValueError as error:
        raise ValueError(f"{error}{checks.did_you_mean(word, ['failed'])}") from None


def _told(arguments: Namespace, view: View, trial: Trial) -> dict[str, Any]:
    levels = _inputs.pairs("--constraint", arguments.constraint)
    moved = _inputs.knob_values(view.space, "--x", arguments.x)
    if len(view.goals.sources) == 1:  # a bare sd is the objective's
        arguments.sd = [w if "=" in w else f"{view.goals.sources[0]}={w}" for w in arguments.sd]
    sds = _inputs.pairs("--sd", arguments.sd)
    costs = {"cost": arguments.cost, "pivot_cost": arguments.pivot_cost}
    return {
        name: _inputs.number(name, text) for name, text in costs.items() if text is not None
    } | {
        "x": _inputs.read_back(view.space, trial.x, moved),
        "constraints": {n: _inputs.reading(f"constraint {n!r}", t) for n, t in levels.items()}
        or None,
        "sd": {n: _inputs.reading(f"the sd of {n!r}", t) for n, t in sds.items()} or None,
        "note": arguments.note,
        "time": _inputs.time_of_measurement(arguments.time),
        "reason": arguments.reason,
    }


def _outcome(optimizer: Optimizer, trial: Trial) -> str:
    if trial.state != "complete":
        return f"trial {trial.id} " + ("failed" if trial.state == "failed" else f"is {trial.state}")
    view = View(optimizer)
    if trial.value is None:
        return f"trial {trial.id} has no value, since {view.why_not(trial.id)}"
    value = f"the value {trial.value}"
    if view.goals.is_tradeoff:
        value = named_words({name: trial.readings.get(name) for name in view.goals.objectives})
    fault = view.violation(trial.id)
    return f"trial {trial.id} has {value}" + f", and {fault}" * bool(fault)


def _replaced(before: dict[str, Any], after: dict[str, Any]) -> str:
    """What an amendment has altered, as it was."""
    parts = []
    if before["state"] != after["state"]:
        parts.append(
            "it had failed" if before["state"] == "failed" else f"it was {before['state']}"
        )
    if before["value"] not in (None, after["value"]):
        parts.append(f"it had the value {before['value']}")
    for field in FIELDS:
        old, new = before[field], after[field]
        if isinstance(old, dict):
            names = [n for n in old | new if old.get(n) != new.get(n)]
            if field == "readings":  # one that is the value has been named above
                names = [
                    n
                    for n in names
                    if (old.get(n), new.get(n)) != (before["value"], after["value"])
                ]
            parts += [f"{field}: {named_words({n: old.get(n) for n in names})}"] * bool(names)
        elif old != new and field not in ("state", "value"):
            parts.append(f"{field}: {field_text(field, old)}")
    return "; ".join(parts) or "it was the same"
