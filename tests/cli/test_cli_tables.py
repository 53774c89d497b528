"""The flags of `import` that say what cells and columns mean."""

from pathlib import Path


def test_words_and_columns_to_ignore(cli):
    cli("init", toml="[knobs]\na = [0, 9]\n")
    Path("a.csv").write_text("a,value,vial\n1,<=5,A\n2,,B\n3,-999,C\n4,50%,D\n")
    assert "--words" in cli("import a.csv", 2)
    assert "'zero'" in cli("import a.csv --words x=zero", 2)
    words = "--words <=5=2.5 --words =pending --words=-999=failed --words %=0.01"
    assert cli(f"import a.csv {words} --ignore vial --skip-hidden --json")["skipped"] == 1
    assert not cli.err
    assert [trial["value"] for trial in cli("list --json")] == [2.5, None, 0.5]
