"""The grammar of the command line."""

import argparse
import os
import re
from collections.abc import Callable
from typing import Any, NoReturn

from .. import __version__
from . import _commands, _runner
from ._output import Answer

_NEGATIVE = re.compile(r"-(\.?\d|inf|nan)", re.I)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def parse(words: list[str]) -> argparse.Namespace:
    if words[:1] == ["tell"]:
        # argparse takes -1e-3 for an option, but not with a space before it, which float() skips.
        words = [f" {word}" if _NEGATIVE.match(word) else word for word in words]
    return _parser().parse_args(words)


def _parser() -> _Parser:
    parser = _Parser(prog="quadrabo", description="Tune a system's knobs, one trial at a time.")
    parser.add_argument("--version", action="version", version=f"quadrabo {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, handler: Callable[[Any], Answer], purpose: str) -> Callable[..., Any]:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        sub.set_defaults(handler=handler)
        sub.add_argument(
            "-c",
            "--campaign",
            metavar="FILE",
            default=os.environ.get("QUADRABO_CAMPAIGN") or "campaign.db",
            help="the campaign's file (default: $QUADRABO_CAMPAIGN, or campaign.db)",
        )
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub.add_argument

    def pairs(add: Callable[..., Any], flag: str, purpose: str, form: str = "NAME=VALUE") -> None:
        add(flag, action="append", default=[], metavar=form, help=f"{purpose}; may be repeated")

    add = command("init", _commands.init, "create a campaign from its description")
    add("description", nargs="?", default="campaign.toml", help="TOML (default: campaign.toml)")

    add = command("ask", _commands.ask, "print the next trial: its id, then NAME=VALUE per knob")
    add("-n", "--count", type=int, help="ask for a batch of this many")
    pairs(add, "--context", "a context's present value")

    add = command("tell", _commands.tell, "record a trial's measurement")
    add("id", type=int, help="the trial's id, as ask printed it")
    add("value", help="a number, or the word failed")
    pairs(add, "--x", "where a knob really went")
    pairs(add, "--constraint", "a measured constraint, which is met at 0 or below")
    add("--cost", type=float, help='the cost of the move, if move_cost is "observed"')
    add("--pivot-cost", type=float, help="the observed cost between the trial and its pivot")

    add = command("best", _commands.best, "print the best trial and the recommended setting")
    pairs(add, "--context", "a context's value, if not that of the last trial")

    command("status", _commands.status, "print the campaign's state and its pending trials")

    add = command("import", _commands.import_table, "add a CSV file's trials: all, or none")
    add("file")
    add("--value", metavar="COLUMN", help="the objective's column")
    pairs(add, "--columns", "the column of a knob with another name", "KNOB=COLUMN")
    pairs(add, "--constraints", "the column of a constraint", "NAME=COLUMN")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", default="utf-8-sig", help="such as cp1252 or utf-16 (default: UTF-8)")

    add = command("export", _commands.export_table, "write all trials as CSV")
    add("file")

    add = command("report", _commands.report, "write the recommendation and plots as one HTML page")
    add("file", nargs="?", default="report.html", help="(default: report.html)")
    add("--title", help="the page's heading (default: the name of the campaign's file)")
    pairs(add, "--context", "a context's value, if not that of the last trial")

    add = command("run", _runner.run, "measure trials with a program until the budget is spent")
    add("--budget", type=int, help="the trials to reach in all (default: the campaign's budget)")
    add("--timeout", type=float, metavar="SECONDS", help="fail a trial that takes longer")
    add(
        "--max-failures",
        type=int,
        default=10,
        metavar="N",
        help="stop after this many failures in a row (default: 10)",
    )
    add("-q", "--quiet", action="store_true", help="show no progress bar")
    pairs(add, "--context", "a context's value for the first trial")
    add(
        "program",
        nargs=argparse.REMAINDER,
        help="after --, the program and its arguments, where {NAME} stands for a knob's value; "
        "the last line that it prints is the measurement",
    )
    return parser
