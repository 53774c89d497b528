"""A folder imports only from the folders before it."""

import ast
import re
from importlib.util import resolve_name

import pytest
from support.pages import ROOT

PYTHON = [
    "_cpu", "_core", "_util", "_numerics", "_space", "_record", "_model", "_propose", "policies",
    "_storage", "_campaign", "tables", "plots", "integrations", "problems", "competitive", "_cli",
]  # fmt: skip
CPP = [
    "base", "features", "posterior", "search", "region", "surrogate", "acquisition", "strategy",
    "answer", "tuner",
]  # fmt: skip
PACKAGE = ROOT / "python" / "quadrabo"
MODULES = [
    path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or path.name[1] != "_"
]  # fmt: skip


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_layers(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for top, layer, *_ in (f"{module}.{alias.name}".split(".") for alias in node.names):
                if top == "quadrabo":  # a public name needs all layers up to the campaign
                    yield layer if layer in PYTHON else "_campaign"


@pytest.mark.parametrize("layer", PYTHON[1:])
def test_python(layer):
    used = {each for path in MODULES if layer_of(path) == layer for each in imported_layers(path)}
    assert used <= set(PYTHON[: PYTHON.index(layer) + 1])


def test_every_module_has_a_layer():
    assert {layer_of(path) for path in MODULES} == set(PYTHON[1:])


@pytest.mark.parametrize("layer", CPP)
def test_cpp(layer):
    text = "".join(path.read_text("utf-8") for path in (ROOT / "cpp/src" / layer).rglob("*.?pp"))
    used = set(re.findall(r'#include "(\w+)/', text)) - {"quadrabo"}
    assert used and used <= set(CPP[: CPP.index(layer) + 1])


def test_front_ends_touch_no_private_member_of_an_optimiser():
    for path in MODULES:
        if PYTHON.index(layer_of(path)) > PYTHON.index("_campaign"):
            assert not re.search(r"optimizer\._|\w\._campaign\b", path.read_text("utf-8")), path
