"""A sheet with no ids that is imported after each round, and replicates that look like one."""

import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadrabo as qb
from quadrabo.tables import import_csv

pytestmark = pytest.mark.filterwarnings("error")
SPACE = {"a": (0, 9)}
FIRST = ("a,value", "1,10", "2,20", "3,30")


@pytest.fixture
def campaign(take, tmp_path):
    take(qb.Optimizer(SPACE, storage=tmp_path / "run.db"), *FIRST)
    return qb.Optimizer.load(tmp_path / "run.db")


def values(optimizer):
    return [trial.value for trial in optimizer.trials]


ROWS = st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1, "failed"])), max_size=4)


@given(rounds=st.lists(ROWS, max_size=4), order=st.randoms())
def test_every_row_counts_once_however_alike_they_are(tmp_path_factory, rounds, order):
    path, optimizer, sheet = tmp_path_factory.mktemp("grows") / "a.csv", qb.Optimizer(SPACE), []
    for rows in rounds:
        order.shuffle(sheet := sheet + rows)
        path.write_text("a,value\n" + "".join(f"{a},{value}\n" for a, value in sheet))
        with warnings.catch_warnings(action="ignore"):
            import_csv(optimizer, path)
    recorded = [(t.x["a"], "failed" if t.value is None else t.value) for t in optimizer.trials]
    assert len(recorded) == len(sheet)
    assert all(recorded.count(row) == sheet.count(row) for row in sheet)


def test_only_new_rows_are_added_and_a_replicate_is_one(campaign, take):
    imported = take(campaign, *FIRST, "4,40", "1,10", "2,21")
    assert (imported.complete, imported.unchanged) == (3, 3)
    assert values(campaign) == [10, 20, 30, 40, 10, 21]


def test_the_same_file_again_adds_nothing_unless_asked_to(campaign, take):
    with pytest.warns(UserWarning, match="rows 2, 3, 4.*by_id=False"):
        assert take(campaign, *FIRST).unchanged == 3
    assert take(campaign, *FIRST, by_id=False).complete == 3


def test_a_replicate_in_another_file_counts(campaign, take):
    with pytest.warns(UserWarning, match="row 2, and now has them twice"):
        assert take(campaign, "a,value", "1,10", "5,50").complete == 2
    with pytest.warns(UserWarning, match="row 2, and now has them twice"):
        assert take(campaign, "a,value", "3,30", "2,22", "1,11").complete == 3


def test_another_day_makes_a_replicate(take):
    optimizer = qb.Optimizer(SPACE)
    days = [[f"{row},2026-03-0{day}" for row in FIRST[1:]] for day in (1, 2, 3)]
    take(optimizer, "a,value,date", *days[0])
    assert take(optimizer, "a,value,date", *days[1]).complete == 3
    assert take(optimizer, "a,value,date", *days[1], *days[2]).complete == 3


def test_dates_that_are_added_later_double_nothing(campaign, take):
    rows = [f"{row},2026-03-01" for row in (*FIRST[1:], "4,40")]
    with pytest.warns(UserWarning, match="the time is"):
        assert take(campaign, "a,value,date", *rows).complete == 1


def test_a_corrected_result_is_no_new_trial(campaign, take):
    take(campaign, *FIRST, "4,40")
    take(campaign, *FIRST, "4,40", "5,50", "6,", "7,70")
    sheet = ("a,value", "1,10", "2,25", "3,30", "4,45", "5,50", "6,60", "7,70", "8,80")
    with pytest.warns(UserWarning, match="trial 1: 'value' is 25.*trial 3.*trial 5.*amend"):
        assert take(campaign, *sheet).complete == 1
    assert take(campaign, *sheet, "9,90", amend=True).amended == 3
    assert values(campaign) == [10, 25, 30, 45, 50, 60, 70, 80, 90]


def test_a_bad_new_row_adds_nothing(campaign, take):
    with pytest.raises(ValueError, match="row 6"):
        take(campaign, "a,value", "1,10", "2,25", "3,30", "4,40", "5,x", amend=True)
    assert values(campaign) == [10, 20, 30]
