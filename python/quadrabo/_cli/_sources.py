"""The files that a description names: candidates, descriptors and priors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._campaign.options import GOALS
from .._campaign.priors import taken_rows
from .._campaign.view import View
from .._space.knobs import Choice
from .._space.labels import knob_names
from .._util.checks import refuse
from ..tables import _lists

STORED = "(stored)"  # stands for a table that the campaign holds
SQLITE = b"SQLite format 3"


class Sources(NamedTuple):
    folder: Path = Path()  # from which the description's paths count
    view: View | None = None  # of the campaign that is being changed
    priors: Sequence[str] = ()  # from the command line, which are read in any case

    def choice(self, name: str, values: Any, descriptors: str) -> Choice:
        if descriptors != STORED:
            return _lists.read_descriptors(self._path(descriptors), name, values)
        space = self.view and self.view.space
        old = dict(zip(knob_names(space), space.axes, strict=True)).get(name) if space else None
        if old is None or not isinstance(old.knob, Choice) or old.knob.descriptors is None:
            raise ValueError(f"no descriptors of knob {name!r} are stored; name a table of them")
        rows = []
        for value in (values := list(old.knob.values) if values is None else values):
            if (row := old.find(value)) is None or row > old.high:
                raise ValueError(f"no descriptors of {value!r} are stored; name a table of them")
            rows.append(row)
        return Choice(values, descriptors=old.knob.descriptors[rows])

    def options(self, given: dict[str, Any], knobs: dict[str, Any]) -> dict[str, Any]:
        """The same options, with data in the place of files."""
        options = dict(given)
        if isinstance(listed := given.get("candidates"), str):
            options["candidates"] = self._candidates(listed, knobs)
        goals = {name: given[name] for name in (*GOALS, "limits") if name in given}
        if prior := self._prior(given.get("prior"), knobs, goals):
            return options | {"prior": prior}
        return {name: option for name, option in options.items() if name != "prior"}

    def _path(self, name: str, folder: Path | None = None) -> Path:
        if not (path := (folder or self.folder) / Path(name).expanduser()).is_file():
            raise ValueError(f"there is no file {path}")
        return path

    def _keyed(self, columns: dict[str, Any]) -> dict[Any, Any]:
        """A campaign that lists its knobs has their positions for keys."""
        if self.view is None or self.view.space.named:
            return columns
        return {int(name[1:]) if name[1:].isdigit() else name: c for name, c in columns.items()}

    def _candidates(self, name: str, knobs: dict[str, Any]) -> Any:
        if name != STORED:
            return self._keyed(_lists.read_candidates(self._path(name), knobs))
        if self.view is None or self.view.options.candidates is None:
            raise ValueError("no candidates are stored; name a table of them")
        return self.view.options.candidates

    def _prior(self, entry: Any, knobs: dict[str, Any], goals: dict[str, Any]) -> list[Any]:
        """A description that has no such key keeps the stored sources, and none is read twice."""
        stored = list(self.view.options.prior or ()) if self.view else []
        names = [entry] if isinstance(entry, str) else entry
        names = [rows["name"] for rows in stored] if names is None else names
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise refuse("prior", entry, "the name of a campaign or a table, or a list of them")
        sources = []
        for name in [*names, *(name for name in self.priors if name not in names)]:
            known = [place for place, rows in enumerate(stored) if rows["name"] == name]
            if known and name not in self.priors:
                sources.append(stored.pop(known[0]))
                continue
            path = self._path(name, Path() if name in self.priors else None)
            if self.view and self.view.path and path.samefile(self.view.path):
                raise ValueError(f"the prior {name} is this campaign's own file")
            with path.open("rb") as stream:
                is_campaign = path.suffix == ".db" or stream.read(len(SQLITE)) == SQLITE
            if is_campaign:
                sources.append(taken_rows(name, path))
            else:
                rows = _lists.read_prior(path, knobs, goals)
                rows |= {"name": name, "knobs": self._keyed(rows["knobs"])}
                sources.append(taken_rows(name, rows))
        return sources
