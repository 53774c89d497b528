"""Programs that were written against a release still find what they call."""

import json
from pathlib import Path

import pytest

from released import surface

RELEASED = json.loads((Path(__file__).parent / "79e002e" / "surface.json").read_text())


def test_names_and_arguments_are_kept():
    now = surface.names(surface.MODULES) | surface.returned()
    assert list(surface.breaks(RELEASED["names"], now)) == []


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_commands_and_flags_are_kept(command):
    assert set(RELEASED["flags"][command]) <= set(surface.flags(command))


@pytest.mark.parametrize(
    "changed",
    [lambda b, a, *, c=1: 0, lambda a, b: 0, lambda a, b, d, *, c=1: 0, lambda a, b, *, c=2: 0],
)
def test_the_comparison_notices_a_break(changed):
    old = {"f": surface.arguments(lambda a, b, *, c=1: 0)}
    assert list(surface.breaks(old, {"f": surface.arguments(changed)}))
    assert not list(surface.breaks(old, {"f": surface.arguments(lambda a, b=0, d=0, *, c=1: 0)}))
