"""Rules, conditions, candidates, descriptors and periodic knobs, one at a time."""

import itertools
import math
import re

import numpy as np
import pytest
from support.rates import holds

import quadrabo as qb
from quadrabo._propose import detour

SMALL = {"n": qb.Integer(1, 4), "c": qb.Choice(["on", "off"])}


def steps(optimizer, measure, count):
    for _ in range(count):
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
    return [trial.x for trial in optimizer.trials]


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("knob", "text"),
    [
        (qb.Integer(0, 99), "a % 10 == 3 and b % 10 == 7 and c + d == 99"),
        ((0, 1), "0.3 < a < 0.4 and 0.7 < b < 0.8 and c < 0.1 and d > 0.9"),
    ],
)
def test_one_setting_in_ten_thousand_is_legal(knob, text, as_function):
    code = compile(text, "rule", "eval")

    def keeps(x):
        return eval(code, {}, x)

    optimizer = qb.Optimizer(
        dict.fromkeys("abcd", knob), rules=keeps if as_function else text, seed=0
    )
    tried = steps(optimizer, lambda x: x["a"] - x["c"], 14)
    assert all(map(keeps, [*tried, optimizer.recommend().x]))
    assert len({tuple(x.values()) for x in tried}) >= 6


def test_a_kernels_tiles_divide():
    sizes = qb.Levels([8, 16, 32, 48, 64, 128], log=True)
    space = dict.fromkeys(["m", "n", "tm", "tn"], sizes) | {"v": qb.Levels([1, 2, 4, 8])}
    rules = ["m % (tm * v) == 0", "n % tn == 0", "tm * tn <= 1024", "(m * n / (tm * tn)) % 2 == 0"]
    optimizer = qb.Optimizer(space, rules=rules, noise=0, seed=0)
    tried = steps(optimizer, lambda x: abs(x["m"] - 64) + x["tn"] / x["v"], 25)
    assert all(eval(" and ".join(rules), {}, x) for x in tried)
    assert len({tuple(x.values()) for x in tried}) == 25


@pytest.mark.parametrize(
    ("options", "legal"),
    [
        ({"rules": ["n != 2", "c == 'on' or n > 3"]}, "1on 3on 4on 4off"),
        ({"when": {"n": "c == 'on'"}}, "1on 2on 3on 4on 1off"),
        ({"candidates": [(1, "on"), (3, "off"), (3, "off"), (4, "on")]}, "1on 3off 4on"),
        ({"max_changes": 1, "x0": {"n": 2, "c": "on"}}, "1on 2on 3on 4on 2off"),
    ],
)
def test_without_noise_each_legal_setting_comes_once(options, legal):
    optimizer = qb.Optimizer(SMALL, noise=0, seed=0, **options)
    tried = steps(optimizer, lambda x: x["n"], len(legal.split()))
    assert {f"{x['n']}{x['c']}" for x in tried} == set(legal.split())
    with pytest.raises(qb.SpaceExhausted):
        optimizer.ask()


def test_an_illegal_measurement_is_kept_but_is_not_the_best():
    optimizer = qb.Optimizer(SMALL, rules=["n < 3"])
    with pytest.warns(UserWarning, match="breaks the rule 'n < 3'"):
        optimizer.observe({"n": [1, 4], "c": ["on", "on"]}, [5, 0])
    assert optimizer.best().value == 5
    with pytest.raises(ValueError, match="breaks the rule"):
        optimizer.ask(at={"n": 4, "c": "on"})
    optimizer.change(rules=None)
    assert optimizer.best().value == 0


def test_a_rule_may_read_a_context():
    space = {"a": qb.Integer(0, 10), "room": qb.Context(0, 10)}
    for candidates in (None, [0, 2, 5, 9]):
        optimizer = qb.Optimizer(space, rules="a <= room", candidates=candidates, seed=0)
        for room in (1, 7, 3, 10) * 4:
            trial = optimizer.ask({"room": room})
            assert trial.x["a"] <= room == trial.x["room"]
            optimizer.tell(trial, -trial.x["a"])


def test_a_route_goes_round_what_is_illegal(monkeypatch):
    space, rule = {"a": (0, 1), "b": (0, 1)}, "abs(a - 0.5) > 0.2 or b > 0.7"
    optimizer = qb.Optimizer(space, x0={"a": 0, "b": 0}, max_step=0.15, rules=[rule])
    route = [optimizer.position, *optimizer.route({"a": 1, "b": 0})]
    assert route[-1] == {"a": 1, "b": 0} and all(eval(rule, {}, x) for x in route)
    assert all(abs(p[k] - q[k]) <= 0.15 for p, q in itertools.pairwise(route) for k in "ab")
    optimizer.change(rules=["abs(a - 0.5) > 0.2"])
    monkeypatch.setattr(detour, "MAX_BRANCHES", 100)
    with pytest.raises(ValueError, match="no route"):
        optimizer.route({"a": 1, "b": 0})


def test_candidates_come_in_any_form():
    frame = pytest.importorskip("pandas").DataFrame({"c": ["on", "off"], "n": [1, 3]})
    rows = frame.to_dict("records")
    for form in frame, rows, frame.to_dict("list"), frame[["n", "c"]].to_numpy(), iter(rows):
        batch = qb.Optimizer(SMALL, candidates=form).ask_batch(2)
        assert sorted((trial.x for trial in batch), key=lambda x: x["n"]) == rows
    assert qb.Optimizer([(0, 1)] * 2, candidates=[[0.1, 0.7]]).ask().x.tolist() == [0.1, 0.7]


def test_candidates_of_single_precision_find_their_grid():
    listed = np.float32([0.3])
    assert qb.Optimizer({"a": qb.Real(0, 1, step=0.1)}, candidates=listed).ask().x == {"a": 0.3}


def test_a_long_list_of_described_values_may_shrink():
    def space(count):
        return {"m": qb.Choice(range(count), descriptors=range(count))}

    optimizer = qb.Optimizer(space(2000), seed=0)
    optimizer.observe({"m": [5, 1500]}, [2, 1])
    optimizer.change(space(300))
    assert optimizer.trials[1].x == {"m": 1500} and optimizer.best().x == {"m": 5}
    assert optimizer.ask().x["m"] < 300


def test_a_knob_at_rest_is_not_said_to_sit_on_a_bound():
    optimizer = qb.Optimizer({"p": (0, 1), "a": (0, 1)}, when={"a": "p < 0.5"}, seed=0)
    steps(optimizer, lambda x: 5 * (x["p"] - 0.7) ** 2 + x["a"], 14)
    assert not any("bound" in warning for warning in optimizer.recommend().warnings)


def test_candidates_follow_a_change_of_the_space():
    optimizer = qb.Optimizer(SMALL, candidates=[(1, "on"), (2, "off"), (4, "on")], seed=0)
    steps(optimizer, lambda x: x["n"], 2)
    with pytest.warns(UserWarning, match="2 of the candidates"):
        optimizer.change({"n": qb.Integer(1, 3), "c": qb.Choice(["auto", "on"])})
    assert optimizer.ask().x == {"n": 1, "c": "on"}
    with pytest.raises(ValueError, match="lack the new knobs"):
        optimizer.change(SMALL | {"m": (0, 1)}, {"m": 0})
    with pytest.warns(UserWarning, match="1 of the candidates"):
        optimizer.change({"n": qb.Integer(1, 4), "c": qb.Choice(["on"])})
    optimizer.change({"n": qb.Integer(1, 4)})
    assert {trial.x["n"] for trial in optimizer.ask_batch(3)} == {1, 4}


def test_a_periodic_knob_has_no_ends():
    space = {"phase": qb.Real(-180, 180, periodic=True)}
    optimizer = qb.Optimizer(space, x0={"phase": 170}, max_step=15, move_cost=1, seed=0)
    assert [x["phase"] for x in optimizer.route({"phase": -160})] == [-175, -160]
    optimizer.tell(trial := optimizer.ask(at={"phase": 182}), 0)
    assert (trial.x["phase"], trial.cost) == (-178, 12)
    phases = np.arange(-170.0, 180, 40)
    optimizer.observe({"phase": phases}, np.sin(np.radians(phases)))
    mean, _ = optimizer.predict({"phase": [-180, 179.999]})
    assert mean[0] == pytest.approx(mean[1], abs=1e-3)


@holds(0.8)
def test_descriptors_find_one_value_of_many(seed):
    table = np.random.default_rng(seed).random((400, 2))
    losses = np.square(table - 0.6).sum(axis=1)
    optimizer = qb.Optimizer({"m": qb.Choice(range(400), descriptors=table)}, seed=seed)
    steps(optimizer, lambda x: losses[x["m"]], 25)
    assert optimizer.best().value <= np.sort(losses)[1]  # by chance, in one run of eight


@pytest.mark.parametrize(
    ("knob", "options", "cause"),
    [
        (None, {"rules": ["n > 2", "n < 2"]}, "keeps them all at once"),
        (None, {"rules": [lambda x: None]}, "True or False"),
        (None, {"rules": {"n": "n > 1"}}, "a list of rules"),
        (None, {"when": {"n": "c == 'on'", "c": "n > 1"}}, "goes in a circle"),
        (None, {"when": {"m": "n > 1"}}, "there is no knob 'm'"),
        (None, {"when": {"n": lambda x: True}}, "when['n']"),
        (None, {"max_changes": 1}, "needs x0"),
        (None, {"candidates": []}, "got 0 candidates"),
        (None, {"candidates": "list.csv"}, "a list of settings"),
        (None, {"candidates": [1, 2]}, "one for each of"),
        (None, {"candidates": {"n": [1]}}, "lacks the knobs ['c']"),
        (None, {"candidates": {"n": [1, 2], "c": ["on"]}}, "differ in length"),
        (None, {"candidates": [(1, "on"), (2, "of")]}, "in row 1 of candidates"),
        (None, {"candidates": [(math.nan, "on")]}, "in row 0 of candidates"),
        (None, {"candidates": [(9, "on"), (1, "on")], "rules": "n > 1"}, "1 break the rules"),
        (None, {"rules": "n > 1", "safe": True, "x0": {"n": 1, "c": "on"}}, "starts at x0"),
        (qb.Choice(["a", "b"], descriptors=[[1, 2]]), {}, "expected 2 rows"),
        (qb.Choice(["a", "b"], descriptors=[[1, 2], [3]]), {}, "the descriptors of knob 'c'"),
        (qb.Choice(["a", "b"], descriptors=[1, math.nan]), {}, "for 'b'"),
        (qb.Choice(["a", "b"], descriptors={"a": [1]}), {}, "no row for 'b'"),
        (qb.Real(1, 9, log=True, periodic=True), {}, "cannot be log-scaled"),
        (qb.Real(0, 360, step=7, periodic=True), {}, "whole steps"),
    ],
)
def test_bad_input_is_explained(knob, options, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        qb.Optimizer(SMALL | ({"c": knob} if knob else {}), **options)
