"""Measuring trials with the user's program, and giving up on one that keeps failing."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from .._campaign.loop import Evaluator
from .._campaign.optimizer import Optimizer
from .._campaign.ramp import Ask, Blocked
from .._campaign.repeats import Reply
from .._campaign.run_plan import RunPlan
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.trial import Trial
from . import _replies
from ._claims import Claims
from ._output import Exit, Stop, many, note
from ._program import Program
from ._signals import Signals

PATIENCE = 10  # failures in a row that stop a run
FIRST_PATIENCE = 3  # the same, for a program that has never answered


class ProgramEvaluator(Evaluator):
    """Calls the program as often as the plan says, on trials that no other run has claimed.

    Attributes:
        latest: The trial that the program was last given, or None.
        patience: How many failures in a row stop the run, if the user has said.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        plan: RunPlan,
        program: Program,
        claims: Claims,
        signals: Signals,
    ) -> None:
        self._optimizer, self._plan, self._program = optimizer, plan, program
        self._claims, self._signals = claims, signals
        self.latest: Trial | None = None
        self.patience: int | None = None
        self._answered, self._start = claims.has_answered(program.words), optimizer.position
        self._streak: list[int] = []  # the latest trials, if they all failed
        self._line = ""  # the last that the program printed

    def resumable(self) -> Iterator[Trial]:
        """One may have ended since the file was read, if its owner has just let go of it."""
        return (trial for trial in View(self._optimizer).pending if self._claims.take(trial.id))

    def claim(self, ask: Ask) -> Trial:
        with self._claims.turn():
            trial = ask(self.context)
            if not self._claims.take(trial.id):
                raise Blocked(f"another run is measuring trial {trial.id}")
        return trial

    def evaluate(self, trial: Trial) -> None:
        self.latest = trial
        self._measure(trial)
        self._claims.release(trial.id)
        self.context = self.context and {key: trial.x[key] for key in self.context}
        self._streak = [*self._streak, trial.id] if trial.state == "failed" else []
        if len(self._streak) >= (self.patience or (PATIENCE if self._answered else FIRST_PATIENCE)):
            raise Stop(self._failures(), Exit.FAILING)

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
        self._line = ""
        try:
            replies = self._plan.repeats.collect(partial(self._reply, trial))
            with self._signals.deferred():
                if (state := self._optimizer.trials[trial.id].state) == "pending":
                    self._optimizer.tell(trial, **self._plan.merged(replies))
                else:
                    note(
                        f"trial {trial.id} was made {state} meanwhile, so this is not recorded: "
                        f"{self._line}"
                    )
        except ValueError as error:
            raise ValueError(
                f"the program's result for trial {trial.id} is refused: {error}"
                + f"; it printed {self._line[:1000]}" * bool(self._line)
            ) from None

    def _reply(self, trial: Trial, repeat: int) -> Reply:
        view = View(self._optimizer)
        try:
            self._line = self._program.measure(view.space, trial, repeat, self._signals.deferred)
            reply = _replies.told(self._line, View(self._optimizer), trial)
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

        together(self._optimizer, edit)
        rest = "; the program has never answered, so its trials are discarded and cost no budget"
        if moved_back:
            self.latest = None
            rest += (
                "; the knobs are taken to stand where they did before, so check quadrabo position"
            )
        return rest
