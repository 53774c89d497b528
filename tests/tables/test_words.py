"""Words and percentages in place of numbers, and what an import says of other columns."""

import math

import pytest

import quadrabo as qb
from quadrabo.tables import export_csv, import_csv

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def optimizer():
    return qb.Optimizer({"a": (-1000, 1000)}, seed=0)


def rows(optimizer):
    return [(trial.x["a"], trial.value) for trial in optimizer.trials]


@pytest.mark.parametrize("word", ["PENDING", "#N/A", " tbd ", "Not measured"])
def test_a_result_that_is_not_measured_yet_ends_no_trial(optimizer, take, word):
    trial = optimizer.ask()
    assert take(optimizer, "trial,value", f"0,{word}").skipped == 1
    assert trial.state == "pending"
    assert take(optimizer, "a,value", f"1,{word}", "2,3").skipped == 1
    take(optimizer, "a,value", "1,4", "2,3", "5,6", by_id=False)
    assert [trial.state for trial in optimizer.trials] == ["pending", *["complete"] * 4]


def test_a_row_is_recorded_with_the_results_that_it_has(take):
    optimizer = qb.Optimizer({"a": (0, 9)}, objectives={"y": "maximize", "z": "maximize"})
    with pytest.warns(UserWarning, match="no reading of 'z'"):
        take(optimizer, "a,y,z", "1,2,pending", "2,pending,", "3,pending,failed", "4,n/a,")
    states = [(trial.x["a"], trial.state) for trial in optimizer.trials]
    assert states == [(1, "complete"), (3, "failed"), (4, "failed")]


def test_truths_are_numbers_only_as_readings(optimizer, take):
    take(optimizer, "a,value,ok", "1,TRUE,no", "2,false,Yes")
    assert [t.readings for t in optimizer.trials] == [{"value": 1, "ok": 0}, {"value": 0, "ok": 1}]
    with pytest.raises(ValueError, match=r"column 'a'.*column 'constraint_c'"):
        take(optimizer, "a,value,constraint_c", "TRUE,1,TRUE")


def test_percentages_are_read_as_shown(optimizer, take):
    take(optimizer, "a;value", "5%;12,5 %", "-1%;7\uff05")
    take(optimizer, "a,value", "50%,7%", words={"%": 0.01})
    assert rows(optimizer) == [(5, 12.5), (-1, 7), (0.5, 0.07)]
    with pytest.warns(UserWarning, match="'value': only some numbers are percentages"):
        take(optimizer, "a,value", "1,85%", "2,0.9")
    for cell in ("%", "5%%", "<5%", "5 mol%"):
        with pytest.raises(ValueError, match=f"'{cell}'"):
            take(optimizer, "a,value", f"1,{cell}")


def test_the_user_says_what_each_word_means(optimizer, take):
    sheet = ("a,value", "rt,<5", "none,Trace", "-999,-999", "3,n.d.", "4,", "5,n/a")
    with pytest.raises(ValueError, match=r"'<5'.*option words"):
        take(optimizer, *sheet)
    words = {"rt": 22, "<5": 2.5, "none": 0, "trace": 0.1, "n/a": 0}
    take(optimizer, *sheet, words=words | {"-999": "failed", "n.d.": "missing", "": "pending"})
    assert rows(optimizer) == [(22, 2.5), (0, 0.1), (-999, None), (3, None), (5, 0)]


def test_results_that_are_words_are_not_taken_for_units(take):
    optimizer = qb.Optimizer({"a": (0, 9)}, limits={"z": (None, 1)})
    optimizer.ask()
    with pytest.raises(ValueError, match="row 2, column 'value'"):
        take(optimizer, "trial,value,z", "0,trace,trace")


@pytest.mark.parametrize(
    "words", [["x"], {1: 2}, {"x": "zero"}, {"x": math.nan}, {"%": "failed"}, {"x": 1, "X": 2}]
)
def test_a_meaning_that_is_none_is_refused(optimizer, take, words):
    with pytest.raises(ValueError, match=r"words|meaning"):
        take(optimizer, "a,value", "1,2", words=words)


@pytest.mark.parametrize("name", ["sem", "value_err", "Std. error", "valueSE", "value ±"])
def test_a_possible_error_bar_is_named(optimizer, take, name):
    with pytest.warns(UserWarning, match="further reading.*sd_NAME.*amend"):
        take(optimizer, f"a,value,{name}", "1,2,0.5", "3,4,0.5")
    take(optimizer, "a,value,sd_value", "1,2,0.5", "3,4,0.5", "5,6,1", amend=True)
    assert optimizer.trials[0].sd == {"value": 0.5}


@pytest.mark.parametrize(
    ("name", "cell"), [("catalyst", "Pd"), ("operator", "Kim"), ("pH_sd", "0.1"), ("", "x")]
)
def test_a_column_that_is_left_out_is_named(optimizer, take, name, cell):
    with pytest.warns(UserWarning, match=f"'{name or 'number 3'}': left out"):
        take(optimizer, f"entry,a,{name},value,empty", f"1,1,{cell},2,")
    take(optimizer, f"entry,a,{name},value,empty", f"2,3,{cell},4,", ignore=[name])


def test_a_column_to_ignore_must_be_there(optimizer, take):
    with pytest.raises(ValueError, match="no column 'vail' to ignore"):
        take(optimizer, "a,value,vial", "1,2,A", ignore=["vail"])


def test_as_many_readings_as_a_campaign_holds_come_back(optimizer, tmp_path):
    readings = {"value": 1} | {f"r{number}": number for number in range(1023)}
    optimizer.tell(optimizer.ask(), readings, sd=dict.fromkeys(readings, 0.5))
    export_csv(optimizer, tmp_path / "a.csv")
    import_csv(twin := qb.Optimizer({"a": (-1000, 1000)}), tmp_path / "a.csv")
    assert twin.trials == optimizer.trials


@pytest.mark.parametrize(("count", "limit"), [(1024, "1,024"), (5000, "4,096")])
def test_a_table_that_is_too_wide_is_refused(optimizer, take, count, limit):
    names = ",".join(f"r{number}" for number in range(count))
    with pytest.raises(ValueError, match=f"the limit is {limit}"):
        take(optimizer, f"a,value,{names}", "1,2" + ",3" * count)
