"""`quadrabo watch`."""

import json
import sqlite3
from contextlib import closing
from html import escape
from pathlib import Path

import pytest
from support.campaigns import run

import quadrabo as qb
from quadrabo._campaign import parts
from quadrabo._cli import _watch, main
from quadrabo._record.history import History

TEXT = "<script>\x1b[2J$\\no{$"


def measure(x):
    return {"value": (x["a"] - 0.5) ** 2, "heat": x["a"], "cold": 1}


def watching(monkeypatch, *events):
    """Each pause of the command runs the next event, and the one after the last is Ctrl-C."""
    left = list(events)

    def sleep(seconds):
        if not left:
            raise KeyboardInterrupt
        left.pop(0)()

    monkeypatch.setattr(_watch.time, "sleep", sleep)


def test_it_shows_how_the_run_stands_and_changes_nothing(cli, create):
    optimizer = create(budget=30, limits={"heat": (None, 0.9), "cold": (0, None)})
    for minute in range(20):
        trial = optimizer.ask()
        wild = {"value": 1e3} if minute == 16 else {}
        optimizer.tell(trial, measure(trial.x) | wild, time=60 * minute + 1e4 * (minute > 9))
    before = Path("campaign.db").read_bytes()
    text = cli("watch --once")
    for words in (
        "best measured: ", " in trial 19\nlimit: heat=", "limit: cold=1 (1 inside limit 0)",
        "gain over the start: ", "potential: at most", "distrust trial 16", "left: about 0:10:00",
    ):  # fmt: skip
        assert words in text
    assert Path("campaign.db").read_bytes() == before and len(list(Path().iterdir())) == 1


def test_it_follows_trials_and_outlasts_a_missing_file(create, monkeypatch, capsys):
    optimizer, path = create(), Path("campaign.db")
    watching(
        monkeypatch,
        lambda: run(optimizer, measure, 2),
        lambda: None,
        lambda: path.rename("aside.db"),
        lambda: None,
        lambda: Path("aside.db").rename(path),
        lambda: optimizer.discard(0),
    )
    assert main(["watch", "--json"]) == 0
    out, err = capsys.readouterr()
    assert [json.loads(line)["complete"] for line in out.splitlines()] == [0, 2, 1]
    assert err.count("still watching") == 1


def test_the_file_is_free_while_it_reads_fits_and_plots(cli, create, monkeypatch):
    run(create(), measure, 5)
    tried = []

    def after_a_write(owner, name):
        def call(*arguments, **options):
            with closing(sqlite3.connect("campaign.db", timeout=0)) as link:
                link.execute("BEGIN EXCLUSIVE")  # which raises at once if anyone is reading
            tried.append(name)
            return original(*arguments, **options)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, call)

    steps = {"apply": History, "make_plan": parts, "advise": _watch, "live_page": _watch}
    for name, owner in steps.items():
        after_a_write(owner, name)
    cli("watch --once --html live.html")
    assert set(tried) == set(steps)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"move_cost": lambda new, old: 1.0}, "gain over the start"),
        ({"rules": [lambda x: x["a"] < 0.9, "a > -0.9"]}, "note: a rule is code"),
        ({"formula": lambda r: r["heat"] ** 2, "readings": ["heat"]}, "latest: heat="),
    ],
)
def test_it_opens_a_campaign_whose_options_were_code(cli, create, options, words):
    run(create(limits={"cold": (0, 2)}, **options), measure, 6)
    text = cli("watch --once" + " --html live.html" * ("formula" in options))
    assert words in text and "limit: cold=1" in text and not cli.err
    assert ("best measured" in text) != ("formula" in options)


def test_the_page_reloads_itself_and_users_text_stays_text(cli, create):
    optimizer = create({TEXT: (0, 1)}, limits={f"{TEXT}2": (None, 1)})
    cli("watch --once --html live.html")
    run(optimizer, lambda x: {"value": x[TEXT], f"{TEXT}2": 0.5, "note": TEXT}, 3).ask()
    text = cli("watch --once --every 5 --html live.html")
    page, spelt = Path("live.html").read_text("utf-8"), TEXT.replace("\x1b", "\\x1b")
    assert f"limit: {spelt}2=0.5" in text and escape(f"limit: {spelt}2=0.5") in page
    assert "\x1b" not in text + page and "<script" not in page
    assert '<meta http-equiv="refresh" content="5">' in page and "<img" in page


def test_slips_are_refused(cli, create):
    assert "no campaign" in cli("watch", 1)
    create()
    assert "--every" in cli("watch --every 0", 2)
    assert "--html" in cli("watch --html -", 2)
    assert main(["watch", "--html", "campaign.db"]) == 2
    assert len(qb.Optimizer.load("campaign.db").trials) == 0
