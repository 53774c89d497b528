"""A start, `safe` and `drift` through each adapter, on one fenced and one drifting problem."""

import pickle

import numpy as np
import pytest

xopt, optuna = pytest.importorskip("xopt"), pytest.importorskip("optuna")

import pandas as pd  # noqa: E402
from gest_api.vocs import VOCS  # noqa: E402
from scipy import optimize  # noqa: E402

from quadrabo.integrations import gest, scipy  # noqa: E402
from quadrabo.integrations.optuna import QuadraboSampler  # noqa: E402
from quadrabo.integrations.xopt import QuadraboGenerator  # noqa: E402

START = {"a": -0.5, "b": 0.0}
BOX = {"a": [-2, 2], "b": [-2, 2]}


class Machine:
    """The loss must stay below 1, which fences in a disc. The best value on it is 0.17."""

    def __init__(self, speed=0.0):
        self.speed, self.visits = speed, []

    def __call__(self, point):
        a, b = point["a"], point["b"]
        centre = 1 - self.speed * len(self.visits)
        readings = {"f": (a - centre) ** 2 + (b - 1) ** 2, "loss": a**2 + b**2}
        self.visits.append({"a": a, "b": b} | readings)
        return readings

    def column(self, name):
        return np.array([visit[name] for visit in self.visits])


def make_vocs(limited=True, **fields):
    constraints = {"loss": ["LESS_THAN", 1]} if limited else {}
    usual = {"variables": BOX, "objectives": {"f": "MINIMIZE"}, "constraints": constraints}
    return VOCS(**usual | fields)


def session(machine, vocs=None, **options):
    generator = QuadraboGenerator(vocs=vocs or make_vocs(), seed=0, **options)
    return xopt.Xopt(generator=generator, evaluator=xopt.Evaluator(function=machine))


def steps(run, count):
    for _ in range(count):
        run.step()
    return run


def through_xopt(machine, count, limited, **options):
    run = session(machine, make_vocs(limited), **options)
    run.evaluate_data(START)
    steps(run, count - 1)


def through_gest(machine, count, limited, **options):
    generator = gest.QuadraboGenerator(make_vocs(limited), seed=0, **options)
    generator.ingest([START | machine(START)])
    for _ in range(count - 1):
        generator.ingest([point | machine(point) for point in generator.suggest(1)])


def objective_of(machine, limited=True):
    def objective(trial):
        readings = machine({name: trial.suggest_float(name, -2, 2) for name in BOX})
        if limited:
            trial.set_constraint("loss", readings["loss"] - 1)
        return readings["f"]

    return objective


def through_optuna(machine, count, limited, **options):
    study = optuna.create_study(sampler=QuadraboSampler(seed=0, x0=START, **options))
    study.optimize(objective_of(machine, limited), count // 2)
    pickle.loads(pickle.dumps(study)).optimize(objective_of(machine, limited), count // 2)


def through_scipy(machine, count, limited, start=(-0.5, 0), **options):
    disc = optimize.NonlinearConstraint(lambda x: x @ x, -np.inf, 1, keep_feasible=True)
    return optimize.minimize(
        lambda x: machine({"a": x[0], "b": x[1]})["f"],
        start,
        method=scipy.method,
        bounds=list(BOX.values()),
        constraints=[disc] * limited,
        options={"seed": 0, "maxfev": count} | options,
    )


ADAPTERS = [through_xopt, through_gest, through_optuna, through_scipy]


@pytest.mark.parametrize("run", ADAPTERS)
def test_a_safe_run_reaches_the_fence_and_does_not_cross_it(run):
    run(machine := Machine(), 60, limited=True, safe=True)
    assert machine.visits[0].items() >= START.items()
    assert machine.column("loss").max() <= 1
    assert machine.column("f").min() < 0.25


@pytest.mark.parametrize("run", ADAPTERS)
def test_a_moving_optimum_is_followed(run):
    run(machine := Machine(speed=0.02), 100, limited=False, drift="steps")
    assert np.median(machine.column("f")[-20:]) < 0.05  # where it first was, the value is 3


def test_under_drift_scipys_result_is_for_the_end_of_the_run():
    result = through_scipy(Machine(speed=0.02), 100, limited=False, drift="steps")
    assert result.x == pytest.approx([-1, 1], abs=0.15)


def test_scipy_does_not_move_a_safe_start_into_the_bounds():
    with pytest.raises(ValueError, match=r"x0 of .* within its bounds"):
        through_scipy(machine := Machine(), 5, limited=False, start=(3, 0), safe=True)
    assert not machine.visits


@pytest.mark.parametrize("kind", [QuadraboGenerator, gest.QuadraboGenerator])
def test_a_safe_generator_waits_for_a_row_that_keeps_the_constraints(kind):
    generator, machine = kind(vocs=make_vocs(), safe=True), Machine()
    for point in ({"a": 1.5, "b": 0.0}, START):
        with pytest.raises(ValueError, match="safe needs a setting to start from"):
            generator.suggest(1)
        generator.ingest([point | machine(point)])
    (point,) = generator.suggest(1)
    assert {name: point[name] for name in BOX} == pytest.approx(START, abs=0.1)


def test_a_stored_safe_run_of_gest_stays_safe(tmp_path):
    machine = Machine()
    through_gest(machine, 10, limited=True, safe=True, storage=tmp_path / "run.db")
    again = gest.QuadraboGenerator(make_vocs(), safe=True, storage=tmp_path / "run.db")
    for _ in range(20):
        again.ingest([point | machine(point) for point in again.suggest(1)])
    assert len(again.optimizer.trials) == 30 and machine.column("loss").max() <= 1


@pytest.mark.parametrize("safe", [False, True])
def test_xopt_starts_with_small_steps_from_the_latest_initial_row(safe):
    run = session(Machine(), safe=safe)
    for point in ({"a": 0.5, "b": -0.5}, START):
        run.evaluate_data(point)
        assert run.generator.optimizer.position == point
    assert dict(steps(run, 1).data[["a", "b"]].iloc[-1]) == pytest.approx(START, abs=0.15)


def measure(point):
    return Machine()(point) | {"g": (point["a"] + 1) ** 2 + (point["b"] - 1) ** 2}


@pytest.mark.parametrize("objectives", [["f"], ["f", "g"]])
def test_xopt_stays_safe_through_a_round_trip_removed_rows_and_narrower_domains(objectives):
    vocs = make_vocs(objectives=dict.fromkeys(objectives, "MINIMIZE"))
    run = session(measure, vocs, safe=True, max_step=0.2)
    run.evaluate_data(START)
    run = xopt.Xopt.from_yaml(steps(run, 25).yaml())
    assert run.generator.safe
    steps(run, 10).remove_data([0, 3])
    run.vocs.variables["b"] = [0.1, 2]  # which leaves the start outside
    data = steps(run, 10).data
    assert data.loss.max() <= 1 and data.f.min() < 1.5
    assert data[["a", "b"]][4:].diff().abs().max().max() <= 0.2 + 1e-9


def test_safety_can_be_turned_on_in_mid_run():
    run = steps(session(machine := Machine()), 20)
    run.evaluate_data(START)
    run.generator.safe = True
    steps(run, 15)
    assert machine.column("loss")[:20].max() > 1 >= machine.column("loss")[20:].max()


def test_drift_in_time_takes_xopts_time_stamps_or_warns():
    rows = pd.DataFrame([{"a": a, "b": 0.0, "f": a, "loss": 0.0} for a in (0.0, 0.1)])
    run = session(Machine(), drift="time")
    run.add_data(rows.assign(timestamp=[1e9, 1e9 + 5]))
    assert [trial.time for trial in run.generator.optimizer.trials] == [1e9, 1e9 + 5]
    run.add_data(rows)
    with pytest.warns(UserWarning, match="rows without a time"):
        run.step()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"safe": True}, "needs x0"),
        ({"drift": "hours"}, '"steps", "time"'),
        ({"x0": [0, 0]}, "a dict"),
        ({"safe": True, "x0": {"a": 0, "B": 0}}, "lacks 'b'"),
        ({"x0": {"a": 3}}, "x0 of 'a'"),
    ],
)
def test_optuna_refuses_bad_options_before_any_measurement(options, message):
    machine = Machine()
    with pytest.raises(ValueError, match=message):
        optuna.create_study(sampler=QuadraboSampler(**options)).optimize(objective_of(machine), 1)
    assert not machine.visits


def test_optuna_stops_at_a_start_that_is_not_safe():
    study = optuna.create_study(sampler=QuadraboSampler(x0={"a": 2, "b": 2}, safe=True))
    with pytest.raises(ValueError, match="x0 broke a limit"):
        study.optimize(objective_of(machine := Machine()), 5)
    assert len(machine.visits) == 1


def test_optunas_start_may_be_partial_and_of_any_kind_and_a_stray_name_warns():
    def objective(trial):
        mode = trial.suggest_categorical("mode", ["slow", None])
        return trial.suggest_int("taps", 1, 99) + trial.suggest_float("a", 0, 1) + (mode is None)

    study = optuna.create_study(sampler=QuadraboSampler(x0={"mode": None, "taps": 50, "tap": 1}))
    with pytest.warns(UserWarning, match="x0 names 'tap'"):
        study.optimize(objective, 2)
    first, second = (trial.params for trial in study.trials)
    assert (first["mode"], first["taps"]) == (None, 50)
    assert abs(second["taps"] - 50) < 5 and abs(second["a"] - first["a"]) < 0.05
