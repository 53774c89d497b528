import datetime
import re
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


@pytest.mark.parametrize(
    ("form", "value"), [("0%", 7), ("0.0%;[Red]-0.0%", 7), ('0.00"%"', 0.07), ("0.00_%", 0.07)]
)
def test_a_percentage_is_the_number_that_the_cell_shows(book, form, value):
    made = openpyxl.load_workbook(path := book(data=[["a", "value"], [1, 0.07], [2, 0.012345678]]))
    made["data"]["B2"].number_format = made["data"]["B3"].number_format = form
    made.save(path)
    assert read(path)[0].value == value
    assert [trial.value for trial in read(path, words={"%": 0.01})] == [0.07, 0.012345678]


def rewrite(path, part, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(old, new, parts[part])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def with_result(book, stored, left_to_the_reader):
    """XlsxWriter stores 0 for each formula, and sets fullCalcOnLoad. A spreadsheet does neither."""
    path = book(data=[["a", "value"], [1, "=1-1"], [2, 0]])
    rewrite(path, "xl/worksheets/sheet2.xml", r'<c r="B2">.*?</c>', f'<c r="B2"{stored}</c>')
    if not left_to_the_reader:
        rewrite(path, "xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    return path


@pytest.mark.parametrize("stored", ["><f>1-1</f><v>0</v>", ' t="str"><f>1-1</f><v></v>'])
def test_a_placeholder_for_a_formulas_result_is_refused(book, stored):
    with pytest.raises(ValueError, match=r"row 2, column 'value'.*formula.*recalculate"):
        read(with_result(book, stored, True))


def test_every_cell_of_an_array_formula_is_a_placeholder(book):
    with pytest.raises(ValueError, match=r"row 2.*formula.*row 3.*formula"):
        read(with_result(book, '><f t="array" ref="B2:B3">A2:A3</f><v>0</v>', True))


@pytest.mark.parametrize(("result", "left"), [(0, False), (5, True)])
def test_a_result_that_was_worked_out_is_read(book, result, left):
    path = with_result(book, f"><f>1-1</f><v>{result}</v>", left)
    assert [trial.value for trial in read(path)] == [result, 0]


def test_a_first_row_of_formulas_is_not_taken_for_units(book):
    with pytest.raises(ValueError, match="row 2, column 'a'"):
        read(book(data=[["a", "value"], ["=1", "=2"], [3, 4]]))


def merge(path, *ranges):
    made = openpyxl.load_workbook(path)
    for each in ranges:
        made["data"].merge_cells(each)
    made.save(path)
    return path


@pytest.mark.parametrize(
    ("rows", "ranges", "expected"),
    [
        ([[1, 2], [None, 3], [4, 5]], ["A2:A3"], [(1, 2), (1, 3), (4, 5)]),
        ([[1, 2], [3], [4], [5, 6]], ["B2:B4"], [(1, 2), (3, 2), (4, 2), (5, 6)]),
        ([[1, 2], [], [3, 4]], ["A2:A3", "B2:B3"], [(1, 2), (3, 4)]),
        ([[1, None, "both"], [3, 4]], ["A2:B2"], [(1, 1), (3, 4)]),
        ([[None, "%"], [1, 2]], ["A1:A2"], [(1, 2)]),
    ],
)
def test_a_merged_cell_holds_for_all_that_it_covers(book, rows, ranges, expected):
    path = merge(book(data=[["a", "value", "note"], *rows]), *ranges)
    assert [(t.x["a"], t.value) for t in read(path, fill={"a": 99})] == expected


def test_a_heading_across_the_table_is_no_trial(book):
    with pytest.raises(ValueError, match="row 3, column 'a'"):
        read(merge(book(data=[["value", "a"], [1, 2], [2026], [3, 4]]), "A3:B3"))


def test_hidden_rows_are_named_and_can_be_skipped(book):
    made = openpyxl.load_workbook(path := book(data=[["a", "value"], [1, 2], [3, 4], [5, 6]]))
    made["data"].row_dimensions[3].hidden = True
    made.save(path)
    with pytest.warns(UserWarning, match="row 3: hidden.*skip_hidden"):
        assert len(read(path)) == 3
    assert [trial.value for trial in read(path, skip_hidden=True)] == [2, 6]


@pytest.mark.parametrize("other", ["sheet", "chart", "notebook", "locked", "ods"])
def test_an_export_destroys_no_other_sheet(tmp_path, other):
    optimizer, path = qb.Optimizer([(0, 1)]), tmp_path / "a.xlsx"
    for _ in range(2):
        export_csv(optimizer, path)
    made = openpyxl.load_workbook(path)
    if other == "chart":
        made.create_chartsheet("mine").add_chart(openpyxl.chart.BarChart())
    else:
        made.create_sheet("mine").append(["recipe"])
    if other == "notebook":
        del made["trials"]
    made.save(path := path.with_suffix(".ods") if other == "ods" else path)
    if other == "locked":
        path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    before = path.read_bytes()
    with pytest.raises(ValueError, match="not overwritten; export under another name"):
        export_csv(optimizer, path)
    assert path.read_bytes() == before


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
