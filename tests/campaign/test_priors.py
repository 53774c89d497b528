"""Sources of a prior: what is taken from them, and that they are left alone."""

import math
import shutil
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pytest
from support.pages import ROOT
from support.rates import always, holds

import quadrabo as qb
from quadrabo import plots

SPACE = {"a": (0, 1), "b": (0, 1), "c": (0, 1)}


def bowl(x):
    return (x["a"] - 0.7) ** 2 + 2 * (x["b"] - 0.3) ** 2 + (x.get("c", 0.6) - 0.6) ** 2


def source(measure=bowl, space=SPACE, seed=0, **options):
    rng = np.random.default_rng(seed)
    xs = [{name: rng.uniform(*ends) for name, ends in space.items()} for _ in range(40)]
    optimizer = qb.Optimizer(space, **options)
    optimizer.observe(xs, [measure(x) for x in xs])
    return optimizer


def run(prior, count=8, seed=0, **options):
    optimizer = qb.Optimizer(SPACE, prior=prior, seed=seed, **options)
    for _ in range(count):
        trial = optimizer.ask()
        optimizer.tell(trial, bowl(trial.x))
    return optimizer


@holds(0.8)
def test_the_source_that_helps_is_found_on_any_scale(seed):
    wrong = source(lambda x: -bowl(x), seed=seed)
    optimizer = run([wrong, source(lambda x: 1e4 * bowl(x) - 5e4, seed=seed)], 10, seed)
    always(len(optimizer.trials) == 10 and optimizer.best().value >= 0)
    assert optimizer.best().value < 0.003
    assert optimizer.summary().trust[0] < 0.3 < 0.7 < optimizer.summary().trust[1]


@pytest.mark.parametrize(
    "space",
    [{"b": (-1, 2), "a": (0.4, 3), "c": (0, 1)}, {"a": (0, 1), "b": (0, 1)}, SPACE | {"d": (5, 9)}],
    ids=["other bounds", "fewer knobs", "more knobs"],
)
@holds(0.8)
def test_a_source_may_have_another_space(space, seed):
    best = run(source(space=space, seed=seed), 5, seed).best().x
    assert abs(best["a"] - 0.7) < 0.15 and abs(best["b"] - 0.3) < 0.15


def test_a_simulator_may_fail_in_places():
    calls = []

    def model(x):
        calls.append(x)
        return math.nan if x["b"] > 0.8 else bowl(x) + 0 * math.sqrt(x["a"] - 0.2)

    assert run(qb.Simulator(model, calls=80), rules=["a + b < 1.5"]).best().value < 0.02
    assert len(calls) <= 80 and all(x["a"] + x["b"] < 1.5 for x in calls)


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        (lambda: lambda x: x["d"], "gave no result in 200 calls: it raised KeyError"),
        (lambda: qb.Simulator(lambda x: math.nan, calls=10), "gave no result in 10 calls"),
        (lambda: qb.Simulator(lambda x: {"other": 1}, calls=10), "shares no reading"),
        (lambda: qb.Simulator(lambda x: "fast", calls=10), "the reading 'value' of the prior"),
        (lambda: source(lambda x: x["d"], {"d": (0, 1)}), "shares no knob"),
        (lambda: source(space={"a": (50, 60), "b": (0, 1)}), "no row near the bounds"),
        (lambda: qb.Optimizer(SPACE), "no complete trial"),
        (lambda: {"a": [0, 1], "value": [1]}, "differ in length"),
        (lambda: {"a": 0.5, "value": 1}, "differ in length"),
        (lambda: {"a": [0.5], "value": [1]}, "only one usable row"),
        (lambda: [bowl] * 33, "the most is 32"),
        (lambda: 3, "a campaign's file"),
    ],
)
def test_a_useless_source_is_explained(prior, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        qb.Optimizer(SPACE, prior=prior(), storage=tmp_path / "new.db")
    assert not [*tmp_path.iterdir()]


@pytest.fixture
def old(tmp_path):
    source(storage=tmp_path / "old.db")
    return tmp_path / "old.db"


def test_a_campaign_goes_on_exactly_without_its_source(old, tmp_path):
    twin, before = run(old, 5), old.read_bytes()
    old.chmod(0o444)
    run(old, 5, storage=tmp_path / "new.db")
    assert old.read_bytes() == before
    old.unlink()
    reopened = qb.Optimizer(SPACE, prior=old, storage=tmp_path / "new.db")
    assert reopened.summary().trust == twin.summary().trust and reopened.ask().x == twin.ask().x
    reopened.change(prior=None)
    assert qb.Optimizer.load(tmp_path / "new.db").summary().trust == []


def test_a_source_is_read_while_another_program_writes_to_it(old):
    with closing(sqlite3.connect(old, isolation_level=None)) as link:
        link.execute("BEGIN IMMEDIATE")
        link.execute("DELETE FROM trials")
        assert run(old, 0).ask().x == run(source(), 0).ask().x


def test_a_source_that_a_crash_has_left_is_not_mended(old, tmp_path):
    with closing(sqlite3.connect(old, isolation_level=None)) as link:
        link.execute("PRAGMA cache_size = 1")  # so that the write reaches the file
        link.execute("BEGIN IMMEDIATE")
        link.execute("UPDATE trials SET note = zeroblob(20000)")
        for suffix in ("", "-journal"):
            shutil.copy(f"{old}{suffix}", tmp_path / f"cut.db{suffix}")
    before = (cut := tmp_path / "cut.db").read_bytes()
    with pytest.raises(ValueError, match="a crash has cut short"):
        run(cut)
    assert cut.read_bytes() == before
    qb.Optimizer.load(cut)
    run(cut, 1)


def test_a_source_that_is_missing_or_damaged_is_refused(old, tmp_path):
    with pytest.raises(FileNotFoundError, match="the prior"):
        run(tmp_path / "none.db")
    with pytest.raises(ValueError, match="own file"):
        qb.Optimizer.load(old).change(prior=old)
    whole = old.read_bytes()
    for data in b"", b"a,b\n1,2\n" * 99, whole[:9000], whole.replace(b"complete", b"complate"):
        old.write_bytes(data)
        with pytest.raises(ValueError, match=r"old\.db is (empty|not a quadrabo|damaged)"):
            run(old)
        assert old.read_bytes() == data


@pytest.mark.parametrize("name", ["79e002e/campaigns/mixed.db", "b72ffb9/campaigns/front.db"])
def test_a_file_of_an_earlier_format_serves_and_stays_as_it_is(name, tmp_path):
    path = shutil.copy(original := ROOT / "tests/released" / name, tmp_path / "old.db")
    campaign = qb.Optimizer.load(path)._campaign
    goal = {"objectives": campaign.options.objectives}
    assert qb.Optimizer(campaign.space.knobs(), prior=path, **goal).summary().trust == [0.5]
    assert path.read_bytes() == original.read_bytes()


def test_a_prior_follows_a_change_of_the_space():
    optimizer = run(source(space={"a": (0, 1), "b": (0, 1)}), 4)
    optimizer.change({"a": (0.5, 2), "c": (0, 1), "d": (0, 1)}, {"d": 0})
    with warnings.catch_warnings(action="error"):
        optimizer.tell(trial := optimizer.ask(), bowl(trial.x))
    assert len(optimizer.summary().trust) == 1


def test_the_report_shows_the_trust(old, tmp_path):
    pytest.importorskip("matplotlib")
    optimizer = run(old, 0)
    plots.report(optimizer, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").split(">Priors<")[1]
    assert "old.db" in page and ">0.50<" in page


def test_a_simulator_is_called_once_at_each_of_a_few_candidates():
    listed, calls = [{"a": a, "b": 0.3, "c": 0.6} for a in (0.1, 0.2, 0.7, 1)], []
    simulator = qb.Simulator(lambda x: calls.append(x) or bowl(x), calls=10)
    assert run(simulator, 1, candidates=listed).best().value == 0 and calls == listed
