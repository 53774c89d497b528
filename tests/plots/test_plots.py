import base64
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import quadrabo as qb
from quadrabo import plots

NAME, CHOICE = "<script>$\\nope{$ 温", "$\\frac$&"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)

    def figure_texts(self):
        images = [base64.b64decode(source.partition(",")[2]) for source in self.sources]
        return [set(ElementTree.fromstring(image).itertext()) for image in images]


@pytest.fixture(scope="module")
def campaign():
    space = {NAME: (-2, 2), "gain": qb.Real(1e-3, 1, log=True), "mode": qb.Choice(["a", CHOICE])}
    optimizer = qb.Optimizer(
        space, direction="maximize", seed=0, move_cost=0.01, initial_groups=[[NAME, "mode"]]
    )
    for step in range(25):
        trial = optimizer.ask()
        x, gain, mode = trial.x.values()
        value = -((x - (mode == "a")) ** 2) - gain
        optimizer.tell(trial, None if step == 3 else value, constraints={"heat": x - 0.5})
    return optimizer


def test_convergence_follows_the_best_feasible_value(campaign):
    lines = {line.get_label(): line for line in plots.convergence(campaign).axes[0].lines}
    good = [t for t in campaign.trials if t.value is not None and t.constraints["heat"] <= 0]
    best = [max(t.value for t in good[: n + 1]) for n in range(len(good))]
    assert lines["best so far"].get_ydata()[:-1].tolist() == best
    assert lines["failed"].get_xdata().tolist() == [3]


def test_effects_are_the_models_predictions_with_their_band(campaign):
    at = campaign.best().x
    (panel,) = plots.effects(campaign, ["gain"], at=at).axes
    gains, drawn = panel.lines[0].get_data()
    mean, sd = campaign.predict([at | {"gain": gain} for gain in gains])
    assert drawn == pytest.approx(mean) and panel.get_xscale() == "log"
    band = panel.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx((mean + 1.96 * sd).max())
    with pytest.raises(ValueError, match="no knob 'gian'"):
        plots.effects(campaign, ["gian"])


def test_a_map_has_its_knobs_the_right_way_round(campaign):
    at = campaign.best().x
    panels = plots.interactions(campaign, at=at).axes
    panel = next(p for p in panels if (p.get_xlabel(), p.get_ylabel()) == (NAME, "mode"))
    corner, _ = campaign.predict(at | {NAME: -2, "mode": CHOICE})
    assert panel.collections[0].get_array()[1, 0] == pytest.approx(corner[0])


def test_traces_show_the_moves_and_their_cost(campaign):
    each, summed, gain = (p.lines[0].get_ydata() for p in plots.traces(campaign, ["gain"]).axes)
    assert each.tolist() == [trial.cost for trial in campaign.trials]
    assert summed[-1] == pytest.approx(campaign.result().cost_sum)
    assert gain.tolist() == [trial.x["gain"] for trial in campaign.trials]


def test_predictions_are_set_against_real_measurements(campaign):
    measured, predicted = plots.predictions(campaign).axes[0].lines[0].get_data()
    assert measured[-1] == pytest.approx(campaign.trials[-1].value)
    assert np.array_equal(predicted, campaign.summary().predicted)


def test_the_report_stands_alone_and_keeps_text_as_text(campaign, tmp_path):
    plots.report(campaign, tmp_path / "r.html", title="</title><iframe>")
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "iframe", "link"}
    assert len(page.sources) == 5 and all(s.startswith("data:") for s in page.sources)
    assert "</title><iframe>" in page.texts
    row = page.texts.index(NAME)
    assert row < page.texts.index("Convergence")
    assert float(page.texts[row + 1]) == pytest.approx(campaign.recommend().x[NAME], abs=1e-3)
    assert all({NAME, CHOICE} <= texts for texts in page.figure_texts()[1:4])


@pytest.mark.parametrize(("values", "figures"), [([], 0), ([None], 2), ([1.0], 5)])
def test_a_report_needs_no_data(tmp_path, values, figures):
    optimizer = qb.Optimizer([(3, 3), qb.Integer(0, 1), qb.Context(0, 1)], seed=0)
    for value in values:
        optimizer.tell(optimizer.ask([0.5]), value)
    plots.report(optimizer, tmp_path / "r.html")
    assert len(Page(tmp_path / "r.html").sources) == figures


def test_plots_leave_pyplot_and_the_settings_alone(tmp_path):
    script = """
import sys, quadrabo as qb, quadrabo.plots
assert "matplotlib" not in sys.modules
import matplotlib
before = matplotlib.rcParams["svg.fonttype"]
optimizer = qb.Optimizer([(0, 1)])
optimizer.observe([0.1, 0.9], [1, 2])
quadrabo.plots.report(optimizer, sys.argv[1])
assert "matplotlib.pyplot" not in sys.modules and matplotlib.rcParams["svg.fonttype"] == before
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "r.html"], check=True)


def test_traces_leave_out_a_history_that_was_only_observed(rng):
    optimizer = qb.Optimizer([(0, 1)], seed=0)
    optimizer.observe(rng.random(20), rng.random(20))
    optimizer.ask_batch(3)
    (panel,) = plots.traces(optimizer).axes
    assert panel.lines[0].get_xdata().tolist() == [20, 21, 22] and panel.get_xlim()[0] > 19
