import datetime
import sys
import zipfile

import pytest

import quadrabo as qb
from quadrabo.tables import _workbook, export_csv, import_csv

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        made = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return book


def read(path, **options):
    optimizer = qb.Optimizer({"a": (0, 2000)})
    import_csv(optimizer, path, **options)
    return optimizer.trials


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    words = ["=1+1", "#N/A", "007", "'=a", "=a", "TRUE", " -"]
    space = {"=k": qb.Choice(words), "a": (0, 1)}
    optimizer = qb.Optimizer(space)
    optimizer.observe({"=k": words, "a": [0.1 + 0.2] * 7}, range(7), note=words)
    export_csv(optimizer, path := tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(path).active
    assert [(c.value, c.data_type) for c in sheet["D"]] == [(w, "s") for w in ["=k", *words]]
    assert sheet["E2"].value == 0.1 + 0.2
    import_csv(twin := qb.Optimizer(space), path)
    assert twin.trials == optimizer.trials


def test_the_sheet_that_names_the_knobs_is_read(book):
    when = datetime.datetime(2026, 3, 31, 14, 5)
    rows = [["Night shift"], [], ["Date", "a (mm)", "value"], [when, 1.234, "0,5"], [None, 2]]
    path = book(notes=[["value", "of this work"]], data=rows, old=[["a", "loss"], [7, 8]])
    first, second = read(path)
    assert (first.x, first.value, first.time) == ({"a": 1.234}, 0.5, when.timestamp())
    assert second.state == "failed" and read(path, sheet="old")[0].value == 8
    with pytest.raises(ValueError, match="did you mean 'data'"):
        read(path, sheet="dta")


def test_a_second_sheet_of_trials_is_not_passed_over_in_silence(book):
    with pytest.warns(UserWarning, match="'may', 'june'"):
        read(book(may=[["a", "value"], [1, 2]], june=[["a", "value"], [3, 4]]))


def test_a_workbook_may_lack_a_header(book):
    assert read(book(data=[[1, 2], [3, 4]]), header=["value", "a"])[1].x == {"a": 4}


@pytest.mark.parametrize(
    ("cell", "message"),
    [("=A2*2", "formula"), ("#DIV/0!", "DIV"), (datetime.date(2026, 5, 1), "2026-05-01")],
)
def test_a_cell_that_is_no_number_is_no_failed_trial(book, cell, message):
    with pytest.raises(ValueError, match=f"row 2, column 'value'.*{message}"):
        read(book(data=[["a", "value"], [1, cell]]))


def test_a_percentage_is_not_guessed(book):
    made = openpyxl.load_workbook(path := book(data=[["a", "value"], [1, 0.85]]))
    made["data"]["B2"].number_format = "0%"
    made.save(path)
    with pytest.raises(ValueError, match="85%"):
        read(path)


def test_what_is_no_workbook_is_refused(book, monkeypatch):
    path = book(data=[["a", "value"]])
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="unpacks"):
        patch.setattr(_workbook, "MAX_TEXT", 1000)
        read(path)
    zipfile.ZipFile(path, "w").close()
    for content in (path.read_bytes(), b"a,value\n1,2\n"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"no \.xlsx workbook"):
            read(path)


def test_a_note_is_never_cut_short(tmp_path):
    optimizer = qb.Optimizer([(0, 1)])
    optimizer.observe([0], [1], note="a" * 40_000)
    with pytest.raises(ValueError, match="32,767"):
        export_csv(optimizer, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match=r"\[xlsx\]"):
        export_csv(qb.Optimizer([(0, 1)]), tmp_path / "a.xlsx")
