"""Measuring trials with the user's program, and giving up on one that keeps failing."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from .._campaign.loop import RunLoop
from .._campaign.optimizer import Optimizer
from .._campaign.ramp import Ask, Blocked
from .._campaign.repeats import Reply
from .._campaign.run_plan import RunOptions
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.trial import Trial
from .._util import checks
from . import _inputs, _replies
from ._claims import claims_on
from ._output import Exit, Stop, many, note, x_words
from ._program import Program
from ._signals import Signals

PATIENCE = 10  # failures in a row that stop a run
FIRST_PATIENCE = 3  # the same, for a program that has never answered where it should
LONG_PATIENCE = 50  # the same, while the search is learning where trials fail


class ProgramRun(RunLoop):
    """Making one checks all the arguments, so that a mistake is found before any knob moves."""

    def __init__(self, arguments: Namespace, optimizer: Optimizer, options: RunOptions) -> None:
        self.arguments, self._patience, view = arguments, arguments.max_failures, View(optimizer)
        if self._patience is not None:
            checks.integer("--max-failures", self._patience, 1)
        timeout = _inputs.seconds("--timeout", arguments.timeout)
        self._program = Program(arguments.program, view.space, timeout)
        context = _inputs.context(view.space, arguments.context, view.latest_context())
        self.weights = _inputs.weights(view, arguments.weights)
        super().__init__(optimizer, options)
        self.context, self.on_trial = context, self.report_step
        self.latest: Trial | None = None  # the trial that the program was last given
        self._streak: list[int] = []  # the latest trials, if they all failed
        self._lines: list[str] = []  # the last of each call for the present trial

    @contextmanager
    def opened(self) -> Iterator[None]:
        with claims_on(self.arguments.campaign) as self._claims, Signals() as self._signals:
            self._answered = self._claims.has_answered(self._program.words)
            self._start = self.optimizer.position
            yield

    def report_step(self, trial: Trial) -> None:
        if trial.state == "complete" and not self.arguments.quiet:
            note(f"trial {trial.id} ({trial.reason}): {trial.value}")

    def _resumable(self) -> Iterator[Trial]:
        """One may have ended since the file was read, if its owner has just let go of it."""
        return (trial for trial in View(self.optimizer).pending if self._claims.take(trial.id))

    def _claim(self, ask: Ask) -> Trial:
        with self._claims.turn():
            trial = ask(self.context)
            if not self._claims.take(trial.id):
                raise Blocked(f"another run is measuring trial {trial.id}")
        return trial

    def _evaluate(self, trial: Trial) -> None:
        self.latest = trial
        self._measure(trial)
        self._claims.release(trial.id)
        self.context = self.context and {key: trial.x[key] for key in self.context}
        self._streak = [*self._streak, trial.id] if trial.state == "failed" else []
        if not self._streak:
            return
        if len(self._streak) >= (patience := self._patience or self._usual_patience()):
            raise Stop(self._failures(), Exit.FAILING)
        if len(self._streak) == FIRST_PATIENCE and not self._answered:
            note(
                "the program has not answered yet; these settings may be the cause, so the run "
                f"goes on for up to {patience} trials"
            )

    def search(self) -> None:
        super().search()
        if not (self._answered or self._patience) and len(self._streak) >= FIRST_PATIENCE:
            raise Stop(self._failures(), Exit.FAILING)

    def _usual_patience(self) -> int:
        """A streak of failures points to a broken program only where trials tend to work."""
        view = View(self.optimizer)
        complete, failed_before = view.counts["complete"], view.counts["failed"] - len(self._streak)
        is_learning = complete <= failed_before and not view.options.safe
        if not self._answered and (view.moves.x0 is not None or not is_learning):
            return FIRST_PATIENCE
        return LONG_PATIENCE if is_learning else PATIENCE

    @contextmanager
    def discarding_unanswered(self) -> Iterator[None]:
        """If the run stops short and the program has never answered, its trials do not count."""
        try:
            yield
        except (Stop, ValueError) as error:
            if self._answered or not self._streak:
                raise
            with self._signals.deferred():
                rest = self._take_back()
            if isinstance(error, Stop) and error.code > 128:  # a signal
                raise Stop(f"{error}{rest}", error.code) from None
            raise Stop(self._failures() + rest, Exit.FAILING) from None

    def _failures(self) -> str:
        return f"stopped after {many(len(self._streak), 'failed trial')} in a row"

    def _measure(self, trial: Trial) -> None:
        self._lines = []
        try:
            replies = self.plan.repeats.collect(partial(self._reply, trial))
            with self._signals.deferred():
                if (state := self.optimizer.trials[trial.id].state) == "pending":
                    self.optimizer.tell(trial, **self.plan.merged(replies))
                else:
                    note(
                        f"trial {trial.id} was made {state} meanwhile, so this is not recorded: "
                        f"{self._printed()}"
                    )
        except ValueError as error:
            raise ValueError(
                f"the program's result for trial {trial.id} is refused: {error}"
                + f"; it printed {self._printed(1000)}" * bool(self._lines)
            ) from None
        except (Stop, Exception):
            if self._lines and trial.state == "pending":
                note(
                    f"trial {trial.id} is not recorded, and stays pending; at "
                    f"{x_words(self._space, trial.x)} the program printed: {self._printed()}"
                )
            raise

    def _printed(self, most: int | None = None) -> str:
        return "; then ".join(line[:most] for line in self._lines)

    def _reply(self, trial: Trial, repeat: int) -> Reply:
        self._space = space = View(self.optimizer).space
        try:
            self._lines.append(self._program.measure(space, trial, repeat, self._signals.deferred))
            reply = _replies.told(self._lines[-1], View(self.optimizer), trial)
        except _replies.Failure as failure:
            note(f"trial {trial.id} failed: {failure}")
            return {"value": None, "reason": str(failure)}
        if not self._answered:  # even if it only says that the trial failed
            self._claims.note_answer(self._program.words)
            self._answered = True
        return reply

    def _take_back(self) -> str:
        """Discards the failed trials. Returns the rest of the message."""
        moved_back, ids = False, self._streak

        def edit(draft: Draft) -> None:
            nonlocal moved_back
            history = draft.history
            for trial_id in ids:
                cause = draft.row(trial_id).failure
                draft.discard(trial_id, f"the program never answered: {cause}")
            # Unless another has moved them since, the knobs most likely never left their start.
            if moved_back := self._start is not None and history.latest in ids:
                position = history.space.remembered(self._start, history.space.low)
                draft.add_event("position", position=history.space.listed(position))

        together(self.optimizer, edit)
        rest = "; the program has never answered, so its trials are discarded and cost no budget"
        if moved_back:
            self.latest = None
            rest += (
                "; the knobs are taken to stand where they did before, so check quadrabo position"
            )
        return rest
