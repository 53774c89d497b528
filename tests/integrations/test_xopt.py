import copy
import pickle
import time
from datetime import UTC, datetime

import numpy as np
import pytest

xopt = pytest.importorskip("xopt")

import pandas as pd  # noqa: E402
from gest_api.vocs import VOCS, ContextualVariable  # noqa: E402

from quadrabo.integrations.xopt import QuadraboGenerator  # noqa: E402

BOX = {"a": [-2, 2], "b": [-2, 2]}
START = {"a": -1.0, "b": 0.0}


def measure(point):
    a, b = point["a"], point["b"]
    return {"f": (a - 1) ** 2 + (b - 1) ** 2, "sum": a + b}


def start(function=measure, vocs=(), **options):
    vocs = VOCS(**{"variables": BOX, "objectives": {"f": "MINIMIZE"}} | dict(vocs))
    generator = QuadraboGenerator(vocs=vocs, **{"seed": 0} | options)
    return xopt.Xopt(generator=generator, evaluator=xopt.Evaluator(function=function))


def steps(session, count):
    for _ in range(count):
        session.step()
    return session


def longest_move(points):
    return np.abs(np.diff(pd.DataFrame(points)[["a", "b"]].to_numpy(float), axis=0)).max()


def states(session):
    return [trial.state for trial in session.generator.optimizer.trials]


def values(session):
    return [trial.value for trial in session.generator.optimizer.trials]


def test_starts_from_the_rows_that_it_is_given_and_keeps_a_constraint_and_a_step_limit():
    session = start(vocs={"constraints": {"sum": ["LESS_THAN", 1]}}, max_step=0.4)
    session.evaluate_data(START)
    data = steps(session, 45).data
    assert "_id" not in data and longest_move(data) <= 0.4
    assert 0.5 <= session.generator.optimizer.best().value < 0.55
    assert values(session) == list(data.f)


@pytest.mark.parametrize("before", [0, 12])
def test_the_yaml_round_trip_goes_on_where_the_run_stood(before):
    session = steps(start(x0=START, max_step={"a": 0.3, "b": 0.2}, budget=40), before)
    again = xopt.Xopt.from_yaml(session.yaml())
    assert type(again.generator) is QuadraboGenerator
    assert again.generator.model_dump() == session.generator.model_dump()
    assert values(again) == pytest.approx(values(session))
    data = steps(again, 40 - before).data
    assert dict(data[["a", "b"]].iloc[0]) == START
    assert longest_move(data) <= 0.3 + 1e-9 and data.f.min() < 0.01


def test_every_kind_of_variable_survives_the_round_trip():
    variables = BOX | {"gain": {1, 2, 50}, "grid": {i / 3 for i in range(4)}}
    session = steps(start(vocs={"variables": variables, "constants": {"energy": 7.5}}), 8)
    data = steps(xopt.Xopt.from_yaml(session.yaml()), 8).data
    assert set(data.gain) <= {1, 2, 50}
    assert set(data.grid[8:]) <= variables["grid"] and set(data.energy) == {7.5}


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))])
def test_a_copy_goes_on_alike_and_by_itself(copied):
    generator = steps(start(), 14).generator
    twin = copied(generator)
    assert twin.generate(3) == generator.generate(3)
    twin.add_data(pd.DataFrame([START | measure(START)]))
    assert (len(twin.optimizer.trials), len(generator.optimizer.trials)) == (18, 17)


def test_steps_do_not_build_the_optimiser_again():
    session = steps(start(), 2)
    optimizer = session.generator.optimizer
    session.random_evaluate(2, seed=0)
    assert steps(session, 10).generator.optimizer is optimizer


@pytest.mark.parametrize("removed", [[3], [9], [0, 9], list(range(10))])
def test_removed_rows_are_forgotten_and_the_variables_stay_where_they_are(removed):
    session = steps(start(x0=START, max_step=0.1), 10)
    last = dict(session.data.iloc[-1])
    session.remove_data(removed)
    steps(session, 1)
    assert values(session) == list(session.data.f)
    assert longest_move([last, dict(session.data.iloc[-1])]) <= 0.1


def test_reset_and_edited_data():
    session = steps(start(), 5)
    session.reset_data()
    assert values(steps(session, 3)) == list(session.data.f)
    session.generator.data.loc[1, "f"] = -7
    assert session.generator.optimizer.best().value == -7


def test_follows_changed_vocs_and_options():
    session = steps(start(x0={"a": 2, "b": 2}, max_step={"a": 4, "b": 4}), 12)
    session.vocs.variables["a"] = [-1, 0]
    session.vocs.objectives = {"sum": "MAXIMIZE"}
    with pytest.warns(UserWarning, match="outside its bounds"):
        late = steps(session, 12).data[12:]
    assert late.a.between(-1, 0).all() and late["sum"].max() > 1.99

    session.generator.vocs = VOCS(
        variables={"a": [-2, 2]}, constants={"b": 1}, objectives={"f": "MINIMIZE"}
    )
    assert steps(session, 2).data.b.iloc[-1] == 1
    session.generator.max_step = {"a": 0.01, "b": 4}
    assert longest_move(steps(xopt.Xopt.from_yaml(session.yaml()), 3).data[-4:]) <= 0.01 + 1e-9


def test_rows_from_before_an_objective_or_a_variable_are_no_failures():
    outputs = ["f"]
    session = steps(start(lambda point: {n: measure(point)[n] for n in outputs}), 5)
    session.vocs.objectives, outputs[0] = {"sum": "MINIMIZE"}, "sum"
    with pytest.warns(UserWarning, match="no reading of 'sum'"):
        assert states(steps(session, 2)) == ["complete"] * 7
    session.vocs.variables["c"] = [0, 1]
    with pytest.warns(UserWarning, match=r"7 rows are left out.*lacks the knobs \['c'\]"):
        assert states(steps(session, 1)) == ["complete"]
    session.vocs.variables["c"].default_value = 0.5
    assert states(session) == ["complete"] * 8


@pytest.mark.parametrize("strict", [True, False])
def test_an_evaluator_that_raises_is_a_failure_from_which_the_next_move_counts(strict):
    visited = []

    def fragile(point):
        visited.append(point)
        if len(visited) in (1, 5):
            raise RuntimeError("beam lost")
        return measure(point)

    session = start(fragile, x0=START, max_step=0.2)
    session.strict = strict
    for number in range(1, 9):
        if strict and number in (1, 5):
            with pytest.raises(xopt.errors.XoptError):
                session.step()
        else:
            session.step()
    assert states(session) == ["failed", *["complete"] * 3] * 2
    assert longest_move(visited) <= 0.2


def test_points_that_are_only_looked_at_move_nothing():
    session = steps(start(x0=START, max_step=0.1), 3)
    for _ in range(5):
        assert (
            longest_move([session.data.iloc[-1].to_dict(), *session.generator.generate(1)]) <= 0.1
        )
    assert longest_move(steps(session, 1).data) <= 0.1 and "failed" not in states(session)


def test_points_in_flight_stay_apart_and_may_come_back_in_any_order():
    generator = steps(start(), 12).generator
    points = [*generator.generate(2), *generator.generate(2)]
    assert len({point["a"] for point in points}) == 4
    generator.ingest([point | measure(point) for point in points[::-1]])
    assert [trial.value for trial in generator.optimizer.trials[12:]] == [
        measure(point)["f"] for point in points
    ]


def test_suggestions_follow_the_context():
    temperatures = iter([*np.random.default_rng(0).uniform(-1, 1, 30), *[0.8] * 6])

    def drifting(point):
        temperature = next(temperatures)
        return {"f": (point["a"] - temperature) ** 2, "t": temperature}

    variables = {"a": [-2, 2], "t": ContextualVariable(domain=[-1, 1])}
    assert steps(start(drifting, {"variables": variables}), 36).data.f[-4:].median() < 0.01


def test_a_bad_row_is_named_and_can_be_removed():
    session = steps(start(), 3)
    session.add_data(pd.DataFrame([START | {"f": "low"}]))
    with pytest.raises(ValueError, match="'f' of row 3 of the data"):
        session.step()
    session.remove_data([3])
    assert states(steps(session, 1)) == ["complete"] * 4


def test_options_may_be_text_as_a_form_gives_it():
    generator = start(max_step="{a: 1e-3, b: 2}", x0=str({"a": 1e-5, "b": 0}), seed="4").generator
    assert (generator.max_step, generator.seed) == ({"a": 1e-3, "b": 2}, 4)
    assert generator.generate(1) == [{"a": 1e-5, "b": 0}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_step": -1}, "max_step"),
        ({"max_step": {"aa": 1}}, "no knob 'aa'"),
        ({"max_step": "{a: 1"}, "expected a number"),
        ({"x0": {"a": 0, "B": 0}}, "did you mean 'b'"),
        ({"budget": 0}, "budget"),
        ({"vocs": {"objectives": {"f": "EXPLORE"}}}, "MINIMIZE or MAXIMIZE"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        start(**options)


def test_several_objectives_give_a_front_within_the_step_limit():
    goals = {"objectives": {"f": "MINIMIZE", "sum": "MAXIMIZE"}}
    session = steps(start(vocs=goals, x0=START, max_step=0.5), 20)
    session = steps(xopt.Xopt.from_yaml(session.yaml()), 20)
    front = session.generator.optimizer.front()
    assert longest_move(session.data) <= 0.5 + 1e-9
    assert len(front) > 15 and np.ptp([trial.readings["sum"] for trial in front]) > 1.5
    assert np.median([abs(trial.x["a"] - trial.x["b"]) for trial in front]) < 0.15


@pytest.mark.parametrize("options", [{"max_step": 0.1}, {"safe": True}])
@pytest.mark.parametrize("marked_later", [False, True])
def test_no_careful_move_counts_from_a_row_that_badger_has_loaded(options, marked_later):
    session = start(lambda point: measure(point) | {"live": 1}, **options)
    session.evaluate_data(START)
    data = steps(session, 3).data.assign(live=0)
    if marked_later:
        session.generator.data = data
    else:
        session = start(lambda point: measure(point) | {"live": 1}, **options)
        session.add_data(data)
    assert len(session.generator.optimizer.trials) == 4
    with pytest.raises(ValueError, match="live = 0"):
        session.step()
    session.evaluate_data({"a": 1.0, "b": 1.0})
    assert longest_move(steps(session, 1).data[-2:]) <= options.get("max_step", np.inf)


@pytest.mark.parametrize("max_step", ["0", {"a": 0, "b": 0}])
def test_a_step_limit_that_holds_every_variable_is_refused(max_step):
    with pytest.raises(ValueError, match="holds every variable"):
        start(max_step=max_step)


def test_a_mistyped_option_names_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'max_step'"):
        start(maxstep=1)


def test_infinity_in_another_column_is_left_out_with_a_warning():
    session = start(lambda point: measure(point) | {"ratio": np.inf, "f_var": np.inf})
    with pytest.warns(UserWarning, match="holds infinity"):
        assert states(steps(session, 3)) == ["complete"] * 3
    assert set(session.generator.optimizer.trials[0].readings) == {"f", "sum"}


@pytest.mark.parametrize("form", [lambda date: date, str, lambda date: date.astimezone(UTC)])
def test_a_timestamp_may_be_a_date(form, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        date = datetime.fromtimestamp(1_700_000_000)
        session = steps(start(lambda point: measure(point) | {"timestamp": form(date)}), 2)
        assert [trial.time for trial in session.generator.optimizer.trials] == [1_700_000_000] * 2
