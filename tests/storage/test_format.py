"""What format 2 holds comes back exactly, and lies where docs/storage.md says."""

import hashlib
import json
import math
import re
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.campaigns import BOX, bowl, run
from support.files import sql

import quadrabo as qb
from quadrabo._space.space import Space
from quadrabo._storage import encoding

PAGE = (Path(__file__).parents[2] / "docs" / "storage.md").read_text()
TEXT = st.text(st.characters(codec="utf-8"), max_size=5) | st.sampled_from(["1e3", "a\0b", "type"])
NAMES = TEXT.filter(lambda name: name.strip() and name != "note")


@given(
    st.lists(
        st.tuples(
            st.dictionaries(NAMES, st.floats(), max_size=3),
            TEXT,
            TEXT,
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_readings_and_words_come_back(tmp_path_factory, reports):
    path = tmp_path_factory.mktemp("format") / "run.db"
    optimizer = qb.Optimizer(BOX, storage=path)
    for readings, note, reason, time in reports:
        told = {"note": note, "reason": reason, "time": time}
        optimizer.tell(optimizer.ask(), readings | {"value": 1.0}, **told)
    optimizer.discard(0)
    again = qb.Optimizer.load(path)
    assert again.trials == optimizer.trials
    assert [trial.time for trial in again.trials] == [report[3] for report in reports]
    assert again._campaign.history.events == optimizer._campaign.history.events


@pytest.mark.parametrize("space", [BOX, {"a": (0, 1)}])
def test_options_of_every_plain_shape_need_no_other_format(space):
    options = {
        "safe": True,
        "drift": "time",
        "refit": "background",
        "readings": ["b", "a"],
        "targets": {"type": 0.3, "size": (0, 2.0)},
        "objectives": {"yield": "maximize", "cost": "minimize"},
        "limits": {"loss": (None, math.inf)},
    }
    encoded = encoding.encode_options(options | {"formula": len}, Space(space))
    stored = json.loads(json.dumps(encoded, allow_nan=False))
    assert stored.pop("formula") == encoding.CODE
    assert repr({name: encoding.decode(data) for name, data in stored.items()}) == repr(options)


def test_an_option_of_a_later_release_is_named(tmp_path):
    qb.Optimizer(BOX, storage=(path := tmp_path / "run.db"))
    text = json.dumps({"seed": 1, "telepathy": True})
    update = "UPDATE campaign SET value = ?, checksum = ? WHERE key = 'options'"
    sql(path, update, text, zlib.crc32(text.encode()))
    with pytest.raises(ValueError, match=r"'telepathy'.*newer quadrabo"):
        qb.Optimizer.load(path)


@pytest.fixture
def corrected(tmp_path):
    optimizer = qb.Optimizer(BOX, seed=0, storage=(path := tmp_path / "run.db"))
    run(optimizer, lambda x: 7.0, 2).amend(1, -7.0)
    optimizer.discard(0)
    optimizer.set_position([0, 0, 0])
    optimizer.change([*BOX, qb.Levels([1, 2])], fill=1, noise=0.5)
    run(qb.Optimizer.load(path, budget=9), bowl, 1)
    return path


def test_the_page_names_all_that_a_file_holds(corrected):
    tables = [t for (t,) in sql(corrected, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    names = {column[1] for t in tables for column in sql(corrected, f"PRAGMA table_info({t})")}
    names |= {*tables, *(key for (key,) in sql(corrected, "SELECT key FROM campaign"))}
    for (text,) in sql(corrected, "SELECT event FROM events"):
        names |= {*json.loads(text), json.loads(text)["kind"]}
    assert names <= set(re.findall(r"`(\w+)`", PAGE))
    query = re.search(r"```sql\n(.*?)```", PAGE, re.S)[1]
    assert sql(corrected, query) == [(1, 7.0)]


def test_the_documented_digest(corrected):
    (_, previous), (revision, latest) = sql(corrected, "SELECT * FROM revisions")[-2:]
    ((checksum,),) = sql(corrected, "SELECT checksum FROM trials WHERE revision = ?", revision)
    chained = previous.encode() + checksum.to_bytes(4, "big") + b"{}"
    assert hashlib.sha256(chained).hexdigest()[:32] == latest


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM events WHERE id = 1",
        "UPDATE events SET event = replace(event, '7.0', '8.0')",
        "DELETE FROM revisions",
        "UPDATE trials SET note = 'mine'",
        "UPDATE trials SET time = 0",
        "UPDATE trials SET readings = NULL",
    ],
)
def test_damage_to_what_format_2_adds_is_noticed(corrected, harm):
    sql(corrected, harm)
    with pytest.raises(ValueError, match="damaged"):
        qb.Optimizer.load(corrected)
