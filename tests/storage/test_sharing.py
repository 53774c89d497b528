"""A file among other processes: their corrections, backups, and a backup that is put back."""

import pickle
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.campaigns import BOX, bowl, output, python, run

import quadrabo as qb

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released" / "79e002e" / "campaigns"


def test_another_process_s_corrections_show_at_the_next_call(tmp_path):
    path = tmp_path / "run.db"
    here = run(qb.Optimizer(BOX, seed=0, storage=path, max_step=4), bowl, 15)
    here.amend(3, -100.0)
    pending = here.ask()

    def there(call):
        code = f"qb.Optimizer.load(sys.argv[1]).{call}"
        output(python(code, path, PYTHONWARNINGS="error,ignore:trial 15 was pending"))

    there("amend(3, 100.0)")
    assert here.best().id != 3
    probes = [trial.x for trial in here.trials]
    assert np.array_equal(here.predict(probes), qb.Optimizer.load(path).predict(probes))
    there("discard(15)")
    with pytest.raises(ValueError, match="discarded"):
        here.tell(pending, 1.0)
    assert pending.state == "discarded"
    there("set_position([0, 9, 4])")
    assert here.position.tolist() == [0, 9, 4]
    there("change([*BOX, (0, 1)], fill=0.5, max_step=0.01)")
    assert here.ask().x == pytest.approx([0, 9, 4, 0.5], abs=0.0101)


@pytest.mark.parametrize("steps", [0, 1, 2, 3])
@pytest.mark.parametrize("start", ["new", "format 1"])
@pytest.mark.parametrize("corrected", [False, True])
def test_a_backup_that_is_put_back_is_noticed(tmp_path, start, steps, corrected):
    """Whether the other history is then behind this one, level with it, or ahead."""
    path, backup = tmp_path / "run.db", tmp_path / "backup.db"
    if start == "new":
        run(qb.Optimizer(BOX, seed=0, storage=path), bowl, 3)
    else:
        shutil.copy(RELEASED / "ucb.db", path)
    shutil.copy(path, backup)
    first = run(qb.Optimizer.load(path), bowl, 2)
    pickled = pickle.dumps(first)
    shutil.copy(backup, path)
    second = qb.Optimizer.load(path)
    second.observe([[0, 0, 0]] * 3, [1, 2, 3])
    if corrected:
        second.amend(0, 5.0)
    else:
        second.set_position([0, 0, 0])
    run(second, bowl, steps)

    before = path.read_bytes()
    for call in (first.ask, first.best, lambda: first.amend(0, 1.0), pickle.loads(pickled).ask):
        with pytest.raises(ValueError, match="replaced"):
            call()
    assert path.read_bytes() == before and qb.Optimizer.load(path).trials == second.trials


def test_a_trial_from_after_the_backup_is_not_filed_under_another(tmp_path):
    path, backup = tmp_path / "run.db", tmp_path / "backup.db"
    first = run(qb.Optimizer(BOX, seed=0, storage=path), bowl, 2)
    earlier = first.ask()
    shutil.copy(path, backup)
    alike, lost = first.ask(), first.ask(at=[0, 0, 0])
    shutil.copy(backup, path)
    second = qb.Optimizer.load(path)
    second.ask(), second.ask(at=[1, 1, 1])
    with pytest.raises(ValueError, match="another copy"):
        second.tell(lost, 1.0)
    earlier.x = earlier.x.round()
    second.tell(earlier, 1.0)
    second.tell(alike, 1.0)
    assert [trial.state for trial in second.trials[2:]] == ["complete", "complete", "pending"]


def test_the_documented_backup_works_during_a_fast_run(tmp_path):
    path, copy = tmp_path / "run.db", tmp_path / "copy.db"
    page = (ROOT / "docs" / "storage.md").read_text()
    commands = [
        [sys.executable, "-c", re.search(r"```python\n(import sqlite3.*?)```", page, re.S)[1]]
    ]
    if shutil.which("sqlite3"):
        commands.append(shlex.split(re.search(r"^sqlite3 .*VACUUM.*", page, re.M)[0]))
    code = """
optimizer = qb.Optimizer(BOX, storage=sys.argv[1], memory=10, threads=1)
print(flush=True)
while True:
    run(optimizer, bowl, 1)
"""
    with python(code, path) as writer:
        try:
            writer.stdout.readline()
            copies = []
            for command in commands * 10:
                subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
                copies.append(list(qb.Optimizer.load(copy).trials))
                copy.unlink()
            assert writer.poll() is None
        finally:
            writer.kill()
    trials = qb.Optimizer.load(path).trials
    assert len(copies[0]) < len(copies[-1])
    assert all(each[:-1] == trials[: len(each[:-1])] for each in copies)
