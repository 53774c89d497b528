"""The parts of an optimiser, made from its space and options, and kept in step with its file."""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._model.cache import ModelCache
from .._model.plan import make_plan
from .._model.refit import in_background
from .._model.spec import make_spec
from .._propose.proposer import Proposer
from .._record.draft import Draft
from .._record.goals import Goals
from .._record.history import Change, Event, History
from .._record.rows import PENDING
from .._space.linear import LinearConstraints
from .._space.moves import Moves
from .._space.repair import repair
from .._space.space import Setting, Space
from .._storage import encoding, reading, writing
from .._storage.store import Store
from .._util import checks
from .._util.locks import Lock
from ..policies._greedy import MAX_KNOBS_OBSERVED, GreedySearch
from ..policies._names import make_policy
from .options import GOALS, Options

if TYPE_CHECKING:
    from sqlite3 import Connection

BULK = 100  # rows whose fit is worth a write of its own


class Parts:
    """All that follows from a space and options. A change of either makes them anew."""

    def __init__(self, space: Space, options: Options, threads: int, owner: str = "") -> None:
        self.space, self.options = space, options.updated({"seed": checks.seed(options.seed)})
        goals = Goals(options)
        self.moves = Moves(
            space, options.x0, options.move_cost, options.move_charge, options.max_step
        )
        linear = LinearConstraints(space, options.linear_constraints)
        if linear.count:
            middle = space.from_unit(np.full(space.dim, 0.5))
            linear.example = repair(linear, middle, self.moves.reach(None), None)
        self.history = History(space, goals, linear, self.moves.x0, owner or os.urandom(16).hex())
        spec = make_spec(space, self.moves.has_cost, options)
        plan, background = make_plan(self.moves, goals, spec, options), in_background(options.refit)
        self.cache = ModelCache(self.history, spec, plan, threads, background)
        budget = None if options.budget is None else checks.integer("budget", options.budget, 1)
        policy = make_policy(options.policy)
        if (
            isinstance(policy, GreedySearch)
            and self.moves.observed
            and space.dim > MAX_KNOBS_OBSERVED
        ):
            raise ValueError(
                f"Greedy Search with an observed cost takes up to {MAX_KNOBS_OBSERVED} knobs, and "
                f"the space has {space.dim}"
            )
        self.proposer = Proposer(self.cache, self.moves, policy, self.options.seed, budget)
        self._salt: int | None = None

    @property
    def salt(self) -> int:
        """In the snapshots' checksums, so that the models of other options are ignored."""
        if self._salt is None:
            goals = self.history.goals
            spec, local = vars(self.cache.spec), self.cache.plan.native.local
            described = [spec, goals.objectives, goals.limits, *local]
            self._salt = zlib.crc32(json.dumps(encoding.encode(described)).encode())
        return self._salt

    def described(self) -> dict[str, Any]:
        """The entries of a file's `campaign` table."""
        return {
            "id": self.history.owner,
            "space": encoding.encode_space(self.space),
            "past": encoding.encode_past(self.space),
            "direction": self.history.goals.direction,
            "options": encoding.encode_options(self.options.given(), self.space),
        }

    def fill(self, whole: Change, pending: dict[int, Any]) -> None:
        """Gives an empty history all its trials. `pending` are those that users hold, by id."""
        self.history.goals.fill_values(whole.rows, whole.keys)
        self.history.pending = dict(pending)
        self.history.apply(whole)


class Campaign(Parts):
    """A change reaches the file first, and memory only once it is committed.

    With it go the models as they stood just before it, so whoever reads the file next takes in
    that same change as one batch, and ends with the same models bit for bit. A fit from the
    background therefore takes effect only at the start of a call, and goes to the file with it.
    """

    def __init__(self, parts: Parts, store: Store | None = None) -> None:
        self.store, self.lock = store, Lock()
        # Options that were given on reopening, and their event. They go with the next change.
        self.unsaved: tuple[Event, ...] = ()
        self._calls = 0  # under way. There are several if the user's code calls back
        self._has_written = False  # one that only reads leaves the file alone
        self._fit_is_unsaved = False
        vars(self).update(vars(parts))

    def become(self, parts: Parts, **others: Any) -> None:
        old = self.cache
        vars(self).update(vars(parts), **others)
        self.cache.take_over(old)

    def close(self) -> None:
        with self.lock:
            if self.store and not self.store.closed:
                self._save_fit()
            self.cache.drop_fits()
            if self.store:
                self.store.closed = True

    @contextmanager
    def current(self) -> Iterator[Self]:
        """Holds the lock, with all that other processes have written taken in."""
        with self.lock:
            if self.store and not self.store.closed:
                with self.store.transaction(writing=False) as link:
                    self._catch_up(self.store, link)
            if self.cache.background and not (self.store and self.store.closed):
                self._adopt_fits()
                self._save_fit()
            self._calls += 1
            try:
                yield self
            finally:
                self._calls -= 1

    def position(self) -> tuple[Setting | None, int]:
        """Where the knobs stand, and the same as a row's origin."""
        for event in self.unsaved:
            if "position" in event:
                return self.space.remembered(event["position"], self.space.low), -2 - len(
                    self.history.events
                )
        return self.history.position(), self.history.latest

    def record(self, edit: Callable[[Draft], Parts | None]) -> tuple[Draft, Change]:
        """Lets `edit` fill a draft on the latest history, and applies it once it is safe on disk.

        For a new space or new options, `edit` returns their parts, with the history in them.
        """
        if self.store is None:
            draft, change, parts = self._drafted(edit)
        elif self.store.closed:
            raise ValueError(f"the optimiser is closed; Optimizer.load reopens {self.store.path}")
        else:
            with self.store.transaction(writing=True) as link:
                stored = self._catch_up(self.store, link)
                draft, change, parts = self._drafted(edit)
                change = self._write(link, stored, change, parts)
            self._has_written, self._fit_is_unsaved = True, False
        if len(change.ids) or change.events:
            (parts or self).history.apply(change)
            if parts:
                self.become(parts, unsaved=())
            self.unsaved = ()
        return draft, change

    def learn(self, change: Change) -> None:
        """Refits follow the tells and not the questions, so that asking changes no later result."""
        self.cache.models()
        refitted = len(self.history.rows) if change.events else len(change.ids)
        if refitted >= BULK or (change.events and self.cache.background):
            self._save_models()

    def _save_models(self) -> None:
        if self.store:
            with suppress(OSError):  # the rows are safe, and the models can be fitted again
                self.record(lambda draft: None)

    def _adopt_fits(self) -> None:
        if self.cache.background and not self._calls:
            self._fit_is_unsaved |= self.cache.adopt_fits()

    def _save_fit(self) -> None:
        if self._fit_is_unsaved and self._has_written and not self._calls:
            self._fit_is_unsaved = False  # if this fails, it goes with the next change
            self._save_models()

    def _drafted(self, edit: Callable[[Draft], Parts | None]) -> tuple[Draft, Change, Parts | None]:
        self._adopt_fits()
        self.cache.models()  # they take each change by itself
        draft = Draft(self.history, self.moves)
        for event in self.unsaved:
            draft.add_event(**event)
        self._calls += 1
        try:
            parts = edit(draft)
        finally:
            self._calls -= 1
        return draft, (self.store is None and draft.step()) or draft.change(), parts

    def _write(
        self, link: "Connection", stored: dict[str, Any], change: Change, parts: Parts | None
    ) -> Change:
        if stored["version"] == 1:
            writing.migrate(link, stored)
        if parts or self.unsaved:
            described = (parts or self).described()
            names = {name for event in change.events for name in event.get("options", ())}
            kept = {name: data for name, data in stored["options"].items() if name not in names}
            described["options"] = kept | {
                n: d for n, d in described["options"].items() if n in names
            }
            if not names & {"direction", *GOALS}:
                del described["direction"]
            writing.entries(link, described)
        if len(change.ids) or change.events:
            written = change
            if parts and _settings_differ(self.history, parts.history):
                rows = parts.history.rows
                written = change._replace(
                    ids=np.arange(len(rows)), rows=rows, keys=parts.history.keys
                )
            previous = reading.digest(link, stored | {"version": 2}, stored["revision"]) or ""
            change = change._replace(digest=writing.change(link, stored, written, previous).digest)
        writing.snapshots(link, self.cache.snapshots(), self.salt)
        return change

    def _catch_up(self, store: Store, link: "Connection") -> dict[str, Any]:
        """Returns the file's `campaign` table."""
        history, stored = self.history, store.checked(reading.entries, link)
        store.check_history(link, stored, history)
        whole_known = bool(history.digest) or not history.revision  # an old pickle has no digest
        if whole_known and stored["revision"] == history.revision:
            return stored
        if whole_known and stored["generation"] == history.generation:
            since = history.revision, len(history.rows), len(history.events)
            news = store.checked(reading.news, link, stored, *since)
            if (history.rows["state"][news.ids[news.ids < since[1]]] != PENDING).any():
                raise store.damaged("a trial has ended twice")
            history.goals.fill_values(news.rows, news.keys)
            history.apply(news)
        else:
            whole = store.checked(reading.news, link, stored, 0, 0, 0)
            changes = [e for e in whole.events[len(history.events) :] if e["kind"] == "change"]
            names = {name for event in changes for name in event["options"]}
            theirs = store.options(stored, encoding.code_among(self.options.given()))
            options = self.options.updated({name: theirs.get(name) for name in names})
            parts = Parts(store.space(stored), options, self.cache.threads, history.owner)
            parts.fill(whole, history.pending)
            self.become(parts)
        self.cache.restore(reading.snapshots(link, self.salt))
        return stored


def _settings_differ(old: History, new: History) -> bool:
    return not np.array_equal(old.rows["setting"], new.rows["setting"])
