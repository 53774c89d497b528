"""The parts of a page. Each takes plain text, and escapes it."""

import base64
import io
import math
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape
from typing import Any, NamedTuple

from .._space.labels import printable
from .._util.extras import require

MAX_TEXT = 2000  # characters in one cell or paragraph
MAX_DECIMALS = 6  # a number that needs more may get an exponent
NONE = "\N{EN DASH}"
PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{refresh}<title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: white;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h1 {{ margin-bottom: 0 }}
h2 {{ margin: 2rem 0 0; font-size: 1.15rem; break-after: avoid }}
p {{ margin: .3rem 0 .7rem; color: #4a5563 }}
p.verdict {{ margin-top: 1.2rem; font-size: 1.25rem; font-weight: 600; color: #1c2430 }}
p.answer {{ font-size: 1.05rem; color: #1c2430 }}
p.warning {{ margin: .4rem 0; padding: .4rem .8rem; color: #1c2430; background: #fdf3e4;
  border-left: 4px solid #d9822b }}
p.now {{ padding: .6rem .8rem; color: #1c2430; background: #f2f5f9; white-space: pre-wrap;
  font: 13px/1.5 ui-monospace, monospace }}
img {{ width: 100% }}
.table {{ overflow-x: auto; margin: .8rem 0 }}
table {{ border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }}
th, td {{ padding: .15rem .7rem; text-align: right; vertical-align: top;
  border-bottom: 1px solid #e1e5ea; overflow-wrap: normal }}
th {{ vertical-align: bottom }}
td {{ white-space: nowrap }}
tr > :first-child {{ padding-left: 0 }}
.words {{ text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; min-width: 7rem }}
.left {{ text-align: left }}
td.key {{ font-weight: 600; color: #1f5fa8 }}
</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


class Column(NamedTuple):
    name: str
    cells: Sequence[str]
    kind: str = (
        ""  # "words" for text that may be long, "left" for short text, or "key" to stand out
    )


def page(title: str, parts: Iterable[str], refresh: int = 0) -> str:
    """With `refresh`, a browser loads it again after so many seconds."""
    tag = f'<meta http-equiv="refresh" content="{refresh:d}">\n' * bool(refresh)
    return PAGE.format(title=escape(printable(title)), body="\n".join(parts), refresh=tag)


def heading(words: str) -> str:
    return f"<h2>{_text(words)}</h2>"


def paragraph(words: str, kind: str = "") -> str:
    """`kind` is one of the page's classes."""
    return _element("p", words, kind)


def lines(texts: Iterable[str]) -> str:
    """As a terminal would show them."""
    return '<p class="now">' + "\n".join(map(_text, texts)) + "</p>"


def table(columns: Sequence[Column]) -> str:
    kinds = [column.kind for column in columns]
    rows = [
        "".join(_element(tag, cell, kind) for cell, kind in zip(cells, kinds, strict=True))
        for tag, cells in [
            ("th", [column.name for column in columns]),
            *(("td", row) for row in zip(*(column.cells for column in columns), strict=True)),
        ]
    ]
    return '<div class="table"><table>\n<tr>' + "</tr>\n<tr>".join(rows) + "</tr>\n</table></div>"


def figure(name: str, caption: str, drawn: Any) -> str:
    # The browser sets the text, so it matters not which glyphs Matplotlib's font lacks.
    image = io.BytesIO()
    with (
        require("matplotlib", "plot").rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        drawn.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'{paragraph(caption)}\n<img alt="{escape(printable(name))}" src="{source}">'


def number(value: float, digits: int = 4) -> str:
    """12,345 becomes 12350, and not 1.235e+04."""
    return NONE if math.isnan(value) else f"{float(f'{value:.{digits}g}') + 0:.15g}"


def beside(value: float, scale: float, digits: int = 2) -> str:
    """With the decimals that `digits` figures of `scale` take, such as of its error or range."""
    if not (math.isfinite(value) and value and 0 < scale < math.inf):
        return number(value)
    decimals = digits - 1 - math.floor(math.log10(scale))
    figures = decimals + 1 + math.floor(math.log10(abs(value)))
    if 0 < decimals <= MAX_DECIMALS and figures <= 15:
        return f"{round(value, decimals) + 0:.{decimals}f}"
    return number(value, min(figures, 15)) if figures > 0 else "0"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def moment(time: float) -> str:
    """In the local zone. What cannot be a date stays a number."""
    try:
        return datetime.fromtimestamp(time).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
    except (ValueError, OverflowError, OSError):
        return number(time, 15)


def _element(tag: str, words: str, kind: str) -> str:
    style = f' class="{kind}"' if kind else ""
    return f"<{tag}{style}>{_text(words)}</{tag}>"


def _text(words: str) -> str:
    if len(words) > MAX_TEXT:
        words = f"{words[:MAX_TEXT]}… ({len(words) - MAX_TEXT:,} more characters)"
    return escape("\n".join(map(printable, words.splitlines())))
