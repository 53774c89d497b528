"""From Xopt's table of evaluated points to results, under a VOCS that may have changed since."""

from collections.abc import Mapping
from typing import Any

from .._space.space import Space
from . import _results, _vocs
from ._results import Result


def relevant(vocs: Any, data: Any) -> Any:
    """A copy of the columns that the models depend on. Others may hold whole images."""
    outputs = [*vocs.objectives, *vocs.constraints]
    names = {*vocs.variables, *outputs, *(n + _results.VARIANCE for n in outputs), *_results.TIMES}
    return data[[name for name in data.columns if name in names]].reset_index(drop=True).copy()


def extends(table: Any, earlier: Any) -> bool:
    """Whether `table` is `earlier`, with at most some rows added."""
    return earlier is None or not len(earlier) or bool(table.iloc[: len(earlier)].equals(earlier))


class Reader:
    """`x0` and each variable's default value stand in where a row has no value for a variable."""

    def __init__(self, vocs: Any, x0: Mapping[str, Any] | None) -> None:
        self._vocs, self._space = vocs, Space(_vocs.knobs(vocs))
        defaults = {name: each.default_value for name, each in vocs.variables.items()}
        known = {name: value for name, value in defaults.items() if value is not None}
        self._defaults = known | dict(x0 or {})

    def x(self, row: Mapping[str, Any], context: Mapping[str, float], label: str) -> dict[str, Any]:
        """Raises if the row has no setting in this space."""
        x = {}
        for name, axis in zip(self._space.keys, self._space.axes, strict=True):
            if not _results.is_missing(row.get(name)):
                x[name] = row[name]
            elif axis.offers(None):
                x[name] = None
            elif name in context or name in self._defaults:
                x[name] = context.get(name, self._defaults.get(name))
        self._space.to_setting(x, label)
        return x

    def results(
        self, rows: list[dict[str, Any]], first: int, context: dict[str, float]
    ) -> tuple[list[Result], list[str]]:
        """Those that can be placed, and why each other cannot. It keeps `context` up to date."""
        results, causes = [], []
        for index, row in enumerate(rows, first):
            label = f"row {index} of the data"
            try:
                x = self.x(row, context, label)
            except ValueError as error:
                causes.append(str(error))
                continue
            context.update({name: x[name] for name in context})
            results.append(_results.parse(self._vocs, row, x, label))
        if not first:
            self._spare_earlier_goals(results)
        return results, causes

    def _spare_earlier_goals(self, results: list[Result]) -> None:
        """Rows from before an objective was first measured have not failed, if they read others."""
        named = {*self._vocs.objectives, *self._vocs.constraints}
        for name in self._vocs.objectives:
            for result in results:
                if not _results.is_missing(result.readings[name]):
                    break
                others = any(each not in named for each in result.readings) or any(
                    not _results.is_missing(result.readings[n]) for n in self._vocs.objectives
                )
                if others and result.reason is None:
                    result.readings[name] = None
