"""A table that is too long to copy is taken in place and in chunks, and means what its parts do."""

import tracemalloc

import numpy as np
import pytest

import quadrabo as qb
from quadrabo._record.rows import CHUNK

ROWS = 2 * CHUNK + 77
POINTS = np.random.default_rng(0).random((ROWS, 2))
VALUES = np.sin(5 * POINTS[:, 0]) + POINTS[:, 1] + 0.05 * POINTS[::-1, 0]
FEATURES = qb.FourierFeatures(qb.SquaredExponential(0.3), 2)


def fixed(**options):
    return qb.Optimizer([(0, 1)] * 2, seed=0, features=FEATURES, noise=0.05, **options)


def test_one_call_gives_what_many_do_and_keeps_the_earlier_trials():
    values = np.where(np.arange(ROWS) == CHUNK + 5, np.nan, VALUES)
    whole, parts = fixed(), fixed()
    for optimizer, count in (whole, 1), (parts, 5):
        optimizer.tell(optimizer.ask(at=[0.5, 0.5]), 1.1, note="by hand")
        pending = optimizer.ask(at=[0.2, 0.2])
        for ids in np.array_split(np.arange(ROWS), count):
            optimizer.observe(POINTS[ids], values[ids])
        optimizer.tell(pending, 1.0)
    for index in (0, 1, 2, CHUNK, CHUNK + 7, ROWS + 1):
        assert whole.trials[index] == parts.trials[index]
    assert whole.trials[0].note == "by hand" and whole.trials[CHUNK + 7].state == "failed"
    assert whole.best().id == np.nanargmin(values) + 2
    assert np.allclose(whole.predict(POINTS[:20]), parts.predict(POINTS[:20]), atol=1e-7)


def test_a_fixed_model_has_every_row_and_reopens_exactly(tmp_path):
    optimizer, posterior = fixed(storage=tmp_path / "run.db"), qb.Posterior(FEATURES, 0.05)
    optimizer.observe(POINTS, VALUES)
    posterior.update(POINTS, VALUES)
    found = optimizer.predict(POINTS[:20])
    assert np.allclose(found, posterior.predict(POINTS[:20]), rtol=1e-6, atol=1e-8)
    assert np.array_equal(qb.Optimizer.load(tmp_path / "run.db").predict(POINTS[:20]), found)


def test_a_warning_counts_the_rows_of_every_chunk():
    points = POINTS.copy()
    points[[CHUNK + 3, 2 * CHUNK + 1, ROWS - 1], 0] = 1.01
    with pytest.warns(UserWarning, match=rf"trial {CHUNK + 3} .*as do 2 more"):
        fixed().observe(points, VALUES)


def test_the_table_is_in_memory_less_than_twice():
    points, values, optimizer = np.tile(POINTS, (6, 1)), np.tile(VALUES, 6), fixed()
    optimizer.observe(POINTS[:10], VALUES[:10])
    tracemalloc.start()
    try:
        optimizer.observe(points, values)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert points.nbytes < kept < peak < 1.6 * kept


def test_a_safe_run_goes_on_from_the_best_row_of_an_early_chunk():
    points = POINTS[np.argsort(POINTS.sum(axis=1))]  # the last chunks lie far from the minimum
    values = ((points - [0.3, 0.2]) ** 2).sum(axis=1)
    optimizer = qb.Optimizer([(0, 1)] * 2, seed=0, x0=[0.9, 0.9], safe=True, threads=1)
    optimizer.observe(points, values)
    assert optimizer.recommend().x == pytest.approx([0.3, 0.2], abs=0.02)
