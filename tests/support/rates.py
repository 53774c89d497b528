"""Tests of what holds on most seeds, and not on all."""

import functools
import inspect
import itertools
import math

import pytest

OPTIONS = {"first_seed": 0, "measure_rates": 0}  # conftest.py sets them from the command line
FALSE_ALARM, MISSED_FAULT = 1e-3, 0.12


def seeds(count=None):
    """So many seeds, or endless ones, from pytest's `--first-seed` on."""
    return itertools.islice(itertools.count(OPTIONS["first_seed"]), count)


def holds(rate, poor=None):
    """Runs a test with one `seed` after another, and passes if it holds in `rate` of the runs.

    This is Wald's sequential test of two binomial rates. Where the true rate is at least `rate`, it
    fails with a chance below FALSE_ALARM. Where it is at most `poor`, it passes with a chance below
    MISSED_FAULT. By default `poor` is a third of `rate`, and then two good runs settle it.
    """
    poor = poor or rate / 3
    evidence = {True: math.log(poor / rate), False: math.log((1 - poor) / (1 - rate))}

    def decorate(test):
        @functools.wraps(test)
        def repeated(**arguments):
            measuring, against, misses = OPTIONS["measure_rates"], 0, {}
            for runs, seed in enumerate(seeds(measuring or None), 1):
                try:
                    test(seed=seed, **arguments)
                except AssertionError as miss:
                    misses[seed] = miss
                against += evidence[seed not in misses]
                tally = f"held in {runs - len(misses)} of {runs} runs, and states {rate:.0%}"
                if not measuring and against <= math.log(MISSED_FAULT):
                    return
                if not measuring and against >= -math.log(FALSE_ALARM):
                    raise AssertionError(f"{tally}; it missed on {[*misses]}") from misses[seed]
            lines = (f"\n  {seed}: {str(miss).splitlines()[0]}" for seed, miss in misses.items())
            print(tally, *lines, sep="")

        signature = inspect.signature(test)
        others = [each for name, each in signature.parameters.items() if name != "seed"]
        repeated.__signature__ = signature.replace(parameters=others)
        return pytest.mark.rate(repeated)

    return decorate


def always(condition):
    """Inside `holds`, for what no run may break."""
    if not condition:
        pytest.fail("this must hold in every run")
