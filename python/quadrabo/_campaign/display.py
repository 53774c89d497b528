"""An optimiser, a result and a recommendation as tables in a notebook. All text is escaped."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from .._record.rows import STATES
from .._record.trial import Trial
from .._space.labels import printable
from .standing import margins

if TYPE_CHECKING:
    from .campaign import Campaign
    from .results import Recommendation, Result

MOST_TRIALS, MOST_KNOBS, MOST_VALUES, MOST_TEXT = 10, 12, 8, 500


def of_optimizer(campaign: "Campaign") -> str:
    """It fits no model, so that it is quick."""
    history, goals, budget = campaign.history, campaign.history.goals, campaign.proposer.budget
    counts = zip(np.bincount(history.rows["state"], minlength=len(STATES)), STATES, strict=True)
    aims = [f"{'minimize' if sign > 0 else 'maximize'} {n}" for n, sign in goals.objectives.items()]
    facts: list[tuple[str, Any]] = [
        ("Goal", "meet the targets" if goals.targets else " and ".join(aims)),
        ("Trials", ", ".join(f"{count} {state}" for count, state in counts if count) or "none"),
        *[("Budget", f"{history.asks} of {budget} asked for")] * bool(budget),
    ]
    if goals.is_tradeoff:
        facts.append(("Trials on the front", len(campaign.cache.front())))
    elif len(best := campaign.cache.best()):
        value = history.rows["value"][best[0]]
        facts.append(("Best measured", f"{value:.6g} in trial {best[0]}"))
    facts += [("Tightest limit", each) for each in margins(history)[:1]]
    return _block("Optimizer", _table(facts), _trials("Latest trials", history.trials()))


def of_result(result: "Result") -> str:
    facts = [
        ("Best measured", "no trial is feasible" if result.value is None else result.value),
        ("Trials", len(result.trials)),
        *[("Stopped", result.stopped)] * bool(result.stopped),
    ]
    facts += [("Confirmation", result.confirmation.verdict)] if result.confirmation else []
    best = _trials("Best trials", result.front[:MOST_TRIALS])
    answer = of_recommendation(result.recommendation) if result.recommendation else ""
    return _block("Result", _table(facts), best, answer)


def of_recommendation(answer: "Recommendation") -> str:
    facts = [("Expected", f"{answer.mean:.6g}, with sd {answer.sd:.2g}")]
    if math.isfinite(answer.gain):
        facts.append(("Gain over the start", f"{answer.gain:.4g}, with sd {answer.gain_sd:.2g}"))
    if math.isfinite(answer.potential):
        facts.append(("Potential", f"at most {answer.potential:.3g} more to gain"))
    if answer.feasible < 1:
        facts.append(("Chance of keeping every limit", f"{math.floor(100 * answer.feasible)}%"))
    facts += [("Warning", warning) for warning in answer.warnings]

    values, tolerances, rows = _by_knob(answer.x), _by_knob(answer.tolerances), []
    for knob in sorted(values, key=lambda knob: knob not in answer.changed):
        leeway = f"± {tolerances[knob]:.2g}" if knob in tolerances else ""
        if choices := answer.alternatives.get(knob):
            leeway = ", ".join(map(str, choices[:MOST_VALUES]))
            leeway += f", and {len(choices) - MOST_VALUES} more" * (len(choices) > MOST_VALUES)
        rows.append((_name(knob), values[knob], "yes" * (knob in answer.changed), leeway))
    knobs = _table(rows, ["Knob", "Value", "Changed", "Tolerance or alternatives"])
    return _block("Recommendation", _table(facts), knobs)


def _trials(title: str, trials: Sequence[Trial]) -> str:
    if not (shown := trials[-MOST_TRIALS:]):
        return ""
    knobs = list(_by_knob(shown[0].x))
    readings = list(dict.fromkeys(name for trial in shown for name in trial.readings))[:MOST_KNOBS]
    rows = [
        [
            trial.id,
            trial.state,
            *(trial.readings.get(name, "") for name in readings),
            *(trial.x[knob] for knob in knobs[:MOST_KNOBS]),
        ]
        for trial in shown
    ]
    title += f", with {MOST_KNOBS} of {len(knobs)} knobs" * (len(knobs) > MOST_KNOBS)
    header = ["Trial", "State", *readings, *map(_name, knobs[:MOST_KNOBS])]
    return _block(title, _table(rows, header))


def _by_knob(x: Any) -> dict[Any, Any]:
    return dict(x if isinstance(x, Mapping) else enumerate(x))


def _name(knob: Any) -> str:
    return knob if isinstance(knob, str) else f"x{knob}"


def _block(title: str, *parts: str) -> str:
    # The classes keep a notebook from reading what lies between two $ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b></p>{"".join(parts)}</div>'


def _table(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> str:
    """The first cell of each row names it."""
    lines = ["".join(_cell("th", name) for name in header)] * bool(header)
    lines += [_cell("th", name) + "".join(_cell("td", c) for c in cells) for name, *cells in rows]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _cell(tag: str, item: Any) -> str:
    text = f"{item:.6g}" if isinstance(item, float) else str(item)
    text = printable(text[:MOST_TEXT]) + "…" * (len(text) > MOST_TEXT)
    return f'<{tag} style="text-align: left">{escape(text)}</{tag}>'
