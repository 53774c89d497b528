"""The commands that measure with the user's program: `run`, `confirm` and `move`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from .. import SpaceExhausted
from .._campaign.clock import Clock
from .._campaign.optimizer import Optimizer
from .._campaign.run_plan import MAX_REPEATS, RunPlan, checked_turns
from .._campaign.stale_trials import resumes
from .._campaign.view import View
from .._record.trial import Trial
from .._util import checks
from . import _inputs
from ._bar import Bar
from ._claims import claims_on
from ._ending import ending
from ._measurer import Measurer
from ._output import Answer, Exit, Stop, many, note, show, to_json
from ._program import Program
from ._signals import Signals
from ._telling import find


def run(arguments: Namespace) -> Answer:
    clock = Clock(_inputs.seconds("--time-limit", arguments.time_limit))
    optimizer = _inputs.load(arguments.campaign)
    view = View(optimizer)
    budget = view.budget if arguments.budget is None else arguments.budget
    if budget is None and arguments.time_limit is None:
        raise ValueError(
            "the campaign has no budget; give the number of trials with --budget, or a --time-limit"
        )
    if budget is not None:
        checks.integer("--budget", budget, 1)
    options = {"budget": budget, "refit": arguments.refit}  # the policy plans for the budget
    options = {n: v for n, v in options.items() if v and v != getattr(view.options, n, None)}
    if options:
        optimizer = Optimizer.load(arguments.campaign, **options)
    turns = checked_turns("--confirm", arguments.confirm)
    job = _Job(arguments, optimizer, clock, turns, arguments.move)
    if budget and view.asks >= budget and not view.pending:
        advice = f"to go on, give a --budget above {view.asks}"
        note(f"the budget of {many(budget, 'trial')} is spent; {advice}")
        return job.done(lambda measurer: "budget")
    return job.done(lambda measurer: _search(job, measurer, budget))


def confirm(arguments: Namespace) -> Answer:
    clock = Clock(_inputs.seconds("--time-limit", arguments.time_limit))
    turns = checked_turns("--turns", checks.integer("--turns", arguments.turns, 2))
    job = _Job(arguments, _inputs.load(arguments.campaign), clock, turns, arguments.move)
    return job.done(lambda measurer: "done")


def move(arguments: Namespace) -> Answer:
    optimizer, to = _inputs.load(arguments.campaign), arguments.to
    if to not in (None, "start") and not to.isdecimal():
        raise checks.refuse("--to", to, "a trial's id, or the word start")
    trial = None if to in (None, "start") else find(optimizer, int(to))
    job = _Job(arguments, optimizer, Clock(None), 0, to is None)

    def go(measurer: Measurer) -> str:
        if to is not None:
            measurer.reports_steps = not arguments.quiet
            job.plan.go_back(measurer.take, trial)
        return "done"

    return job.done(go)


class _Job:
    """Making one checks all the arguments, so that a slip is found before any knob moves."""

    def __init__(
        self, arguments: Namespace, optimizer: Optimizer, clock: Clock, turns: int, moves: bool
    ) -> None:
        self.arguments, self.optimizer, view = arguments, optimizer, View(optimizer)
        if arguments.max_failures is not None:
            checks.integer("--max-failures", arguments.max_failures, 1)
        timeout = _inputs.seconds("--timeout", arguments.timeout)
        repeats = checks.integer("--repeats", arguments.repeats, 1, MAX_REPEATS)
        self.program = Program(arguments.program, view.space, timeout)
        self.context = _inputs.context(view.space, arguments.context, view.latest_context())
        self.weights = _inputs.weights(view, arguments.weights)
        self.plan = RunPlan(optimizer, clock, repeats, turns, moves)

    def done(self, first_part: Callable[[Measurer], str]) -> Answer:
        """`first_part` returns why it ended. However all this ends, the ending is printed."""
        arguments, plan = self.arguments, self.plan
        with claims_on(arguments.campaign) as claims, Signals() as signals:
            measurer = Measurer(self.optimizer, plan, self.program, claims, signals)
            measurer.context, measurer.patience = self.context, arguments.max_failures
            try:
                with measurer.discarding_unanswered():
                    cause = first_part(measurer)
                    measurer.reports_steps = not arguments.quiet
                    plan.finish(measurer.take, measurer.context, self.weights)
                    if plan.obstacle:
                        raise Stop(plan.obstacle_message(), Exit.BLOCKED)
            except (Stop, Exception) as error:
                # The file may be the cause, and the first error is the one to tell.
                try:
                    show(self._ending(measurer, _cause(error)), arguments.json)
                except Exception:
                    if measurer.latest:
                        note(f"the knobs were last sent to {to_json(measurer.latest.x)}")
                raise
            return self._ending(measurer, cause)

    def _ending(self, measurer: Measurer, cause: str) -> Answer:
        latest, context, file = measurer.latest, measurer.context, self.arguments.campaign
        return ending(self.optimizer, self.plan, cause, latest, context, self.weights, file)


def _cause(error: BaseException) -> str:
    causes: dict[int, str] = {Exit.FAILING: "failures", Exit.BLOCKED: "blocked"}
    return causes.get(error.code, "interrupted") if isinstance(error, Stop) else "error"


def _search(job: _Job, measurer: Measurer, budget: int | None) -> str:
    optimizer, plan = job.optimizer, job.plan

    def next_trial(context: Any) -> Trial:
        """A pending one that no other run is measuring, or else a new one."""
        for trial in View(optimizer).pending:
            # Its owner may have told it and let go since the file was read.
            if measurer.claims.take(trial.id) and resumes(optimizer, trial):
                return trial
        if budget and View(optimizer).asks >= budget:
            raise _BudgetSpent
        return optimizer.ask(context)

    with Bar(optimizer, budget, plan.clock, job.arguments.quiet) as bar:
        try:
            while plan.has_time():
                measurer.take(next_trial)
                bar.advance()
        except _BudgetSpent:
            return "budget"
        except SpaceExhausted as error:
            note(f"finished early: {error}")
            return "exhausted"
    view = View(optimizer)
    return "budget" if budget and view.asks >= budget and not view.pending else "time"


class _BudgetSpent(Exception):
    pass
