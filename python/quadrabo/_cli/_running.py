"""The commands that measure with the user's program: `run`, `confirm` and `move`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from .._campaign.loop import RunLoop
from .._campaign.optimizer import Optimizer
from .._campaign.run_options import RunOptions, checked_turns
from .._campaign.run_plan import RunPlan
from .._campaign.view import View
from .._record.trial import Trial
from .._util import checks
from . import _inputs
from ._bar import Bar
from ._claims import claims_on
from ._ending import ending
from ._evaluator import ProgramEvaluator
from ._output import Answer, Exit, Stop, many, note, show, to_json
from ._program import Program
from ._signals import Signals
from ._telling import find


def run(arguments: Namespace) -> Answer:
    options, optimizer = _options(arguments), _inputs.load(arguments.campaign)
    view = View(optimizer)
    options.budget = budget = options.budget or view.budget
    if budget is None and arguments.time_limit is None:
        raise ValueError(
            "the campaign has no budget; give the number of trials with --budget, or a --time-limit"
        )
    changes = {"budget": budget, "refit": arguments.refit}  # the policy plans for the budget
    changes = {n: v for n, v in changes.items() if v and v != getattr(view.options, n, None)}
    if changes:
        optimizer = Optimizer.load(arguments.campaign, **changes)
    job = _Job(arguments, optimizer, options)
    if job.plan.is_spent():
        advice = f"to go on, give a --budget above {view.asks}"
        note(f"the budget of {many(job.plan.budget, 'trial')} is spent; {advice}")
        return job.done(lambda loop: "budget")

    def search(loop: RunLoop) -> str:
        steps = loop.on_trial
        with Bar(optimizer, budget, options.clock, arguments.quiet) as bar:
            loop.on_trial = lambda trial: bar.advance()
            loop.search()
            if loop.exhaustion:
                note(f"finished early: {loop.exhaustion}")
        loop.on_trial = steps
        return loop.stopped

    return job.done(search)


def confirm(arguments: Namespace) -> Answer:
    turns = checked_turns("--turns", checks.integer("--turns", arguments.turns, 2))
    options = _options(arguments, confirm=turns)
    return _Job(arguments, _inputs.load(arguments.campaign), options).done(lambda loop: "done")


def move(arguments: Namespace) -> Answer:
    optimizer, to = _inputs.load(arguments.campaign), arguments.to
    if to not in (None, "start") and not to.isdecimal():
        raise checks.refuse("--to", to, "a trial's id, or the word start")
    trial = None if to in (None, "start") else find(optimizer, int(to))
    job = _Job(arguments, optimizer, _options(arguments, move=to is None))

    def go(loop: RunLoop) -> str:
        if to is not None:
            job.plan.go_back(loop.take, trial)
        return "done"

    return job.done(go)


def _options(arguments: Namespace, **implied: Any) -> RunOptions:
    given = vars(arguments) | implied
    given["time_limit"] = _inputs.seconds("--time-limit", given.get("time_limit"))
    return RunOptions(given, lambda name: f"--{name.replace('_', '-')}")


class _Job:
    """Making one checks all the arguments, so that a mistake is found before any knob moves."""

    def __init__(self, arguments: Namespace, optimizer: Optimizer, options: RunOptions) -> None:
        self.arguments, self.optimizer, view = arguments, optimizer, View(optimizer)
        if arguments.max_failures is not None:
            checks.integer("--max-failures", arguments.max_failures, 1)
        timeout = _inputs.seconds("--timeout", arguments.timeout)
        self.program = Program(arguments.program, view.space, timeout)
        self.context = _inputs.context(view.space, arguments.context, view.latest_context())
        self.weights = _inputs.weights(view, arguments.weights)
        self.plan = RunPlan(optimizer, options)

    def done(self, first_part: Callable[[RunLoop], str]) -> Answer:
        """`first_part` returns why it ended. However all this ends, the ending is printed."""
        arguments, plan = self.arguments, self.plan
        with claims_on(arguments.campaign) as claims, Signals() as signals:
            evaluator = ProgramEvaluator(self.optimizer, plan, self.program, claims, signals)
            evaluator.context, evaluator.patience = self.context, arguments.max_failures
            loop = RunLoop(self.optimizer, plan, evaluator)
            loop.on_trial = self._report_step
            try:
                with evaluator.discarding_unanswered():
                    cause = first_part(loop)
                    loop.finish(self.weights)
                    if plan.obstacle:
                        raise Stop(plan.obstacle_message(), Exit.BLOCKED)
            except (Stop, Exception) as error:
                # The file may be the cause, and the first error is the one to tell.
                try:
                    show(self._ending(evaluator, _cause(error)), arguments.json)
                except Exception:
                    if evaluator.latest:
                        note(f"the knobs were last sent to {to_json(evaluator.latest.x)}")
                raise
            return self._ending(evaluator, cause)

    def _report_step(self, trial: Trial) -> None:
        if trial.state == "complete" and not self.arguments.quiet:
            note(f"trial {trial.id} ({trial.reason}): {trial.value}")

    def _ending(self, evaluator: ProgramEvaluator, cause: str) -> Answer:
        latest, context, file = evaluator.latest, evaluator.context, self.arguments.campaign
        return ending(self.optimizer, self.plan, cause, latest, context, self.weights, file)


def _cause(error: BaseException) -> str:
    causes: dict[int, str] = {Exit.FAILING: "failures", Exit.BLOCKED: "blocked"}
    return causes.get(error.code, "interrupted") if isinstance(error, Stop) else "error"
