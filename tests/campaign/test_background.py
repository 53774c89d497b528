"""refit="background". The model's count of fits is 0 while it makes do without one."""

import pickle
import time

import numpy as np
import pytest
from support.campaigns import BOX, bowl, observed, output, python, run

import quadrabo as qb
from quadrabo._cli import main

POINTS = np.random.default_rng(5).random((50, 4))


def wavy(x):
    return 100 + np.sin(9 * x[0]) + (x[1] - 0.3) ** 2


def models(optimizer):
    return optimizer._campaign.cache.models()


def settled(optimizer):
    """Once no fit is under way."""
    deadline = time.monotonic() + 120
    while models(optimizer).is_fitting:
        assert time.monotonic() < deadline
        time.sleep(0.002)
        optimizer.best()
    return optimizer


def error(optimizer):
    return np.abs(optimizer.predict(POINTS)[0] - wavy(POINTS.T)).max()


@pytest.mark.parametrize("options", [{}, {"memory": 12}, {"limits": {"a": (None, 0.5)}}])
def test_a_machine_that_is_slower_than_the_fits_gets_the_inline_run(options):
    inline = qb.Optimizer(BOX, seed=1, **options)
    behind = qb.Optimizer(BOX, seed=1, refit="background", **options)
    for step in range(30):
        ours, theirs = settled(behind).ask(), inline.ask()
        assert np.array_equal(ours.x, theirs.x)
        told = None if step == 14 else {"value": bowl(ours.x), "a": ours.x[0]}
        sd = 0.01 if step > 20 else None
        behind.tell(ours, told, sd=sd)
        inline.tell(theirs, told, sd=sd)


def test_a_safe_run_keeps_its_limits_while_their_models_take_turns():
    limits = {"a": (None, 0.6), "b": (None, 9), "c": (-4, None)}
    optimizer = qb.Optimizer(
        BOX, seed=0, x0=[0, 5, 2], limits=limits, safe=True, refit="background"
    )
    run(optimizer, lambda x: {"value": bowl(x), "a": x[0], "b": x[1], "c": x[2]}, 60)
    assert max(trial.readings["a"] for trial in optimizer.trials) <= 0.6
    assert optimizer.recommend().x == pytest.approx([0.6, 3, 0], abs=0.2)


def test_a_table_is_used_at_once_and_fitted_later():
    optimizer = observed(wavy, 4, 150, 0.001, refit="background")
    assert models(optimizer).objective.fits == 0
    assert models(optimizer).objective.size == 150
    assert np.abs(models(optimizer).objective.predict(POINTS, 1)[0] - 100).max() < 3
    assert error(settled(optimizer)) < 0.01
    assert optimizer.summary().r2 > 0.99


@pytest.mark.parametrize("memory", [None, 60])
def test_rows_that_come_during_a_fit_are_all_in_the_model(memory):
    optimizer = observed(wavy, 4, 100, 0.001, refit="background", memory=memory)
    for x in POINTS:
        optimizer.observe(x, wavy(x))
        assert models(optimizer).objective.size == len(optimizer.trials)
    rebuilt = pickle.loads(pickle.dumps(settled(optimizer)))  # from the history and the fit alone
    assert np.array_equal(rebuilt.predict(POINTS), optimizer.predict(POINTS))
    assert error(optimizer) < 0.01


def test_a_correction_drops_the_fit_that_knew_the_typo():
    optimizer = observed(wavy, 4, 100, 0.001, refit="background")
    optimizer.observe(POINTS[0], 95.0)
    optimizer.amend(100, wavy(POINTS[0]))
    assert error(settled(optimizer)) < 0.01


@pytest.mark.parametrize("edit", [lambda o: o.discard(3), lambda o: o.change(budget=500)])
def test_the_last_fit_serves_after_a_correction_or_a_change(edit):
    optimizer = settled(observed(wavy, 4, 100, 0.001, refit="background"))
    edit(optimizer)
    model = models(optimizer).objective
    assert model.fits == 0
    assert np.abs(model.predict(POINTS, 1)[0] - wavy(POINTS.T)).max() < 0.01


@pytest.mark.parametrize(
    "last",
    [
        lambda o: run(o, wavy, 1),
        lambda o: o.ask(),
        lambda o: o.amend(2, 100.0),
        lambda o: o.change([(0, 2)] * 4),
        lambda o: settled(o.observe(POINTS, wavy(POINTS.T)) or o),
    ],
)
def test_a_reopened_campaign_has_the_same_model_whenever_its_fits_came(tmp_path, last):
    path = tmp_path / "run.db"
    optimizer = run(observed(wavy, 4, 40, 0.01, refit="background", storage=path), wavy, 6)
    last(optimizer)
    before = path.read_bytes()
    reopened = qb.Optimizer.load(path)
    assert np.array_equal(models(reopened).snapshot(), models(optimizer).snapshot())
    optimizer.close()
    assert not models(optimizer).is_fitting
    expected = optimizer.predict(POINTS)
    assert np.array_equal(reopened._campaign.cache.predict(POINTS), expected)
    assert models(settled(reopened)).objective.fits > 0
    assert path.read_bytes() == before  # a reader keeps its fits to itself


def test_a_command_fits_inline_and_keeps_the_option(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    observed(wavy, 4, 80, 0.001, refit="background", storage="run.db").close()
    assert main(["ask", "-c", "run.db"]) == 0
    reopened = qb.Optimizer.load("run.db")
    assert reopened._campaign.cache.background
    assert models(reopened).objective.fits > 0


def test_a_fit_does_not_take_effect_under_a_call_that_calls_back():
    seen = []

    def cost(new, old):
        if seen and len(seen) < 20:
            time.sleep(0.02)
            optimizer.best()
            seen.append(models(optimizer).objective.fits)
        return 0.0

    optimizer = run(qb.Optimizer([(0, 1)] * 4, move_cost=cost, refit="background"), wavy, 1)
    optimizer.observe(np.tile(POINTS, (2, 1)), np.tile(wavy(POINTS.T), 2))
    seen.append(None)
    optimizer.ask()
    assert len(set(seen[1:])) == 1


def test_bad_values():
    for value in ("backgroud", True, ["inline"]):
        with pytest.raises(ValueError, match=r'refit .*"inline" or "background"'):
            qb.Optimizer(BOX, refit=value)


ENDINGS = """
import pickle, signal, time, warnings
warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(200)
def busy(dim, rows):
    return observed(lambda x: np.sin(9 * x).sum(axis=0), dim, rows, 0.01, refit="background")
def fits(optimizer):
    return optimizer._campaign.cache.objective().fits
slow, quick = busy(60, 500), busy(3, 80)
if (child := os.fork()) == 0:
    signal.alarm(200)
    del slow
    while not fits(quick):
        quick.best()
        time.sleep(0.01)
    sys.exit(0)
print(os.waitpid(child, 0)[1])
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(100)
except KeyboardInterrupt:
    print("interrupted")
print(slow.ask().id, pickle.loads(pickle.dumps(slow)).ask().id)
"""


def test_forking_ctrl_c_pickling_and_exit_in_mid_fit():
    assert output(python(ENDINGS)).split() == ["0", "interrupted", "500", "501"]
