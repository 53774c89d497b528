"""Readings, corrections and changes from the shell."""

import tomllib
from pathlib import Path

import pytest
from support.pages import blocks

import quadrabo as qb

TOML = """objectives = { charge = "maximize" }
limits = { loss = { high = 80 }, energy = [98, 102], vacuum = [-inf, 1] }
x0 = { quad = 0, gain = 2, mode = "fast" }
max_step = { quad = 0.5 }

[knobs]
quad = [-2, 2]
gain = { levels = [1, 2, 5, 10], log = true }
mode = { values = ["fast", "slow"] }
"""
OTHERS = "loss=41 energy=100 vacuum=0"


@pytest.fixture
def told(cli):
    """Trial 0 is at x0, and trial 1 has the wrong sign."""
    cli("init", toml=TOML)
    cli("ask")
    cli(f"tell 0 charge=3 {OTHERS}")
    cli("ask --at quad=0.5")
    cli(f"tell 1 -4 {OTHERS}")
    return cli


def test_tell_carries_readings_sds_a_note_a_time_and_a_reason(cli):
    cli("init", toml=TOML)
    cli("ask -n 3")
    assert "did you mean 'loss'" in cli("tell 0 1 los=41 energy=100 vacuum=0", 2)
    line = (
        "tell 0 --sd 0,05 charge=3.1 --sd loss=2 loss=41 energy=none --json vacuum=0 humidity=0.4"
    )
    trial = cli(f"{line} --note '-5 °C' --time 2026-01-01T01:00+01:00")
    assert trial["readings"] == {"charge": 3.1, "loss": 41, "vacuum": 0, "humidity": 0.4}
    assert (trial["sd"], trial["note"]) == ({"charge": 0.05, "loss": 2}, "-5 °C")
    assert trial["time"] == 1767225600
    trial = cli("tell 1 failed loss=99 --reason 'beam dump' --json")
    assert (trial["state"], trial["readings"], trial["reason"]) == (
        "failed",
        {"loss": 99},
        "beam dump",
    )
    cli(f"tell 2 1 {OTHERS} humidty=0.5")
    assert "did you mean 'humidity'" in cli.err


def test_a_typo_is_amended_and_stays_on_show(told):
    assert told("amend 1 4") == "trial 1 has the value 4.0; before, it had the value -4.0\n"
    assert "did you mean 'loss'" in told("amend 1 los=3", 2)
    trial = told("amend 1 loss=42 --x gain=5 --note recount --json")
    assert (trial["value"], trial["readings"]["loss"], trial["x"]["gain"]) == (4, 42, 5)
    assert told("best --json")["id"] == 1 and told("position --json") == trial["x"]
    first, second = (event["before"] for event in told("show 1 --json")["replaced"])
    assert (first["value"], second["value"], second["x"]["gain"]) == (-4, 4, 2)
    assert "before, readings: charge=-4.0" in told("show 1")
    assert told("show").count("amend trial 1") == 2


def test_trials_are_discarded_listed_and_brought_back(told):
    told("ask")
    assert [t["state"] for t in told("discard 0 2 --note 'wrong cable' --json")] == [
        "discarded"
    ] * 2
    assert "position" in told.err and "2 discarded" in told("status")
    assert [trial["id"] for trial in told("list --state discarded --last 1 --json")] == [2]
    lines = told("list").splitlines()
    assert lines[0].startswith("0 discarded quad=0.0 gain=2 mode=fast  -> charge=3.0 loss=41.0")
    assert lines[0].endswith("# wrong cable") and len(lines) == 3
    assert told("amend 0 --json")["value"] == 3 == told("best --json")["value"]


def test_moves_count_from_the_position(told):
    assert told("position quad=-1") == "quad=-1.0 gain=2 mode=fast\n"
    assert "max_step" in told("ask --at quad=0.5", 2)
    steps = told("route quad=0.5 mode=slow --json")
    assert [step["quad"] for step in steps] == pytest.approx([-0.5, 0, 0.5])
    for line in told("route quad=0.5 mode=slow").splitlines():
        told(f"ask --at {line}")
    assert told("position --json") == steps[-1] and told("route mode=slow") == ""
    assert told("route --json")[-1] == told("best --json")["recommended"]["x"]
    assert told("show --json")[0]["position"]["quad"] == -1


def test_a_position_that_is_not_known_needs_every_knob(cli):
    cli("init", toml='[knobs]\na = [0, 1]\nb = [0, 1]\nc = { type = "context", low = 0, high = 9 }')
    assert cli("position --json") is None
    assert "['b']" in cli("position a=1", 2)
    assert cli("ask --json --at a=1 b=0 --context c=3")["x"] == {"a": 1, "b": 0, "c": 3}
    assert "--context c=" in cli("ask --at a=0", 2)


def test_an_edited_description_is_applied(told):
    assert told("change") == "nothing differs\n"
    edited = "budget = 9\n" + TOML.replace("[-2, 2]", "[-2, 3]").replace("high = 80", "high = 40")
    edited = edited.replace("max_step = { quad = 0.5 }", "").replace('"slow"', '"slow", "off"')
    before = Path("campaign.db").read_bytes()
    text = told("change --dry-run", toml=edited)
    assert "knob quad: [-2.0, 2.0] -> [-2.0, 3.0]\n" in text and "budget: none -> 9\n" in text
    assert "max_step: { quad = 0.5 } is removed" in text
    assert Path("campaign.db").read_bytes() == before
    assert len(told("change --json")["differences"]) == 5
    assert told("position --json")["quad"] == 0.5  # x0 is the same, so it is no new position
    assert "limit on 'loss'" in told("best", 3)
    assert told("ask --json --at quad=3 mode=off")["id"] == 2
    assert told("change") == "nothing differs\n"
    assert "quad = [-2.0, 2.0]" in told("show") and "budget was not set" in told("show")


@pytest.mark.parametrize("x0", ['"fast" }', '"fast", bias = 3 }'])
@pytest.mark.parametrize(("key", "flag"), [("fill = { bias = 3 }\n", ""), ("", "--fill bias=3")])
def test_an_added_knob_leaves_the_others_where_they_stand(told, x0, key, flag):
    edited = TOML.replace('"fast" }', x0) + "bias = [0, 9]\n"
    assert "fill" in told("change --dry-run", 2, edited)
    told(f"change {flag}", toml=key + edited)
    assert told("position") == "quad=0.5 gain=2 mode=fast bias=3.0\n"
    assert told("change") == "nothing differs\n"


def test_a_removed_knob_stays_removed_through_describe(told):
    edited = TOML.replace("quad = [-2, 2]", "")
    assert "stays where it stands" in told("change", toml=edited)
    assert told("change") == "nothing differs\n"
    assert told("change", toml=told("describe")) == "nothing differs\n"
    told("init -c new.db")
    assert told("ask --json")["x"]["quad"] == 0.5


def test_a_new_x0_is_the_position_and_says_so(told):
    told("change", toml=TOML.replace("quad = 0,", "quad = -2,"))
    assert "x0" in told.err and told("position --json")["quad"] == -2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("quad = [-2, 2]", "qaud = [-2, 2]", "did you mean 'quad'"),
        ("loss =", "los =", "did you mean 'loss'"),
        ("max_step", 'linear_constraints = [[{ quad = 1 }, ">=", 5]]\nmax_step', "linear"),
    ],
)
def test_a_bad_change_names_the_cause_and_changes_nothing(told, old, new, message):
    before = Path("campaign.db").read_bytes()
    assert message in told("change", 2, TOML.replace(old, new))
    assert Path("campaign.db").read_bytes() == before


ODD = 'seed = 1\n[knobs]\n"é \\"\\u007f\\u00a0" = { values = ["\\n\\\\", true, 1, 1e300] }'


@pytest.mark.parametrize("toml", [blocks("docs/cli.md", "toml")[0], TOML, ODD], ids=range(3))
def test_a_printed_description_makes_the_same_campaign(cli, toml):
    cli("init", toml=toml)
    printed = cli("describe")
    assert cli("change", toml=printed) == "nothing differs\n"
    cli("init -c twin.db")
    assert cli("describe -c twin.db") == printed
    assert tomllib.loads(printed) == cli("describe --json")
    context = "--context room=20" * ("room" in toml)
    assert cli(f"ask -n 3 {context}") == cli(f"ask -n 3 {context} -c twin.db")


def test_a_listed_space_from_python_can_be_changed(cli, create):
    optimizer = create([(0, 1), qb.Integer(1, 5)], x0=[0, 1], max_step=[0.5, 2])
    optimizer.tell(optimizer.ask(at=[0.5, 3]), 1)
    edited = cli("describe").replace("[0.5, 2]", "[0.5, 2, 1]") + "x2 = [0, 9]"
    cli("change --fill x2=4", toml=edited)
    assert optimizer.position.tolist() == [0.5, 3, 4]
    assert cli("position x1=2 --json") == {"x0": 0.5, "x1": 2, "x2": 4}
    assert [event["kind"] for event in cli("show --json")] == ["change", "position"]
