"""A stored campaign loses nothing to a killed process or a full disk."""

import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from support.campaigns import BOX, bowl, output, python, run

import quadrabo as qb

KILLS = """
import json, random, signal, time
path, random_state, acknowledged = sys.argv[1], random.Random(0), []
for turn in range(30):
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        os.write(sink, b" ")
        optimizer = qb.Optimizer(BOX, seed=0, storage=path)
        while True:
            last = optimizer.trials[-1:]
            trial = last[0] if last and last[0].state == "pending" else optimizer.ask()
            optimizer.tell(trial, bowl(trial.x))
            os.write(sink, b"%d " % trial.id)
    os.close(sink)
    with open(source, "rb", buffering=0) as pipe:
        text = pipe.read(1) + (pipe.read(1) if turn >= 5 else b"")
        if turn % 2:  # in the middle of a write
            deadline = time.monotonic() + 0.2
            while not os.path.exists(path + "-journal") and time.monotonic() < deadline:
                time.sleep(0.0002)
        time.sleep(random_state.random() * (0.001 if turn % 2 else 0.01))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        acknowledged += map(int, (text + pipe.read()).split())
print(json.dumps(acknowledged))
"""


def test_kill_at_any_moment(tmp_path):
    acknowledged = json.loads(output(python(KILLS, tmp_path / "run.db")))
    trials = qb.Optimizer.load(tmp_path / "run.db").trials
    # A lost tell would have been told, and so acknowledged, a second time.
    assert len(set(acknowledged)) == len(acknowledged) >= 25
    assert all(trials[trial_id].state == "complete" for trial_id in acknowledged)
    assert trials[:-1] == list(run(qb.Optimizer(BOX, seed=0), bowl, len(trials) - 1).trials)


# Kills a child before each statement of a write in turn, and then at moments within its commit.
# A cache of one page makes SQLite write to the file itself long before it commits.
KILLED_WRITE = """
import itertools, shutil, signal, sqlite3, time
source, path, write = sys.argv[1], sys.argv[2], eval("lambda o: " + sys.argv[3])
def state():
    optimizer = qb.Optimizer.load(path)
    history = optimizer._campaign.history
    return list(optimizer.trials), len(history.events), optimizer._campaign.options.noise
def killed(statements, delay):
    shutil.copy(source, path)
    if (child := os.fork()) == 0:
        optimizer, connect, count = qb.Optimizer.load(path), sqlite3.connect, itertools.count()
        def trace(statement):
            if next(count) == statements:
                os.kill(os.getpid(), signal.SIGKILL)
            if statement == "COMMIT" and delay:
                signal.setitimer(signal.ITIMER_REAL, delay)  # which ends it as abruptly
        def traced(*arguments, **options):
            link = connect(*arguments, **options)
            link.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")
            link.set_trace_callback(trace)
            return link
        sqlite3.connect = traced
        write(optimizer)
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL, signal.SIGALRM)
    return status != 0
original, torn = Path(source).read_bytes(), 0
shutil.copy(source, path)
before = state()
write(qb.Optimizer.load(path))
assert (after := state()) != before
for statements in itertools.count():
    if not killed(statements, 0):
        break
    torn += Path(path).read_bytes() != original
    assert state() == before
for delay in np.geomspace(2e-5, 1e-2, 8):
    killed(-1, delay)
    if state() == before:
        write(qb.Optimizer.load(path))
    assert state() == after
print(statements, torn)
"""


@pytest.mark.parametrize(
    ("version", "write"),
    [
        (1, "o.tell(18, 1.0, note='the first write')"),
        (2, "o.amend(3, {'value': -1.0, 'heat': 2}, x=[0, 0, 0])"),
        (2, "o.change([*BOX, qb.Choice([1, 2])], fill=2, noise=0.5, kernel=None, groups=None)"),
    ],
    ids=["migration", "amendment", "change"],
)
def test_kill_during_a_write_that_alters_the_past(tmp_path, version, write):
    source = shutil.copy(Path(__file__).parents[1] / "released/79e002e/campaigns/ucb.db", tmp_path)
    if version == 2:
        qb.Optimizer.load(source).ask()
    process = python(KILLED_WRITE, source, tmp_path / "run.db", write, OMP_NUM_THREADS="1")
    statements, torn = map(int, output(process).split())
    assert statements > 10 and torn > 0


FULL = """
import resource, numpy as np
stored, reference = qb.Optimizer(BOX, seed=0, storage=sys.argv[1]), qb.Optimizer(BOX, seed=0)
points = np.random.default_rng(0).random((150, 3))
hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
calls = [lambda o: o.ask(), lambda o: o.tell(0, 1.0, constraints={"c": 0})]
calls += [lambda o: o.observe(points, bowl(points.T)), lambda o: o.ask_batch(2)]
for call in calls:
    for refusals, limit in enumerate(range(0, 10**6, 3000)):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, hard))
        try:
            call(stored)
            break
        except OSError as error:
            assert sys.argv[1] in str(error)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
        assert stored.trials == reference.trials == qb.Optimizer.load(sys.argv[1]).trials
    call(reference)
    assert stored.trials == reference.trials == qb.Optimizer.load(sys.argv[1]).trials
    print(refusals)
"""


def test_writes_that_fail_at_every_stage_change_nothing(tmp_path):
    refusals = list(map(int, output(python(FULL, tmp_path / "run.db")).split()))
    assert len(refusals) == 4 and min(refusals) > 3


def test_a_full_disk(tmp_path, monkeypatch):
    optimizer, connect = qb.Optimizer(BOX, storage=tmp_path / "run.db"), sqlite3.connect
    trial = optimizer.ask()

    def cramped(*arguments, **options):
        link = connect(*arguments, **options)
        link.execute("PRAGMA max_page_count = 1")  # which means its present size
        return link

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        with pytest.raises(OSError, match="full"):
            optimizer.observe(np.zeros((500, 3)), np.zeros(500))
        with pytest.raises(OSError, match="full"):
            optimizer.tell(trial, 1.0, constraints={"long" * 5000: 0})
        assert list(optimizer.trials) == [trial] and trial.state == "pending"
    optimizer.tell(trial, 2.0)
    assert qb.Optimizer.load(tmp_path / "run.db").best() == trial
