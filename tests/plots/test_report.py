import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from support.campaigns import observed, run

import quadrabo as qb
from quadrabo import plots
from quadrabo._cli import main
from quadrabo.plots import _report

TEXT = '<script src="a">$\\nope{$ 温&amp;'


class Page(HTMLParser):
    """`blocks` are the texts of the headings and paragraphs, and `tables` go by their heading."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.blocks, self.tables = set(), [], [], {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]
        self.data = ""
        if tag == "tr":
            self.tables.setdefault(self.heading, []).append([])

    def handle_data(self, data):
        self.data = data

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.tables[self.heading][-1].append(self.data)
        elif tag in ("h1", "h2", "p"):
            self.blocks.append(self.data)
            self.heading = self.data if tag == "h2" else getattr(self, "heading", "")

    def column(self, heading, name):
        names, *rows = self.tables[heading]
        return [row[names.index(name)] for row in rows]

    def numbers(self, heading, name):
        return [float(cell.removeprefix("± ")) for cell in self.column(heading, name)]

    def figure_texts(self):
        images = [base64.b64decode(source.partition(",")[2]) for source in self.sources]
        return [" ".join(ElementTree.fromstring(image).itertext()) for image in images]


@pytest.fixture
def drawn(tmp_path):
    def written(optimizer, **options):
        plots.report(optimizer, tmp_path / "r.html", **options)
        return Page(tmp_path / "r.html")

    return written


@pytest.fixture
def page(drawn, monkeypatch):
    """Without the figures, which take most of the time."""
    for name in set(plots.__all__) - {"report"}:
        monkeypatch.setattr(_report, name, lambda *arguments, **options: None)
    monkeypatch.setattr(_report, "figure", lambda *arguments: "")
    return drawn


def test_it_opens_with_the_answer_in_the_users_units(page):
    def measure(x):
        charge = 5 - ((x["volts"] - 12_000) / 6000) ** 2 - ((x["phase"] - 10) / 50) ** 2
        return {"charge": charge, "loss": x["volts"] / 250}

    optimizer = qb.Optimizer(
        {"volts": (0, 20_000), "phase": (-90, 90)},
        x0={"volts": 6000.125, "phase": -40},
        objectives={"charge": "maximize"},
        limits={"loss": (None, 60)},
        max_step={"phase": 25},
        seed=0,
    )
    run(optimizer, measure, 40).set_position({"phase": -60})
    shown = page(optimizer)
    verdict, answer, next_heading = shown.blocks[2:5]
    assert verdict == "The recommended setting is better than the start."
    assert next_heading == "What to change"
    assert shown.column(next_heading, "From") == ["6000.125", "-40"]
    assert shown.column(next_heading, "To") == shown.column("Knobs", "Recommended")
    before, after, gain, low, high, potential = map(
        float, re.findall(r"\d(?:\.\d+)?e-\d+|\d\.\d+", answer)
    )
    assert potential < 0.1
    assert (before, after, gain) == pytest.approx((3, 5, 2), abs=0.02) and low <= gain <= high
    assert "limit is above 99%" in answer and "it is 3 steps from" in answer
    assert shown.column("Knobs", "Start") == ["6000.125", "-40"]
    assert shown.numbers("Knobs", "Recommended") == pytest.approx([12_000, 10], rel=0.05)
    tolerances = np.array([6000, 50]) * 0.2**0.5
    assert shown.numbers("Knobs", "Tolerance") == pytest.approx(tolerances, rel=0.1)
    assert shown.column("Readings", "Aim") == ["maximise", "at most 60"]
    assert shown.numbers("Readings", "Expected as recommended") == pytest.approx([5, 48], rel=0.02)
    broken = sum(trial.readings["loss"] > 60 for trial in optimizer.trials)
    assert shown.column("Readings", "Trials beyond the limit")[1] == f"{broken} of 40"


def test_it_leads_with_what_is_in_doubt(page):
    optimizer = observed(lambda x: 0 * x[0], 2, 30, 1)
    blocks = page(optimizer).blocks
    assert "no evidence" in blocks[2] or "Nothing has been found" in blocks[2]
    assert blocks[4 : blocks.index("Knobs")] == optimizer.recommend().warnings != []
    optimizer.change(limits={"value": (50, None)})
    assert "No trial so far is feasible" in page(optimizer).blocks[2]


def test_a_tolerance_is_a_word_where_a_number_would_mislead(page, rng):
    space = {"mode": qb.Choice([0, 1]), "taps": qb.Integer(0, 4), "idle": (0, 1), "fixed": (3, 3)}
    optimizer = qb.Optimizer(space | {"room": qb.Context(0, 1)}, seed=0)
    x = {"mode": rng.integers(2, size=50), "taps": np.arange(50) % 5, "idle": rng.random(50)}
    optimizer.observe(x | {"fixed": [3] * 50, "room": x["idle"][::-1]}, (x["taps"] - 2) ** 2)
    words = page(optimizer).column("Knobs", "Tolerance")
    assert words == ["any value", "exact", "any value", "held", "context"]


def test_users_text_stays_text(drawn):
    space = {TEXT: (0, 1), "mode": qb.Choice(["$\\frac$&", "b"])}
    objectives = {"$\\no$<i>": "minimize", "b": "maximize"}
    optimizer = qb.Optimizer(space, objectives=objectives, seed=0)
    run(optimizer, lambda x: dict.fromkeys([*objectives, TEXT], x[TEXT]), 6)
    optimizer.tell(optimizer.ask(), None, reason=TEXT, note=f"{TEXT}\n\x1b[2J\u202e" + "x" * 9000)
    optimizer.amend(0, note=TEXT)
    shown = drawn(optimizer, title="</title><iframe>")
    assert not shown.tags & {"script", "iframe", "link", "i"}
    assert all(source.startswith("data:") for source in shown.sources)
    assert shown.blocks[0] == "</title><iframe>"
    assert shown.column("Knobs", "Knob")[0] == shown.column("Failures", "Cause")[0] == TEXT
    note = shown.column("Notes", "Note")[1]
    assert note.startswith(f"{TEXT}\n\\x1b[2J\\u202exx") and note.endswith("more characters)")
    front, readings, traces, effects, *_ = shown.figure_texts()
    assert "$\\no$<i>" in front and TEXT in readings
    assert all(TEXT in each and "$\\frac$&" in each for each in (traces, effects))


def test_it_says_what_each_correction_replaced_and_with_what(page):
    optimizer = qb.Optimizer({"a": (0, 1)}, limits={"loss": (None, 9), "heat": (0, 9)}, seed=0)
    optimizer.observe({"a": [0.1, 0.5]}, {"value": [1, 2], "loss": [3, 4], "heat": [1, 1]})
    optimizer.amend(0, {"loss": 5})
    optimizer.change(limits={"loss": (None, 8), "heat": (0, 9)})
    optimizer.change(space={"a": qb.Real(0, 1), "b": (0, 2)}, fill={"b": 1})
    optimizer.amend(0, {"loss": 6}, x={"a": 0.2})
    optimizer.discard(1, note="shutter closed")
    optimizer.change(limits={"heat": (0, 9)})
    optimizer.set_position({"a": 0.25, "b": 2})
    shown = page(optimizer)
    assert shown.column("Corrections and changes", "What was done") == [
        "Trial 0 was amended.\nloss: 3 → 5",
        "The campaign was changed.\nlimits, loss: (none, 9) → (none, 8)",
        "The campaign was changed.\nknob b: none → (0 to 2)",
        "Trial 0 was amended.\na: 0.1 → 0.2\nloss: 5 → 6",
        "Trial 1 was discarded. It was complete, with value = 2, loss = 4, heat = 1.",
        "The campaign was changed.\nlimits, loss: (none, 8) → none",
        "The position was set to a = 0.25, b = 2.",
    ]
    assert shown.tables["Notes"][1][1:] == ["1", "discarded", "shutter closed"]


def test_the_command_reports_a_trade_off_for_its_weights(page, tmp_path):
    objectives, points = {"cost": "minimize", "yield": "maximize"}, np.linspace(0, 1, 40)
    with qb.Optimizer([(0, 1)], objectives=objectives, storage=tmp_path / "c.db") as optimizer:
        optimizer.observe(points, {"cost": points**2, "yield": points})
    words = ["-c", str(tmp_path / "c.db"), str(tmp_path / "r.html")]
    assert main(["report", *words, "--weights", "cost=2", "yield=1"]) == 0
    shown = Page(tmp_path / "r.html")
    assert "The front holds 40 trials" in shown.blocks[2]
    assert shown.numbers("Knobs", "Recommended") == pytest.approx([0.25], abs=0.02)
    trials = shown.numbers("The front", "Trial")
    assert (len(trials), trials[0], trials[-1]) == (30, 0, 39)


def test_under_drift_it_is_for_the_time_that_is_asked_for(page):
    optimizer = qb.Optimizer([(0, 1)], x0=[0.5], drift="time", seed=0)
    for second in range(30):
        trial = optimizer.ask(time=second)
        optimizer.tell(trial, (trial.x[0] - 0.3) ** 2, time=second)
    shown = page(optimizer, time=30)
    assert re.search("this answer is for 19(69|70)", shown.blocks[3])
    assert shown.numbers("Knobs", "Recommended") == pytest.approx([0.3], abs=0.02)
    with pytest.warns(UserWarning, match="time is ignored"):
        page(qb.Optimizer([(0, 1)]), time=30)


@pytest.mark.parametrize(
    ("values", "words", "figures"),
    [([], "Nothing has been measured", 0), ([None], "has failed", 1), ([1.0], "too few", 5)],
)
def test_it_needs_no_data(drawn, values, words, figures):
    optimizer = qb.Optimizer([(3, 3), qb.Integer(0, 1), qb.Context(0, 1)], seed=0)
    for value in values:
        optimizer.tell(optimizer.ask([0.5]), value)
    shown = drawn(optimizer)
    assert len(shown.sources) == figures and words in " ".join(shown.blocks)


def test_the_largest_float_can_be_drawn(drawn):
    optimizer = qb.Optimizer([(0, 1)], limits={"loss": (None, 1e308)})
    optimizer.observe([0, 1], {"value": [1, 2], "loss": [0, 1], "stuck": [-1.79e308, 1.79e308]})
    assert drawn(optimizer).numbers("Readings", "Last measured") == [2, 1, 1.79e308]


def test_targets_are_reported_by_their_readings(page):
    optimizer = qb.Optimizer([(0, 1)], targets={"x": 0.3, "size": (0.6, 2)}, seed=0)
    shown = page(run(optimizer, lambda x: {"x": x[0], "size": 2 * x[0]}, 15))
    assert "distance from the targets to go from 1.00" in shown.blocks[3]
    assert shown.column("Readings", "Aim") == ["target 0.3", "target 0.6, weight 2"]
    expected = shown.numbers("Readings", "Expected as recommended")
    assert expected == pytest.approx([0.3, 0.6], abs=0.01)
