"""The part of tests/released that needs the adapters' libraries."""

import json
import pickle
from pathlib import Path

import pytest
from released import surface
from support.pages import blocks

RELEASE = Path(surface.__file__).parent / "79e002e"


@pytest.mark.parametrize("release", ["79e002e", "b72ffb9"])
def test_names_and_arguments_are_kept(release):
    released = json.loads((RELEASE.parent / release / "surface.json").read_text())["adapters"]
    assert list(surface.breaks(released, surface.names(surface.ADAPTERS))) == []


@pytest.mark.parametrize(
    "example",
    dict.fromkeys(
        example
        for page in sorted(RELEASE.parent.glob("*/manual/integrations.txt"))
        for example in blocks(page, "python")
        if "badger" not in example
    ),
)
def test_the_manual_still_runs(example):
    exec(example, {"__name__": "example"})


def test_pickled_adapters_go_on():
    data = (RELEASE / "campaigns" / "adapters.pickle").read_bytes()
    generator, (point,), study, regressor = pickle.loads(data)
    for _ in range(3):
        generator.ingest([point | {"y": point["a"], "loss": point["a"], "size": point["b"]}])
        (point,) = generator.suggest()
    assert [trial.state for trial in generator.optimizer.trials] == ["complete"] * 11 + ["pending"]
    assert generator.optimizer.best().x["b"] != 5
    study.optimize(lambda trial: trial.suggest_float("a", -1, 1) ** 2, n_trials=3)
    assert len(study.trials) == 11
    assert regressor.predict([[0.3, 0.4]])[0] == pytest.approx(0.7, abs=0.01)
