"""Which parameter decides whether an Optuna study uses another, as far as its trials show."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from .._space.axis import make_axis
from .._space.expressions import MAX_NODES
from .._space.knobs import Choice
from ._parameters import Slot

MOST_NUMBERS = 16  # of a numeric knob that may decide, such as a count of layers
Used = Mapping[str, float]  # what one trial ran with, by knob


class _Switch(NamedTuple):
    knob: str
    off: frozenset[float]  # any other value is taken to switch on, until a trial shows otherwise

    def agrees(self, knob: str, used: Used) -> bool:
        return (knob in used) == (self.knob in used and used[self.knob] not in self.off)


class Conditions:
    """It goes by complete trials, since others may have ended before they came to a parameter."""

    def __init__(self, slots: Mapping[str, Slot]) -> None:
        self.slots, self.count = slots, 0  # of the trials that it has seen
        self._deciding = [key for key, slot in slots.items() if _may_decide(slot)]
        self._complete: list[Used] = []
        self._ever_used: dict[str, None] = {}  # a set that keeps its order
        self._switches: dict[str, _Switch | None] = {}  # of the knobs that some trial has lacked

    def note(self, used: Used, is_complete: bool) -> None:
        self.count += 1
        if not (is_complete and all(map(math.isfinite, used.values())) and used):
            return
        self._complete.append(used)
        self._ever_used |= dict.fromkeys(used)
        for knob in self.slots:
            switch = self._switches.get(knob)
            is_first_lack = knob not in used and knob not in self._switches
            if is_first_lack or (switch and not switch.agrees(knob, used)):
                self._switches[knob] = self._switch(knob)

    def when(self) -> dict[str, str]:
        """As the option."""
        texts = {knob: self._text(knob) for knob in self._ever_used if self._switches.get(knob)}
        return {knob: text for knob, text in texts.items() if len(text) < MAX_NODES}

    def _switch(self, knob: str) -> _Switch | None:
        for other in self._deciding:
            off = {used[other] for used in self._complete if other in used and knob not in used}
            switch = _Switch(other, frozenset(off))
            if off and all(switch.agrees(knob, used) for used in self._complete):
                return switch
        return None

    def _text(self, knob: str) -> str:
        """A switch counts only while the switch above it is on."""
        parts, places = [], list(self.slots)
        while switch := self._switches.get(knob):
            parts.append(f"x[{places.index(knob := switch.knob)}] not in {sorted(switch.off)}")
        return " and ".join(parts)


def _may_decide(slot: Slot) -> bool:
    return isinstance(knob := slot.knob(), Choice) or make_axis(knob, "").count <= MOST_NUMBERS
