"""The report's tables of knobs, of readings and of the front."""

import math
from collections.abc import Iterator

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.rows import READING
from .._space.axis import Axis
from .._space.labels import choice_labels, knob_names, other_choices
from .._space.space import Setting
from ._canvas import drawable
from ._html import NONE, Column, beside, counted, heading, number, paragraph, table
from ._measured import OPEN, Quantity
from ._verdict import Advice

MAX_FRONT_ROWS, MAX_FRONT_KNOBS, MAX_CHOICES = 30, 6, 8
TYPED_DIGITS = 8


def changes(view: View, advice: Advice | None) -> Iterator[str]:
    if advice is None or view.moves.x0 is None or not advice.answer.changed:
        return
    space, answer, names = view.space, advice.answer, knob_names(view.space)
    changed = [space.position(key) for key in answer.changed]

    def cells(setting: Setting) -> list[str]:
        return [
            _value(space.axes[k], setting[k], answer.tolerances[space.keys[k]]) for k in changed
        ]

    count = int((~(space.is_context | space.is_fixed)).sum())
    yield heading("What to change")
    yield paragraph(f"The recommendation changes {len(changed):,} of {counted(count, 'knob')}.")
    yield table(
        [
            Column("Change", [names[knob] for knob in changed], "words"),
            Column("From", cells(advice.start)),
            Column("To", cells(advice.setting), "key"),
        ]
    )


def knobs(optimizer: Optimizer, view: View, advice: Advice | None) -> Iterator[str]:
    space, position = view.space, optimizer.position
    tolerances = np.zeros(space.dim)
    if advice:
        tolerances = np.array([advice.answer.tolerances[key] for key in space.keys])

    def cells(setting: Setting) -> list[str]:
        return [_value(*each) for each in zip(space.axes, setting, tolerances, strict=True)]

    columns = [Column("Knob", knob_names(space), "words")]
    notes = []
    if advice:
        held = [_tolerance(view, advice, k, each) for k, each in enumerate(tolerances)]
        columns += [
            Column("Start", cells(advice.start)),
            Column("Recommended", cells(advice.setting), "key"),
            Column("Tolerance", held, "key"),
        ]
        notes.append(
            "A tolerance is how far that knob alone may move before a tenth of the gain is lost."
        )
        if view.goals.limits or view.constraint_names:
            notes.append("A smaller move can still break a limit.")
    elif view.moves.x0 is not None:
        columns.append(Column("Start", cells(view.moves.x0)))
    if position is not None:
        columns.append(Column("Now", cells(space.to_setting(position))))
    if view.has_best() and not view.goals.is_tradeoff:
        context = view.latest_context(measured=True) or None
        best = next(iter(optimizer.front(context=context)), None) or optimizer.best()
        columns.append(Column("Best trial", cells(space.to_setting(best.x))))
        notes.append(
            f"The best trial is number {best.id}, which measured {number(best.value or 0, 6)}. "
            "With noise, that is partly luck."
        )
    yield heading("Knobs")
    yield table([*columns, Column("Range", [range_of(axis) for axis in space.axes], "words")])
    if notes:
        yield paragraph(" ".join(notes))


def _value(axis: Axis, value: float, tolerance: float = 0) -> str:
    """Exact if it may have been typed, and otherwise rounded by far less than the tolerance."""
    if axis.choices:
        return choice_labels(axis)[int(value)]
    if axis.step or axis.low == axis.high or float(f"{value:.{TYPED_DIGITS}g}") == value:
        return number(value, 15)
    width = abs(value) if axis.log and axis.high > 2 * axis.low else axis.high - axis.low
    return beside(value, min(width / 100, tolerance or math.inf))


def _tolerance(view: View, advice: Advice, knob: int, tolerance: float) -> str:
    space, axis, value = view.space, view.space.axes[knob], advice.setting[knob]
    if space.is_context[knob]:
        return "context"
    if space.is_fixed[knob] or view.moves.max_step[knob] == 0:
        return "held"
    if axis.choices:
        key, answer = space.keys[knob], advice.answer
        if len(answer.alternatives[key]) > axis.high:
            return "any value"
        others = other_choices(space, answer.x, key, answer.alternatives[key], MAX_CHOICES)
        return f"or {', '.join(others)}" if others else "no other"
    furthest = axis.period / 2 or max(value - axis.low, axis.high - value)
    if tolerance >= furthest * (1 - 1e-9):
        return "any value"
    gap = min(abs(each - value) for each in axis.neighbours(value)) if axis.step else 0
    return "exact" if tolerance < gap else f"± {number(tolerance, 2)}"


def range_of(axis: Axis, most: int = MAX_CHOICES) -> str:
    """A knob's legal values in words, with at most so many of its choices or levels."""
    labels = choice_labels(axis)[: int(axis.high) + 1] if axis.choices else []  # none retired
    if labels := labels or [number(level, 15) for level in axis.levels]:
        rest = len(labels) - most
        return ", ".join(labels[:most]) + f", and {rest:,} more" * (rest > 0)
    if axis.low == axis.high:
        return number(axis.low, 15)
    step = f" in steps of {number(axis.step, 15)}" * bool(axis.step)
    scale = ", log scale" * axis.log + ", periodic" * bool(axis.period)
    return f"{number(axis.low, 15)} to {number(axis.high, 15)}{step}" + scale


def readings(view: View, every: list[Quantity], advice: Advice | None) -> str:
    columns = [
        Column("Reading", [each.label for each in every], "words"),
        Column("Aim", [_aim(view, each) for each in every], "left"),
    ]
    if advice:
        for place, (name, kind) in enumerate([("at the start", ""), ("as recommended", "key")]):
            cells = [
                _reading(each, advice.expected[each.name][place])
                if each.kind == READING and each.name in advice.expected
                else NONE
                for each in every
            ]
            columns.append(Column(f"Expected {name}", cells, kind))
    if any(len(each.measured) for each in every):
        latest = [
            _reading(q, q.numbers[q.measured[-1]]) if len(q.measured) else NONE for q in every
        ]
        columns.append(Column("Last measured", latest))
    if any(each.limit != OPEN for each in every):
        broken = [
            NONE if each.limit == OPEN else f"{len(each.broken):,} of {len(each.measured):,}"
            for each in every
        ]
        columns.append(Column("Trials beyond the limit", broken))
    return table(columns)


def _reading(quantity: Quantity, value: float) -> str:
    """With enough digits to tell it from its other values, and from its limit."""
    known = drawable(quantity.numbers[np.isfinite(quantity.numbers)])
    if not len(known):
        return number(value)
    middle, size = float(np.median(known)), float(np.median(np.abs(known)))
    usual = min(size, float(np.ptp(known))) or size
    scales = [
        max(usual / 100, abs(value - middle) / 1000),
        *(abs(value - e) for e in quantity.limit),
    ]
    return beside(value, min((scale for scale in scales if scale > 0), default=0))


def _stated(quantity: Quantity, value: float) -> str:
    """A limit or a target: whole if it looks typed, and else rounded as its readings are."""
    return number(value, 10) if float(f"{value:.10g}") == value else _reading(quantity, value)


def _aim(view: View, quantity: Quantity) -> str:
    goals, (low, high), aims = view.goals, quantity.limit, []
    if quantity.target is not None:
        weight = goals.targets[quantity.name][1]
        aims.append(f"target {_stated(quantity, quantity.target)}")
        aims += [f"weight {number(weight, 6)}"] * (weight != 1)
    elif quantity.kind == READING and quantity.name in goals.sources:
        sign = goals.objectives.get(quantity.name, 0)
        aims.append("in the formula" if goals.formula else "minimise" if sign > 0 else "maximise")
    if math.isfinite(low) and math.isfinite(high):
        aims.append(f"from {_stated(quantity, low)} to {_stated(quantity, high)}")
    elif quantity.limit != OPEN:
        side, end = ("at least", low) if math.isfinite(low) else ("at most", high)
        aims.append(f"{side} {_stated(quantity, end)}")
    return ", ".join(aims) or "only recorded"


def sources(optimizer: Optimizer, view: View) -> Iterator[str]:
    if not (prior := view.options.prior):
        return
    counts = [len(next(iter(rows["knobs"].values()))) for rows in prior]
    yield heading("Priors")
    yield table(
        [
            Column("Source", [rows["name"] for rows in prior], "words"),
            Column("Rows", [f"{count:,}" for count in counts]),
            Column("Trust", [f"{trust:.2f}" for trust in optimizer.summary().trust], "key"),
        ]
    )
    yield paragraph(
        "Trust is how far this campaign's measurements bear a source out, from 0 to 1. "
        "It is 0.5 until there are three of them."
    )


def front(optimizer: Optimizer, view: View, every: list[Quantity]) -> Iterator[str]:
    trials, space = optimizer.front(), view.space
    if not trials:
        return
    places = np.unique(np.linspace(0, len(trials) - 1, MAX_FRONT_ROWS).round().astype(int))
    shown = [trials[place] for place in places]
    if len(shown) < len(trials):
        yield paragraph(f"These are {len(shown)} of its {len(trials):,} trials, from end to end.")
    columns = [Column("Trial", [str(trial.id) for trial in shown])]
    columns += [
        Column(each.name, [_reading(each, trial.readings[each.name]) for trial in shown], "key")
        for each in every[: len(view.goals.objectives)]
    ]
    if space.dim <= MAX_FRONT_KNOBS:
        settings = np.array([space.to_setting(trial.x) for trial in shown])
        columns += [
            Column(name, [_value(axis, value) for value in values])
            for name, axis, values in zip(knob_names(space), space.axes, settings.T, strict=True)
        ]
    yield table(columns)
