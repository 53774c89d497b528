"""Checks of arguments, with messages that name the argument, what came, and what is expected."""

import functools
import math
import operator
import os
import reprlib
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Method = TypeVar("Method", bound=Callable[..., Any])


def refuse(name: str, value: object, expected: str) -> ValueError:
    return ValueError(f"{name} is {reprlib.repr(value)}; expected {expected}")


def integer(name: str, value: Any, least: int = 0, most: int = 2**62) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise refuse(name, value, "a whole number") from None
    if number < least:
        raise refuse(name, value, f"a whole number of {least} or more")
    if number > most:
        raise refuse(name, value, f"at most {most}")
    return number


def number(name: str, value: Any) -> float:
    """Any real number, NaN and infinity included. Text is not a number."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, str | bytes | np.complexfloating):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
    raise refuse(name, value, "a number")


def finite(name: str, value: Any, least: float = -math.inf) -> float:
    result = number(name, value)
    if not (math.isfinite(result) and result >= least):
        bound = f" of {least:g} or more" if least > -math.inf else ""
        raise refuse(name, value, f"a finite number{bound}")
    return result


def positive(name: str, value: Any) -> float:
    result = finite(name, value)
    if result <= 0:
        raise refuse(name, value, "a number above 0")
    return result


def share(name: str, value: Any) -> float:
    if not 0 < (part := number(name, value)) <= 1:
        raise refuse(name, value, "a share above 0 and up to 1, such as 0.95")
    return part


def array(name: str, value: Any) -> Array:
    try:
        if not np.iscomplexobj(value):
            return np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise refuse(name, value, "real numbers, in rows of equal length")


def points(name: str, value: Any, dim: int) -> Array:
    """One point or many, as (n, dim). With one knob, a flat list is many points."""
    result = array(name, value)
    if result.ndim < 2 and (dim == 1 or result.size in (0, dim)):
        return result.reshape(-1, dim)
    if result.ndim != 2 or result.shape[1] != dim:
        raise ValueError(f"{name} has the shape {result.shape}; expected ({dim},) or (n, {dim})")
    return result


def column(name: str, value: Any, count: int, partner: str) -> Array:
    """One number for each of the `count` rows of the argument `partner`."""
    numbers = array(name, value)
    if numbers.size != count or numbers.shape[1:] not in ((), (1,)):
        expected = f"({count},) to match {partner}"
        raise ValueError(f"{name} has the shape {numbers.shape}; expected {expected}")
    return numbers.reshape(-1)


def seed(value: Any) -> int:
    """A 64-bit seed; a fresh one for None."""
    if value is None:
        return int.from_bytes(os.urandom(7))
    return integer("seed", value, most=2**64 - 1)


def threads(value: Any) -> int:
    """The core's form: 0 stands for all available cores."""
    return 0 if value is None else integer("threads", value, 1, 4096)


def text(name: str, value: Any, longest: int) -> str:
    if not isinstance(value, str) or value.encode(errors="ignore").decode() != value:
        raise refuse(name, value, "valid Unicode text")
    if len(value) > longest:
        raise ValueError(f"{name} has {len(value):,} characters; the limit is {longest:,}")
    return str(value)


def closest(word: Any, known: Iterable[Any]) -> str | None:
    """The known name that `word` may be a slip for."""
    import difflib

    names = {name.casefold(): name for name in known if isinstance(name, str)}
    typed = str(word)[:200].casefold()
    found = difflib.get_close_matches(typed, names, 1, 0.7)
    if not found and len(typed) == 3:  # too short for difflib to see two letters that are swapped
        first, second, third = list(typed)
        found = [name for name in (second + first + third, first + third + second) if name in names]
    return names[found[0]] if found else None


def did_you_mean(word: Any, known: Iterable[Any]) -> str:
    """To append to a message. Empty if no name comes close."""
    return f" (did you mean {name!r}?)" if (name := closest(word, known)) else ""


class UnknownOption(ValueError, TypeError):
    """Bad input is a ValueError, and Python makes an unknown keyword a TypeError."""


def known_options(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise UnknownOption(f"there is no option {name!r}{did_you_mean(name, known)}")


def naming_slips(method: Method) -> Method:
    """Makes a mistyped keyword name the nearest one, and keeps the method's signature."""
    code = method.__code__
    known = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    @functools.wraps(method)
    def checked(*arguments: Any, **options: Any) -> Any:
        known_options(options, known)
        return method(*arguments, **options)

    return cast(Method, checked)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Points at the user's own line, however deep in the package it is called."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("quadrabo."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
