"""Ask for a batch, export it, type the results in, and import it."""

import csv
import math
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quadrabo as qb
from quadrabo.tables import export_csv, import_csv

pytestmark = pytest.mark.filterwarnings("error")
SPACE = {"temp": (30, 120), "time": (1, 60), "solvent": qb.Choice(["MeCN", "=THF"])}
GOALS = {"objectives": {"yield": "maximize"}, "limits": {"cost": (None, 80)}}


@pytest.fixture(params=["csv", "xlsx"])
def path(request, tmp_path):
    if request.param == "xlsx":
        pytest.importorskip("openpyxl")
    return tmp_path / f"sheet.{request.param}"


def edit(path, changes, saved=lambda cell: cell):
    """Sets cells by trial and column, as in a spreadsheet. A further trial or column is added."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.reader(stream))
    else:
        import openpyxl

        rows = [list(row) for row in openpyxl.load_workbook(path).active.values]
    rows = [dict(zip(rows[0], map(saved, row), strict=True)) for row in rows[1:]]
    for place, cells in changes.items():
        rows += [{}] * (place == len(rows))
        rows[place] = rows[place] | cells
    names = list({name: 0 for row in rows for name in row})
    table = [names, *([row.get(name) for name in names] for row in rows)]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(table)
    else:
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)


@pytest.fixture
def campaign(path, tmp_path):
    """Trials 0 and 1 are complete, and 2 to 4 are pending."""
    optimizer = qb.Optimizer(SPACE, seed=0, storage=tmp_path / "run.db", **GOALS)
    for number in (1 / 3, 2 / 3):
        optimizer.tell(optimizer.ask(), {"yield": number, "cost": 10})
    optimizer.ask_batch(3)
    export_csv(optimizer, path)
    return optimizer


def test_typed_results_end_their_trials_and_nothing_doubles(campaign, path):
    asked = [trial.x for trial in campaign.trials]
    first = {"yield": 71.5, "cost": 12, "sd_yield": 0.5, "temp": 99.5, "note": "cloudy", "pH": 7}
    added = {"temp": 50, "time": 5, "solvent": "mecn", "yield": 3, "cost": 4}
    edit(path, {2: first, 3: {"yield": "failed"}, 5: added})
    imported = import_csv(campaign, path)
    assert (imported.complete, imported.failed, imported.told) == (2, 1, 2)
    assert (imported.unchanged, imported.skipped, imported.differences) == (2, 1, ())
    trials = list(campaign.trials)
    assert [t.state for t in trials[2:]] == ["complete", "failed", "pending", "complete"]
    assert trials[2].x == asked[2] | {"temp": 99.5} and trials[2].note == "cloudy"
    assert trials[2].readings == {"yield": 71.5, "cost": 12, "pH": 7}
    assert trials[2].sd == {"yield": 0.5} and trials[3].reason == "no value was measured"

    again = import_csv(campaign, path)
    assert (again.complete, again.failed, again.unchanged) == (0, 0, 5)
    assert campaign.trials == trials == qb.Optimizer.load(path.with_name("run.db")).trials


def test_a_differing_value_is_named_and_amended_only_on_request(campaign, path):
    before = list(campaign.trials)
    edit(path, {0: {"yield": -0.25}, 1: {"state": "discarded"}})
    with pytest.warns(UserWarning, match=r"row 2, trial 0: 'yield' is -0.25 .* 0.333.*amend"):
        assert len(import_csv(campaign, path).differences) == 2
    assert campaign.trials == before
    assert import_csv(campaign, path, amend=True).amended == 2
    assert campaign.trials[0].readings == {"yield": -0.25, "cost": 10}
    assert campaign.trials[1].state == "discarded"
    assert import_csv(campaign, path).differences == ()


def test_a_result_typed_over_a_failure_brings_the_trial_back(campaign, path):
    campaign.tell(2, None, reason="tripped")
    export_csv(campaign, path)
    edit(path, {2: {"yield": 5, "cost": 1}, 0: {"state": "failed"}})
    import_csv(campaign, path, amend=True)
    assert [trial.value for trial in campaign.trials[:3]] == [None, 2 / 3, 5]
    assert campaign.trials[2].reason != "tripped"


def test_the_digits_that_a_spreadsheet_drops_are_no_difference(campaign, path):
    def saved(cell):
        try:
            return float(f"{float(cell):.9g}")
        except (TypeError, ValueError):
            return cell

    asked = [trial.x for trial in campaign.trials]
    edit(path, {2: {"yield": 1, "cost": 2}}, saved)
    assert import_csv(campaign, path).told == 1
    assert [trial.x for trial in campaign.trials] == asked


def test_a_stale_sheet_undoes_nothing(campaign, path):
    campaign.tell(2, {"yield": 9, "cost": 1})
    before = list(campaign.trials)
    assert import_csv(campaign, path, amend=True).amended == 0
    assert campaign.trials == before


def test_a_row_without_a_result_stays_pending_with_a_warning(campaign, path):
    edit(path, {2: {"cost": 3}})
    with pytest.warns(UserWarning, match="row 4 was passed over"):
        import_csv(campaign, path)
    assert campaign.trials[2].state == "pending"


def test_a_pending_trial_can_be_cancelled(campaign, path):
    edit(path, {4: {"state": "discarded", "note": "no solvent left"}})
    with pytest.warns(UserWarning, match="position"):
        assert import_csv(campaign, path).discarded == 1
    assert (campaign.trials[4].state, campaign.trials[4].note) == ("discarded", "no solvent left")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"yield": "7l"}, "row 5, column 'yield'"),
        ({"yield": 1, "sd_yield": -1}, "row 5, column 'sd_yield'"),
        ({"yield": 1, "trial": 2}, "row 5 names trial 2, as row 4 does"),
    ],
)
def test_one_bad_row_tells_nothing(campaign, path, cells, message):
    edit(path, {2: {"yield": 1, "cost": 1}, 3: cells})
    with pytest.raises(ValueError, match=message):
        import_csv(campaign, path)
    assert campaign.trials[2].state == "pending"


def test_ids_and_results_are_enough(campaign, tmp_path):
    (path := tmp_path / "results.csv").write_text("Trial;Yield;Cost\n4;71,5;3\n2;failed;\n")
    import_csv(campaign, path)
    assert [t.state for t in campaign.trials[2:]] == ["failed", "pending", "complete"]
    path.write_text("trial,yield,cost\n3,1,1\n33,1,1\n")
    with pytest.raises(ValueError, match="row 3: there is no trial '33'"):
        import_csv(campaign, path)
    path.write_text("trial,T,minutes,yield,cost\n3,50,2,1,1\n")
    with pytest.raises(ValueError, match="no column for the knobs"):
        import_csv(campaign, path)


def test_a_lone_trial_that_went_elsewhere_is_still_told(path):
    optimizer = qb.Optimizer({"a": (0, 1)}, x0={"a": 0}, move_cost="observed")
    trial = optimizer.ask()
    export_csv(optimizer, path)
    edit(path, {0: {"value": 2, "a": 0.9, "cost": 0.5, "state": "complete"}})
    import_csv(optimizer, path)
    assert (len(optimizer.trials), trial.x, trial.value, trial.cost) == (1, {"a": 0.9}, 2, 0.5)


def test_another_campaigns_export_is_added_once_and_tells_nothing(campaign, path):
    other = qb.Optimizer(SPACE, seed=1, **GOALS)
    for number in range(5):
        other.tell(other.ask(), {"yield": number, "cost": 1})
    export_csv(other, path)
    for _ in range(2):
        with pytest.warns(UserWarning, match="added as new"):
            import_csv(campaign, path)
        assert [t.value for t in campaign.trials[2:]] == [None] * 3 + [0, 1, 2, 3, 4]


def test_a_twin_with_the_same_seed_is_another_campaign(path):
    twins = [qb.Optimizer(SPACE, seed=0) for _ in range(2)]
    for number, twin in enumerate(twins):
        twin.tell(twin.ask(), number, time=number)
    export_csv(twins[1], path)
    import_csv(twins[0], path)
    assert [trial.value for trial in twins[0].trials] == [0, 1]


def test_results_for_the_wrong_campaign_are_not_lost_in_silence(campaign, path):
    edit(path, {2: {"yield": 1, "cost": 1}})
    with pytest.warns(UserWarning, match="results in row 4 were passed over.*tell them"):
        import_csv(qb.Optimizer(SPACE, **GOALS), path)


def test_a_sheet_outlives_a_widened_range_and_a_new_knob(campaign, path):
    campaign.change(SPACE | {"temp": (0, 150), "stir": (0, 9)}, fill={"stir": 3})
    edit(path, {2: {"yield": 1, "cost": 1}})
    assert import_csv(campaign, path).told == 1
    assert campaign.trials[2].x["stir"] == 3


def test_an_export_carries_all_that_a_trial_has(path):
    optimizer = qb.Optimizer(SPACE, seed=0, **GOALS)
    told = {"yield": 0.1 + 0.2, "cost": 3, "value": 1, "temp": 2, "sd_x": -math.inf, "id": 4}
    sd = {"yield": 0.5, "temp": 1e-7}
    optimizer.tell(
        optimizer.ask(), told, sd=sd, note="=1+1\r\n_x000D_\x07", time=1766666666.1234567
    )
    optimizer.tell(optimizer.ask(), {"yield": None, "cost": 1}, constraints={"c": math.inf})
    optimizer.tell(optimizer.ask(), {"yield": math.nan, "cost": 99}, reason="@trip", time=-0.25)
    optimizer.tell(optimizer.ask(), {"yield": 9, "cost": 1}, constraints={"c": -math.inf})
    optimizer.discard(3, note="wrong sample")
    optimizer.tell(optimizer.ask(), None, time=1e15)
    optimizer.discard(4)
    export_csv(optimizer, path)
    twin = qb.Optimizer(SPACE, storage=path.with_name("twin.db"), **GOALS)
    with warnings.catch_warnings(action="ignore"):  # no row is known to be feasible
        assert import_csv(twin, path).discarded == 2
    assert twin.trials == optimizer.trials == qb.Optimizer.load(path.with_name("twin.db")).trials
    assert [trial.time for trial in twin.trials] == [trial.time for trial in optimizer.trials]
    assert import_csv(optimizer, path).unchanged == 5
    for each in (twin, optimizer):
        each.amend(3)
    assert twin.trials == optimizer.trials and twin.best().value == 9


NAMES = st.sampled_from([
    "value", "cost", "time", "note", "reason", "trial", "state", "id", "sd", "a", "A", "a_sd",
    "sd_a", "reading_a", "constraint_a", "params_a", "move_cost", "trial_time", "status", "date",
    "run", "b(c)", "b", "=a",
])  # fmt: skip


@given(names=st.lists(NAMES, min_size=3, max_size=8, unique=True), shared=st.booleans())
def test_no_name_is_taken_for_another(tmp_path_factory, names, shared):
    path = tmp_path_factory.mktemp("export") / "a.csv"
    knob, objective, limited, *others = names
    readings = [objective, limited, *others, *[knob] * shared]
    options = {"objectives": {objective: "minimize"}, "limits": {limited: (0, None)}}
    optimizer, twin = (qb.Optimizer({knob: (0, 1)}, **options) for _ in range(2))
    optimizer.observe(
        [{knob: 0.5}],
        {name: [place + 1] for place, name in enumerate(readings)},
        sd={name: place + 0.5 for place, name in enumerate(readings)},
        constraints={name: [-place] for place, name in enumerate(names[1::2])},
        note="text",
    )
    export_csv(optimizer, path)
    import_csv(twin, path)
    assert twin.trials == optimizer.trials
    assert import_csv(optimizer, path).unchanged == 1
