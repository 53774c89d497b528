"""The examples in a release's manual still run."""

from pathlib import Path

import pytest
from support.pages import blocks, follow

from quadrabo._cli import main

MANUAL, SECOND_MANUAL = (Path(__file__).parent / name / "manual" for name in ("79e002e", "b72ffb9"))


@pytest.mark.parametrize("page", ["readme", "moves", "numerics", "storage"])
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(MANUAL / f"{page}.txt", "python")
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize(
    ("heading", "result"), [("From the shell", "report.html"), ("From Python", "machine.html")]
)
def test_walkthroughs(heading, result, tmp_path):
    follow(MANUAL / "campaigns.txt", heading, tmp_path)
    assert (tmp_path / result).exists()


@pytest.mark.parametrize(
    "page", ["readme", "first-run", "answer", "live", "moves", "runs", "spaces", "storage"]
)
def test_python_examples_that_build_on_each_other(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(SECOND_MANUAL / f"{page}.txt", "python")), {"__name__": "example"})


@pytest.mark.parametrize("manual", [MANUAL, SECOND_MANUAL])
def test_the_description(manual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("campaign.toml").write_text(*blocks(manual / "cli.txt", "toml"))
    assert main(["init"]) == main(["ask", "--context", "room=20"]) == 0
