"""A rule's text: it means what it means in Python, and nothing else gets through."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import quadrabo as qb
from quadrabo._space.rules import Rules
from quadrabo._space.space import Space

KNOBS = {"n": qb.Integer(-3, 4), "r": qb.Real(-1, 1, step=0.5), "c": qb.Choice(["a", "", 2, None])}
SPACE = Space(KNOBS)
GRID = np.array([*itertools.product(*SPACE.levels.values())])


def joined(form, *parts):
    return st.builds(form.format, *parts)


def one_of(words):
    return st.sampled_from(words.split(","))


numbers = st.recursive(
    one_of("n,r,x['n'],x[1],0,1,2,3,0.5,True"),
    lambda inner: (
        joined("({} {} {})", inner, one_of("+,-,*,/,//,%"), inner)
        | joined("{}({})", one_of("abs,-,+"), inner)
        | joined("({}) ** {}", inner, one_of("2,3,-1"))
        | joined("{}({}, {})", one_of("min,max"), inner, inner)
        | joined("({} {} {})", inner, one_of("and,or"), inner)
    ),
    max_leaves=5,
)
order = one_of("<,<=,>,>=,==,!=")
rules = st.recursive(
    joined("{} {} {}", numbers, order, numbers)
    | joined("{} {} {} {} {}", numbers, order, numbers, order, numbers)
    | joined("{} {} (0, 1.0, -2)", numbers, one_of("in,not in"))
    | joined("c {} {}", one_of("==,!="), one_of("'a','',2,None,n"))
    | st.sampled_from(["c", "n", "c in ['a', None]", "n in ()"]),
    lambda inner: joined("not ({})", inner) | joined("({} {} {})", inner, one_of("and,or"), inner),
    max_leaves=4,
)


def python_says(code, setting):
    x = SPACE.to_x(setting)
    try:
        return bool(eval(code, {}, x | {"x": x | {1: x["r"]}}))
    except ZeroDivisionError:
        return False


@settings(max_examples=100)
@given(rules)
def test_a_rule_holds_where_python_says_so(text):
    assume(re.search(r"\b[nrcx]\b", text))
    code = compile(text, "rule", "eval")
    kept = Rules(SPACE, [text], None, None).broken(GRID) < 0
    assert kept.tolist() == [python_says(code, setting) for setting in GRID]


TOKENS = [*"nrcx()[]{},.:+-*/%<>=!~@&|'\"\\\n #0", "**", " in ", " not ", " is ", " if ", " else "]
TOKENS += ["\uff4e", "é", "\t", "\r", "n > 0", " and ", "x[", "min(n,", "n in ("]
TOKENS += ["abs", "min", "lambda", "1e999", "9" * 400, "1j", "b''", "f'{n}'", "...", "\0", "\ud800"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TOKENS), max_size=9).map("".join))
def test_any_text_is_a_rule_or_is_refused_by_name(text):
    try:
        Rules(SPACE, [text], None, None).broken(GRID)
    except ValueError as error:
        assert "rules[0]" in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("open('ran', 'w') or n", "is not allowed"),
        ("n.real > 0", "is not allowed"),
        ("n = 1", "write == to compare"),
        ("nn > 0", "there is no knob 'nn'"),
        ("c == a", "as a value, write it as 'a'"),
        ("c == 'b'", "never has the value 'b'"),
        ("n < 'a'", "is no number"),
        ("n in r", "needs a list of values"),
        ("1 < 2", "involves no knob"),
        ("n > 4", "none was found that keeps 'n > 4'"),
        ("n < 9 ** 9 ** 9", "no legal setting"),
        pytest.param("-" * 200 + "n", "nested", id="signs"),
        pytest.param("(" * 2000 + "n" + ")" * 2000, "nested", id="brackets"),
        pytest.param("n + " * 3000 + "n", "10,000", id="length"),
    ],
)
def test_a_bad_rule_is_explained(text, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=re.escape(cause)):
        qb.Optimizer(KNOBS, rules=[text], storage="run.db")
    assert not [*tmp_path.iterdir()]
