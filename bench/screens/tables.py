"""The three full screens of Shields et al. (2021), read from the files that they published."""

import csv
from dataclasses import dataclass
from pathlib import Path

FILES = {
    "Arylation": "direct_arylation_experiment_index.csv",
    "Suzuki": "suzuki_experiment_index.csv",
    "Amination": "aryl_amination_experiment_index.csv",
}
Setting = tuple[str, ...]


@dataclass(frozen=True)
class Screen:
    choices: dict[str, list[str]]  # by knob
    yields: dict[Setting, float]  # in percent; a setting that is missing here fails


def find(folder: Path, name: str) -> Path:
    """The screen's file, in the folder or below it."""
    for path in folder.rglob(FILES[name]):
        return path
    raise SystemExit(f"{folder} holds no {FILES[name]}")


def read(folder: Path, name: str) -> Screen:
    """The first column numbers the rows, and the last is the yield."""
    with find(folder, name).open(newline="") as file:
        header, *rows = csv.reader(file)
    yields = {tuple(row[1:-1]): float(row[-1]) for row in rows}
    columns = zip(header[1:-1], zip(*yields, strict=True), strict=True)
    return Screen({knob: sorted(set(values)) for knob, values in columns}, yields)
