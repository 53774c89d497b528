"""Tables of the kinds that laboratories and other libraries publish."""

from datetime import datetime

import pytest

import quadrabo as qb
from quadrabo.tables import import_csv

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def load(tmp_path):
    def load(text, space=None, goals=None, **options):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        optimizer = qb.Optimizer(space or {"a": (0, 200), "b": (0, 200)}, **goals or {})
        load.imported = import_csv(optimizer, tmp_path / "a.csv", **options)
        return optimizer

    return load


def rows(optimizer):
    return [(*trial.x.values(), trial.value) for trial in optimizer.trials]


@pytest.mark.parametrize(
    "head",
    [
        "entry,A (°C),b [mol/L],Conductivity (measured) (S/cm)",
        "No.,a / K,b(%),value (V)",
        "entry,a,b,yield\n,°C,1/s,%",
        "NAME,a,b,yield\nTYPE,DATA,DATA,DATA",
        "Run #,a,b,yield\nint,float,float,float\n-,[K],-,(%)",
    ],
)
def test_units_types_and_row_numbers_are_read(load, head):
    assert rows(load(f"{head}\n1,2,3,4\n2,5,6,7\n")) == [(2, 3, 4), (5, 6, 7)]


@pytest.mark.parametrize("row", ["2 V,3 A,4 W", "two,3,4", "x,y,failed"])
def test_a_bad_first_trial_is_not_taken_for_units(load, row):
    with pytest.raises(ValueError, match="row 2, column 'a'"):
        load(f"a,b,value\n{row}\n5,6,7\n")


def test_a_name_with_units_comes_second(load):
    optimizer = load("a (set),a,b (x),b (y),value\n1,2,3,4,5\n", columns={"b": "b (y)"})
    assert rows(optimizer) == [(2, 4, 5)]
    with pytest.raises(ValueError, match="columns 2 and 3 are both named 'b'"):
        load("a,b (x),b (y),value\n1,2,3,4\n")


@pytest.mark.parametrize("cell", ["10³", "10⁻³", "1e²", "2₅", "1½", "①"])
@pytest.mark.parametrize("knob", [(0, 200), qb.Choice([103, 25, 1, 100])])
def test_raised_digits_are_refused(load, cell, knob):
    with pytest.raises(ValueError, match="row 2, column 'a'"):
        load(f"a,value\n{cell},1\n", {"a": knob})


@pytest.mark.parametrize(
    "name", ["time", "Time (s)", "Date/Time", "unix_time", "created_at", "shot", "entry", "sd"]
)
def test_a_time_stamp_or_a_counter_is_never_guessed_to_be_the_value(load, name):
    text = f"{name},a,b\n1766666666,1,2\n"
    with pytest.raises(ValueError, match="option value"):
        load(text)
    assert rows(load(text, value=name)) == [(1, 2, 1766666666)]


def test_time_stamps_under_any_name_are_not_guessed_to_be_the_value(load):
    with pytest.raises(ValueError, match=r"'t'.*time stamps.*option value"):
        load("t,a,b\n1766666666,1,2\n1766666670.5,2,3\n")


def test_readings_error_bars_notes_and_times_are_read(load):
    text = (
        "Timestamp,a,b,Yield (%),yield sd,dT,humidity,vial,Comments\n"
        "2026-01-01T01:00+01:00,1,2,71.5,0.5,3,0.4,A1,cloudy\n1766666666,1,2,99,,90,,A2,\n"
    )
    goals = {"objectives": {"yield": "maximize"}, "limits": {"heat": (None, 80)}}
    with pytest.raises(ValueError, match=r"the reading 'heat'.*option readings"):
        load(text, goals=goals)
    optimizer = load(text, goals=goals, readings={"heat": "dT"}, ignore=["vial"])
    first, second = optimizer.trials
    assert first.readings == {"yield": 71.5, "heat": 3, "humidity": 0.4}
    assert (first.sd, first.note, first.time) == ({"yield": 0.5}, "cloudy", 1767225600)
    assert (second.sd, second.note, second.time) == ({}, None, 1766666666)
    assert optimizer.best() == first


def test_a_column_that_no_option_names_only_warns(load):
    with pytest.warns(UserWarning) as caught:
        optimizer = load("a,b,value,pH,date\n1,2,3,7,1/2/26\n1,2,3,high,2/2/26\n")
    assert ["'date'" in str(caught[0].message), "'pH'" in str(caught[1].message)] == [True] * 2
    assert [trial.readings.get("pH") for trial in optimizer.trials] == [7, None]


FAULTY = "run,a,b,value\n1,1,2,3\n2,1 V,2,x\n3,1,,3\n4,1\n5,5,6,7\nMean,3,4,5\n"


def test_all_faults_are_named_at_once(load):
    places = r"row 3, column 'a'.*row 3, column 'value'.*row 4, column 'b'.*row 5 ends.*row 7 st"
    with pytest.raises(ValueError, match=places + ".*skip_bad"):
        load(FAULTY)
    with pytest.warns(UserWarning, match=places):
        assert rows(load(FAULTY, skip_bad=True)) == [(1, 2, 3), (5, 6, 7)]
    assert load.imported.skipped == 4
    with pytest.raises(ValueError, match=r"knobs \['b'\].*no column for 'los'.*mean 'loss'"):
        load("a,loss\n1,2\n", value="los")


def test_a_doubt_about_the_whole_file_is_never_skipped(load):
    with pytest.raises(ValueError, match="ambiguous"):
        load("a;b;value\n1.500;2;3\n", skip_bad=True)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,3\n4,5,6\n",
        "1,5;2;3\n4;5;6\n",
        "# a b value\n1.5e0  2 3 \n 4 5 6\n",
        "x,y,z\n1.5,2,3\n4,5,6",
    ],
)
def test_a_table_with_no_header_is_read_by_naming_its_columns(load, text):
    assert rows(load(text, header=["a", "b", "value"])) == [(1.5, 2, 3), (4, 5, 6)]


def test_a_missing_header_is_noticed(load):
    with pytest.raises(ValueError, match="option header"):
        load("1,2,3\n4,5,6\n")
    with pytest.raises(ValueError, match="row 1 has 4 cells"):
        load("0,1,2,3\n", header=["a", "b", "value"])
    assert rows(load("0,1,2,3\n", header=["", "a", "b", "value"])) == [(1, 2, 3)]


def test_the_rows_of_a_conditional_study_can_be_skipped_or_filled(load):
    text = "number,value,params_a,params_b,state\n0,1,2,,COMPLETE\n1,3,4,5,COMPLETE\n"
    with pytest.raises(ValueError, match=r"row 2, column 'params_b'.*fill.*skip_bad"):
        load(text)
    assert rows(load(text, fill={"b": 9})) == [(2, 9, 1), (4, 5, 3)]
    with pytest.warns(UserWarning, match="skipped"):
        assert rows(load(text, skip_bad=True)) == [(4, 5, 3)]


@pytest.mark.parametrize("form", ["({}, -1.0)", "[{}, -1]", "(np.float64({}), -1)", "[{} -1.]"])
def test_optunas_sequence_of_constraints_is_read(load, form):
    levels = [f'"{form.format(level)}"' for level in (0.5, -2.0)]
    head = "value,params_a,params_b,system_attrs_constraints"
    optimizer = load(f"{head}\n1,0,0,{levels[0]}\n2,0,0,{levels[1]}\n")
    assert optimizer.trials[0].constraints == {"0": 0.5, "1": -1} and optimizer.best().id == 1


def test_a_constraint_that_optuna_lacks_is_met(load):
    head = "value,params_a,params_b,system_attrs_constraints:heat,constraint_own,state"
    optimizer = load(f"{head}\n1,0,0,3,0,COMPLETE\n2,0,0,,,COMPLETE\n3,0,0,,0,COMPLETE\n")
    assert optimizer.best().id == 2


def test_rounded_mixtures_and_read_backs_can_be_the_best(load):
    space = dict.fromkeys("abc", (0, 100)) | {"load": (0.5, 2.5)}
    goals = {"linear_constraints": [(dict.fromkeys("abc", 1), "==", 100)]}
    text = "a,b,c,load,value\n50,50,0,1,2\n33.3,33.3,33.3,2.508,1\n"
    assert load(text, space, goals).best().id == 1
    with pytest.warns(UserWarning, match="1 of these 3.*linear_constraints"):
        assert load(text + "60,60,60,1,0\n", space, goals).best().id == 1


@pytest.mark.parametrize(
    "cell",
    [
        "2026/03/02 14:05",
        "2.3.2026 14:05:00",
        "02-Mar-2026 14:05",
        "March 2, 2026, 2:05 PM",
        "2026-03-02 2:05 pm",
    ],
)
def test_a_date_whose_order_is_in_no_doubt_is_read(load, cell):
    optimizer = load(f'a,b,value,time\n1,2,3,"{cell}"\n')
    assert optimizer.trials[0].time == datetime(2026, 3, 2, 14, 5).timestamp()


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"])
def test_a_column_shows_the_order_of_day_and_month(load, form):
    times = [datetime(2026, 3, 2, 14, 5), datetime(2026, 3, 14, 9, 0)]
    rows = "\n\n".join(f"1,2,3,{time:{form}}" for time in times)
    optimizer = load(f"a,b,value,time\n{rows}\n", goals={"drift": "time"})
    assert [trial.time for trial in optimizer.trials] == [time.timestamp() for time in times]


def test_a_column_with_both_orders_shows_neither(load):
    with pytest.warns(UserWarning, match="left out: 2, from row 2"):
        load("a,b,value,time\n1,2,3,14/03/2026\n1,2,3,03/14/2026\n")


def test_times_that_would_mislead_a_model_of_drift_are_named(load):
    drifting = {"goals": {"drift": "time"}}
    with pytest.warns(UserWarning, match="day numbers"):
        load("a,b,value,time\n1,2,3,46083.58\n")
    with pytest.warns(UserWarning, match="measured now"):
        load("a,b,value\n1,2,3\n", **drifting)
    with pytest.raises(ValueError, match="row 2, column 'time'"):
        load("a,b,value,time\n1,2,3,03/02/2026\n", **drifting)
