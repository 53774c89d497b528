import subprocess
import sys

import numpy as np
import pytest

import quadrabo as qb
from quadrabo import plots

NAME, CHOICE = "<script>$\\nope{$ 温", "$\\frac$&"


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


def lines_of(panel):
    return {line.get_label(): line for line in panel.lines}


def test_each_reading_stands_against_its_target_or_limit():
    optimizer = qb.Optimizer([(0, 1)], targets={"size": 0.3}, limits={"loss": (1, 80)})
    readings = {"room": [20] * 4, "size": [1, 2, 3, 4], "loss": [5, 90, None, 700]}
    optimizer.observe([0.1, 0.2, 0.3, 0.4], readings, constraints={"heat": [-1, np.inf, -1, -1]})
    optimizer.discard(3)
    panels = {panel.get_title(): panel for panel in plots.readings(optimizer).axes}
    assert list(panels) == ["size", "loss", "heat (constraint)", "room"]
    size, loss = lines_of(panels["size"]), lines_of(panels["loss"])
    assert size["target"].get_ydata()[0] == 0.3 > panels["size"].get_ylim()[0]
    assert size["measured"].get_ydata().tolist() == [1, 2, 3]
    assert loss["measured"].get_xydata().tolist() == [[0, 5]]
    assert loss["beyond the limit"].get_xydata().tolist() == [[1, 90]]
    fences = [line.get_ydata()[0] for line in panels["loss"].lines if line.get_label() == "limit"]
    assert fences == [1, 80]
    assert any(line.get_marker() == "^" for line in panels["heat (constraint)"].lines)
    with pytest.raises(ValueError, match=r"no reading 'los'.*'loss'"):
        plots.readings(optimizer, ["los"])


def test_of_many_readings_those_that_broke_their_limit_are_shown(monkeypatch):
    monkeypatch.setattr("quadrabo.plots._readings.MAX_PANELS", 3)
    optimizer = qb.Optimizer([(0, 1)], limits={f"r{i}": (None, 1) for i in range(6)})
    optimizer.observe([0, 1], {"value": [0, 0]} | {f"r{i}": [0, 2 * (i == 4)] for i in range(6)})
    assert [p.get_title() for p in plots.readings(optimizer).axes] == ["value", "r0", "r4"]


def test_the_front_has_a_panel_for_each_pair_of_objectives(campaign):
    objectives = {"a": "minimize", "b": "maximize", "c": "minimize"}
    optimizer = qb.Optimizer([(0, 1)], objectives=objectives, limits={"c": (None, 2.2)}, seed=0)
    optimizer.observe([0, 0.3, 0.6, 1], {"a": [1, 2, 3, 0], "b": [4, 6, 5, 9], "c": [0, 1, 2, 7]})
    first, second, third = plots.front(optimizer).axes
    assert (third.get_xlabel(), third.get_ylabel()) == (
        "b (higher is better)",
        "c (lower is better)",
    )
    drawn = {name: line.get_xydata().tolist() for name, line in lines_of(first).items()}
    assert drawn["front"] == [[1, 4], [2, 6]] and drawn["dominated"] == [[3, 5]]
    assert drawn["infeasible or out of bounds"] == [[0, 9]]
    assert drawn["recommended"] == [[optimizer.recommend().readings[name] for name in "ab"]]
    assert lines_of(second)["limit"].get_ydata()[0] == 2.2
    with pytest.raises(ValueError, match="several objectives"):
        plots.front(campaign)


def test_effects_can_show_any_reading_that_has_a_model():
    optimizer, points = qb.Optimizer([(0, 1)], limits={"loss": (0, 9)}), np.linspace(0, 1, 15)
    optimizer.observe(points, {"value": -points, "loss": 5 * points**2, "room": points})
    knob, loss = plots.effects(optimizer, reading="loss").axes[0].lines[0].get_data()
    assert loss == pytest.approx(5 * knob**2, abs=0.05)
    with pytest.raises(ValueError, match="'room' has no model"):
        plots.effects(optimizer, reading="room")
