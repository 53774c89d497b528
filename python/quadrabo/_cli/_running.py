"""The commands that measure with the user's program: `run`, `confirm` and `move`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.run_plan import RunOptions, checked_turns
from .._campaign.view import View
from .._util import checks
from . import _inputs
from ._bar import Bar
from ._ending import ending
from ._output import Answer, Exit, Stop, many, note, show, to_json
from ._program_run import ProgramRun
from ._telling import destination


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
    job = ProgramRun(arguments, optimizer, options)
    if job.plan.is_spent():
        advice = f"to go on, give a --budget above {view.asks}"
        note(f"the budget of {many(job.plan.budget, 'trial')} is spent; {advice}")
        job.skip_search()
        return _carry_out(job)

    def search() -> None:
        with Bar(optimizer, budget, options.clock, arguments.quiet) as bar:
            job.on_trial = lambda trial: bar.advance()
            job.search()
            if job.exhaustion:
                note(f"finished early: {job.exhaustion}")
        job.on_trial = job.report_step

    return _carry_out(job, search)


def confirm(arguments: Namespace) -> Answer:
    turns = checked_turns("--turns", checks.integer("--turns", arguments.turns, 2))
    options = _options(arguments, confirm=turns)
    return _carry_out(ProgramRun(arguments, _inputs.load(arguments.campaign), options))


def move(arguments: Namespace) -> Answer:
    optimizer, to = _inputs.load(arguments.campaign), arguments.to
    if to is not None and arguments.simplify is not None:
        raise ValueError("--to names the whole setting, so leave out --simplify")
    trial = None if to is None else destination(optimizer, to)
    job = ProgramRun(arguments, optimizer, _options(arguments, move=to is None))
    return _carry_out(job, lambda: None if to is None else job.plan.go_back(job.take, trial))


def _options(arguments: Namespace, **implied: Any) -> RunOptions:
    given = vars(arguments) | implied
    given["time_limit"] = _inputs.seconds("--time-limit", given.get("time_limit"))
    return RunOptions(given, lambda name: f"--{name.replace('_', '-')}")


def _carry_out(job: ProgramRun, first_part: Callable[[], None] = lambda: None) -> Answer:
    """However it ends, the ending is printed."""
    with job.opened():
        try:
            with job.discarding_unanswered():
                first_part()
                job.finish(job.weights)
                if job.plan.obstacle:
                    raise Stop(job.plan.obstacle_message(), Exit.BLOCKED)
        except (Stop, Exception) as error:
            # The file may be the cause, and the first error is the one to tell.
            try:
                show(ending(job, _cause(error)), job.arguments.json)
            except Exception:
                if job.latest:
                    note(f"the knobs were last sent to {to_json(job.latest.x)}")
            raise
        return ending(job, job.stopped or "done")


def _cause(error: BaseException) -> str:
    causes: dict[int, str] = {Exit.FAILING: "failures", Exit.BLOCKED: "blocked"}
    return causes.get(error.code, "interrupted") if isinstance(error, Stop) else "error"
