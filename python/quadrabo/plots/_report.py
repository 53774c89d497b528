"""One HTML page that needs no other file, no network and no script."""

import base64
import io
import warnings
from collections.abc import Iterator
from html import escape
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.results import Recommendation
from .._campaign.view import View
from .._space.labels import choice_labels, printable, value_texts
from .._util.extras import require
from .._util.files import PathLike, replacing
from ._canvas import MAX_PANELS
from ._model import effects, interactions, predictions
from ._progress import convergence, traces

ROWS_PER_TABLE = 12  # more knobs than this are set in tables side by side
PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: white;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h1 {{ margin-bottom: 0 }}
h2 {{ margin: 2rem 0 0; font-size: 1.15rem }}
p {{ margin: .3rem 0 .7rem; color: #4a5563 }}
strong {{ color: #1c2430 }}
img {{ width: 100% }}
.tables {{ display: flex; flex-wrap: wrap; gap: 1rem 2rem; align-items: start }}
table {{ border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }}
th, td {{ padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #e1e5ea }}
th:first-child, td:first-child {{ text-align: left; padding-left: 0 }}
td:nth-child(2) {{ font-weight: 600; color: #1f5fa8 }}
</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


def report(
    optimizer: Optimizer, path: PathLike, *, title: str = "Campaign", context: Any = None
) -> None:
    """Writes the recommended setting and all plots. `context` is by default the last trial's."""
    require("matplotlib", "plot")
    with replacing(path, "utf-8") as stream:
        body = "\n".join(_sections(optimizer, context))
        stream.write(PAGE.format(title=_text(title), body=body))


def _sections(optimizer: Optimizer, context: Any) -> Iterator[str]:
    view, result = View(optimizer), optimizer.result()
    goal = "Minimising" if view.sign > 0 else "Maximising"
    tally = ", ".join(
        f"{view.counts[state]:,} {state}" for state in ("complete", "failed", "pending")
    )
    moved = f" Moves cost {result.cost_sum:.6g} in all." if view.moves.costed else ""
    yield f"<p>{goal}. Trials: {tally}.{moved}</p>"
    yield "<h2>Recommended setting</h2>"
    advice = None
    if view.is_modelled():
        advice = view.recommendation(context)
        yield from _setting(optimizer, advice)
    else:
        yield "<p>None yet: no trial within the bounds is complete.</p>"
    if not len(result.trials):
        return

    dim = view.space.dim
    part = f" These are the {MAX_PANELS} of {dim} knobs that matter most." * (dim > MAX_PANELS)
    yield _figure("Convergence", "Each trial's value, and the best so far.", convergence(optimizer))
    if advice:
        yield _figure(
            "Effect of each knob",
            "The model's mean and 95% band as one knob moves and the others stay as recommended. "
            f"The dashed line is the recommended value.{part}",
            effects(optimizer, at=advice.x),
        )
        joint = any(len(group) > 1 for group in optimizer.groups)
        yield _figure(
            "Interactions",
            "Knobs that interact are in blue. In their maps, brighter is better, and the dot is "
            "the recommended setting."
            if joint
            else "The model treats no pair of knobs as interacting.",
            interactions(optimizer, at=advice.x),
        )
    yield _figure("Moves", f"Where each knob has been sent.{part}", traces(optimizer))
    if advice:
        yield _figure(
            "Predicted against measured",
            "Each prediction was made before its measurement. Points near the line mean that the "
            "model can be trusted.",
            predictions(optimizer),
        )


def _setting(optimizer: Optimizer, advice: Recommendation) -> Iterator[str]:
    space = View(optimizer).space
    columns = {"Recommended": value_texts(space, advice.x, 4)}
    expected = f"The model expects <strong>{advice.mean:.6g} ± {advice.sd:.2g}</strong> (one sd)."
    if optimizer.result().value is None:
        yield f"<p>{expected} <strong>No trial so far is feasible and within bounds.</strong></p>"
    else:
        best = optimizer.best()
        columns["Best trial"] = value_texts(space, best.x, 4)
        yield f"<p>{expected} The best measurement is {best.value:.6g}, in trial {best.id}.</p>"

    narrow = space.dim > ROWS_PER_TABLE
    rows = []
    for name, axis, measured in zip(
        columns["Recommended"], space.axes, space.is_context, strict=True
    ):
        cells = [name + " (context)" * bool(measured), *(c[name] for c in columns.values())]
        if not narrow:
            cells.append(", ".join(choice_labels(axis)) or f"{axis.low:.12g} to {axis.high:.12g}")
        rows.append(_row("td", cells))
    head = _row("th", ["Knob", *columns, *([] if narrow else ["Range"])])
    size = -(-space.dim // 2) if narrow else space.dim
    yield '<div class="tables">'
    for start in range(0, space.dim, size):
        yield "\n".join(["<table>", head, *rows[start : start + size], "</table>"])
    yield "</div>"


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(printable(text))


def _figure(heading: str, caption: str, figure: Any) -> str:
    # The browser sets the text, so it matters not which glyphs Matplotlib's font lacks.
    image = io.BytesIO()
    with (
        require("matplotlib", "plot").rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<h2>{heading}</h2>\n<p>{caption}</p>\n<img alt="{heading}" src="{source}">'
