"""Putting a table's rows into a draft: as results of known trials, or as new ones."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._campaign.view import discard_observed
from .._record.draft import Draft
from .._record.rows import CONSTRAINT, PENDING, READING, SD, STATES
from .._util.wording import the_option, worded
from ._known import Entry, is_own, trial_ids
from ._notes import NAMED, rows_named
from ._repeats import Repeats
from ._table import Table


def listed(items: list[str], noun: str) -> str:
    more = f"; and {len(items) - NAMED:,} more {noun}" if len(items) > NAMED else ""
    return "; ".join(items[:NAMED]) + more


class Merge:
    """`counts` has the fields of `Imported`, and `remarks` what the user should be warned of."""

    def __init__(
        self, table: Table, filled: Mapping[int, float], by_id: bool | None, amend: bool, skip: bool
    ) -> None:
        self._table, self._filled, self._by_id = table, filled, by_id
        self._amend, self._skip = amend, skip
        self._faults, self.remarks = list(table.faults), list(table.remarks)
        self.counts, self.differences = Counter(skipped=table.passed_over), list[str]()
        self._passed: list[int] = []  # rows that hold something, though their trial has not ended

    def into(self, draft: Draft) -> None:
        table, history = self._table, draft.history
        ids = trial_ids(table, len(history.rows))
        own = is_own(table, history, ids) if self._by_id is None else self._by_id
        if table.found.missing and (table.lines or not table.faults):
            # Columns that nobody knows may be those knobs, under other names.
            strange = any(
                each not in history.columns for each in table.numbers.keys() & table.found.others
            )
            if not own or (strange and not self._by_id):
                raise ValueError(table.found.lack_of_knobs())
        if not own:
            if self._by_id is None and any(each in history.pending for each in ids):
                self.remarks.append(
                    "its rows do not look like the trials that they name, so they are added as new "
                    f"ones, and no pending trial is told; {the_option('by_id')} goes by the ids"
                )
            ids = [None] * len(ids)

        seen: dict[int, int] = {}
        for place, trial_id in enumerate(ids):
            if trial_id in seen:
                self._blame(place, f" names trial {trial_id}, as row {seen[trial_id]} does")
                self._faults.append((seen[trial_id], ""))
            elif trial_id is not None:
                seen[trial_id] = table.lines[place]
        doubtful = {line for line, _ in self._faults}
        new = self._new([place for place, each in enumerate(ids) if each is None], own)
        repeated = self._repeated(draft, new, set(seen), own)
        for place, trial_id in enumerate(ids):
            trial_id = repeated.get(place, trial_id)
            if trial_id is not None and table.lines[place] not in doubtful:
                try:
                    self._known(draft, place, trial_id)
                except ValueError as error:
                    self._blame(place, f": {error}")
        self._check()
        self._observe(draft, [place for place in new if place not in repeated])
        self._remark(own)

    def _blame(self, place: int, cause: str) -> None:
        line = self._table.lines[place]
        self._faults.append((line, f"row {line}{cause}"))

    def _known(self, draft: Draft, place: int, trial_id: int) -> None:
        entry = Entry(self._table, place, draft, trial_id)
        if draft.row(trial_id).state != PENDING:
            where = f"row {self._table.lines[place]}, trial {trial_id}"
            if entry.differences and self._amend:
                entry.amend()
                self.counts["amended"] += 1
            else:
                self.counts["unchanged"] += 1
            self.differences += [f"{where}: {each}" for each in entry.differences]
        elif entry.state == PENDING:
            self.counts["skipped"] += 1
            self._passed += [self._table.lines[place]] * bool(entry.differences)
        else:
            entry.tell()
            self.counts.update([STATES[entry.state], "told"])

    def _new(self, places: list[int], own: bool) -> list[int]:
        """Those of these rows that hold a finished trial."""
        table, kept = self._table, []
        for knob, number in self._filled.items():
            column = table.settings[:, knob]
            column[np.isnan(column)] = number
        gaps = np.isnan(table.settings)
        for place, lacking in zip(places, gaps[places].any(axis=1).tolist(), strict=True):
            state, ended = table.states[place], table.measured[place] or table.failed[place]
            planned = own and not ended and state in ("", "pending")
            planned |= table.waiting[place] and state not in ("failed", "discarded")
            # Optuna records a trial that failed before all its knobs were chosen.
            if planned or state == "skipped" or (state == "failed" and lacking):
                self.counts["skipped"] += 1
            elif state == "pending" and not own:
                self.counts["skipped"] += 1
                self._passed += [table.lines[place]] * bool(ended)
            elif lacking and table.found.missing:
                self._blame(place, f": there is no trial {table.ids[place]!r}")
            elif lacking:
                for knob in np.flatnonzero(gaps[place]).tolist():
                    name = table.found.name(table.found.knobs[knob])
                    cause = f"it lacks the knob's value, which {the_option('fill')} can give"
                    self._blame(place, f", column {name!r}: {cause}")
            else:
                kept.append(place)
        return kept

    def _check(self) -> None:
        if not self._faults:
            return
        lines = {line for line, _ in self._faults}
        causes = listed([cause for _, cause in sorted(self._faults) if cause], "faults")
        if 0 in lines or not self._skip:
            advice = f"; nothing was imported, and {the_option('skip_bad')} passes over such rows"
            raise ValueError(causes + advice * (0 not in lines))
        self.counts["skipped"] += len(lines)
        self.remarks.append(f"bad rows were skipped, {len(lines):,} in all: {causes}")

    def _repeated(
        self, draft: Draft, places: list[int], named: set[int], own: bool
    ) -> dict[int, int]:
        """By place, the trial that an earlier import of this sheet has made of each row."""
        table = self._table
        if not (places and len(draft.history.rows)) or self._by_id is False:
            return {}
        repeats = Repeats(table, places, draft.history, named)
        equal = repeats.equal()
        if own or (table.found.exported and not np.isnan(table.times[places]).any()):
            return {place: trial_id for trial_id, place in equal.items()}
        found, sure = repeats.repeated()
        repeated = {place: trial_id for trial_id, place in found.items()}
        if repeated and (not sure or len(repeated) == len(places)):
            rows = rows_named([table.lines[place] for place in sorted(repeated)])
            self.remarks.append(
                f"the campaign already has what is in {rows}, so that is not added twice; if "
                f"they are replicates, {worded('by_id=False', '--no-by-id')} adds every row"
            )
        if twice := sorted(table.lines[equal[each]] for each in equal.keys() - found.keys()):
            self.remarks.append(
                f"the campaign already had the setting and the results of {rows_named(twice)}, "
                "and now has them twice; discard any new trial that is no replicate"
            )
        return repeated

    def _observe(self, draft: Draft, places: list[int]) -> None:
        if not places:
            return
        table, space, sources = self._table, draft.history.space, draft.history.goals.sources
        states = np.array(table.states)[places]
        # Only an export can say that a trial is complete although its objective was not measured.
        vouched = (states == "complete") & table.found.exported
        failed = (states == "failed") | table.failed[places] | ~(table.measured[places] | vouched)
        numbers: dict[str, dict[str, Any]] = {READING: {}, SD: {}, CONSTRAINT: {}}
        for (kind, name), column in table.numbers.items():
            numbers[kind][name] = column[places]
        numbers[READING][sources[0]][failed & table.whole[places]] = np.nan
        for name in sources:
            column = numbers[READING][name]
            if (unmeasured := np.isnan(column) & ~failed).any():
                numbers[READING][name] = np.where(unmeasured, np.array(None), column)
        texts = {name: [column[place] for place in places] for name, column in table.texts.items()}
        settings = table.settings[places]
        draft.observe(
            settings if space.plain else map(space.to_x, settings),
            numbers[READING],
            sd=numbers[SD],
            constraints=numbers[CONSTRAINT],
            time=table.times[places].tolist() if "time" in table.found.own else None,
            **{name: column for name, column in texts.items() if any(column)},
        )
        if discarded := np.flatnonzero(states == "discarded").tolist():
            discard_observed(draft, discarded, [texts["reason"][each] for each in discarded])
        outcomes = np.where(failed, "failed", "complete")
        self.counts.update(np.where(states == "discarded", states, outcomes).tolist())

    def _remark(self, own: bool) -> None:
        rows = rows_named(self._passed)
        if self._passed and own:
            self.remarks.append(
                f"what was typed into {rows} was passed over, since a trial stays pending until it "
                "has a result; fill that in, and import the table again"
            )
        elif self._passed:
            self.remarks.append(
                f"the results in {rows} were passed over, since their state is pending and they "
                "are not this campaign's trials; make their state complete to add them, or tell "
                "them to the campaign that asked for them"
            )
        if self.differences and not self._amend:
            self.remarks.append(
                f"{listed(self.differences, 'differences')}; what is recorded was kept, unless you "
                f"import it again with {the_option('amend')}"
            )
