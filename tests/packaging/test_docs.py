"""The manual's examples run as they are written. `make docs` checks its links."""

import ast
import re
import runpy

import pytest
from support import docstrings
from support.pages import ROOT, blocks

import quadrabo as qb


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a page's Python blocks as one program, and returns its variables."""
    monkeypatch.chdir(tmp_path)

    def run(page):
        examples = blocks(page, "python")
        assert examples
        exec("".join(examples), names := {"__name__": "example"})
        return names

    return run


def test_the_readme_tunes_its_machine_within_the_limit(run):
    optimizer = run("README.md")["opt"]
    assert optimizer.recommend().x == pytest.approx({"q1": 0.8, "q2": -0.5}, abs=0.05)
    assert max(trial.readings["loss"] for trial in optimizer.trials) <= 40


def test_the_live_machine_page(run):
    names = run("docs/live.md")
    assert 1.4 < names["limited"]["focus"] < 1.5
    assert names["followed"] == pytest.approx({"focus": 2, "steer": -1}, abs=0.15)


def test_the_live_machine_example_gains_within_its_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials = runpy.run_path(ROOT / "examples" / "live_machine.py")["trials"]
    assert max(trial.readings["loss"] for trial in trials) < 50
    assert trials[-1].readings["energy"] > 1.7 and (tmp_path / "live_machine.png").exists()


def test_the_first_run(run, tmp_path):
    names = run("docs/first-run.md")
    assert names["answer"].x == pytest.approx({"tilt": 1.2, "pan": -0.7}, abs=0.08)
    assert not names["answer"].warnings
    stray = [trial.readings["stray"] for trial in names["optimizer"].trials]
    assert len(stray) == 60 and max(stray) <= 5
    assert names["tomorrow"].recommend().x == pytest.approx(names["answer"].x, abs=0.2)
    assert (tmp_path / "laser.html").stat().st_size > 1000


def test_the_guide_to_priors(run):
    names = run("docs/priors.md")
    for answer in names["answer"], names["simulated"]:
        assert names["beam_size"](answer, [1.0, -0.3, 0.1, 1.2]) < 1.05
    assert names["tuesday"].summary().trust[0] > 0.5


def test_the_screen_on_plates(run):
    names = run("docs/plates.md")
    trials = names["optimizer"].trials
    assert len({(trial.id // 12, trial.x["temp"]) for trial in trials}) == 4
    assert names["react"](names["optimizer"].recommend().x) > 75


@pytest.mark.parametrize(
    "page", ["answer", "moves", "numerics", "report", "rules", "runs", "screens", "spaces"]
)
def test_examples_run_as_written(run, page):
    run(f"docs/{page}.md")


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: (\S+)", (ROOT / "docs" / "api.md").read_text("utf-8"), re.M)
    names = [name for name, _ in docstrings.public(docstrings.MODULES)]
    assert [n for n in names if n not in listed and n.rpartition(".")[0] not in listed] == []


def test_every_page_is_in_the_navigation_and_the_readme():
    nav, readme = ((ROOT / name).read_text("utf-8") for name in ("mkdocs.yml", "README.md"))
    pages = [path.name for path in (ROOT / "docs").glob("*.md")]
    assert [p for p in pages if f": {p}\n" not in nav or f"](docs/{p})" not in readme] == []


def test_the_changelog_starts_with_this_version():
    latest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1]
    assert latest == qb.__version__


def test_the_messages_that_troubleshooting_quotes_are_the_products():
    said = ""
    for path in (ROOT / "python" / "quadrabo").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        said += "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    for path in (ROOT / "cpp" / "src").rglob("*.cpp"):
        said += re.sub(r'"\s+"', "", path.read_text("utf-8"))
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    quoted = re.findall(r"^\| (?:[^|`]*see )?`([^`]+)` \|", page, re.M)
    assert len(quoted) > 10 and [words for words in quoted if words not in said] == []
