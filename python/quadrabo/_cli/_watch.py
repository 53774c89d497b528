"""The command that follows a campaign from another terminal, or in a browser."""

import math
import sys
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._campaign.onlooker import Onlooker
from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.labels import printable
from .._util.extras import require
from .._util.files import descriptor
from ..plots._report import live_page
from ..plots._verdict import Advice, advise
from . import _inputs
from ._answer import advice_answer, gain_lines
from ._commands import state_of
from ._files import target
from ._output import Answer, field_text, note, show, takes_escapes
from ._standing import duration

PACED = 20  # the latest trials, whose times give the pace
MOST_PENDING = 5
CLEAR = "\x1b[H\x1b[2J"
UNSEEN = {
    "formula": "the formula is code, so its values, the gain and the potential are not known here",
    "rules": "a rule is code, which the gain and the potential here take no account of",
}


def watch(arguments: Namespace) -> Answer:
    every = _inputs.seconds("--every", arguments.every)
    assert every
    if arguments.html is not None:
        require("matplotlib", "plot")
        if descriptor(target(arguments.html)) is not None:
            raise ValueError(
                "--html needs a file's name, since the page is written again and again"
            )
    onlooker = Onlooker(_inputs.existing(arguments.campaign))
    with suppress(KeyboardInterrupt):
        _update(onlooker, arguments, every)
        trouble, spent = "", 0.0
        while not arguments.once:
            time.sleep(max(every, spent))  # so that it takes at most half of one core
            began = time.process_time()
            try:
                _update(onlooker, arguments, every)
                trouble = ""
            except BrokenPipeError:
                raise
            except (ValueError, OSError) as error:  # as while the file is being replaced
                if trouble != (trouble := str(error)):
                    note(f"quadrabo: {trouble}; still watching")
            spent = time.process_time() - began
    return Answer(None, [], is_shown=True)


def _update(onlooker: Onlooker, arguments: Namespace, every: float) -> None:
    if (optimizer := onlooker.news()) is None:
        return
    view, advice = View(optimizer), None
    remarks = [UNSEEN[name] for name in onlooker.code if name in UNSEEN]
    has_values = "formula" not in onlooker.code
    try:
        advice = advise(view, None, None, None) if has_values else None
    except ValueError as error:  # as when the latest context leaves no legal setting
        remarks.append(f"there is no recommendation: {error}")
    frame = _frame(optimizer, view, advice, has_values, remarks)
    if takes_escapes(sys.stdout) and not (arguments.json or arguments.once):
        sys.stdout.write(CLEAR)
    show(Answer(frame.data, frame.lines + [""] * (not arguments.once)), arguments.json)
    if arguments.html is not None:
        title, lines = Path(arguments.campaign).name, list(map(printable, frame.lines))
        live_page(optimizer, arguments.html, title, lines, advice, math.ceil(every))


def _frame(
    optimizer: Optimizer, view: View, advice: Advice | None, has_values: bool, remarks: list[str]
) -> Answer:
    state, now = state_of(optimizer, every_limit=True, most_pending=MOST_PENDING), time.time()
    left = _seconds_left(view)
    data: dict[str, Any] = state.data | {"time": now, "seconds_left": left, "remarks": remarks}
    data["recommended"] = advice and advice_answer(view, advice.answer).data
    lines = [line for line in state.lines if has_values or not line.startswith("best measured")]
    if not has_values:
        data["why_no_best"] = UNSEEN["formula"]
    if advice:
        lines += gain_lines(view, advice.answer)
    if left is not None:
        lines.append(f"time left: about {duration(left)}" if left else "the budget is spent")
    lines += [f"note: {remark}" for remark in remarks]
    return Answer(data, [*lines, f"as of {field_text('time', now)}"])


def _seconds_left(view: View) -> float | None:
    """Of the budget, at the recent pace. The longest gap is left out, as it may be a pause."""
    if view.budget is None:
        return None
    if view.ended_asks >= view.budget:
        return 0.0
    times = view.rows["time"][view.ended(PACED + 1, asked=True)]
    gaps = np.sort(np.diff(np.sort(times[np.isfinite(times)])))
    gaps = gaps[:-1] if len(gaps) > 2 and gaps[-1] > gaps[:-1].sum() else gaps
    return float(gaps.mean()) * (view.budget - view.ended_asks) if gaps.any() else None
