"""`quadrabo run`: ask, call the user's program, tell, and again."""

from argparse import Namespace
from typing import Any

from .. import SpaceExhausted
from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.trial import Trial
from .._util import checks
from . import _inputs
from ._bar import Bar
from ._claims import Claims, claims_on
from ._commands import describe
from ._output import Answer, Exit, Stop, note
from ._program import Failure, Program
from ._signals import Signals


def run(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view = View(optimizer)
    space = view.space
    budget = view.budget if arguments.budget is None else arguments.budget
    if budget is None:
        raise ValueError("the campaign has no budget; give the number of trials with --budget")
    checks.integer("--budget", budget, 1)
    patience = checks.integer("--max-failures", arguments.max_failures, 1)
    if arguments.timeout is not None:
        checks.positive("--timeout", arguments.timeout)
    if budget != view.budget:  # the policy plans for it
        optimizer = Optimizer.load(arguments.campaign, budget=budget)
    program = Program(arguments.program, space, arguments.timeout)
    context = _inputs.context(space, arguments.context, view.latest_context())

    streak = 0
    with (
        claims_on(arguments.campaign) as claims,
        Signals() as signals,
        Bar(optimizer, budget, arguments.quiet) as bar,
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
    with claims.turn():
        view = View(optimizer)
        for trial in view.pending:
            # Its owner may have told it and let go since the file was read.
            if claims.take(trial.id) and optimizer.trials[trial.id].state == "pending":
                return trial
        if view.asks >= budget:
            return None
        try:
            trial = optimizer.ask(context)
        except SpaceExhausted as error:
            note(f"finished early: {error}")
            return None
        claims.take(trial.id)
        return trial


def _measure(optimizer: Optimizer, program: Program, trial: Trial, signals: Signals) -> None:
    view = View(optimizer)
    space = view.space
    try:
        try:
            reported = program.measure(trial, signals.deferred)
        except Failure as failure:
            note(f"trial {trial.id} failed: {failure}")
            reported = {"value": None, "reason": str(failure)}
        with signals.deferred():
            moved = _inputs.by_key(space, reported.get("x") or {})
            reported["x"] = _inputs.read_back(space, trial.x, moved)
            optimizer.tell(trial, **reported)
    except ValueError as error:
        raise ValueError(f"the program's result for trial {trial.id} is refused: {error}") from None
