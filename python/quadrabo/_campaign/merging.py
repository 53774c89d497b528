"""How the options of a file and of the optimisers that share it come together.

There is one rule. An *edit* is some options by name, given to `change` or on reopening. It replaces
those options and no others, as `Options.overridden` says, and `x0` follows the space. The result
must make an optimiser before anything takes it on. The file takes every edit, in the order of the
commits. An open optimiser takes its own, and each `change` that is made after it was opened.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._propose.policy import Policy
from .._record.history import Event
from .._space.space import Settings, Space
from .._storage import encoding
from .._storage.store import Store
from .options import Options
from .parts import Parts


class _OtherPolicy(Policy):
    def _choose(self, step: Any) -> Any:
        raise NotImplementedError


# For another optimiser's code, in options that are only checked.
STAND_INS = {
    "policy": _OtherPolicy(),
    "move_cost": lambda new, old: 0.0,
    "formula": lambda readings: sum(readings.values()),
    "rules": [lambda x: True],
}


def merged(
    base: Options,
    edit: Mapping[str, Any],
    space: Space,
    events: Sequence[Event],
    settings: Settings,
) -> Options:
    """`events` are those since `base` was made, and `settings` all trials' in the new `space`."""
    options = base.overridden(edit)
    if options.x0 is None or "x0" in edit or not any("space" in _replaced(e) for e in events):
        return options
    return options.updated({"x0": carried(options.x0, space, events, settings)})


def carried(x0: Any, space: Space, events: Sequence[Event], settings: Settings) -> Any:
    """In a later space, where each added knob has its `fill`."""
    # Events of release b72ffb9 lack the fill, which their position or the first trial then holds.
    others = settings[0] if len(settings) else space.from_unit(np.full(space.dim, 0.5))
    for event in reversed(events):
        if "space" in _replaced(event):
            others = space.remembered(event.get("fill", event.get("position", {})), others)
    return space.listed(space.remembered(x0, others))


def edited(events: Iterable[Event]) -> list[str]:
    """The names of the options that these events set, the latest first."""
    names = [name for event in events for name in _replaced(event) if name != "space"]
    return list(dict.fromkeys(reversed(names)))


def for_file(
    store: Store, stored: dict[str, Any], own: Parts, events: Sequence[Event]
) -> dict[str, Any]:
    """The entries of the file once it has taken the edits in `events`, which `own` has taken."""
    base = Options().updated(store.options(stored, STAND_INS))
    edit = {name: getattr(own.options, name) for name in edited(events)}
    options = merged(base, edit, own.space, events, own.history.rows["setting"])
    try:
        return Parts(own.space, options, 1, own.history.owner).described()
    except ValueError as error:
        raise _clash(store, error) from None


def for_optimizer(
    store: Store,
    stored: dict[str, Any],
    own: Parts,
    unsaved: Sequence[str],
    events: Sequence[Event],
    settings: Settings,
) -> tuple[Parts, list[str]]:
    """Empty parts that have taken the changes among `events`, and remarks for the user.

    `unsaved` names the options that `own` was given on reopening, and that the file still lacks.
    """
    space, code = store.space(stored), encoding.code_among(own.options.given())
    names = _changed(events)
    remarks = [
        f"{name} was given on reopening, but a later change of {store.path} has replaced it"
        for name in names
        if name in unsaved
    ]

    def taking(names: Collection[str]) -> Parts:
        theirs = store.options(stored, code, names)
        edit = {name: theirs.get(name) for name in names}
        options = merged(own.options, edit, space, events, settings)
        return Parts(space, options, own.cache.threads, own.history.owner)

    try:
        return taking(names), remarks
    except ValueError as error:
        cause = error
    try:  # what it has kept may be what others have replaced, on reopening, to allow the change
        parts = taking({*names, *(vars(own.options).keys() - set(unsaved))})
    except ValueError as error:
        raise _clash(store, error) from None
    remark = f"this optimiser now has the options of {store.path}, as a change clashes with its own"
    return parts, [*remarks, f"{remark}: {cause}"]


def outlasting(unsaved: Sequence[Event], events: Sequence[Event]) -> tuple[Event, ...]:
    """The events of a reopening, without the options that a later change has set."""
    names, kept = _changed(events), []
    for event in unsaved:
        if before := {name: old for name, old in event["before"].items() if name not in names}:
            facts = {
                key: fact for key, fact in event.items() if key != "position" or "x0" in before
            }
            kept.append(facts | {"options": sorted(before), "before": before})
    return tuple(kept)


def _changed(events: Sequence[Event]) -> list[str]:
    return edited(event for event in events if event["kind"] == "change")


def _replaced(event: Event) -> dict[str, Any]:
    return dict(event["before"]) if "options" in event else {}


def _clash(store: Store, cause: ValueError) -> ValueError:
    return ValueError(
        f"this optimiser's options clash with those that another has stored in {store.path}: "
        f"{cause}; nothing changed, and loading the file again takes them in"
    )
