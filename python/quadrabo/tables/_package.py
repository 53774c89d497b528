"""What openpyxl does not tell of a workbook that it reads row by row.

An .xlsx file is a zip archive of XML parts (ECMA-376). Names are compared here without their
namespace, which differs between the format's strict and transitional forms.
"""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NamedTuple
from xml.parsers import expat

from .._util.extras import require

if TYPE_CHECKING:
    from zipfile import ZipFile

Attributes = dict[str, str]
_TRUE = ("1", "true")


class Block(NamedTuple):
    """A rectangle of cells, which count from 1."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass
class Layout:
    """Of one worksheet."""

    hidden: set[int] = field(default_factory=set)  # rows, by hand or by a filter
    merged: list[Block] = field(default_factory=list)
    formulas: list[Block] = field(default_factory=list)  # an array formula fills several cells


class Package:
    """`parts` has the part of each sheet by its title, and includes those that hold a chart."""

    def __init__(self, archive: "ZipFile") -> None:
        self._archive = archive
        main = next(part for kind, part in self._links("").values() if kind == "officeDocument")
        links, book = self._links(main), self._elements(main)
        self.parts = {each["name"]: links[each["id"]][1] for tag, each in book if tag == "sheet"}
        # Whether its writer left the formulas to whoever opens it. openpyxl's `calculation` says
        # so of every workbook that lacks the attribute.
        self.uncalculated = any(
            tag == "calcPr" and each.get("fullCalcOnLoad") in _TRUE for tag, each in book
        )

    def layout(self, title: str) -> Layout:
        bounds = require("openpyxl", "xlsx").utils.range_boundaries
        layout, row, cell, after, prefix = Layout(), 0, "", 0, ""

        def start(name: str, given: Attributes) -> None:
            """A row or a cell that does not state its place comes after the last one."""
            nonlocal row, cell, after, prefix
            tag = _local(name)
            if tag == "c":
                cell, after = (given["r"], 0) if "r" in given else (cell, after + 1)
                prefix = name[:-1]
            elif tag == "row":
                row, cell, after = int(float(given.get("r", row + 1))), "", 0
                if given.get("hidden") in _TRUE or given.get("ht") == "0":
                    layout.hidden.add(row)
            elif tag == "f" and given.get("t") == "array" and "ref" in given:
                layout.formulas.append(Block(*bounds(given["ref"])))
            elif tag == "f" and name == f"{prefix}f":  # extensions have an xm:f
                column = (bounds(cell)[0] if cell else 0) + after
                layout.formulas.append(Block(column, row, column, row))
            elif tag == "mergeCell" and None not in (block := bounds(given["ref"])):
                layout.merged.append(Block(*block))

        self._parse(self.parts[title], start)
        return layout

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        return {
            each["Id"]: (
                posixpath.basename(each["Type"]),
                posixpath.normpath(posixpath.join(folder, each["Target"])).lstrip("/"),
            )
            for tag, each in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"))
            if tag == "Relationship"
        }

    def _elements(self, part: str) -> list[tuple[str, Attributes]]:
        found: list[tuple[str, Attributes]] = []

        def start(name: str, given: Attributes) -> None:
            found.append((_local(name), {_local(each): text for each, text in given.items()}))

        self._parse(part, start)
        return found

    def _parse(self, part: str, start: Callable[[str, Attributes], None]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        with self._archive.open(part) as stream:
            parser.ParseFile(stream)


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def blocks_by_row(blocks: list[Block]) -> Iterator[list[Block]]:
    """Without end, for row 1, row 2 and so on, the blocks that reach into it."""
    waiting = sorted(blocks, key=lambda block: -block.top)
    present: list[Block] = []
    for row in count(1):
        present = [block for block in present if block.bottom >= row]
        while waiting and waiting[-1].top <= row:
            present.append(waiting.pop())
        yield present
