"""Few changes, early stops and the state of a run, from the shell."""

import os
import sys
from pathlib import Path

import pytest
from support.few import loss, noisy, surveyed

import quadrabo as qb

KNOBS = {"a": (0, 1), "b": (0, 1), "c": (0, 1)}
X0 = dict.fromkeys(KNOBS, 0.2)
BOWL = """awk -v a={a} 'BEGIN { print "value=" (a - 0.7) ^ 2 - 1, "heat=" a, "far=1" }'"""


def test_the_answer_leads_with_the_changes(cli):
    surveyed(noisy(loss, 0.002), storage="campaign.db")
    lines = cli("recommend --keep 0.8").splitlines()
    assert lines[0] == "changes from x0: 2 of 8 knobs" and lines[2] == "  b: 2 -> 7"
    assert lines[1].startswith("  a: 0.3 -> 0.") and lines[3].startswith("recommended: ")
    text = cli("recommend")
    assert "\npotential: at most " in text and " f=true\n" in text.split("nearly as well:")[1]
    data = cli("recommend --changes 1 --json")
    assert data["changed"] == ["a"] and data["alternatives"]["f"] == [False, True]
    assert cli("best --changes 0 --json")["recommended"]["changed"] == []
    assert cli("route --changes 1 --json") == [data["x"]]
    assert "--keep" in cli("recommend --keep 95", 2)
    assert "--changes" in cli("recommend --changes -1", 2)


def test_the_report_leads_with_the_changes_and_names_a_distrusted_trial(cli):
    optimizer = surveyed(noisy(loss, 0.002), storage="campaign.db")
    optimizer.amend(30, 500)
    assert optimizer.recommend().distrusted == [30]
    cli("report")
    page = Path("report.html").read_text("utf-8")
    assert page.index("What to change") < page.index("<h2>Knobs") and "changes 3 of 8" in page
    assert "distrust trial 30," in page and "The potential is " in page
    assert ">or quick<" in page or ">or fast<" in page


def test_a_simplified_run_tells_how_to_move_to_its_answer(cli, create):
    create(KNOBS, x0=X0, budget=25)
    answer = cli(f"run --simplify --json -- {BOWL}")["recommended"]
    assert answer["changed"] == ["a"]
    cli("position b=0.9")
    assert "quadrabo move --simplify 0.95 --" in cli(f"run --simplify -- {BOWL}")
    moved = cli(f"move --simplify --json -- {BOWL}")
    assert moved["moved"] and moved["position"] == answer["x"]
    assert "--simplify" in cli(f"move --simplify --to 3 -- {BOWL}", 2)
    assert "--simplify" in cli(f"run --simplify 2 -- {BOWL}", 2)


def test_a_run_simplifies_in_its_context(cli, create):
    create(KNOBS | {"room": qb.Context(0, 100)}, x0=X0, budget=25)
    answer = cli(f"run --simplify --context room=20 --json -- {BOWL}")["recommended"]
    assert answer["changed"] == ["a"] and answer["x"]["room"] == 20
    elsewhere = cli(f"run --simplify --context room=90 --json -- {BOWL}")["recommended"]
    assert elsewhere["x"]["room"] == 90


@pytest.mark.parametrize(
    ("flag", "cause"), [("--stop-at -9.9e-1", "reached"), ("--stop-within 0.01", "converged")]
)
def test_a_run_stops_early(cli, create, flag, cause):
    create({"a": (0, 1)}, budget=100)
    data = cli(f"run {flag} --move --json -- {BOWL}")
    assert data["ended"] == cause and data["asked"] < 50 and data["stopped"].endswith(".")
    assert data["moved"] and abs(data["position"]["a"] - 0.7) <= 0.1


def test_status_and_progress_show_the_latest_value_and_the_tightest_limit(cli, create):
    create(KNOBS, x0=X0, budget=1, limits={"far": (None, 50), "heat": (0.25, 2)})
    cli(f"run -- {BOWL}")
    assert "1/1 latest -0.75, heat=0.2 (0.05 beyond limit 0.25)\n" in cli.err
    assert "latest: -0.75 in trial 0\ntightest limit: heat=0.2 (0.05 beyond limit 0.25)" in cli(
        "status"
    )
    data = cli("status --json")
    assert data["latest"]["id"] == 0 and [each["name"] for each in data["limits"]] == [
        "heat",
        "far",
    ]
    assert data["limits"][1] == {"name": "far", "value": 1, "limit": 50, "margin": 49, "trial": 0}


def test_the_progress_line_fits_a_terminal_and_spells_out_control_characters(
    cli, create, monkeypatch
):
    create(KNOBS, x0=X0, budget=1, limits={"\x1b[2J" + "long" * 30: (None, 1)})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "fileno", lambda: 2)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((60, 20)))
    cli("""run -- echo '{"value": 1, "\\u001b[2J""" + "long" * 30 + """": 0}'""")
    assert "latest 1, \\x1b[2Jlong" in cli.err
    assert max(len(line.rstrip("\n")) for line in cli.err.split("\r\x1b[K")) < 60


def test_the_best_goes_by_the_latest_context(cli, create):
    optimizer = create({"a": (0, 1), "room": qb.Context(0, 100)}, budget=1)
    optimizer.observe({"a": [0.1, 0.2, 0.3], "room": [10, 80, 81]}, [-9, 5, 6])
    assert "best measured: 5.0 in trial 1, near room=81\n" in cli("status")
    assert cli("best --json")["id"] == 1 and cli("best --context room=10 --json")["id"] == 0
    assert "in trial 0, of all contexts" in cli("best --context room=45")
    assert [trial["id"] for trial in cli("front --context room=80 --json")] == [1]
    cli("run -- echo 7")
    assert "1/1 best 5, latest 7" in cli.err
