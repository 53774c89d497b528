"""Kinds of trouble that real campaigns run into."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.campaigns import BOX, MIXED, bowl, mixed, output, python, run
from support.rates import always, holds

import quadrabo as qb

POLICIES = ["auto", "thompson", "ucb", "greedy_search", "alternating_search"]


def settings(trials):
    return np.array([trial.x for trial in trials])


def distinct(trials):
    return len({repr(trial.x) for trial in trials}) == len(trials)


@pytest.mark.parametrize("noise", [None, 0, 0.1])
def test_repeats_and_an_optimum_on_a_bound(noise):
    optimizer = qb.Optimizer([(0, 1)] * 2, noise=noise, seed=0)
    optimizer.observe([[0.5, 0.5]] * 5, [1.0, 1.2, 0.8, 1.1, 0.9])
    run(optimizer, sum, 25)
    mean, sd = optimizer.predict([[0.5, 0.5], [0, 0]])
    assert np.isfinite(sd).all() and optimizer.best().value < 0.01
    np.testing.assert_allclose(mean, [1, 0], atol=0.15)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("values", [[], [3.0], [3.0] * 20, [0.0] * 20, [None] * 20])
def test_no_signal(rng, values, policy):
    optimizer = qb.Optimizer([(0, 1)] * 3, seed=0, policy=policy)
    optimizer.observe(rng.random((len(values), 3)), values)
    batch = optimizer.ask_batch(11)
    assert len(batch) == 11 and distinct(batch) and np.all(np.abs(settings(batch) - 0.5) <= 0.5)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9), (1e-200, 0), (1e200, -1e201)]
)
def test_units(scale, offset):
    result = qb.minimize(lambda x: scale * bowl(x) + offset, BOX, 30, seed=0)
    assert bowl(result.x) < 0.01
    box = np.array(BOX) * scale + offset
    assert qb.minimize(lambda x: bowl((x - offset) / scale), box, 30, seed=0).value < 0.01


@pytest.mark.parametrize("failure", [math.nan, math.inf, -math.inf, None, "raise"])
def test_a_region_that_keeps_failing_is_avoided(failure):
    def f(x):
        if x[0] < 0.6:  # and the trend leads into the failures
            return (x[0] - 0.5) ** 2 + (x[1] - 0.3) ** 2
        return {}["no beam"] if failure == "raise" else failure

    result = qb.minimize(f, [(0, 1)] * 2, 40, seed=0, catch=KeyError)
    assert all((t.state == "failed") == (t.value is None) == (t.x[0] >= 0.6) for t in result.trials)
    assert 0 <= result.value < 1e-3
    assert sum(trial.state == "failed" for trial in result.trials[20:]) <= 4


@holds(0.8)
def test_failures_at_random_do_not_stop_the_search(seed):
    rng = np.random.default_rng(seed)

    def f(x):
        return None if rng.random() < 0.6 else bowl(x)

    assert qb.minimize(f, BOX, 70, seed=seed).value < 0.01


@holds(0.95, poor=0.8)
def test_failures_along_an_edge_are_not_taken_for_random_ones(seed):
    optimizer = qb.Optimizer([(0, 1)] * 3, move_cost=0.4, seed=seed)
    for _ in range(60):
        trial = optimizer.ask()
        value = 15 * np.sum((trial.x - [0.75, 0.2, 0.2]) ** 2)
        optimizer.tell(trial, None if trial.x[0] > 0.55 else value)
    assert sum(trial.x[0] > 0.55 for trial in optimizer.trials[30:]) < 20


def test_a_step_back_to_the_start_keeps_the_step_limit():
    optimizer = qb.Optimizer([(-2, 2)], x0=[0], max_step=0.4, policy="ucb", seed=0)
    points = np.linspace(-2, 2, 30)[:, None]
    optimizer.observe(points, -points[:, 0])
    optimizer.set_position([-0.4 - 1e-12])
    assert -1e-9 < optimizer.ask().x[0] < 0


def test_when_everything_fails_it_keeps_looking():
    result = qb.minimize(lambda x: None, BOX, 25, seed=0)
    assert result.x is None and result.value is None and distinct(result.trials)


@pytest.mark.parametrize("when", [2, 15])
@pytest.mark.parametrize("factor", [1000, -1000])
@holds(0.9)
def test_one_wild_reading(when, factor, seed):
    calls, optimizer = itertools.count(), qb.Optimizer(BOX, seed=seed)
    run(optimizer, lambda x: (1 + bowl(x)) * (factor if next(calls) == when else 1), 45)
    assert bowl(optimizer.recommend().x) < 0.02


@holds(0.8, poor=0.5)
def test_an_objective_that_spans_many_decades(seed):
    assert bowl(qb.minimize(lambda x: 10 ** (2 * bowl(x)), BOX, 60, seed=seed).x) < 0.05


@holds(0.97, poor=0.8)
def test_a_short_run_that_converges_keeps_its_first_values(seed):
    optimizer = qb.Optimizer({"a": (-1, 1), "solvent": qb.Choice(["water", "oil"])}, seed=seed)
    run(optimizer, lambda x: (x["a"] - 0.3) ** 2 + (x["solvent"] == "oil"), 21)
    optimizer.discard(0)  # the model is then fitted afresh
    assert optimizer.recommend().x["solvent"] == "water"


def test_a_fixed_knob():
    space = [(3, 3), (0, 1), qb.Integer(2, 2), qb.Choice([7]), qb.Real(5, 5, log=True, step=1)]
    result = qb.minimize(lambda x: (x[1] - 0.2) ** 2, space, 20, seed=0)
    assert np.all(settings(result.trials)[:, [0, 2, 3, 4]] == [3, 2, 7, 5]) and result.value < 1e-4
    assert settings(run(qb.Optimizer([(3, 3)]), sum, 8).ask_batch(2)).tolist() == [[3], [3]]


@pytest.mark.parametrize(
    "knob",
    [
        (2, 1),
        qb.Integer(2, 1),
        qb.Integer(0.5, 3),
        qb.Real(0, 1, log=True),
        qb.Integer(-1, 9, log=True),
        qb.Real(0, 1, step=0),
        qb.Choice([]),
        qb.Choice("ab"),
        qb.Choice([1, 1]),
    ],
)
def test_bad_bounds_name_the_knob(knob):
    with pytest.raises(ValueError, match="'gain'"):
        qb.Optimizer({"fine": (0, 1), "gain": knob})


@holds(0.8)
def test_every_suggestion_is_exactly_legal(seed):
    result = qb.minimize(mixed, MIXED, 60, seed=seed)
    for x in (trial.x for trial in result.trials):
        always(x["bias"] in [round(0.05 * i, 2) for i in range(21)] and 1e-4 <= x["gain"] <= 1)
        always(type(x["taps"]) is int and 1 <= x["taps"] <= 9)
        always(x["mode"] in MIXED["mode"].values)
    assert (result.x["bias"], result.x["taps"], result.x["mode"]) == (0.35, 7, "a")


SMALL = {"n": qb.Integer(1, 3), "s": qb.Real(0, 0.17, step=0.05), "c": qb.Choice(["a", "b"])}


def small(x):
    return None if x["n"] == 3 and x["c"] == "b" else x["n"] + x["s"]


@pytest.mark.parametrize("policy", POLICIES)
def test_without_noise_nothing_repeats_until_the_space_is_used_up(policy):
    optimizer = qb.Optimizer(SMALL, noise=0, seed=0, policy=policy, move_cost=0.01)
    optimizer.observe({"n": 1, "s": 3 * 0.05, "c": "a"}, 1.15)
    run(optimizer, small, 18).ask_batch(2)
    with pytest.raises(qb.SpaceExhausted, match=r"asked for 4 .* only 3"):
        optimizer.ask_batch(4)
    optimizer.ask_batch(3)
    with pytest.raises(qb.SpaceExhausted):
        optimizer.ask()
    seen = {(t.x["n"], round(t.x["s"], 9), t.x["c"]) for t in optimizer.trials}
    assert len(seen) == len(optimizer.trials) == 24


def test_minimize_stops_when_the_space_is_used_up():
    result = qb.minimize(small, SMALL, 100, noise=0, seed=0)
    assert len(result.trials) == 24 and result.value == 1


def test_without_noise_a_large_grid_has_no_repeats_around_its_minimum():
    result = qb.minimize(
        lambda x: np.sum((x - 4) ** 2), [qb.Integer(0, 9)] * 5, 60, noise=0, seed=0
    )
    assert distinct(result.trials) and result.value == 0


def test_a_step_limit_allows_a_repeat_only_on_the_way_to_what_is_untried():
    result = qb.minimize(sum, [qb.Integer(0, 6)], 50, noise=0, x0=[3], max_step=1, seed=0)
    path = settings(result.trials)[:, 0]
    assert set(path) == set(range(7)) and np.all(np.abs(np.diff(path)) == 1) and len(path) <= 14


def test_with_noise_a_batch_larger_than_the_space_repeats_evenly():
    batch = qb.Optimizer([qb.Choice([1, 2, 3])], seed=0).ask_batch(11)
    assert sorted(np.unique(settings(batch), return_counts=True)[1]) == [3, 4, 4]


def test_read_back():
    optimizer = qb.Optimizer({"a": qb.Real(0, 1, step=0.1), "b": (2, 2)}, noise=0, seed=0)
    for _ in range(11):
        trial = optimizer.ask()
        went = 0.96 * trial.x["a"] + 0.04
        optimizer.tell(trial, 10 * went, x={"a": went})
        assert (trial.state, trial.x) == ("complete", {"a": went, "b": 2})
    assert optimizer.predict({"a": 0.52, "b": 2})[0] == pytest.approx(5.2, abs=0.01)
    with pytest.raises(qb.SpaceExhausted):
        optimizer.ask()


def test_the_read_back_of_a_fixed_knob_may_waver(rng):
    optimizer = qb.Optimizer([(0, 1), (3, 3)], seed=0)
    optimizer.observe([0.9, 4], -50)
    for _ in range(15):
        trial = optimizer.ask()
        optimizer.tell(trial, (trial.x[0] - 0.2) ** 2, x=[trial.x[0], rng.normal(3, 0.01)])
    assert 0 <= optimizer.best().value < 1e-4
    assert optimizer.predict([0.9, 3.01])[0] == pytest.approx(0.49, abs=0.05)


def test_old_data_from_outside_the_bounds(rng):
    optimizer = qb.Optimizer([(0, 1), qb.Real(0.1, 1, log=True)], seed=0)
    old = np.vstack([rng.uniform(-0.5, 1.5, (80, 2)), [[1e300, -1e300], [-0.01, 0.1]]])
    optimizer.observe(old, old.sum(axis=1))
    assert optimizer.predict([0.5, 0.5])[0] == pytest.approx(1, abs=0.02)
    run(optimizer, sum, 10)
    shown = settings([*optimizer.trials[82:], optimizer.best(), optimizer.recommend()])
    assert np.all((shown >= [0, 0.1]) & (shown <= 1))
    np.testing.assert_array_equal(settings(optimizer.trials[:82]), old)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda o, x: o.tell(0, 1.0), "already"),
        (lambda o, x: o.tell(-1, 1.0), "id"),
        (lambda o, x: o.tell(2, 1.0), "no trial 2"),
        (lambda o, x: o.tell(1, 1.0, x={"qaud": 0}), "no knob 'qaud'"),
        (lambda o, x: o.tell(1, 1.0, x={"mode": "z"}), "'mode'"),
        (lambda o, x: o.tell(1, 1.0, constraints={"new": "low"}), "'new'"),
        (lambda o, x: o.tell(1, 1.0, constraints={"new": 0}, cost=1), "observed"),
        (lambda o, x: o.observe([x, {"quad": 0}], [1, 2]), "row 1 of xs lacks"),
        (lambda o, x: o.observe([x, x | {"taps": "9"}], [1, 2]), "row 1 of xs, knob 'taps'"),
        (lambda o, x: o.observe([x, x], [1, 2], constraints={"new": [0]}), "'new'"),
        (lambda o, x: o.observe({k: [v] for k, v in x.items()} | {"quad": [0, 1]}, [1]), "length"),
        (lambda o, x: o.ask({"heat": 1}), "no Context"),
        (lambda o, x: o.tell(1, 1.0, constraints={"\ud800": 0}), "Unicode"),
        (lambda o, x: o.ask_batch(-1), "count"),
    ],
)
def test_bookkeeping(call, message):
    optimizer, twin = (run(qb.Optimizer(MIXED, seed=0), mixed, 1) for _ in range(2))
    assert optimizer.ask() == twin.ask()
    with pytest.raises(ValueError, match=message):
        call(optimizer, twin.trials[1].x)
    assert run(optimizer, mixed, 2).trials == run(twin, mixed, 2).trials


@pytest.mark.parametrize("stored", [False, True])
def test_parallel_work(tmp_path, stored):
    optimizer = qb.Optimizer(BOX, seed=0, storage=tmp_path / "run.db" if stored else None)
    with ThreadPoolExecutor(8) as pool:
        for _ in range(4):
            batch = list(pool.map(lambda _: optimizer.ask(), range(8)))
            assert distinct(batch)
            list(pool.map(lambda trial: optimizer.tell(trial.id, bowl(trial.x)), batch[::-1]))
    assert [t.value for t in optimizer.trials] == [bowl(t.x) for t in optimizer.trials]
    assert len(optimizer.trials) == 32 and optimizer.best().value < 0.1


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_it_seeks_feasibility(rng, unit):
    def loss(x):  # a disc of 3% of the square, far from the objective's minimum
        return unit * (np.hypot(x[0] - 0.8, x[1] - 0.8) - 0.1)

    optimizer, starts = qb.Optimizer([(0, 1)] * 2, seed=0), 0.5 * rng.random((10, 2))
    optimizer.observe(starts, starts.sum(axis=1), constraints={"loss": loss(starts.T)})
    with pytest.raises(ValueError, match="feasible"):
        optimizer.best()
    assert optimizer.result().x is None
    for _ in range(35):
        trial = optimizer.ask()
        optimizer.tell(trial, trial.x.sum(), constraints={"loss": loss(trial.x)})
    for x in (optimizer.best().x, optimizer.recommend().x):
        assert loss(x) <= 0 and x.sum() < 1.6 - 0.1 * math.sqrt(2) + 0.04


def test_a_tie_goes_to_the_feasible_trial():
    optimizer = qb.Optimizer([(0, 1)])
    optimizer.observe(
        [0.1, 0.2, 0.3, 0.4], [1, 1, 0, 1], constraints={"c": [1e-9, None, np.inf, 0]}
    )
    assert optimizer.best().id == 3 and optimizer.trials[2].constraints == {"c": np.inf}
    with pytest.raises(ValueError, match=r"\['c'\] are missing"):
        optimizer.tell(optimizer.ask(), 0.0)


@pytest.mark.parametrize("policy", POLICIES)
def test_step_limits(policy):
    space = [(0, 10), qb.Real(0.01, 10, log=True), qb.Integer(0, 20), qb.Real(0, 1, step=0.05)]
    x0, limits = [9.7, 5, 20, 0.33], [0.3, 0.5, 2, 0.12]
    optimizer = qb.Optimizer(space, x0=x0, max_step=limits, policy=policy, seed=0)
    for size in [5, 1, 1, 8, 1, 1, 1, 4]:
        for trial in optimizer.ask_batch(size):
            optimizer.tell(trial, trial.x.sum())
    assert np.all(np.abs(np.diff([x0, *settings(optimizer.trials)], axis=0)) <= limits)
    assert optimizer.best().value < sum(x0) - 8


def test_a_context_is_modelled_and_never_optimised(rng):
    optimizer = qb.Optimizer({"gain": (0, 1), "heat": qb.Context(10, 30)}, seed=0)
    for heat in [*rng.uniform(10, 30, 35), 45.0]:
        trial = optimizer.ask({"heat": heat})
        assert trial.x["heat"] == heat
        optimizer.tell(trial, (trial.x["gain"] - heat / 40) ** 2 + heat / 100)
    for heat in (12, 28):
        x = optimizer.recommend({"heat": heat}).x
        assert x == {"gain": pytest.approx(heat / 40, abs=0.04), "heat": heat}
    with pytest.raises(ValueError, match="'heat'"):
        optimizer.ask()


def assert_found_again(noise, seed):
    rng = np.random.default_rng(seed)
    optimizer = qb.Optimizer([(0, 1)] * 3, memory=40, seed=seed)
    for centre, steps in ((0.2, 200), (0.75, 80)):
        run(optimizer, lambda x, c=centre: np.sum((x - c) ** 2) + noise * rng.normal(), steps)
        np.testing.assert_allclose(optimizer.recommend().x, centre, atol=0.12)


@holds(0.8)
def test_with_forgetting_an_optimum_that_jumps_is_found_again(seed):
    assert_found_again(0.02, seed)


@holds(0.45)
def test_without_noise_it_is_found_again_less_often(seed):
    assert_found_again(0, seed)


def test_fit_fork_and_ask_in_the_child(tmp_path):
    code = """
import signal, numpy as np
points = np.random.default_rng(0).random((300, 8))
twins = [qb.Optimizer([(0, 1)] * 8, seed=0, storage=path) for path in (None, sys.argv[1])]
for twin in twins:
    twin.observe(points, np.sin(5 * points).sum(axis=1))
if (child := os.fork()) == 0:
    signal.alarm(200)
    run(twins[1], sum, 2)
    os._exit(0)
print(os.waitpid(child, 0)[1], run(twins[0], sum, 2).trials == twins[1].trials)
"""
    assert output(python(code, tmp_path / "run.db", OMP_NUM_THREADS="2")).split() == ["0", "True"]


def test_one_thread_means_that_no_other_is_started():
    code = """
import numpy as np
points = np.random.default_rng(0).random((400, 8))
for threads in (1, 2):
    before = len(os.listdir("/proc/self/task"))
    optimizer = qb.Optimizer([(0, 1)] * 8, threads=threads)
    optimizer.observe(points, np.sin(5 * points).sum(axis=1), constraints={"c": points[:, 0] - 1})
    optimizer.ask_batch(2), optimizer.recommend(), optimizer.summary(), optimizer.effect(0)
    optimizer.predict(np.tile(points, (10, 1)))
    print(len(os.listdir("/proc/self/task")) - before)
print(qb.build_info()["threads"])
"""
    one, two, available = map(int, output(python(code, OMP_NUM_THREADS="2")).split())
    assert one == 0 and (two > 0 or available == 1)


@pytest.mark.parametrize("form", ["frame", "records", "columns", "series"])
def test_tables_are_matched_by_name(rng, form):
    pd = pytest.importorskip("pandas")
    space = {f"x{i}": (i, i + 1) for i in range(12)} | {"on": qb.Choice([1, True, False])}
    rows = [{f"x{i}": i + rng.random() for i in range(12)} | {"on": on} for on in (True, False)]
    frame = pd.DataFrame(rows, index=[7, 3])[sorted(space)]
    tables = {
        "frame": frame,
        "records": frame.to_dict("records"),
        "columns": {name: frame[name].to_numpy() for name in frame},
        "series": [row for _, row in frame.iterrows()],
    }
    optimizer = qb.Optimizer(space)
    optimizer.observe(tables[form], pd.Series([1.0, None], index=[7, 3]))
    assert [trial.x for trial in optimizer.trials] == rows and optimizer.best().x["on"] is True


@pytest.mark.parametrize("named", [False, True])
def test_a_choice_that_is_a_tuple_is_not_taken_for_a_column(named):
    knob = qb.Choice([(1, 2), (3, 4)])
    optimizer = qb.Optimizer({"shape": knob} if named else [knob])
    x = optimizer.ask().x
    optimizer.observe(x, 1.0)
    optimizer.observe([x, x], [1, 2])
    assert [repr(trial.x) for trial in optimizer.trials] == [repr(x)] * 4
