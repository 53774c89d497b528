import csv
import io
import math
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadrabo as qb
from quadrabo.tables import Imported, export_csv, import_csv

SPACE = {
    "x2": (-2000, 2000),
    "x10": qb.Integer(1, 9),
    "fan_on": qb.Choice([False, True]),
    "mode": qb.Choice(["fast", "très lent"]),
}
CLEAN = "x2,x10,fan_on,mode,value\n-0.5,3,true,fast,1.25\n1500.5,9,false,très lent,\n"
TRIALS = [
    ({"x2": -0.5, "x10": 3, "fan_on": True, "mode": "fast"}, 1.25),
    ({"x2": 1500.5, "x10": 9, "fan_on": False, "mode": "très lent"}, None),
]


@pytest.fixture
def load(tmp_path):
    def load(text, space=SPACE, **options):
        path = tmp_path / "history.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        optimizer = qb.Optimizer(space, seed=0)
        try:
            import_csv(optimizer, path, **options)
        except ValueError:
            assert len(optimizer.trials) == 0
            raise
        return [(trial.x, trial.value) for trial in optimizer.trials]

    return load


SAME = {
    "clean": CLEAN,
    "shuffled": "value,x10,mode,x2,fan_on\n1.25,3,fast,-0.5,1\nNaN,9,très lent,1500.5,0",
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("true", "TRUE"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("-0.5", '"-0,5"')
    .replace("1.25", '"1,25"')
    .replace("1500.5", '"1 500,5"'),
    "thousands": CLEAN.replace("1500.5", '"1,500.5"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Night shift; mode, x2\n\nOperator,Kim\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "comment": CLEAN + "# lamp replaced\n",
    "case": CLEAN.upper().replace("FAN_ON", "Fan on"),
    "spaces": CLEAN.replace(",", " , "),
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
    "number forms": CLEAN.replace("-0.5", "\u22125E-1").replace(",3,", ",3.0,"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other columns": CLEAN.replace("value", "value,notes,humidity").replace("25", '25,"a\nb",4'),
    "another objective": CLEAN.replace("value", "loss"),
    "joined files": CLEAN.replace("1.25\n", "1.25\n" + CLEAN.splitlines()[0] + "\n"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(load, name):
    assert load(SAME[name]) == TRIALS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1500.5", "12 V"), "row 3, column 'x2'.*'12 V'"),
        (CLEAN.replace("1500.5", "1_5"), "row 3, column 'x2'"),
        (CLEAN.replace("1500.5", "1e999"), "row 3, column 'x2'"),
        ("Title\n\n" + CLEAN.replace("1500.5", ""), "row 5, column 'x2'"),
        (CLEAN.replace("1.25", "#DIV/0!"), "row 2, column 'value'"),
        (CLEAN.replace("fast", "quick"), "row 2, column 'mode'.*'fast'"),
        (CLEAN.replace("x10", "x1"), r"no column for the knobs \['x10'\].*'x1'"),
        (CLEAN.replace("value", "value,x2"), "columns 1 and 6 are both named 'x2'"),
        (CLEAN.replace("value", "loss,yield"), r"\['loss', 'yield'\].*option value"),
        (CLEAN.replace("1.25", "1,25"), "row 2 has 6 cells"),
        (CLEAN.removesuffix(",\n"), "row 3 ends before column 'value'"),
        (CLEAN.replace("fast", '"fast'), "row 2 is not valid CSV"),
        (CLEAN.replace("1500.5", '"1,500"'), "row 3, column 'x2': '1,500' is ambiguous"),
        (CLEAN.replace("1500.5", '"0,5"'), "row 2.*decimal point.*row 3.*decimal comma"),
        ("x2;x10;fan_on;mode;value\n1.500;3;no;fast;2\n", "'1.500' is ambiguous"),
        ("run,x2,x10,fan_on,mode,value\nTotal,1,3,no,fast,2\n", "row 2 starts with 'Total'"),
        ("state,x2,x10,fan_on,mode,value\nOhio,1,3,no,fast,2\n", "row 2, column 'state'"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*encoding"),
        ("", "no table"),
        pytest.param("x" * 2**21, "limits are", id="long line"),
    ],
)
def test_a_bad_file_names_the_cause_and_adds_nothing(load, text, message):
    with pytest.raises(ValueError, match=f"history.csv.*{message}"):
        load(text)


def test_options_settle_what_is_ambiguous(load):
    space, text = {"a": (0, 2000)}, "Größe;loss;yield\n1.500;2;3\n".encode("cp1252")
    options = {"columns": {"a": "Größe"}, "value": "Yield", "encoding": "cp1252"}
    assert load(text, space, decimal=",", **options) == [({"a": 1500}, 3)]
    assert load(text, space, decimal=".", **options) == [({"a": 1.5}, 3)]


def test_listed_knobs_are_matched_by_name_not_by_order(load):
    names = sorted(f"x{i}" for i in range(12))
    text = ",".join([*names, "value"]) + "\n" + ",".join([name[1:] for name in names] + ["7"])
    ((x, value),) = load(text, [(0, 20)] * 12)
    assert (x.tolist(), value) == (list(range(12)), 7)


def test_names_that_differ_only_in_case_stay_apart(load):
    assert load("t,T,value\n1,2,3\n", {"T": (0, 5), "t": (0, 5)}) == [({"T": 2, "t": 1}, 3)]


def test_reads_an_ax_summary(tmp_path):
    path = tmp_path / "ax.csv"
    path.write_text(
        ",trial_index,arm_name,trial_status,generation_node,loss,a\n"
        "0,0,0_0,COMPLETED,Sobol,0.5,0.1\n1,1,1_0,FAILED,Sobol,,0.2\n"
        "2,2,2_0,EARLY_STOPPED,MBM,9.0,0.3\n3,3,3_0,RUNNING,MBM,,0.4\n"
    )
    optimizer = qb.Optimizer({"a": (0, 1)})
    assert import_csv(optimizer, path) == Imported(1, 1, 2, "loss")
    assert [(t.x["a"], t.value) for t in optimizer.trials] == [(0.1, 0.5), (0.2, None)]


def round_trip(space, optimizer, path):
    export_csv(optimizer, path)
    twin = qb.Optimizer(space)
    import_csv(twin, path)
    return twin


def test_an_export_imports_unchanged(tmp_path):
    space = SPACE | {
        "value": qb.Real(1e-9, 1, log=True),
        "odd": qb.Choice([1, "1", True, None, ""]),
    }
    optimizer = qb.Optimizer(space, seed=0)
    for step in range(12):
        levels = {"heat;=1": step - 5.5, "state": None if step == 3 else -1.234}
        optimizer.tell(optimizer.ask(), None if step == 4 else math.sin(step), constraints=levels)
    twin = round_trip(space, optimizer, tmp_path / "a.csv")
    assert twin.trials == optimizer.trials
    assert [type(t.x["odd"]) for t in twin.trials] == [type(t.x["odd"]) for t in optimizer.trials]
    export_csv(twin, tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_an_export_shows_costs_and_pending_trials(tmp_path):
    optimizer = qb.Optimizer([(0, 1)], x0=[0], move_cost=2, seed=0)
    first, _ = optimizer.ask_batch(2)
    optimizer.tell(first, 1, x=[0.25])
    twin = round_trip([(0, 1)], optimizer, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "trial,state,value,x0,cost,sd_value,note,time,reason"
    assert lines[1].startswith("0,complete,1.0,0.25,0.5,,,2")
    assert lines[2].startswith("1,pending,,") and len(twin.trials) == 1


WORDS = st.lists(st.text("=+-@'\";,# \t\r\naA", max_size=5), min_size=1, max_size=6, unique=True)


@given(words=WORDS)
def test_any_text_stays_text_and_comes_back(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("export") / "a.csv"
    space = {word + "k": qb.Choice(words) for word in words}
    optimizer = qb.Optimizer(space)
    optimizer.observe([dict.fromkeys(space, word) for word in words], np.arange(len(words)))
    assert round_trip(space, optimizer, path).trials == optimizer.trials
    for separator in ",;\t":
        text = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")
        cells = [cell for row in csv.reader(text, delimiter=separator) for cell in row]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_an_export_never_replaces_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.db")) as link:
        link.execute("CREATE TABLE trials (id)")
    before = (tmp_path / "run.db").read_bytes()
    with pytest.raises(ValueError, match="is a database"):
        export_csv(qb.Optimizer(SPACE), tmp_path / "run.db")
    assert (tmp_path / "run.db").read_bytes() == before
