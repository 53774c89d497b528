"""Lists what a program can rely on: public names, their arguments, and the command's flags."""

import contextlib
import dataclasses
import importlib
import inspect
import io
import re

import quadrabo as qb
from quadrabo._cli import main

MODULES = ["", ".policies", ".problems", ".tables", ".plots", ".competitive"]
ADAPTERS = [f".integrations.{name}" for name in ("optuna", "gest", "scipy", "sklearn", "xopt")]


def arguments(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def members(name, kind):
    """By dotted name: the arguments of a method, and None for an attribute."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else []
    found = {f"{name}.{field.name}": None for field in fields if field.name[0] != "_"}
    for base in kind.__mro__[::-1]:
        for member, item in vars(base).items() if base.__module__.startswith("quadrabo") else ():
            if member[0] != "_" or member in ("__call__", "__enter__", "__len__", "__getitem__"):
                called = inspect.isfunction(item) or isinstance(item, classmethod)
                found[f"{name}.{member}"] = arguments(getattr(kind, member)) if called else None
    return found


def names(modules):
    found = {}
    for module in (importlib.import_module(f"quadrabo{name}") for name in modules):
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            is_error = isinstance(item, type) and issubclass(item, Exception)
            found[path] = arguments(item) if callable(item) and not is_error else None
            if isinstance(item, type):
                found |= members(path, item)
    return found


def returned():
    """The members of the classes that calls return, whether or not those are exported."""
    optimizer = qb.Optimizer([(0, 1)], seed=0)
    optimizer.observe([0.2, 0.7], [1, 2])
    path = qb.Posterior(qb.FourierFeatures(qb.SquaredExponential(), 1), 1).sample(0)
    items = optimizer.recommend(), optimizer.summary(), optimizer.effect(0), path, path.minimize()
    return {k: v for item in items for k, v in members(type(item).__name__, type(item)).items()}


def flags(command):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", printed.getvalue())))


def breaks(old, new):
    """Yields each way in which a call that worked with `old` could fail with `new`."""
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif before is not None:
            yield from (f"{name}: {change}" for change in _changes(before, new[name]))


def _changes(before, after):
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(after)}
    for place, (name, kind, default) in enumerate(before):
        if name not in now:
            yield f"{name} is gone"
        elif kind != "KEYWORD_ONLY" and "VAR" not in kind and now[name][:2] != (place, kind):
            yield f"{name} has moved"
        elif default is not None and now[name][2] != default:
            yield f"the default of {name} has changed"
    known = {name for name, *_ in before}
    for name, kind, default in after:
        if name not in known and default is None and "VAR" not in kind:
            yield f"{name} is new and has no default"
