"""Runs docs/readings.md as it is written, and checks what it says of the results."""

import numpy as np
import pytest
from support.pages import blocks, follow

import quadrabo as qb

PAGE = "docs/readings.md"


def test_the_examples_in_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(PAGE, "python")), names := {})
    lens, steerer = np.meshgrid(np.linspace(0, 4, 401), np.linspace(-2, 2, 401))
    grid = names["measure"]({"lens": lens, "steerer": steerer})

    def best_on_grid(values):
        at = np.argmin(values)
        return pytest.approx({"lens": lens.flat[at], "steerer": steerer.flat[at]}, abs=0.1)

    allowed = (grid["power"] <= 6) & (np.abs(grid["offset"]) <= 0.2)
    assert names["smallest"].x == best_on_grid(np.where(allowed, grid["size"], np.inf))
    worth = 3 * grid["size"] + grid["power"]
    assert names["weighted"].x == best_on_grid(np.where(grid["loss"] <= 0.25, worth, np.inf))
    assert names["brightest"].x == best_on_grid(-names["brightness_per_power"](grid))

    sizes = [trial.readings["size"] for trial in names["both"].front()]
    assert np.diff([0.5, *sizes, 3]).max() < 0.3
    assert 1 < names["compromise"].readings["size"] < 2
    for answer, offset in (("on_target", 0.4), ("retargeted", -0.2)):
        seen = names["measure"](names[answer].x)
        assert [seen["offset"], seen["size"]] == pytest.approx([offset, 1.5], abs=0.05)


def test_the_example_in_the_shell(tmp_path):
    follow(PAGE, "From the shell", tmp_path)
    (trial,) = qb.Optimizer.load(tmp_path / "campaign.db").front()
    assert trial.readings == {"size": 1.1, "power": 5.0, "loss": 0.2}
