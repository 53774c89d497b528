"""A stored campaign loses nothing to a killed process or a full disk."""

import json
import sqlite3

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
