"""Reading and scoring a table of a real system, and choosing a benchmark's jobs."""

import itertools
import json
import runpy

import numpy as np
import pytest
from support.pages import ROOT

# Importing the package would change the thread settings of every later test.
tables = runpy.run_path(ROOT / "bench/systems/tables.py")
chosen = runpy.run_path(ROOT / "bench/common/records.py")["chosen"]
JOBS = list(itertools.product(["ours", "peer"], ["a, x", "a, y", "b"], [7, 8]))


@pytest.fixture
def system(tmp_path):
    meta = {"file": "t.csv", "knobs": ["size", "codec"], "unordered": ["codec"]}
    meta |= {"tasks": ["one", "two"], "direction": "maximize"}
    (folder := tmp_path / "toy").mkdir()
    (folder / "meta.json").write_text(json.dumps(meta))
    rows = ["size,codec,one,two", "16,b,1,2", "2,a,3,", "16,b,9,9", "4,c,5,6", "4,a,7,8"]
    (folder / "t.csv").write_text("\n".join(rows))
    return tables["read"](tmp_path, "toy")


def test_a_table_is_minimised_and_keeps_the_first_of_equal_rows(system):
    assert system.levels["size"].tolist() == [2, 4, 16] and system.choices == {"codec"}
    np.testing.assert_array_equal(system.values(3), [-2, np.nan, -6, -8])
    assert system.row({"codec": "c", "size": 4}) == 2


def test_a_peer_gets_the_nearest_row_that_is_not_measured(system, rng):
    assert [system.nearest([2, 0], measured, rng) for measured in ([], [3, 0])] == [3, 1]


def test_random_search_scores_one_over_all_orders_and_the_best_row_zero():
    values = np.array([3, 0.5, np.nan, 2, 2, 7])
    scores = [tables["score"](values, rows, (1, 3)) for rows in itertools.permutations(range(6), 3)]
    assert np.mean(scores) == pytest.approx(1)
    assert tables["score"](values, [1, 0, 2], (1, 3)) == 0


def test_jobs_are_chosen_by_method_problem_and_seed():
    assert chosen(JOBS, None, None) == JOBS
    assert chosen(JOBS, ["peer", "a"], 1) == [("peer", "a, x", 7), ("peer", "a, y", 7)]
    with pytest.raises(SystemExit, match="called c"):
        chosen(JOBS, ["c"], None)
