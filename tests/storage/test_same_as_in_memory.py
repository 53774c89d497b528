"""Without a file, a single ask or tell takes a quicker way into the history."""

import pytest

import quadrabo as qb


@pytest.mark.parametrize("named", [False, True])
def test_a_run_is_the_same_with_a_file_and_without(named, tmp_path):
    def story(storage):
        optimizer, held = qb.Optimizer([(0, 1)] * 2, seed=0, storage=storage), []
        for step in range(24):
            held.append(trial := optimizer.ask())
            value = None if step % 7 == 3 else sum((trial.x - 0.3) ** 2)
            if named and value is not None:
                value = {"heat": None if step % 2 else step, "value": value}
            if step == 12:
                optimizer.discard(5)
            if step != 9:
                optimizer.tell(trial, value, time=step)
        optimizer.tell(9, 0.5, time=24)
        return repr([held, list(optimizer.trials), optimizer.best(), optimizer.position])

    assert story(None) == story(tmp_path / "run.db")
