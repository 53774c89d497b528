"""Options that are given on reopening, or by several optimisers on one file."""

import json
import os
import sqlite3
import sys
import zlib
from contextlib import closing, suppress

import numpy as np
import pytest

import quadrabo as qb
from quadrabo._campaign.view import View

SPACE, START = {"gain": (0, 10), "tilt": (0, 10)}, {"gain": 2.0, "tilt": 3.0}
WIDER = SPACE | {"focus": (0, 10)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def options(optimizer):
    return View(optimizer).options


def stored(path):
    return options(qb.Optimizer.load(path))


def store_unchecked(path, **edit):
    with closing(sqlite3.connect(path)) as link, link:
        (text,) = link.execute("SELECT value FROM campaign WHERE key = 'options'").fetchone()
        text = json.dumps({n: v for n, v in (json.loads(text) | edit).items() if v is not None})
        row = text, zlib.crc32(text.encode())
        link.execute("UPDATE campaign SET value = ?, checksum = ? WHERE key = 'options'", row)


@pytest.mark.parametrize(
    ("name", "changed", "given"),
    [("max_step", 3, 0.5), ("max_step", 3, None), ("safe", False, True), ("budget", 5, 9)],
)
def test_a_given_option_replaces_one_that_a_change_has_set(path, name, changed, given):
    first = qb.Optimizer(SPACE, x0=START, storage=path)
    first.change(**{name: changed})
    second = qb.Optimizer.load(path, **{name: given})
    first.observe([START], [1])
    first.discard(0)
    second.ask()
    assert getattr(options(second), name) == getattr(stored(path), name) == given
    assert getattr(options(first), name) == changed


def test_a_later_change_wins_with_a_warning(path):
    first = qb.Optimizer(SPACE, storage=path)
    second = qb.Optimizer.load(path, max_step=1, budget=7)
    first.change(max_step=2)
    with pytest.warns(UserWarning, match="max_step was given on reopening"):
        second.ask()
    assert (stored(path).max_step, stored(path).budget, options(second).max_step) == (2, 7, 2)


def test_another_optimiser_s_start_follows_the_space(path):
    first = qb.Optimizer(SPACE, storage=path)
    qb.Optimizer.load(path, x0=START, safe=True).ask()
    first.change(space=WIDER, fill={"focus": 7})
    assert stored(path).safe and stored(path).x0 == START | {"focus": 7}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("trials", [0, 1])
def test_an_unsaved_start_takes_the_fill_of_an_added_knob(path, listed, trials):
    def form(items):
        return list(items.values()) if listed else items

    first = qb.Optimizer(form(SPACE), max_step=0.5, storage=path)
    first.ask_batch(trials)
    second = qb.Optimizer.load(path, x0=form(START))
    first.change(space=form(WIDER), fill=form({"focus": 7}))
    second.observe([form(START | {"focus": 1})], [0])
    for optimizer in (second, first, qb.Optimizer.load(path)):
        position = optimizer.position
        assert list(position if listed else position.values()) == [2, 3, 7]
    assert stored(path).x0 == form(START | {"focus": 7})


@pytest.mark.parametrize("last", ["change", "reopening", "unsaved"])
def test_options_that_clash_are_refused_and_change_nothing(path, last):
    first = qb.Optimizer(SPACE, storage=path)
    second, third = qb.Optimizer.load(path, policy="ucb"), qb.Optimizer.load(path, drift="steps")
    first.change(drift="steps") if last == "unsaved" else second.ask()
    before = path.read_bytes()
    calls = {"change": lambda: first.change(drift="steps"), "reopening": third.ask}
    with pytest.raises(ValueError, match=r"clash.*drift"):
        calls.get(last, second.ask)()
    assert path.read_bytes() == before


def test_an_optimiser_whose_old_options_clash_with_a_change_takes_the_file_s(path):
    first = qb.Optimizer(SPACE, policy="ucb", storage=path)
    qb.Optimizer.load(path, policy=None).change(drift="steps")
    with pytest.warns(UserWarning, match="now has the options"):
        assert (options(first).policy, options(first).drift) == (None, "steps")


def test_another_optimiser_s_code_stays_in_the_file(path):
    first = qb.Optimizer(SPACE, storage=path)
    second = qb.Optimizer.load(path, move_cost=lambda new, old: 1)
    second.change(budget=4)
    first.change(budget=5)
    with pytest.raises(ValueError, match="give it again"):
        qb.Optimizer.load(path)


def test_a_file_that_lost_its_safe_start_gets_it_back(path):
    qb.Optimizer(SPACE, storage=path)
    second = qb.Optimizer.load(path, x0=START, safe=True)
    second.tell(second.ask(), 1)
    second.change(space=WIDER, fill={"focus": 7})
    store_unchecked(path, x0=None)
    with pytest.warns(UserWarning, match="x0 is taken to be"):
        qb.Optimizer.load(path).ask()
    assert stored(path).safe and stored(path).x0 == START | {"focus": 7}


def test_a_file_with_clashing_options_loses_the_later_one(path):
    qb.Optimizer(SPACE, storage=path).change(policy="ucb")
    qb.Optimizer.load(path).change(drift=None)  # the event of setting it
    qb.Optimizer.load(path).change(max_step=1)
    store_unchecked(path, drift="steps")
    assert options(qb.Optimizer.load(path, policy=None)).drift == "steps"
    with pytest.warns(UserWarning, match="drift='steps' is dropped"):
        qb.Optimizer.load(path).ask()
    assert (stored(path).policy, stored(path).drift, stored(path).max_step) == ("ucb", None, 1)


def test_ctrl_c_anywhere_in_a_change_leaves_the_old_state_or_the_new():
    files = tuple(os.path.join("_campaign", name) for name in ("campaign.py", "changes.py"))
    left, outcomes = 0, set()

    def interrupt(frame, event, argument):
        nonlocal left
        if event == "line" and (left := left - 1) == 0:
            raise KeyboardInterrupt
        return interrupt if frame.f_code.co_filename.endswith(files) else None

    for lines in range(1, 1000):
        optimizer, left, before = qb.Optimizer(SPACE, x0=START, seed=0), lines, sys.gettrace()
        trial = optimizer.ask()
        with suppress(KeyboardInterrupt):
            sys.settrace(interrupt)
            optimizer.change(space=WIDER, fill={"focus": 7}, budget=9)
        sys.settrace(before)
        view = View(optimizer)
        outcomes.add((len(trial.x), len(optimizer.position), view.budget, len(view.events)))
        if left > 0:
            break
    assert outcomes == {(2, 2, None, 0), (3, 3, 9, 1)}


@pytest.mark.parametrize("safe", [False, True])
def test_a_start_may_miss_its_bounds_as_a_read_back_does(safe):
    space = {"a": (0, 0.1), "b": qb.Real(0.7, 70, log=True), "held": (0.3, 0.3)}
    x0 = {name: float(np.float32(v)) for name, v in {"a": 0.1, "b": 0.7, "held": 0.3}.items()}
    x = qb.Optimizer(space, x0=x0, safe=safe).ask().x
    assert x == pytest.approx({"a": 0.1, "b": 0.7, "held": 0.3}, rel=1e-12)
    for far in ({"a": 0.11}, {"b": 0.5}, {"held": 0.301}):
        with pytest.raises(ValueError, match="within its bounds"):
            qb.Optimizer(space, x0=x0 | far, safe=safe)


@pytest.mark.parametrize("kind", [TypeError, ValueError])
def test_a_mistyped_option_names_the_nearest(kind):
    with pytest.raises(kind, match="did you mean 'max_step'"):
        qb.Optimizer(SPACE, maxstep=1)


def test_a_knob_may_be_added_before_the_first_trial():
    optimizer = qb.Optimizer(SPACE)
    optimizer.change(space=WIDER)
    assert optimizer.ask().x.keys() == WIDER.keys()
