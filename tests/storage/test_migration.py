"""Files of format 1 are read as they are, and become format 2 with the first write."""

import shutil
from pathlib import Path

import pytest
from released import cases
from support.files import sql

import quadrabo as qb

FOLDER = Path(__file__).parents[1] / "released" / "79e002e" / "campaigns"
OLD_ROWS = (
    "SELECT id, revision, asked, origin, pivot, value, cost, pivot_cost, state, setting, "
    "constraints, checksum FROM trials"
)


def opened(name, folder):
    path = Path(shutil.copy(FOLDER / f"{name}.db", folder))
    return path, qb.Optimizer.load(path, **cases.CODE.get(name, {}))


@pytest.mark.parametrize("name", cases.CASES)
def test_neither_questions_nor_refused_writes_change_a_byte(name, tmp_path):
    path, optimizer = opened(name, tmp_path)
    optimizer.predict(optimizer.best().x), optimizer.summary(), optimizer.position
    qb.Optimizer(cases.CASES[name][0], storage=path, **cases.CASES[name][1] | {"budget": 99})
    for refused in (
        lambda: optimizer.tell(0, 1.0),
        lambda: optimizer.amend(0, sd=-1),
        lambda: optimizer.change(noise=-1),
    ):
        with pytest.raises(ValueError):
            refused()
    assert path.read_bytes() == (FOLDER / f"{name}.db").read_bytes()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", cases.CASES)
def test_the_first_write_migrates_all_and_rewrites_nothing(name, tmp_path):
    path, optimizer = opened(name, tmp_path)
    bystander = qb.Optimizer.load(path, **cases.CODE.get(name, {}))
    rows, trials = sql(path, OLD_ROWS), list(optimizer.trials)
    entries = sql(path, "SELECT * FROM campaign WHERE key != 'revision'")
    optimizer.set_position(optimizer.trials[-1].x)

    assert sql(path, "PRAGMA user_version") == [(2,)] and sql(path, OLD_ROWS) == rows
    assert set(entries) < set(sql(path, "SELECT * FROM campaign"))
    qb.Optimizer([(0, 1)], storage=tmp_path / "new.db")
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(path, schema) == sql(tmp_path / "new.db", schema)
    for other in (bystander, qb.Optimizer.load(path, **cases.CODE.get(name, {}))):
        assert other.trials == trials and str(other.position) == str(optimizer.position)


@pytest.mark.parametrize(
    "write",
    [
        lambda o: o.amend(3, -5.0, sd=0.1, note="the sign"),
        lambda o: o.discard(3),
        lambda o: o.observe([0, 0, 0], {"value": 1, "heat": 2}),
        lambda o: o.change([*cases.BOX, (0, 1)], fill=0.5, kernel=None, groups=None),
    ],
)
def test_any_write_may_be_the_first(write, tmp_path):
    path, optimizer = opened("ucb", tmp_path)
    bystander, before = qb.Optimizer.load(path), list(optimizer.trials)
    write(optimizer)
    assert bystander.trials == qb.Optimizer.load(path).trials == optimizer.trials != before
    assert [t.value for t in optimizer.trials[4 : len(before)]] == [t.value for t in before[4:]]
