"""An optimiser's parts, kept in step with its file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._record.draft import Draft
from .._record.history import Change, Event, History
from .._record.rows import PENDING
from .._space.space import Setting
from .._storage import reading, writing
from .._storage.store import Store
from .._util import checks
from .._util.locks import Lock
from . import merging
from .parts import Parts

if TYPE_CHECKING:
    from sqlite3 import Connection

BULK = 100  # rows whose fit is worth a write of its own


class Campaign(Parts):
    """A change reaches the file first, and memory only once it is committed.

    With it go the models as they stood just before it, so whoever reads the file next takes in
    that same change as one batch, and ends with the same models bit for bit. A fit from the
    background therefore takes effect only at the start of a call, and goes to the file with it.
    """

    def __init__(self, parts: Parts, store: Store | None = None, events: int = 0) -> None:
        """`events` is the number that the file had when the options were read from it."""
        self.store, self.lock, self._events_at_opening = store, Lock(), events
        # Options that were given on reopening, and their event. They go with the next change.
        self.unsaved: tuple[Event, ...] = ()
        self._calls = 0  # under way. There are several if the user's code calls back
        self._has_written = False  # one that only reads leaves the file alone
        self._fit_is_unsaved = False
        vars(self).update(vars(parts))

    def become(self, parts: Parts, unsaved: tuple[Event, ...]) -> None:
        parts.cache.take_over(self.cache)
        vars(self).update(vars(parts), unsaved=unsaved)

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
        known = self.history.position()
        for event in self.unsaved:
            if "position" in event:  # which lacks the knobs that another optimiser has added since
                others = next(x for x in (known, self.moves.x0, self.space.low) if x is not None)
                code = -2 - len(self.history.events)
                return self.space.remembered(event["position"], others), code
        return known, self.history.latest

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
                change = self._write(self.store, link, stored, change, parts)
            self._has_written, self._fit_is_unsaved = True, False
        if len(change.ids) or change.events:
            try:
                self._take(change, parts)
            except KeyboardInterrupt:  # the trials in the user's hands may have changed already
                self._take(change, parts)
                raise
        return draft, change

    def _take(self, change: Change, parts: Parts | None) -> None:
        """A second call finishes what the first has left."""
        if (history := (parts or self).history).revision < change.revision:
            history.apply(change)
        if parts and self.history is not history:
            self.become(parts, ())
        self.unsaved = ()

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
            if "position" in event:
                event = event | {"position": self.space.listed(np.asarray(self.position()[0]))}
            draft.add_event(**event)
        self._calls += 1
        try:
            parts = edit(draft)
        finally:
            self._calls -= 1
        return draft, (self.store is None and draft.step()) or draft.change(), parts

    def _write(
        self,
        store: Store,
        link: "Connection",
        stored: dict[str, Any],
        change: Change,
        parts: Parts | None,
    ) -> Change:
        if stored["version"] == 1:
            writing.migrate(link, stored)
        if parts or self.unsaved:
            writing.entries(link, merging.for_file(store, stored, parts or self, change.events))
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
        history, stored = self.history, store.entries(link)
        store.check_history(link, stored, history)
        whole_known = bool(history.digest) or not history.revision  # an old pickle has no digest
        if whole_known and stored["revision"] == history.revision:
            return stored
        remarks = []
        if whole_known and stored["generation"] == history.generation:
            since = history.revision, len(history.rows), len(history.events)
            news = store.checked(reading.news, link, stored, *since)
            if (history.rows["state"][news.ids[news.ids < since[1]]] != PENDING).any():
                raise store.damaged("a trial has ended twice")
            history.goals.fill_values(news.rows, news.keys)
            history.apply(news)
        else:
            remarks = self._remake(
                store, stored, store.checked(reading.news, link, stored, 0, 0, 0)
            )
        self.cache.restore(reading.snapshots(link, self.salt))
        for remark in remarks:
            checks.warn(remark)
        return stored

    def _remake(self, store: Store, stored: dict[str, Any], whole: Change) -> list[str]:
        """After others have corrected or changed the campaign. Returns remarks for the user."""
        events = whole.events[max(len(self.history.events), self._events_at_opening) :]
        parts, remarks = merging.for_optimizer(
            store, stored, self, merging.edited(self.unsaved), events, whole.rows["setting"]
        )
        parts.fill(whole, self.history.pending)
        self.become(parts, merging.outlasting(self.unsaved, events))
        return remarks


def _settings_differ(old: History, new: History) -> bool:
    return not np.array_equal(old.rows["setting"], new.rows["setting"])
