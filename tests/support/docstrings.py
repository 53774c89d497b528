"""Finds the public names and arguments that no docstring explains."""

import dataclasses
import importlib
import inspect
import re

MODULES = ["", ".policies", ".problems", ".tables", ".plots", ".competitive"]
ENTRY = re.compile(r"^    \*{0,2}(\w+): \S", re.M)
FEW = 2  # arguments that a sentence may explain, in place of a list


def public(modules):
    """Yields the dotted name and the object of all that these modules export."""
    for module in (importlib.import_module(f"quadrabo{name}") for name in modules):
        for name in module.__all__:
            if not inspect.ismodule(item := getattr(module, name)):
                yield f"{module.__name__}.{name}", item


def gaps(name, item):
    yield from _own_gaps(name, item)
    own = [base for base in getattr(item, "__mro__", ()) if base.__module__.startswith("quadrabo")]
    for base in own:
        for member, value in vars(base).items():
            is_code = inspect.isfunction(value) or isinstance(value, classmethod | property)
            if is_code and (member[0] != "_" or member == "__call__"):
                if not any(hasattr(other, member) for other in item.__mro__ if other not in own):
                    yield from _own_gaps(f"{name}.{member}", getattr(item, member))
                elif not getattr(item, member).__doc__:  # another library explains the arguments
                    yield f"{name}.{member} has no docstring"


def _own_gaps(name, item):
    text = inspect.cleandoc(item.__doc__ or "")
    if not text or text.startswith(f"{name.rpartition('.')[2]}("):  # as dataclasses make one up
        yield f"{name} has no docstring"
        return
    arguments, explained = _arguments(item), set(ENTRY.findall(text))
    if twin := re.search(r"same arguments as `(\w+)`", text):
        explained |= set(ENTRY.findall(inspect.getdoc(item.__globals__[twin[1]])))
    if len(arguments) <= FEW:
        explained |= set(re.findall(r"`(\w+)`", text))
    yield from (f"{name} does not explain {each}" for each in arguments if each not in explained)


def _arguments(item):
    if isinstance(item, property):
        return []
    if hasattr(item, "model_fields"):  # pydantic's, of which the base class has some too
        names = item.model_fields.keys() - item.__base__.model_fields.keys()
    elif dataclasses.is_dataclass(item):
        names = [field.name for field in dataclasses.fields(item)]
    elif isinstance(item, type) and (issubclass(item, Exception) or item.__name__ == "Path"):
        names = []  # only the library makes these
    else:
        names = inspect.signature(item).parameters
    return [name for name in names if name != "self" and name[0] != "_"]
