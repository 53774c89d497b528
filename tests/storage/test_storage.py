import copy
import json
import pickle
import shutil
import sqlite3
import struct
import sys
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support.campaigns import BOX, MIXED, bowl, mixed, output, python, run
from support.files import sql

import quadrabo as qb
from quadrabo._storage import database
from quadrabo.policies import UCB, AlternatingSearch, Schedule


@pytest.fixture
def path(tmp_path):
    return tmp_path / ("run #1 %41 é.db" if sys.platform == "win32" else "run #1 ?%41 é.db")


def distance(new, old):
    return 0.01 * float(np.abs(new - old).sum())


OPTIONS = {
    "default": {},
    "forgetting": {"memory": 10, "max_step": np.array([1, np.inf, 2]), "x0": (0, 0, 0)},
    "move model": {"policy": "greedy_search", "move_cost": "observed"},
    "pivots": {"policy": AlternatingSearch(Schedule(), eta=2), "move_cost": "observed"},
    "function": {"move_cost": distance, "move_charge": 0.01},
    "fixed": {"kernel": qb.Matern(1.5, [0.2, 0.3, 0.4]), "groups": [[0, 1], [2]], "noise": 0},
    "features": {"features": qb.FourierFeatures(qb.SquaredExponential(), 3), "noise": 0.1},
    "linear": {"linear_constraints": [([1, 1, 0], "<=", 3)], "budget": 30},
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_a_campaign_goes_on_as_if_it_had_never_stopped(path, rng, options):
    """Each call goes to a fresh load, or to one of two optimisers that lag behind the file."""
    reference = qb.Optimizer(BOX, seed=5, **options)
    code = {name: value for name, value in options.items() if value is distance}
    lagging = [qb.Optimizer(BOX, seed=5, storage=path, **options), qb.Optimizer.load(path, **code)]

    def both(call):
        pick = rng.integers(3)
        stored = lagging[pick] if pick < 2 else qb.Optimizer.load(path, **code)
        expected = call(reference)
        assert call(stored) == expected
        return expected

    for step in range(14):
        for trial in both(lambda o, step=step: o.ask_batch(1 + step % 2))[::-1]:
            report = {"constraints": {"c": trial.x[2] - 1} if step > 8 else None}
            report["cost"] = 0.1 if options.get("move_cost") == "observed" else None
            value = None if trial.id == 9 else bowl(trial.x)
            both(lambda o, i=trial.id, v=value, report=report: o.tell(i, v, **report))
        if step in (4, 10):
            points = rng.random((20, 3))
            both(lambda o, points=points: o.observe(points, bowl(points.T)))
    assert lagging[0].trials == lagging[1].trials == reference.trials


@pytest.mark.parametrize("steps", [0, 15])
def test_another_process_continues_with_a_drawn_seed_and_pending_trials(path, steps):
    here = run(qb.Optimizer(MIXED, storage=path), mixed, steps)
    here.ask_batch(2 if steps else 0)
    twin = shutil.copy(path, path.with_name("twin.db"))
    code = "print(list(run(qb.Optimizer.load(sys.argv[1]), mixed, 4).trials))"
    assert output(python(code, twin)).strip() == repr(list(run(here, mixed, 4).trials))


def test_reads_catch_up_and_fill_in_a_pending_trial(path):
    first, second = (qb.Optimizer(BOX, storage=str(path)) for _ in range(2))
    trial = first.ask()
    second.tell(trial.id, -0.0, x=[0, 1, 2], constraints={"c": -np.inf})
    assert first.best() == trial == second.best() and trial.x.tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="already been told"):
        first.tell(trial, 2.0)


def test_processes_share_a_file_from_its_creation_on(path):
    code = "run(qb.Optimizer(BOX, storage=sys.argv[1]), bowl, 12)"
    for process in [python(code, path) for _ in range(3)]:
        output(process)
    trials = qb.Optimizer.load(path).trials
    assert [trial.value for trial in trials] == [bowl(trial.x) for trial in trials]
    assert len(trials) == 36 and [each.name for each in path.parent.iterdir()] == [path.name]


def test_many_rows_come_back_exactly(path, rng):
    points, values = rng.normal(size=(5000, 3)) * 100, rng.choice([1e-320, 1e308, np.nan], 5000)
    optimizer = qb.Optimizer(BOX, storage=path)
    with pytest.warns(UserWarning, match="cannot be the best"):
        optimizer.observe(points, values, constraints={"it's \0 é": points[:, 0]})
    assert qb.Optimizer.load(path).trials == optimizer.trials


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda o: pickle.loads(pickle.dumps(o))])
def test_a_copy_shares_the_file(path, clone):
    optimizer = run(qb.Optimizer(BOX, storage=path), bowl, 3)
    run(clone(optimizer), bowl, 2)
    assert len(optimizer.trials) == 5


def test_a_fixed_model_comes_back_exactly_after_bulk_loads_among_steps(path, rng):
    features = qb.FourierFeatures(qb.SquaredExponential(0.4), 3)
    optimizer = qb.Optimizer([(0, 1)] * 3, features=features, noise=0.1, storage=path)
    for count in (200, 30, 900):
        points = rng.random((count, 3))
        optimizer.observe(points, np.sin(4 * points).sum(axis=1))
        run(optimizer, bowl, 3)
    probes = rng.random((5, 3))
    assert np.array_equal(qb.Optimizer.load(path).predict(probes), optimizer.predict(probes))

    posterior = qb.Posterior(features, 0.1)
    for trial in optimizer.trials:
        posterior.update(trial.x, trial.value)
    np.testing.assert_allclose(optimizer.predict(probes), posterior.predict(probes), atol=1e-9)


def test_a_closed_optimiser_can_only_be_read(path):
    with qb.Optimizer(BOX, storage=path) as optimizer:
        run(optimizer, bowl, 2)
    path.unlink()
    assert optimizer.best().state == "complete"
    with pytest.raises(ValueError, match="closed"):
        optimizer.ask()


def test_a_relative_path_survives_a_change_of_directory(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    optimizer = qb.Optimizer(BOX, storage=path.name)
    monkeypatch.chdir(path.parent.parent)
    assert optimizer.ask() == qb.Optimizer.load(path).trials[0]


class Mine(UCB):
    pass


def test_code_is_not_stored_and_must_be_given_again(path):
    qb.Optimizer(BOX, storage=path, move_cost=distance, policy=Mine())
    with pytest.raises(ValueError, match="move_cost="):
        qb.Optimizer.load(path, policy=Mine())
    with pytest.raises(ValueError, match="policy="):
        qb.Optimizer(BOX, storage=path, move_cost=distance)
    assert qb.Optimizer.load(path, move_cost=distance, policy=Mine()).ask().cost == 0


def test_options_that_are_given_replace_the_stored_ones(path):
    run(qb.Optimizer(BOX, storage=path, move_cost=1, noise=5), bowl, 12)
    qb.Optimizer(BOX, storage=path, max_step=0.001, noise=0.25).ask()
    again = qb.Optimizer.load(path)
    assert 0 <= again.ask().cost <= 0.003 and again.summary().noise == pytest.approx(0.25)
    assert qb.Optimizer.load(path, move_cost=None).ask().cost is None
    with pytest.raises(ValueError, match="no option 'nois'"):
        qb.Optimizer.load(path, nois=1)
    with pytest.raises(ValueError, match=r"no option 'nois'.*'noise'"):
        qb.minimize(bowl, BOX, 20, storage=path, nois=1)
    with pytest.raises(ValueError, match=r"no space.*change"):
        qb.Optimizer.load(path, space=BOX)


def test_an_option_may_be_an_iterator(path):
    qb.Optimizer(BOX, storage=path, groups=zip([0, 1], [1, 2], strict=True))
    assert qb.Optimizer.load(path).groups == [[0, 1], [1, 2]]


def test_the_order_of_named_knobs_does_not_matter(path):
    first = run(qb.Optimizer(MIXED, storage=path), mixed, 3)
    assert qb.Optimizer(dict(reversed(MIXED.items())), storage=path).trials == first.trials


@pytest.mark.parametrize("spoil", ["layout", "position", "short", "checksum", "gone"])
def test_a_snapshot_is_only_a_cache(path, spoil):
    trials = run(qb.Optimizer(BOX, seed=0, storage=path), bowl, 25).trials
    ((blob, checksum),) = sql(path, "SELECT snapshot, checksum FROM models")
    numbers = np.frombuffer(blob).copy()
    numbers[2 if spoil == "layout" else 0] = 1e6
    spoilt = blob[:9] if spoil == "short" else numbers.tobytes()
    if spoil != "checksum":
        salt = qb.Optimizer.load(path)._campaign.salt
        assert zlib.crc32(blob, salt) == checksum
        checksum = zlib.crc32(spoilt, salt)
    sql(path, "UPDATE models SET snapshot = ?, checksum = ?", spoilt, checksum)
    sql(path, "DELETE FROM models WHERE ?", spoil == "gone")
    refitted = qb.Optimizer(BOX, seed=0)
    refitted.observe([trial.x for trial in trials], [trial.value for trial in trials])
    loaded = qb.Optimizer.load(path)
    np.testing.assert_array_equal(loaded.predict([0, 0, 0]), refitted.predict([0, 0, 0]))
    assert loaded.ask().id == 25


def foreign_database(path):
    path.unlink()
    sql(path, "CREATE TABLE trials (id)")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda p: sql(p, "PRAGMA user_version = 4"), "version 4.*newer"),
        (lambda p: p.write_text("a,b\n1,2\n" * 100), "not a quadrabo campaign"),
        (lambda p: p.write_text("\n"), "not a quadrabo campaign"),
        (foreign_database, "not a quadrabo campaign"),
        (lambda p: p.write_bytes(p.read_bytes()[:9000]), "damaged"),
        (lambda p: sql(p, "DROP TABLE trials"), "damaged"),
        (lambda p: sql(p, "DELETE FROM trials WHERE id = 1"), "missing"),
        (lambda p: sql(p, "DELETE FROM trials WHERE id = 2"), "missing"),
        (lambda p: sql(p, "UPDATE trials SET value = 0.5 WHERE id = 1"), "trial 1 fails"),
        (lambda p: sql(p, "UPDATE trials SET setting = 'text'"), "damaged"),
        (lambda p: sql(p, "UPDATE campaign SET value = '[]' WHERE key = 'space'"), "'space'"),
    ],
)
def test_a_bad_file_is_refused_and_left_untouched(path, harm, message):
    run(qb.Optimizer(BOX, storage=path), bowl, 3)
    harm(path)
    before = path.read_bytes()
    for reopen in (qb.Optimizer.load, lambda p: qb.Optimizer(BOX, storage=p)):
        with pytest.raises(ValueError, match=message):
            reopen(path)
    assert path.read_bytes() == before and len(list(path.parent.iterdir())) == 1


def test_a_changed_byte_is_refused_or_harmless(path, rng):
    trials = list(run(qb.Optimizer(MIXED, seed=0, storage=path), mixed, 12).trials)
    sound, refused = path.read_bytes(), 0
    for place in rng.choice(np.flatnonzero(np.frombuffer(sound, np.uint8)), 300):
        path.write_bytes(
            sound[:place] + bytes([sound[place] ^ 1 << rng.integers(8)]) + sound[place + 1 :]
        )
        try:
            assert list(qb.Optimizer.load(path).trials) == trials
        except ValueError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 100


def test_stored_types_are_looked_up_in_a_fixed_list(path):
    qb.Optimizer(BOX, storage=path)
    text = json.dumps({"policy": {"type": "builtins.print", "end": "hello"}})
    update = "UPDATE campaign SET value = ?, checksum = ? WHERE key = 'options'"
    sql(path, update, text, zlib.crc32(text.encode()))
    with pytest.raises(ValueError, match=r"damaged.*print"):
        qb.Optimizer.load(path)


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (MIXED | {"quad": (-2, 3)}, {}, "different space.*'quad'"),
        (MIXED | {"gain": (1e-4, 1)}, {}, "different space.*'gain'"),
        (MIXED | {"mode": qb.Choice(["a", ["b", 2], None])}, {}, "different space.*'mode'"),
        (MIXED | {"more": (0, 1)}, {}, "different space.*'more'"),
        (list(MIXED.values()), {}, "different space"),
        (MIXED, {"direction": "maximize"}, "direction"),
        (MIXED, {"noise": -1}, "noise"),
    ],
)
def test_a_different_campaign_is_refused(path, space, options, message):
    qb.Optimizer(MIXED, storage=path).ask()
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        qb.Optimizer(space, storage=path, **options)
    assert path.read_bytes() == before


def test_what_cannot_be_opened_leaves_no_file(path):
    with pytest.raises(FileNotFoundError):
        qb.Optimizer.load(path)
    with pytest.raises(FileNotFoundError):
        qb.Optimizer(BOX, storage=path / "run.db")
    with pytest.raises(IsADirectoryError):
        qb.Optimizer(BOX, storage=path.parent)
    with pytest.raises(ValueError, match="budget"):
        qb.Optimizer(BOX, storage=path, budget=0)
    with pytest.raises(ValueError, match="a choice of knob 'f'"):
        qb.Optimizer({"f": qb.Choice([min, max])}, storage=path)
    assert not path.exists()


def test_a_file_that_is_removed_or_replaced_is_noticed(path):
    optimizer = qb.Optimizer(BOX, storage=path)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        optimizer.ask()
    path.touch()
    qb.Optimizer(BOX, storage=path)
    with pytest.raises(ValueError, match="replaced"):
        optimizer.ask()


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM campaign"])
def test_waiting_for_a_lock_ends(path, monkeypatch, lock):
    optimizer = qb.Optimizer(BOX, storage=path)
    monkeypatch.setattr(database, "PATIENCE", 0.1)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript(lock)
        with pytest.raises(TimeoutError, match="locked"):
            optimizer.ask()
    assert optimizer.ask().id == 0


def test_sqlite_is_imported_on_use():
    code = "qb.minimize(bowl, BOX, 2); print('sqlite3' in sys.modules)"
    assert output(python(code)).strip() == "False"


def test_the_documented_layout(path):
    optimizer = qb.Optimizer(BOX, storage=path)
    optimizer.observe([0, 1, 2.5], 7, constraints={"c": [-1]}, sd=0.5, note="é", time=12.0)
    (row,) = sql(path, "SELECT state, value, setting, constraints, checksum FROM trials")
    (later,) = sql(path, "SELECT time, readings, reason, failure, note FROM trials")
    assert later == (12, struct.pack("<d", 0.5), "observed", None, "é")
    tail = struct.pack("<2d", 12, 0.5) + "observed\0\0é".encode()
    blobs = struct.pack("<3d", 0, 1, 2.5), struct.pack("<d", -1)
    head = struct.pack("<9d", 0, 1, 0, -1, -1, 7, np.inf, np.inf, 1)
    assert row == ("complete", 7, *blobs, zlib.crc32(head + b"".join(blobs) + tail))


def test_a_version_1_file_opens(path):
    """Never write this fixture again: it stands for the files that users have."""
    shutil.copy(Path(__file__).parents[1] / "released/79e002e/campaigns/version_1.db", path)
    optimizer = qb.Optimizer.load(path)
    assert [(t.state, t.value, t.cost, t.constraints) for t in optimizer.trials[:6]] == [
        ("complete", 9, None, {}),
        ("complete", -0.25, None, {}),
        ("complete", 1.5, 0.5, {"loss": -1}),
        ("failed", None, 0.5, {}),
        ("complete", 2.5, 1.5, {"loss": 0.5, "spill": -2}),
        ("complete", 2, 0.5, {"loss": 0, "spill": -3}),
    ]
    old = {"quad": -1, "gain": 1e-4, "bias": 1, "taps": 9, "mode": ("b", 2), "heat": 20}
    assert optimizer.trials[1].x == old and optimizer.best().id == 5
    optimizer.tell(6, 2.25, x={"quad": 0.9}, constraints={"loss": -1, "spill": -1})
    x = optimizer.ask({"heat": 20}).x
    assert abs(x["quad"] - 0.9) <= 0.5 and x["quad"] + x["bias"] <= 1.5 + 1e-12
    again = qb.Optimizer(MIXED | {"heat": qb.Context(10, 30)}, direction="maximize", storage=path)
    assert again.best().id == 6 and len(again.trials) == 8
