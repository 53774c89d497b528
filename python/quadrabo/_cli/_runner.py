"""`quadrabo run`: ask, call the user's program, tell, and again."""

from argparse import Namespace
from typing import Any

from .. import SpaceExhausted
from .._campaign.optimizer import Optimizer
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.trial import Trial
from .._util import checks
from . import _inputs, _replies
from ._bar import Bar
from ._claims import Claims, claims_on
from ._commands import state_of
from ._output import Answer, Exit, Stop, many, note
from ._program import Program
from ._signals import Signals

PATIENCE = 10  # failures in a row that stop a run
FIRST_PATIENCE = 3  # the same, for a program that has never answered


def run(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view, patience = View(optimizer), arguments.max_failures
    budget = view.budget if arguments.budget is None else arguments.budget
    if budget is None:
        raise ValueError("the campaign has no budget; give the number of trials with --budget")
    checks.integer("--budget", budget, 1)
    if patience is not None:
        checks.integer("--max-failures", patience, 1)
    if arguments.timeout is not None:
        checks.positive("--timeout", arguments.timeout)
    if budget != view.budget:  # the policy plans for it
        optimizer = Optimizer.load(arguments.campaign, budget=budget)
    program = Program(arguments.program, view.space, arguments.timeout)
    context = _inputs.context(view.space, arguments.context, view.latest_context())
    if view.asks >= budget and not view.pending:
        note(f"the budget of {many(budget, 'trial')} is spent; to go on, give a larger --budget")
        return state_of(optimizer)

    streak: list[int] = []
    with (
        claims_on(arguments.campaign) as claims,
        Signals() as signals,
        Bar(optimizer, budget, arguments.quiet) as bar,
    ):
        proven, start = claims.has_answered(program.words), optimizer.position
        while trial := _next_trial(optimizer, claims, budget, context):
            if _measure(optimizer, program, trial, signals) and not proven:
                claims.note_answer(program.words)
                proven = True
            claims.release(trial.id)
            bar.advance()
            context = context and {key: trial.x[key] for key in context}
            streak = [*streak, trial.id] if trial.state == "failed" else []
            if len(streak) >= (patience or (PATIENCE if proven else FIRST_PATIENCE)):
                message = f"stopped after {many(len(streak), 'failed trial')} in a row"
                if not proven:
                    with signals.deferred():
                        message += _take_back(optimizer, streak, start)
                raise Stop(message, Exit.FAILING)
    return state_of(optimizer)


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


def _measure(optimizer: Optimizer, program: Program, trial: Trial, signals: Signals) -> bool:
    """Returns whether the program answered, if only to say that the trial failed."""
    line, answered = "", True
    try:
        try:
            line = program.measure(View(optimizer).space, trial, signals.deferred)
            told = _replies.told(line, View(optimizer), trial)
        except _replies.Failure as failure:
            note(f"trial {trial.id} failed: {failure}")
            told, answered = {"value": None, "reason": str(failure)}, False
        with signals.deferred():
            if (state := optimizer.trials[trial.id].state) == "pending":
                optimizer.tell(trial, **told)
            else:
                note(
                    f"trial {trial.id} was made {state} meanwhile, so this is not recorded: {line}"
                )
    except ValueError as error:
        raise ValueError(
            f"the program's result for trial {trial.id} is refused: {error}"
            + f"; it printed {line[:1000]}" * bool(line)
        ) from None
    return answered


def _take_back(optimizer: Optimizer, ids: list[int], start: Any) -> str:
    """Discards the trials of a program that does not work. Returns the rest of the message."""
    moved_back = False

    def edit(draft: Draft) -> None:
        nonlocal moved_back
        history = draft.history
        for trial_id in ids:
            draft.discard(trial_id, f"the program never answered: {draft.row(trial_id).failure}")
        # Unless another has moved them since, the knobs most likely never left their start.
        if moved_back := start is not None and history.latest in ids:
            position = history.space.remembered(start, history.space.low)
            draft.add_event("position", position=history.space.listed(position))

    together(optimizer, edit)
    rest = "; the program has never answered, so they are discarded and their budget is free"
    if moved_back:
        rest += "; the knobs are taken to stand where they did before, so check quadrabo position"
    return rest
