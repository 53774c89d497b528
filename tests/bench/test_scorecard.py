"""The scorecard's verdicts, on made-up scores."""

import runpy

import numpy as np
import pytest
from support.pages import ROOT

# Importing the package would change the thread settings of every later test.
compare = runpy.run_path(ROOT / "bench/scorecard/verdict.py")["compare"]
FAMILY = {"family": dict.fromkeys("abc", 1e-3)}


def scores(rng, factor=1.0, unsafe=None, seeds=range(12)):
    return {
        name: {str(seed): [factor * rng.lognormal(0, 0.5), unsafe, 0.01] for seed in seeds}
        for name in "abc"
    }


@pytest.mark.parametrize(("factor", "mark"), [(4, "worse"), (1 / 4, "better")])
def test_a_clear_change_marks_the_family_and_each_problem(rng, factor, mark):
    table, worse = compare(scores(rng), scores(rng, factor), FAMILY)
    assert table.count(mark) == 4 and worse == (mark == "worse")


def test_equal_builds_rarely_get_a_mark_in_any_row(rng):
    tables = [compare(scores(rng), scores(rng), FAMILY)[0] for _ in range(20)]
    assert (
        sum("worse" in table or "better" in table for table in tables) <= 5
    )  # at most 2 are expected


def test_scores_below_the_floor_are_ties(rng):
    assert "worse" not in compare(scores(rng, 1e-8), scores(rng, 1e-6), FAMILY)[0]


def test_an_exception_is_worse_whatever_the_other_runs_gain(rng):
    new = scores(rng, 0.1)
    new["a"]["3"] = [None] * 3
    table, worse = compare(scores(rng), new, FAMILY)
    assert worse and table.count("worse, 1 raised") == 2


def test_more_unsafe_steps_are_worse_whatever_the_score(rng):
    table, worse = compare(scores(rng, 1, 0.0), scores(rng, 0.1, 0.05), FAMILY)
    assert worse and "less safe" in table and "0.00% to 5.00%" in table


def test_what_the_reference_lacks_has_no_verdict(rng):
    for old in ({}, scores(rng, seeds=range(20, 30)), scores(rng, seeds=[0])):
        table, worse = compare(old, scores(rng, np.e**5), FAMILY)
        assert not worse and "worse" not in table and len(table.splitlines()) == 5
