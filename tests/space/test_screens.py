"""Spaces in which every knob is discrete: when a setting is measured again."""

import itertools

import numpy as np
from support.rates import holds

import quadrabo as qb


def screen(levels, seed):
    """Main effects, and an effect for each combination of the first three knobs."""
    rng = np.random.default_rng(seed)
    mains = sum(np.ix_(*(rng.standard_normal(count) for count in levels)))
    table = mains + rng.standard_normal(levels[:3])[..., None]
    return {f"k{i}": qb.Choice(list(range(count))) for i, count in enumerate(levels)}, table


def tried(space, measure, steps, **options):
    optimizer, settings = qb.Optimizer(space, **options), []
    for _ in range(steps):
        trial = optimizer.ask()
        settings.append(tuple(trial.x.values()))
        optimizer.tell(trial, measure(settings[-1]))
    return settings


@holds(0.8)
def test_a_large_screen_without_noise_is_spent_on_new_settings(seed):
    space, table = screen((6, 5, 4, 4), seed)
    assert len(set(tried(space, table.__getitem__, 50, seed=seed))) >= 47


@holds(0.8)
def test_much_noise_makes_the_best_settings_worth_a_repeat(seed):
    rng = np.random.default_rng(seed)
    space = {"a": qb.Choice(list(range(6))), "b": qb.Choice(list(range(6)))}
    settings = tried(space, lambda s: 2 * sum(s) + rng.standard_normal(), 30, noise=1.0, seed=seed)
    assert settings.count((0, 0)) >= 3


def test_a_setting_that_always_fails_is_given_up():
    space = {"a": qb.Integer(0, 7), "b": qb.Integer(0, 7)}
    settings = tried(space, lambda s: sum(s) if any(s) else None, 40, seed=0)
    assert settings.count((0, 0)) <= 2


def test_the_model_goes_on_learning_combinations_past_a_few_hundred_rows(rng):
    levels = (8, 8, 8, 2)
    space, table = screen(levels, 0)
    settings = rng.permutation(list(itertools.product(*map(range, levels))))
    settings = settings[np.argsort(settings[:, -1], kind="stable")]  # each held row keeps its twin
    named = [dict(zip(space, setting.tolist(), strict=True)) for setting in settings]
    values = table[tuple(settings.T)]
    optimizer = qb.Optimizer(space, seed=0)
    optimizer.observe(named[100:], values[100:])
    errors = np.abs(optimizer.predict(named[:100])[0] - values[:100])
    assert np.sum(errors > 0.05) <= 2  # a twin three sds from what the rest predict is an outlier
