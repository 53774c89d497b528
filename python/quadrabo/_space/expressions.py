"""From a rule's text to the operations that the core evaluates. The text is never executed."""

import ast
import warnings
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np

from .. import _core
from .._util import checks
from .space import Space

MAX_LENGTH, MAX_DEPTH, MAX_NODES = 10_000, 100, 5_000
Node = tuple[str, float, int, int]  # as in cpp/src/region/expression.hpp

_ARITHMETIC: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**",
}  # fmt: skip
_ORDER: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: "<", ast.GtE: "<="}
_ALLOWED = "knobs, literals, arithmetic, comparisons, in, and, or, not, abs, min and max"


class Symbols:
    """Gives each value that is no number a code, which is the same for equal values."""

    def __init__(self) -> None:
        self._codes: dict[Any, float] = {}

    def code(self, value: Any) -> float:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float) and abs(value) < _core.first_symbol:
            return float(value)
        key = value if isinstance(value, str) else (type(value), repr(value))
        if key not in self._codes:
            is_false = value is None or (isinstance(value, str | tuple | list) and not value)
            size = _core.first_symbol * (1 + len(self._codes) / 2**40)
            self._codes[key] = -size if is_false else size
        return self._codes[key]


class Expression:
    """`name` says where the user gave the text.

    Attributes:
        nodes: Its operations, the last of which gives the result.
        knobs: The positions of the knobs that it reads.
    """

    def __init__(self, name: str, text: Any, space: Space, symbols: Symbols) -> None:
        self.text = checks.text(name, text, MAX_LENGTH).strip()
        self._name, self._space, self._symbols = name, space, symbols
        self.nodes: list[Node] = []
        self.knobs: set[int] = set()
        self._choices: dict[int, int] = {}  # the nodes that are a Choice, and its position
        self._words: dict[int, Any] = {}  # those that are a literal and no number, and its value
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(
                    f"({self.text}\n)" if "\n" in self.text else self.text, mode="eval"
                )
        except SyntaxError as error:
            hint = "; write == to compare" * (" = " in self.text or "'=='" in error.msg)
            raise self._error(f"it is not a Python expression ({error.msg}){hint}") from None
        except (ValueError, RecursionError, MemoryError):
            raise self._error("it is not a Python expression, or is nested too deeply") from None
        self._add(tree.body, 0)
        if not self.knobs:
            raise self._error("it involves no knob")

    def _error(self, cause: str) -> ValueError:
        shown = self.text if len(self.text) <= 100 else self.text[:97] + "..."
        return ValueError(f"{self._name} is {shown!r}, but {cause}")

    def _node(
        self, operation: str, first: int = 0, second: int | None = None, number: float = 0.0
    ) -> int:
        if len(self.nodes) == MAX_NODES:
            raise self._error(f"it has over {MAX_NODES:,} operations; list candidates instead")
        self.nodes.append((operation, number, first, first if second is None else second))
        return len(self.nodes) - 1

    def _fold(self, operation: str, operands: Iterable[int]) -> int:
        result, *others = operands
        for other in others:
            result = self._node(operation, result, other)
        return result

    def _constant(self, value: Any) -> int:
        if isinstance(value, int | float) and not abs(value) < _core.first_symbol:
            raise self._error("one of its numbers is too large")
        index = self._node("constant", number=self._symbols.code(value))
        if not isinstance(value, int | float):
            self._words[index] = value
        return index

    def _knob(self, key: Any) -> int:
        space = self._space
        if space.named and type(key) is int and -space.dim <= key < space.dim:
            key = space.keys[key]
        elif not space.named and type(key) is int and key < 0:
            key += space.dim
        try:
            position = space.position(key)
        except ValueError as error:
            is_value = any(axis.offers(key) for axis in space.axes)
            raise self._error(
                f"{error}" + f"; as a value, write it as {key!r}" * is_value
            ) from None
        self.knobs.add(position)
        index = self._node("knob", position, 0)
        if space.is_choice[position]:
            self._choices[index] = position
        return index

    def _number(self, index: int) -> int:
        """The same node, unless it can never be a number."""
        if index in self._words:
            raise self._error(f"{self._words[index]!r} is no number, so only ==, != and in suit it")
        if index in self._choices:
            axis = self._space.axes[self._choices[index]]
            if all(abs(self._symbols.code(each)) >= _core.first_symbol for each in axis.choices):
                raise self._error(f"{axis.label} is no number, so only ==, != and in suit it")
        return index

    def _equal(self, first: int, second: int) -> int:
        for knob, word in (first, second), (second, first):
            if word in self._words and self.nodes[knob][0] == "knob":
                axis, value = self._space.axes[self.nodes[knob][2]], self._words[word]
                if axis.find(value) is None:
                    hint = checks.did_you_mean(
                        value, [c for c in axis.choices if isinstance(c, str)]
                    )
                    raise self._error(f"{axis.label} never has the value {value!r}{hint}")
        return self._node("==", first, second)

    def _compare(self, node: ast.Compare, depth: int) -> int:
        left, results = self._add(node.left, depth), []
        for place, (operator, other) in enumerate(zip(node.ops, node.comparators, strict=True), 1):
            if isinstance(operator, ast.In | ast.NotIn):
                if not isinstance(other, ast.Tuple | ast.List | ast.Set) or place < len(node.ops):
                    raise self._error("in needs a list of values after it, as in n in (1, 2, 4)")
                items = [self._equal(left, self._add(item, depth)) for item in other.elts]
                result = self._fold(
                    "or", items or [self._node("<", self._node("==", left), self._constant(0))]
                )
            elif isinstance(operator, ast.Eq | ast.NotEq):
                result = self._equal(left, left := self._add(other, depth))
            elif type(operator) in _ORDER:
                sides = [self._number(left), self._number(left := self._add(other, depth))]
                sides = sides[::-1] if isinstance(operator, ast.Gt | ast.GtE) else sides
                result = self._node(_ORDER[type(operator)], sides[0], sides[1])
            else:
                raise self._error("it uses is; write == or != instead")
            is_negated = isinstance(operator, ast.NotEq | ast.NotIn)
            results.append(self._node("not", result) if is_negated else result)
        return self._fold("and", results)

    def _call(self, name: str, arguments: list[ast.expr], depth: int) -> int:
        if name != "abs" and len(arguments) == 1 and isinstance(arguments[0], ast.Tuple | ast.List):
            arguments = arguments[0].elts
        if len(arguments) != 1 if name == "abs" else len(arguments) < 2:
            raise self._error(f"{name} takes {'one number' if name == 'abs' else 'two or more'}")
        numbers = [self._number(self._add(argument, depth)) for argument in arguments]
        return self._node(name, numbers[0]) if name == "abs" else self._fold(name, numbers)

    def _add(self, node: ast.expr, depth: int) -> int:
        """Appends the operations of a part of the text, and returns the last."""
        if (depth := depth + 1) > MAX_DEPTH:
            raise self._error(f"it is nested over {MAX_DEPTH} deep")
        match node:
            case ast.Constant(value=None | int() | float() | str() as value):
                return self._constant(value)
            case ast.Name(id=name):
                known = (
                    k
                    for k in self._space.keys
                    if self._space.named and normalize("NFKC", k) == name
                )
                return self._knob(name if name in self._space.keys else next(known, name))
            case ast.Subscript(ast.Name("x"), ast.Constant(int() | str() as key)):
                return self._knob(key)
            case ast.Subscript(ast.Name("x"), ast.UnaryOp(ast.USub(), ast.Constant(int() as key))):
                return self._knob(-key)
            case ast.BoolOp(operator, values):
                name = "and" if isinstance(operator, ast.And) else "or"
                return self._fold(name, [self._add(value, depth) for value in values])
            case ast.UnaryOp(ast.Not(), operand):
                return self._node("not", self._add(operand, depth))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                factor = self._constant(-1 if isinstance(sign, ast.USub) else 1)
                return self._node("*", factor, self._number(self._add(operand, depth)))
            case ast.BinOp(op=operator) if type(operator) in _ARITHMETIC:
                terms: list[tuple[str, ast.expr]] = []  # a long sum nests to the left
                while isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
                    terms.append((_ARITHMETIC[type(node.op)], node.right))
                    node = node.left
                result = self._number(self._add(node, depth))
                for name, term in reversed(terms):
                    result = self._node(name, result, self._number(self._add(term, depth)))
                return result
            case ast.Compare():
                return self._compare(node, depth)
            case ast.Call(ast.Name("abs" | "min" | "max" as name), arguments, []):
                return self._call(name, arguments, depth)
        part = (ast.get_source_segment(self.text, node) if "\n" not in self.text else None) or type(
            node
        ).__name__
        raise self._error(f"{part[:60]!r} is not allowed; a rule may use {_ALLOWED}")
