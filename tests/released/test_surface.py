"""Programs that were written against a release still find what they call."""

import json
from pathlib import Path

import pytest

from released import surface

RELEASED = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("*/surface.json"))
}


@pytest.mark.parametrize("release", RELEASED)
def test_names_and_arguments_are_kept(release):
    now = surface.names(surface.MODULES) | surface.returned()
    assert list(surface.breaks(RELEASED[release]["names"], now)) == []


@pytest.mark.parametrize("release", RELEASED)
def test_commands_and_flags_are_kept(release):
    for command, flags in RELEASED[release]["flags"].items():
        assert set(flags) <= set(surface.flags(command)), command


@pytest.mark.parametrize(
    "changed",
    [lambda b, a, *, c=1: 0, lambda a, b: 0, lambda a, b, d, *, c=1: 0, lambda a, b, *, c=2: 0],
)
def test_the_comparison_notices_a_break(changed):
    old = {"f": surface.arguments(lambda a, b, *, c=1: 0)}
    assert list(surface.breaks(old, {"f": surface.arguments(changed)}))
    assert not list(surface.breaks(old, {"f": surface.arguments(lambda a, b=0, d=0, *, c=1: 0)}))
