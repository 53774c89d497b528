"""The grammar of the command line."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from .. import __version__
from .._campaign.endgame import SHARE
from .._campaign.run_plan import TURNS
from .._record.rows import STATES
from .._util.checks import did_you_mean
from . import _answer, _changing, _commands, _files, _listing, _telling, _watch
from ._inputs import default_campaign
from ._output import Answer

_NEGATIVE = re.compile(r"-([.,]?\d|inf(inity)?$|nan$)", re.I)
Add = Callable[..., Any]  # adds an argument to a command


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


class _Grammar:
    def __init__(self) -> None:
        self.parser = _Parser(
            prog="quadrabo", description="Tune a system's knobs, one trial at a time."
        )
        self.parser.add_argument("--version", action="version", version=f"quadrabo {__version__}")
        self.commands = self.parser.add_subparsers(metavar="COMMAND", required=True)
        for part in (
            _campaign_commands,
            _trial_commands,
            _answer_commands,
            _file_commands,
            _run_commands,
        ):
            part(self)

    def command(self, name: str, handler: Callable[[Any], Answer], purpose: str) -> Add:
        first, *aliases = name.split()
        sub = self.commands.add_parser(
            first, aliases=aliases, help=purpose, description=purpose, allow_abbrev=False
        )
        sub.set_defaults(handler=handler, long_lived=first == "run")
        sub.add_argument(
            "-c",
            "--campaign",
            metavar="FILE",
            default=default_campaign(),
            help="the campaign's file (default: $QUADRABO_CAMPAIGN, or campaign.db)",
        )
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub.add_argument


def parse(words: list[str]) -> argparse.Namespace:
    grammar = _Grammar()
    commands = grammar.commands.choices
    if words and words[0] not in commands and not words[0].startswith("-"):
        grammar.parser.error(f"there is no command {words[0]!r}{did_you_mean(words[0], commands)}")
    if words[:1] in (["tell"], ["amend"]):
        # argparse takes -1e-3 for an option, but not with a space before it, which float() skips.
        words = [f" {word}" if _NEGATIVE.match(word) else word for word in words]
    if words[:1] == ["run"] and "--stop-at" in words[: [*words, "--"].index("--")]:
        place = words.index("--stop-at")
        if _NEGATIVE.match("".join(words[place + 1 : place + 2])):
            words = [*words[:place], "=".join(words[place : place + 2]), *words[place + 2 :]]
    arguments, others = grammar.parser.parse_known_args(words)
    command = commands.get(words[0], grammar.parser)
    for word in others:
        if word.startswith("-") and word != "--":
            flags = re.findall(r"--[\w-]+", command.format_help())
            command.error(f"there is no option {word}{did_you_mean(word.partition('=')[0], flags)}")
        if not hasattr(arguments, "words"):
            command.error(f"unrecognized arguments: {' '.join(others)}")
        arguments.words = arguments.words + [word] * (word != "--")  # they came after an option
    return arguments


def _text(word: str) -> str:
    return word[1:] if word[:1] == " " and _NEGATIVE.match(word[1:]) else word


def _pairs(add: Add, flag: str, purpose: str, form: str = "NAME=VALUE") -> None:
    add(flag, action="append", default=[], metavar=form, help=f"{purpose}; may be repeated")


def _campaign_commands(grammar: _Grammar) -> None:
    toml = {"nargs": "?", "default": "campaign.toml", "help": "TOML (default: campaign.toml)"}
    add = grammar.command("init", _commands.init, "create a campaign from its description")
    add("description", **toml)
    _pairs(add, "--prior", "an earlier campaign or a table to learn from", "FILE")

    grammar.command("describe", _changing.describe, "print the present description, as TOML")

    add = grammar.command("change apply", _changing.change, "apply an edited description")
    add("description", **toml)
    _change_options(add)

    add = grammar.command("set", _changing.set_keys, "change single keys of the description")
    purpose = "such as safe=true or targets.x=0.4; with no value, the key is removed"
    add("words", nargs="+", metavar="KEY=VALUE", help=purpose)
    _change_options(add)

    grammar.command("status", _commands.status, "print the campaign's state and its pending trials")

    add = grammar.command("watch", _watch.watch, "follow a campaign while another process runs it")
    add("--html", metavar="FILE", help="also keep this page of plots up to date, for a browser")
    add("--every", default="2", metavar="TIME", help="look for news this often (default: 2s)")
    add("--once", action="store_true", help="show how it stands now, and end")

    add = grammar.command("position", _commands.position, "print or set where the knobs stand")
    add("words", nargs="*", default=[], metavar="NAME=VALUE", help="a knob that was moved by hand")


def _change_options(add: Add) -> None:
    add("-n", "--dry-run", action="store_true", help="say what would differ, and change nothing")
    _pairs(add, "--prior", "an earlier campaign or a table to learn from as well", "FILE")
    _pairs(add, "--fill", "the value that an added knob has had so far")


def _answer_commands(grammar: _Grammar) -> None:
    add = grammar.command("best", _answer.best, "print the best trial and the recommended setting")
    add("objective", nargs="?", help="one of several objectives (default: each of them)")
    _recommending(add)
    _few_changes(add)

    purpose = "print the recommended setting, with its gain, its tolerances and any doubts"
    _recommending(add := grammar.command("recommend", _answer.recommend, purpose))
    _few_changes(add)

    purpose = "print the trials that no other beats in all respects"
    add = grammar.command("front", _answer.front, purpose)
    _pairs(add, "--context", "count only the trials at or near this value of a context")

    add = grammar.command("route", _answer.route, "print the steps that lead to a setting")
    purpose = "where a knob is to go (default: the recommended setting)"
    add("words", nargs="*", default=[], metavar="NAME=VALUE", help=purpose)
    _destination(add)
    _recommending(add)
    _few_changes(add)


def _few_changes(add: Add) -> None:
    add("--changes", type=int, metavar="K", help="change at most this many knobs from x0")
    purpose = "make the fewest changes from x0 that keep this share of the gain, such as 0.95"
    add("--keep", type=float, metavar="SHARE", help=purpose)


def _destination(add: Add) -> None:
    purpose = "go to this trial's setting instead, or with the word start, back to the start"
    add("--to", metavar="ID", help=purpose)


def _recommending(add: Add) -> None:
    _pairs(add, "--context", "a context's value, if not that of the last trial")
    _weights(add)
    add("--time", help='with drift = "time", the moment to recommend for (default: now)')


def _weights(add: Add) -> None:
    purpose = "with several objectives, what one unit of an objective is worth"
    add("--weights", action="extend", nargs="+", default=[], metavar="NAME=WEIGHT", help=purpose)


def _trial_commands(grammar: _Grammar) -> None:
    purpose = "print the next trial: its id, then NAME=VALUE per knob"
    add = grammar.command("ask", _commands.ask, purpose)
    add("-n", "--count", type=int, help="ask for a batch of this many")
    purpose = "knobs that have one value in the whole batch"
    add("--same", action="extend", nargs="+", default=[], metavar="KNOB", help=purpose)
    purpose = "a setting of your own; a knob that it leaves out stays where it stands"
    add("--at", action="extend", nargs="+", default=[], metavar="NAME=VALUE", help=purpose)
    _pairs(add, "--context", "a context's present value")
    add("--time", help='with drift = "time", the moment at which you will measure (default: now)')

    _measurement(grammar.command("tell", _telling.tell, "record a trial's measurement"))
    _measurement(grammar.command("amend", _telling.amend, "correct a trial, or bring it back"))

    add = grammar.command("discard", _telling.discard, "set trials aside, or cancel pending ones")
    add("ids", type=int, nargs="+", metavar="id")
    add("--note", help="your own words on why")

    add = grammar.command("list", _listing.list_trials, "print the trials, one per line")
    add("--state", action="append", choices=STATES, help="only these; may be repeated")
    add("--last", type=int, metavar="N", help="only the last N")

    add = grammar.command("show", _listing.show, "print a trial, with what was replaced in it")
    add("id", type=int, nargs="?", help="without one, print all corrections and changes")


def _measurement(add: Add) -> None:
    add("id", type=int, help="the trial's id, as ask printed it")
    purpose = "a number, or the word failed; and NAME=VALUE for each named reading"
    add("words", nargs="*", default=[], metavar="value", help=purpose)
    _pairs(add, "--x", "where a knob really went")
    _pairs(add, "--sd", "the standard deviation of the objective, or of a reading", "[NAME=]SD")
    _pairs(add, "--constraint", "a measured constraint, which is met at 0 or below")
    add("--cost", help='the cost of the move, if move_cost is "observed"')
    add("--pivot-cost", help="the observed cost between the trial and its pivot")
    add("--note", type=_text, help="your own words, which are kept with the trial")
    add("--time", help="of the measurement, such as 2026-03-31T14:05 or Unix seconds")
    add("--reason", type=_text, help="why the trial failed")


def _file_commands(grammar: _Grammar) -> None:
    purpose = "take in a table's trials and results: all, or none"
    add = grammar.command("import", _files.import_table, purpose)
    add("file", help="CSV or .xlsx; - is standard input")
    add("--value", metavar="COLUMN", help="the objective's column")
    _pairs(add, "--columns", "the column of a knob with another name", "KNOB=COLUMN")
    _pairs(add, "--readings", "the column of a reading with another name", "NAME=COLUMN")
    _pairs(add, "--constraints", "the column of a constraint", "NAME=COLUMN")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", default="utf-8-sig", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--header", metavar="A,B,...", help="the columns' names, if the table has no row of them")
    add("--sheet", help="the title of the workbook's sheet")
    _pairs(add, "--fill", "a knob's value where the table has none", "KNOB=VALUE")
    _pairs(
        add, "--words", "what a word means: a number, failed, pending or missing", "WORD=MEANING"
    )
    _pairs(add, "--ignore", "a column to leave out", "COLUMN")
    add("--skip-hidden", action="store_true", help="pass over the rows that a workbook hides")
    add("--skip-bad", action="store_true", help="pass over the rows that cannot be read")
    add("--amend", action="store_true", help="correct the trials from which the table differs")
    purpose = "whether the column trial holds this campaign's ids (default: if the rows fit them)"
    add("--by-id", action=argparse.BooleanOptionalAction, help=purpose)

    add = grammar.command("export", _files.export_table, "write all trials as a table")
    add("file", help="CSV or .xlsx; - is standard output")

    purpose = "write the recommendation and plots as one HTML page"
    add = grammar.command("report", _files.report, purpose)
    add("file", nargs="?", default="report.html", help="(default: report.html)")
    add("--title", help="the page's heading (default: the name of the campaign's file)")
    _recommending(add)


def _run_commands(grammar: _Grammar) -> None:
    purpose = "measure trials with a program until the budget or the time is spent"
    add = grammar.command("run", partial(_with_program, "run"), purpose)
    add("--budget", type=int, help="the trials to reach in all (default: the campaign's budget)")
    purpose = f"then measure the recommendation and the start in turns, N times each (N: {TURNS})"
    add("--confirm", type=int, nargs="?", const=TURNS, default=0, metavar="N", help=purpose)
    add("--refit", choices=["inline", "background"], help="whether a trial waits for a model's fit")
    add(
        "--stop-at", type=float, metavar="VALUE", help="end once a setting is known to be this good"
    )
    purpose = "end once the model expects less than this much more to gain"
    add("--stop-within", type=float, metavar="GAIN", help=purpose)
    _simplify(add, "spend the last fifth on taking changes back, and keep this share of the gain")
    _closing(add)
    _program(add)

    purpose = "measure the recommendation and the start in turns, and say if the gain is real"
    add = grammar.command("confirm", partial(_with_program, "confirm"), purpose)
    add("--turns", type=int, default=TURNS, metavar="N", help=f"at each (default: {TURNS})")
    _simplify(add)
    _closing(add)
    _program(add)

    purpose = "take the knobs to the recommendation, in measured steps that keep to the limits"
    add = grammar.command("move", partial(_with_program, "move"), purpose)
    _destination(add)
    _simplify(add)
    _program(add)


def _simplify(
    add: Add, purpose: str = "go by the simple setting that run --simplify found"
) -> None:
    purpose += f" (SHARE: {SHARE})"
    add("--simplify", type=float, nargs="?", const=SHARE, metavar="SHARE", help=purpose)


def _closing(add: Add) -> None:
    add("--time-limit", metavar="TIME", help="end within this time, such as 90s, 15m or 1h30m")
    purpose = "end at the recommendation; after confirming, only if the gain is confirmed"
    add("--move", action="store_true", help=purpose)


def _program(add: Add) -> None:
    purpose = "call the program N times per trial, for a mean and its standard deviation"
    add("--repeats", type=int, default=1, metavar="N", help=purpose)
    add("--timeout", metavar="TIME", help="fail a trial if one call takes longer, such as 60 or 2m")
    add(
        "--max-failures",
        type=int,
        metavar="N",
        help="stop after this many failures in a row (default: 10, or 50 while most trials fail)",
    )
    add("-q", "--quiet", action="store_true", help="show no progress")
    _pairs(add, "--context", "a context's value for the first trial")
    _weights(add)
    add(
        "program",
        nargs=argparse.REMAINDER,
        help="after --, the program and its arguments, where {NAME} stands for a knob's value, "
        "and {NAME?} leaves its argument out if that is empty; "
        "the last line that it prints is the measurement",
    )


def _with_program(command: str, arguments: argparse.Namespace) -> Answer:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise ImportError(
            f"{command} needs fcntl, which only POSIX systems have; on Windows, use ask and tell, "
            "or quadrabo.minimize from Python, or run this command under WSL"
        ) from None
    from . import _running

    answer: Answer = getattr(_running, command)(arguments)
    return answer
