"""`quadrabo run`: ask, call the user's program, tell, and again."""

import math
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from .. import SpaceExhausted, _checks, _overview, _reports
from .._optimizer import Optimizer
from .._trial import Trial
from . import _inputs
from ._claims import Claims, claims_on
from ._commands import describe
from ._output import Answer, Exit, Stop, end_progress, note, progress
from ._program import Failure, Program


def run(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    space = optimizer._space
    budget = optimizer._proposer.budget if arguments.budget is None else arguments.budget
    if budget is None:
        raise ValueError("the campaign has no budget; give the number of trials with --budget")
    _checks.integer("--budget", budget, 1)
    patience = _checks.integer("--max-failures", arguments.max_failures, 1)
    if arguments.timeout is not None:
        _checks.positive("--timeout", arguments.timeout)
    if budget != optimizer._proposer.budget:  # the policy plans for it
        optimizer = Optimizer.load(arguments.campaign, budget=budget)
    program = Program(arguments.program, space, arguments.timeout)
    context = _inputs.context(space, arguments.context, _overview.latest_context(optimizer))

    streak = 0
    with (
        claims_on(arguments.campaign) as claims,
        _Signals() as signals,
        _Bar(optimizer, budget, arguments.quiet) as bar,
    ):
        while trial := _next_trial(optimizer, claims, budget, context):
            _measure(optimizer, program, trial, signals)
            claims.release(trial.id)
            bar.advance()
            context = context and {key: trial.x[key] for key in context}
            streak = streak + 1 if trial.state == "failed" else 0
            if streak >= patience:
                raise Stop(f"stopped after {streak} failed trials in a row", Exit.FAILING)
    return describe(optimizer)


def _next_trial(optimizer: Optimizer, claims: Claims, budget: int, context: Any) -> Trial | None:
    """A pending one that no other run is measuring, or else a new one while the budget lasts."""
    history = optimizer._history
    with claims.turn():
        trials = optimizer.trials
        for trial_id in list(history.pending):
            # Its owner may have told it and let go since the file was read.
            if claims.take(trial_id) and optimizer.trials[trial_id].state == "pending":
                return trials[trial_id]
        if history.asks >= budget:
            return None
        try:
            trial = optimizer.ask(context)
        except SpaceExhausted as error:
            note(f"finished early: {error}")
            return None
        claims.take(trial.id)
        return trial


def _measure(optimizer: Optimizer, program: Program, trial: Trial, signals: "_Signals") -> None:
    space = optimizer._space
    try:
        try:
            reported = program.measure(trial, signals.deferred)
        except Failure as failure:
            note(f"trial {trial.id} failed: {failure}")
            reported = {"value": None}
        with signals.deferred():
            moved = _inputs.by_key(space, reported.get("x") or {})
            reported["x"] = _inputs.read_back(space, trial.x, moved)
            if optimizer._moves.observed and math.isnan(_reports.value(reported["value"])):
                reported.setdefault("cost", 0.0)
            optimizer.tell(trial, **reported)
    except ValueError as error:
        raise ValueError(f"the program's result for trial {trial.id} is refused: {error}") from None


class _Signals:
    """Makes the signals that end a run raise Stop, so that the program is ended with it."""

    def __init__(self) -> None:
        self._deferring, self._caught = False, 0
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "_Signals":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._before[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """For what must not stop half-way: starting the program, or recording its result."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self._caught:
            self._handle(self._caught)

    def _handle(self, number: int, frame: object = None) -> None:
        self._caught = number
        if not self._deferring:
            raise Stop("interrupted; the same command resumes the run", 128 + number)


class _Bar:
    def __init__(self, optimizer: Optimizer, budget: int, quiet: bool) -> None:
        self._optimizer, self._budget, self._quiet = optimizer, budget, quiet
        self._start, self._first = time.monotonic(), self._done()

    def __enter__(self) -> "_Bar":
        self.advance()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._quiet:
            end_progress()

    def advance(self) -> None:
        if self._quiet:
            return
        remarks = []
        with suppress(ValueError):  # there is no best trial yet
            remarks.append(f"best {self._optimizer.best().value:.6g}")
        if self._first < (done := self._done()) < self._budget:
            pace = (time.monotonic() - self._start) / (done - self._first)
            seconds = min(round(pace * (self._budget - done)), 10**9)
            remarks.append(f"{timedelta(seconds=seconds)} left")
        progress(done, self._budget, ", ".join(remarks))

    def _done(self) -> int:
        history = self._optimizer._history
        return history.asks - len(history.pending)
