"""The option `prior`: takes the rows of its sources, so that a campaign never needs them again."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._model.sources import SourceRows
from .._record.rows import COMPLETE, CONSTRAINT, READING, Key, Table
from .._space.space import Settings, Space
from .._storage.store import Store
from .._util import checks
from .parts import Parts
from .simulator import Simulator, sample

_GROUPS = ("knobs", "readings", "constraints")
_FORMS = "a campaign's file, an Optimizer, a Simulator, a function of x, or columns by name"


def with_rows(
    given: dict[str, Any],
    make: Callable[[dict[str, Any]], Parts],
    own: Store | None = None,
    stored: Any = None,
) -> dict[str, Any]:
    """The `given` options, with rows in the place of any sources.

    `make` gives the parts for some options. `stored` is the option as the file has it.
    """
    if (prior := given.get("prior")) is None:
        return given
    sources = list(prior) if isinstance(prior, list | tuple) else [prior]
    if len(sources) > _core.most_sources:
        raise ValueError(f"prior has {len(sources)} sources; the most is {_core.most_sources}")
    parts, taken = make(given | {"prior": None}), list[Any]()
    sources = [Simulator(source) if callable(source) else source for source in sources]
    for place, source in enumerate(sources):
        name = _name(source)
        kept = (
            stored[place]
            if stored and place < len(stored) and stored[place]["name"] == name
            else None
        )
        if kept and isinstance(source, Simulator):
            checks.warn(
                f"the prior {name} is not sampled again on reopening; change(prior=...) does that"
            )
        is_gone = isinstance(source, str | os.PathLike) and not Path(source).exists()
        if kept and (is_gone or isinstance(source, Simulator)):
            taken.append(kept)
        else:  # the slow ones last, so that a mistake in another shows at once
            taken.append(None if isinstance(source, Simulator) else _read(source, name, parts, own))
    make(given | {"prior": [rows for rows in taken if rows] or None})
    for place, source in enumerate(sources):
        if taken[place] is None:
            settings, readings = sample(source, name := _name(source), parts)
            taken[place] = _rows(name, _knob_columns(parts.space, settings), readings, {})
    return given | {"prior": taken or None}


def _name(source: Any) -> str:
    if isinstance(source, Simulator):
        return f"simulator {getattr(source.model, '__name__', type(source.model).__name__)}"
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if hasattr(source, "_campaign"):
        return source._campaign.store.path.name if source._campaign.store else "optimiser"
    return str(source["name"]) if _is_taken(source) else "table"


def _is_taken(source: Any) -> bool:
    return isinstance(source, dict) and source.keys() == {"name", *_GROUPS}


def taken_rows(name: str, source: Any) -> SourceRows:
    """What a campaign keeps of a campaign's file, or of such rows in any number."""
    if _is_taken(source):
        return _rows(name, *(source[group] for group in _GROUPS))
    store = Store(source, read_only=True)
    if not store.path.exists():
        raise FileNotFoundError(f"the prior {name} does not exist")
    if store.path.suffix.lower() in (".csv", ".xlsx"):
        raise ValueError(f"the prior {name} is a table; give it as a data frame")
    if (found := store.contents()) is None:
        raise ValueError(f"the prior {name} is empty; it holds no campaign")
    space, whole = found
    return _of_trials(name, space, whole.rows[np.argsort(whole.ids)], whole.keys)


def _read(source: Any, name: str, parts: Parts, own: Store | None) -> SourceRows:
    if _is_taken(source):
        return dict(source)
    if isinstance(source, str | os.PathLike):
        if own and own.path.exists() and Path(source).exists() and own.path.samefile(source):
            raise ValueError(
                f"the prior {name} is this campaign's own file; give the new one another"
            )
        return taken_rows(name, source)
    if hasattr(source, "_campaign"):
        if source._campaign.history.owner == parts.history.owner:
            raise ValueError("a campaign cannot be its own prior")
        with source._campaign.current() as campaign:
            return _of_trials(name, campaign.space, campaign.history.rows, campaign.history.keys)
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        return _of_columns(name, dict(source.items()), parts)
    raise checks.refuse("a source in prior", source, _FORMS)


def _of_trials(name: str, space: Space, rows: Table, keys: tuple[Key, ...]) -> SourceRows:
    rows = rows[rows["state"] == COMPLETE]
    readings, constraints = (
        {key[1]: rows["numbers"][:, place] for place, key in enumerate(keys) if key[0] == kind}
        for kind in (READING, CONSTRAINT)
    )
    return _rows(name, _knob_columns(space, rows["setting"]), readings, constraints)


def _of_columns(name: str, columns: dict[Any, Any], parts: Parts) -> SourceRows:
    """A column that is neither a knob nor a reading of this campaign is left out."""
    space, goals = parts.space, parts.history.goals
    knobs = {
        key: np.fromiter(columns[key], object)
        if axis.choices
        else checks.array(f"column {key!r} of a prior", columns[key])
        for key, axis in zip(space.keys, space.axes, strict=True)
        if key in columns
    }
    names = [each for each in dict.fromkeys([*goals.named, *goals.objectives]) if each in columns]
    readings = {key: checks.array(f"column {key!r} of a prior", columns[key]) for key in names}
    if not knobs or not readings:
        kind, needed = ("reading", goals.named) if knobs else ("knob", space.keys)
        raise ValueError(
            f"the prior {name} shares no {kind} with this campaign: it has the columns "
            f"{list(columns)}, and needs some of {needed}"
        )
    if (
        len({column.shape for column in [*knobs.values(), *readings.values()]}) > 1
        or readings[names[0]].ndim != 1
    ):
        raise ValueError(f"the columns of the prior {name} differ in length, or are no lists")
    return _rows(name, knobs, readings, {})


def _knob_columns(space: Space, settings: Settings) -> dict[Any, Any]:
    return {
        key: axis.to_values(column)
        for key, axis, column in zip(space.keys, space.axes, settings.T, strict=True)
    }


def _rows(name: str, *groups: dict[Any, Any]) -> SourceRows:
    """Of a long source: its latest rows, each reading's lowest and highest, and an even spread."""
    count, most = len(next(iter(groups[0].values()))), _core.most_source_rows
    if not count:
        raise ValueError(f"the prior {name} has no complete trial")
    kept = np.arange(count)
    if count > most:
        share = most // 8 // max(len(groups[1]), 1)
        ends = [
            np.argsort(sign * column)[:share] for column in groups[1].values() for sign in (1, -1)
        ]
        kept = np.unique(
            np.concatenate(
                [kept[-most // 4 :], np.linspace(0, count - 1, most // 2).astype(int), *ends]
            )
        )
    columns = ({key: column[kept] for key, column in group.items()} for group in groups)
    return {"name": name} | dict(zip(_GROUPS, columns, strict=True))
