"""What is printed however a run ends: where the knobs stand, and the way to the recommendation."""

import shlex
from typing import Any

from .._campaign.confirmation import Confirmation
from .._campaign.ramp import Blocked
from .._campaign.view import View
from .._record.trial import Trial
from .._space.space import Space
from ._answer import UNSURE, advice_answer
from ._commands import state_of
from ._inputs import default_campaign
from ._output import Answer, many, x_data, x_words
from ._program_run import ProgramRun

STEPS_SHOWN = 20


def ending(run: ProgramRun, cause: str) -> Answer:
    """The knobs are at the last trial that the program was given. A later one is only planned."""
    optimizer, plan = run.optimizer, run.plan
    view = View(optimizer)
    optimizer.close()  # so that what other runs write from here on does not show in parts of it
    state, account = state_of(optimizer), run.account() if cause == run.stopped else ""
    latest = run.latest and optimizer.trials[run.latest.id]
    space, here = view.space, latest.x if latest else optimizer.position
    data = state.data | {
        "ended": cause,
        "stopped": account or None,
        "position": None if here is None else x_data(space, here),
        "position_doubt": _doubt(view, latest),
        "moved": plan.moved,
        "recommended": None,
        "confirmation": None,
        "route": None,
        "route_is_safe": None,
    }
    lines = [f"ended: {account[0].lower()}{account[1:-1]}"] if account else []
    lines += state.lines

    advice, why_none = plan.advice, " yet"
    try:
        advice = plan.recommendation(run.context, run.weights)
    except ValueError as error:  # as when the latest context leaves no legal setting
        why_none = f" ({error})"
    if advice:
        shown = advice_answer(view, advice)
        data["recommended"] = shown.data
        lines += shown.lines
    if confirmation := plan.confirmation():
        data["confirmation"] = _confirmation_data(space, confirmation)
        lines.append(f"measured in turns with the start: {confirmation.verdict}")

    if here is None:
        lines.append("the position of the knobs is not known yet")
    else:
        lines += ["the knobs stand at:", f"  {x_words(space, here)}"]
        lines += [f"warning: {data['position_doubt']}"] * bool(data["position_doubt"])
    if not advice:
        lines.append(f"there is no recommendation{why_none}, and so no route")
    elif plan.moved:
        data["route"] = []
        lines.append("that is the recommendation, to which they were moved")
    else:
        try:
            steps, safe = plan.route(here, advice.x)
        except Blocked as error:
            return Answer(data, [*lines, f"there is no route to the recommendation: {error}"])
        data["route"] = [x_data(space, x) for x in steps]
        data["route_is_safe"] = safe if view.options.safe else None
        lines += _route_lines(space, steps, safe)
        if steps:
            command = _move_command(run, confirmation)
            lines.append(f"they were not moved there; {command} -- PROGRAM does that")
    return Answer(data, lines)


def _move_command(run: ProgramRun, confirmation: Confirmation | None) -> str:
    campaign, weights, endgame = run.arguments.campaign, run.weights, run.plan.endgame
    words = ["quadrabo", "move", *["-c", campaign] * (campaign != default_campaign())]
    if confirmation and confirmation.confirmed:  # a later recommendation would differ a little
        words += ["--to", str(confirmation.at_x[-1].id)]
    elif endgame.share:
        words += ["--simplify", str(endgame.share)]
    elif endgame.reached is not None:
        words += ["--to", str(endgame.reached)]
    elif weights:
        words += ["--weights", *(f"{name}={weight}" for name, weight in weights.items())]
    return shlex.join(words)


def _doubt(view: View, latest: Trial | None) -> str | None:
    if latest is None:
        waiting = [trial.id for trial in view.pending if trial.id == view.position_trial]
        return f"trial {waiting[0]} is pending, so they may not be there" if waiting else None
    if latest.state != "complete":
        fate = {"pending": "was cut short", "failed": "failed"}.get(latest.state, "was discarded")
        return f"trial {latest.id} {fate}, so they may not have got there"
    fault = view.violation(latest.id)
    return fault and f"that is the setting of trial {latest.id}, which {fault}"


def _confirmation_data(space: Space, confirmation: Confirmation) -> dict[str, Any]:
    return vars(confirmation) | {
        "x": x_data(space, confirmation.x),
        "start": x_data(space, confirmation.start),
        "at_x": [trial.id for trial in confirmation.at_x],
        "at_start": [trial.id for trial in confirmation.at_start],
    }


def _route_lines(space: Space, steps: list[Any], safe: bool) -> list[str]:
    if not steps:
        return ["that is the recommendation"]
    lines = [f"route to the recommendation, in {many(len(steps), 'step')}:"]
    lines += [f"  {x_words(space, x)}" for x in steps[:STEPS_SHOWN]]
    if len(steps) > STEPS_SHOWN:
        lines.append(f"  and {len(steps) - STEPS_SHOWN} more, which quadrabo route prints")
    return lines + [f"warning: {UNSURE}"] * (not safe)
