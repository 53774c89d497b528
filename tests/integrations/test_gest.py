import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

xopt = pytest.importorskip("xopt")

from gest_api.vocs import VOCS, ContextualVariable, ContinuousVariable  # noqa: E402

import quadrabo as qb  # noqa: E402
from quadrabo.integrations.gest import QuadraboGenerator  # noqa: E402

BOX = {"a": [-2, 2], "b": [-2, 2]}


def measure(point):
    a, b = point["a"], point["b"]
    return {"f": (a - 1) ** 2 + (b - 1) ** 2, "sum": a + b}


def make_vocs(**fields):
    return VOCS(**{"variables": BOX, "objectives": {"f": "MINIMIZE"}} | fields)


def run(generator, steps, function=measure, workers=1, **options):
    evaluator = xopt.Evaluator(function=function, max_workers=1)
    evaluator.max_workers = workers  # the size of a batch, with no process pool
    session = xopt.Xopt(generator=generator, evaluator=evaluator, **options)
    for _ in range(steps):
        session.step()
    return session


def longest_move(points):
    return np.abs(np.diff(np.array(points, float), axis=0)).max()


@pytest.mark.parametrize(
    ("constraint", "low", "high", "optimum"),
    [
        (["LESS_THAN", 1], -np.inf, 1, 0.5),
        (["GREATER_THAN", 3], 3, np.inf, 0.5),
        (["BOUNDS", -1, 0], -1, 0, 2),
        (["BOUNDS", 3, 3.5], 3, 3.5, 0.5),
    ],
)
def test_xopt_with_a_constraint_and_a_step_limit(constraint, low, high, optimum):
    vocs = make_vocs(constraints={"sum": constraint})
    generator = QuadraboGenerator(vocs, seed=0, x0={"a": -1, "b": 0}, max_step=0.4)
    data = run(generator, 50).data
    assert longest_move([(-1, 0), *data[["a", "b"]].to_numpy()]) <= 0.4
    assert data.f[data["sum"].between(low, high)].min() < optimum + 0.05


def test_the_step_limit_counts_from_points_that_xopt_chose():
    session = run(QuadraboGenerator(make_vocs(), seed=0, x0={"a": 0, "b": 0}, max_step=0.1), 0)
    for seed in range(3):
        session.random_evaluate(3, seed=seed)
        session.step()
        assert longest_move(session.data[["a", "b"]][-2:]) <= 0.1
    assert [trial.value for trial in session.generator.optimizer.trials] == list(session.data.f)


def test_an_earlier_run_is_taken_over():
    data = run(QuadraboGenerator(make_vocs(), seed=0), 20).data
    session = run(QuadraboGenerator(make_vocs(), seed=1, max_step=0.01), 1, data=data)
    assert len(session.generator.optimizer.trials) == 21
    assert longest_move(session.data[["a", "b"]][-2:]) <= 0.01

    generator = QuadraboGenerator(make_vocs(), seed=1, x0={"a": -2, "b": -2}, max_step=0.01)
    assert run(generator, 1, data=data).data.a.iloc[-1] <= -1.99


def test_failures_batches_and_dumps(tmp_path):
    def fragile(point):
        if point["a"] < -0.5:
            raise RuntimeError("beam lost")
        return {"f": -measure(point)["f"]}

    generator = QuadraboGenerator(make_vocs(objectives={"f": "MAXIMIZE"}), seed=0)
    session = run(generator, 12, fragile, workers=3, strict=False)
    failed = [trial.state == "failed" for trial in session.generator.optimizer.trials]
    assert any(failed) and failed == list(session.data.xopt_error)
    assert len(session.data) == 36 and session.data.f.max() > -0.01
    session.dump(tmp_path / "run.yaml")
    assert "QuadraboGenerator" in (tmp_path / "run.yaml").read_text()


def test_repeated_measurements_of_one_suggestion_all_count():
    session = run(QuadraboGenerator(make_vocs(), seed=0), 2, lambda point: {"f": [1.0, 2.0]})
    assert [trial.value for trial in session.generator.optimizer.trials] == [1, 2, 1, 2]


def test_a_stored_run_goes_on(tmp_path):
    path = tmp_path / "run.db"
    point = run(QuadraboGenerator(make_vocs(), storage=path), 3).generator.suggest(1)[0]
    generator = QuadraboGenerator(make_vocs(), storage=path)
    generator.ingest([point | measure(point)])
    assert [trial.state for trial in generator.optimizer.trials] == ["complete"] * 4


def test_a_used_up_space_refuses_to_suggest_but_still_ingests():
    generator = QuadraboGenerator(make_vocs(variables={"a": {0, 1}}), noise=0, max_step=1)
    generator.ingest([point | {"f": point["a"]} for point in generator.suggest(2)])
    with pytest.raises(ValueError, match="tried"):
        generator.suggest(1)
    generator.ingest([{"a": 0, "f": 0}])
    assert len(generator.optimizer.trials) == 3


def test_suggestions_follow_the_context():
    temperatures = iter([*np.random.default_rng(0).uniform(-1, 1, 30), *[0.8] * 6])

    def drifting(point):
        temperature = next(temperatures)
        return {"f": (point["a"] - temperature) ** 2, "t": temperature}

    vocs = make_vocs(variables={"a": [-2, 2], "t": ContextualVariable(domain=[-1, 1])})
    data = run(QuadraboGenerator(vocs, seed=0), 36, drifting).data
    assert data.f[-4:].median() < 0.01


def test_discrete_variables_and_constants():
    sets = {"grid": {i / 3 for i in range(10)}, "uneven": {1, 2, 50}, "mode": {"x", "y", None}}
    variables = sets | {"count": ContinuousVariable(domain=[0, 9], dtype=int)}
    vocs = make_vocs(variables=variables, constants={"energy": 7.5})
    generator = QuadraboGenerator(vocs, seed=0, max_step={"grid": 0.4})
    points = []
    for _ in range(20):
        batch = generator.suggest(2)
        for point in batch:
            assert point.keys() == {*variables, "energy", "_id"} and point["energy"] == 7.5
            assert all(point[name] in values for name, values in sets.items())
            assert isinstance(point["count"], int)
            point["f"] = point["grid"] + (point["uneven"] != 2) + (point["mode"] != "y")
        generator.ingest(batch[::-1])
        points += batch
    assert longest_move([point["grid"] for point in points]) <= 0.4
    assert min(point["f"] for point in points) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [({"_id": 99}, "_id 99"), ({"a": "left"}, "knob 'a'"), ({"f": "low"}, "a number")],
)
def test_a_bad_row_changes_nothing(change, message):
    generator = QuadraboGenerator(make_vocs(), seed=0)
    first, second = (point | measure(point) for point in generator.suggest(2))
    twin = copy.deepcopy(generator)
    with pytest.raises(ValueError, match=message):
        generator.ingest([first, second | change])
    generator.ingest([first, second])
    twin.ingest([first, second])
    assert generator.optimizer.trials == twin.optimizer.trials
    assert generator.suggest(None) == twin.suggest(1)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"objectives": dict.fromkeys("fghij", "MAXIMIZE")}, {}, "objectives"),
        ({"objectives": {"f": "EXPLORE"}}, {}, "objectives"),
        ({"variables": BOX | {"t": "CONTEXTUAL"}}, {}, "'t' has no finite domain"),
        ({"variables": {"a": ContinuousVariable(domain=[0, 1], dtype=(float, 3))}}, {}, "scalar"),
        ({"variables": {"a": {1, 2, 50}}}, {"max_step": 5}, "below its step of 48"),
        ({}, {"direction": "maximize"}, "vocs decides"),
        ({}, {"move_cost": "observed"}, "move_cost"),
    ],
)
def test_refuses_what_it_cannot_do(fields, options, message):
    with pytest.raises(ValueError, match=message):
        QuadraboGenerator(make_vocs(**fields), **options)


def states(session):
    return [trial.state for trial in session.generator.optimizer.trials]


def test_trials_carry_readings_sds_times_and_causes():
    def detailed(point):
        if point["a"] > 1:
            raise RuntimeError("beam lost")
        return measure(point) | {"f_var": 0.04, "humidity": 0.4, "timestamp": 1e9, "tag": "x"}

    generator = QuadraboGenerator(make_vocs(constraints={"sum": ["BOUNDS", -1, 1]}), seed=0)
    trials = run(generator, 8, detailed, strict=False).generator.optimizer.trials
    assert {trial.state for trial in trials} == {"complete", "failed"}
    for trial in trials:
        if trial.state == "failed":
            assert trial.reason == "RuntimeError: beam lost"
        else:
            assert trial.readings == measure(trial.x) | {"humidity": 0.4}
            assert (trial.sd, trial.time) == ({"f": 0.2}, 1e9)


def test_uneven_numbers_keep_to_a_step_limit():
    vocs = make_vocs(variables={"a": {-1, 0, 2, 3, 5, 6}, "b": {0.01, 0.1, 1}})
    data = run(QuadraboGenerator(vocs, seed=0, x0={"a": 6, "b": 0.01}, max_step=2), 20).data
    assert longest_move(data[["a", "b"]]) == 2 and data.f.min() == 1


def test_follows_new_domains_a_new_direction_and_a_new_constraint():
    session = run(QuadraboGenerator(make_vocs(), seed=0), 12)
    session.vocs.variables["a"] = [-1, 0]
    session.vocs.objectives = {"f": "MAXIMIZE"}
    session.vocs.constraints["sum"] = ["GREATER_THAN", -2]
    for _ in range(20):
        session.step()
    late = session.data[12:]
    assert late.a.between(-1, 0).all() and late.f[late["sum"] >= -2].max() > 9.5
    assert states(session) == ["complete"] * 32


def test_follows_variables_that_come_and_go_and_an_output_with_a_like_name():
    def function(point):
        return {"size_y" if point["b"] != 0 else "size_x": measure(point)["f"]}

    vocs = make_vocs(
        variables={"a": [-2, 2]}, constants={"b": 0}, objectives={"size_x": "MINIMIZE"}
    )
    session = run(QuadraboGenerator(vocs, seed=0), 6, function)
    session.generator.vocs = make_vocs(
        variables={"b": [0.5, 2]}, constants={"a": 1.5}, objectives={"size_y": "MINIMIZE"}
    )
    for _ in range(15):
        session.step()
    best = session.generator.optimizer.best()
    assert best.x["a"] == 1.5 and best.value < 0.26

    session.vocs.variables["c"] = [0, 1]
    with pytest.raises(ValueError, match="'c' is new; give it a default_value"):
        session.step()
    session.vocs.variables["c"].default_value = 0.5
    session.step()
    assert session.generator.optimizer.trials[0].x["c"] == 0.5


def test_a_domain_out_of_reach_is_refused_and_nothing_moves():
    session = run(QuadraboGenerator(make_vocs(), x0={"a": 0, "b": 0}, max_step=0.1), 2)
    session.vocs.variables["a"] = [1, 2]
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="further from its domain"):
        session.step()
    session.evaluate_data({"a": 1.5, "b": 0})
    session.step()
    assert longest_move(session.data[["a", "b"]][-2:]) <= 0.1


def test_an_earlier_run_added_in_mid_run_is_taken_and_moves_nothing():
    earlier = run(QuadraboGenerator(make_vocs(), seed=5), 12).data
    session = run(QuadraboGenerator(make_vocs(), seed=0, x0={"a": -2, "b": -2}, max_step=0.1), 3)
    session.add_data(earlier)
    session.step()
    assert states(session) == ["complete"] * 16
    assert longest_move(session.data[["a", "b"]].iloc[[2, -1]]) <= 0.1


@pytest.mark.parametrize("bad", [0, 3])
def test_a_point_whose_evaluator_raised_counts_as_failed(bad):
    def fragile(point):
        if point["_id"] == bad:
            raise RuntimeError("beam lost")
        return measure(point)

    session = run(QuadraboGenerator(make_vocs(), seed=0), bad, fragile)
    with pytest.raises(xopt.errors.XoptError):
        session.step()
    session.step()
    assert states(session) == ["complete"] * bad + ["failed", "complete"]

    point = session.generator.optimizer.trials[bad].x | {"_id": bad}
    session.generator.ingest([point | measure(point)])
    assert set(states(session)) == {"complete"}


def test_other_callers_may_answer_late():
    generator = QuadraboGenerator(make_vocs(), seed=0)
    points = [generator.suggest(1)[0] for _ in range(3)]
    generator.ingest([points[2] | measure(points[2])])
    generator.suggest(1)
    assert [trial.state for trial in generator.optimizer.trials].count("pending") == 3


def test_the_first_releases_levels_become_readings(tmp_path):
    fixture = Path(__file__).parents[1] / "released/79e002e/campaigns/adapters.pickle"
    pickled = pickle.loads(fixture.read_bytes())[0]
    path = tmp_path / "run.db"
    with qb.Optimizer({"a": (0, 1), "b": qb.Choice([1, 2, 5])}, storage=path) as stored:
        for trial in pickled.optimizer.trials[:8]:
            stored.tell(stored.ask(at=trial.x), trial.value, constraints=trial.constraints)
    for generator in (pickled, QuadraboGenerator(pickled.vocs, storage=path)):
        best = generator.optimizer.best().id
        generator.suggest(1)
        assert generator.optimizer.best().id == best
        for trial in generator.optimizer.trials[:8]:
            a, b = trial.x.values()
            assert trial.readings == pytest.approx({"value": a, "y": a, "loss": a, "size": b})
    assert len(QuadraboGenerator(pickled.vocs, storage=path).suggest(2)) == 2


def test_a_second_objective_gives_a_front():
    session = run(QuadraboGenerator(make_vocs(), seed=0), 10)
    session.vocs.objectives["sum"] = "MINIMIZE"
    for _ in range(30):
        session.step()
    front = session.generator.optimizer.front()
    assert len(front) > 15 and np.ptp([trial.readings["sum"] for trial in front]) > 4
    assert np.median([abs(trial.x["a"] - trial.x["b"]) for trial in front]) < 0.15
