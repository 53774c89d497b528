"""Rules, candidates, descriptors and priors from the shell."""

from pathlib import Path

import pytest

import quadrabo as qb

TOML = """
x0 = { ligand = "A", temp = 20, phase = 0 }
max_changes = 2
rules = ["not (ligand == 'B' and temp > 50)"]
when = { phase = "ligand != 'C'" }
candidates = "list.csv"

[knobs]
ligand = { descriptors = "ligands.csv" }
temp = { levels = [20, 40, 60] }
phase = { low = 0, high = 360, periodic = true }
"""
LIST = "Ligand;Temp (°C);phase;note\n" + "".join(
    f"{ligand};{temp};{phase};\n"
    for ligand in "ABC"
    for temp in (20, 40, 60)
    for phase in ("0", "7,5")
)
LIGANDS = "id,ligand,smiles,size,charge\n1,A,CP,1.5,0\n2,B,CCP,2,1\n3,C,CCCP,4,-1\n"
OLD = "temp,ligand,value,state\n20,A,3,done\n40,B,1,done\n60,C,2,done\n"
OLD += "60,Z,0,done\n20,B,9,discarded\n"


@pytest.fixture
def files(cli):
    for name, text in {"list": LIST, "ligands": LIGANDS, "old": OLD}.items():
        Path(f"{name}.csv").write_text(text, "utf-8")
    cli("init", toml=TOML)


def stored():
    return qb.Optimizer.load("campaign.db")._campaign


def test_the_description_gives_them_all(cli, files):
    assert "['id', 'smiles'] are no descriptors" in cli.err
    assert stored().space.axes[0].knob.descriptors.tolist() == [[1.5, 0], [2, 1], [4, -1]]
    assert set(stored().options.candidates["phase"]) == {0, 7.5}
    batch = [trial["x"] for trial in cli("ask -n 3 --same temp --json")]
    assert len({x["temp"] for x in batch}) == 1 and len({str(x) for x in batch}) == 3
    assert "breaks the rule" in cli("ask --at ligand=B temp=60 phase=0", 2)
    assert "give --count too" in cli("ask --same temp", 2)
    assert "did you mean 'temp'" in cli("ask -n 2 --same tmp", 2)


def test_only_a_table_that_differs_is_a_change(cli, files):
    assert cli("change") == "nothing differs\n"
    Path("list.csv").write_text(LIST + "A;20;90;\n", "utf-8")
    Path("ligands.csv").write_text(LIGANDS.replace("1.5", "1.6"))
    assert cli("change").count("(a new table)") == 2
    assert 90 in stored().options.candidates["phase"]
    Path("list.csv").unlink()
    assert cli("change", toml=cli("describe")) == "nothing differs\n"
    cli("set knobs.ligand.values=[C,A] max_changes= 'rules=[\"temp < 60\"]'")
    assert stored().space.axes[0].knob.descriptors.tolist() == [[4, -1], [1.6, 0]]
    assert "no descriptors of 'D'" in cli("set knobs.ligand.values=[A,D]", 2)
    cli("set candidates= when=")
    assert stored().options.candidates is None and "candidates was" in cli("show")


def test_a_prior_is_a_table_or_a_campaign(cli, files):
    cli("import old.csv --fill phase=0 --skip-bad")
    assert "from 2 priors" in cli("init -c new.db --prior old.csv --prior campaign.db")
    assert "row 5, column 'ligand'" in cli.err and "no column for the knobs ['phase']" in cli.err
    assert len(qb.Optimizer.load("new.db").trials) == 0


def test_a_prior_stays_until_it_is_removed(cli, files):
    cli("change --prior old.csv")
    assert stored().options.prior[0]["readings"]["value"].tolist() == [3, 1, 2]
    Path("old.csv").write_text(OLD + "40,A,5,done\n")
    assert cli("change") == cli("change", toml=cli("describe")) == "nothing differs\n"
    assert "(a new table)" in cli("change --prior old.csv")
    assert "own file" in cli("change --prior campaign.db", 2)
    cli("set prior=")
    assert stored().options.prior is None


def test_paths_count_from_the_description(cli, files):
    Path("other").mkdir()
    Path("other/c.toml").write_text(
        'prior = "../old.csv"\n[knobs]\nligand = { values = ["A", "B"], descriptors = [[1], [2]] }'
    )
    assert "from 1 prior" in cli("init other/c.toml -c new.db")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list", "ligand,temp\nA,20\n", "no column for the knobs ['phase']"),
        ("list", "ligand,temp,phase\nA,20,0\nB,,0\n", "row 3 has no value for knob 'temp'"),
        ("list", "ligand,temp,phase\nA,20,0\nD,20,0\n", "row 3, column 'ligand'"),
        ("list", "ligand,temp,phase\n", "no row of settings"),
        ("list", "ligand,temp,phase\nB,60,0\n", "1 break the rules"),
        ("ligands", "name,size\nA,1\n", "one column named 'ligand'"),
        ("ligands", "ligand,size\nA,1\nB,\nC,2\n", "row 3, column 'size'"),
        ("ligands", "ligand,size\nA,1\nA,2\n", "rows 2 and 3 both describe 'A'"),
        ("ligands", "ligand,size\nA,1\nB,2\nTotal,3\n", "row 4 is a 'Total'"),
        ("old", "speed,value\n1,2\n", "for none of the knobs"),
        ("old", "temp,value\n20,failed\n", "no finished row"),
    ],
)
def test_a_bad_table_is_explained(cli, files, name, text, cause):
    Path("ligands.csv").write_text("ligand,size\nA,1\nB,2\nC,3\n")
    Path(f"{name}.csv").write_text(text)
    assert cause in cli("init -c new.db" + " --prior old.csv" * (name == "old"), 2)
    assert not Path("new.db").exists()
