import math
import pickle
import threading

import numpy as np
import pytest

optuna = pytest.importorskip("optuna")

from optuna.testing import pytest_samplers as conformance  # noqa: E402

import quadrabo as qb  # noqa: E402
from quadrabo.integrations.optuna import QuadraboSampler  # noqa: E402

CENTRE = np.array([-0.6, -0.2, 0.2, 0.6])


class TestConformance(
    conformance.BasicSamplerTestCase,
    conformance.RelativeSamplerTestCase,
    conformance.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return lambda: QuadraboSampler(seed=0)


def bowl(trial):
    x = np.array([trial.suggest_float(f"x{i}", -1, 1) for i in range(4)])
    return float(np.sum((x - CENTRE) ** 2))


def run(objective, count, seed=0, catch=(), n_jobs=1, **options):
    study = optuna.create_study(sampler=QuadraboSampler(seed=seed), **options)
    study.optimize(objective, count, catch=catch, n_jobs=n_jobs)
    return study


def params(study):
    return [tuple(trial.params.values()) for trial in study.trials]


@pytest.fixture
def optimizers(monkeypatch):
    """Every optimiser that is made during the test."""
    made, init = [], qb.Optimizer.__init__

    def recording(self, *args, **options):
        init(self, *args, **options)
        made.append(self)

    monkeypatch.setattr(qb.Optimizer, "__init__", recording)
    return made


def test_maximises_over_every_kind_of_parameter():
    def objective(trial):
        rate = trial.suggest_float("rate", 1e-5, 1, log=True)
        bias = trial.suggest_float("bias", 0, 1, step=0.05)
        taps = trial.suggest_int("taps", 1, 21, step=2)
        mode = trial.suggest_categorical("mode", [None, math.nan, "b"])
        trial.suggest_int("fixed", 3, 3)
        return (mode == "b") - (math.log10(rate) + 3) ** 2 - 9 * (bias - 0.35) ** 2 - abs(taps - 7)

    assert run(objective, 60, direction="maximize").best_value > 0.95


def test_a_seed_fixes_the_run():
    assert params(run(bowl, 15)) == params(run(bowl, 15)) != params(run(bowl, 15, seed=1))


def test_conditional_parameters_are_optimised():
    def objective(trial):
        if trial.suggest_categorical("branch", ["flat", "bowl"]) == "bowl":
            return bowl(trial)
        return 1 + trial.suggest_float("slope", 0, 1)

    assert np.median([run(objective, 80, seed).best_value for seed in range(5)]) < 0.01


@pytest.mark.parametrize("drift", [3, -3], ids=["falling reports", "rising reports"])
@pytest.mark.parametrize(
    "pruner",
    [
        optuna.pruners.MedianPruner,
        optuna.pruners.SuccessiveHalvingPruner,
        lambda: optuna.pruners.HyperbandPruner(1, 9),
    ],
)
def test_converges_under_pruning(pruner, drift):
    def objective(trial):
        value = bowl(trial)
        for step in range(1, 10):
            trial.report(value + drift * (1 / step - 1 / 9), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    studies = [run(objective, 100, seed, pruner=pruner(), study_name="a") for seed in range(3)]
    assert any(study.get_trials(states=[optuna.trial.TrialState.PRUNED]) for study in studies)
    assert np.median([study.best_value for study in studies]) < 0.03


@pytest.mark.parametrize("error", [RuntimeError, optuna.TrialPruned])
def test_keeps_away_from_trials_that_end_without_a_value(error):
    def objective(trial):
        if trial.suggest_float("x0", -1, 1) > 0:
            raise error
        return bowl(trial)

    study = run(objective, 60, catch=RuntimeError)
    assert sum(trial.value is None for trial in study.trials[30:]) < 8
    assert study.best_value < 0.01


def test_constraints_are_learned():
    def objective(trial):
        value = bowl(trial)
        if trial.number != 20:
            trial.set_constraint("floor", math.inf if trial.number == 0 else -trial.params["x0"])
        return value

    feasible = [trial for trial in run(objective, 60).trials if trial.params["x0"] >= 0]
    assert len(feasible) > 30
    assert min(trial.value for trial in feasible) < 0.36 + 0.04


@pytest.mark.parametrize(
    "report",
    [
        lambda trial, level: level > 0 and trial.set_constraint("floor", 1e6 * level),
        lambda trial, level: level > 0 and trial.set_constraint("floor", 1),
        lambda trial, level: level > 0 and trial.set_constraint("floor", math.inf),
        lambda trial, level: trial.set_constraint("floor", max(level, 0)),
    ],
    ids=["only if broken", "a flag", "an infinite flag", "zero if met"],
)
def test_constraints_that_tell_only_of_violations_do_as_well_as_with_tpe(report):
    def objective(trial):
        value = bowl(trial)
        report(trial, -trial.params["x0"])
        return value

    def median_best(sampler):
        studies = [optuna.create_study(sampler=sampler(seed=seed)) for seed in range(40, 43)]
        for study in studies:
            study.optimize(objective, 60)
        return np.median([study.best_value for study in studies])

    assert 0.36 <= median_best(QuadraboSampler) < median_best(optuna.samplers.TPESampler)


def test_a_flag_that_every_early_trial_raises_is_escaped():
    def objective(trial):
        value = bowl(trial)
        if trial.params["x0"] < 0.5 or trial.params["x1"] < 0.5:
            trial.set_constraint("corner", 1)
        return value

    for seed in range(3):
        assert any(not trial.constraints for trial in run(objective, 60, seed).trials)


def test_more_constraints_than_the_optimiser_takes_all_count():
    def objective(trial):
        x = trial.suggest_float("x", -1, 1)
        for index in range(300):
            trial.set_constraint(f"c{index}", -x if index == 299 else -1)
        return x

    assert 0 <= run(objective, 20).best_value < 0.1


def test_a_501st_parameter_is_drawn_at_random(optimizers):
    def objective(trial):
        return sum(trial.suggest_float(f"x{i}", 0, 1) for i in range(501))

    assert len({trial.params["x500"] for trial in run(objective, 4).trials}) == 4
    assert len(optimizers[-1].trials[0].x) == 500


@pytest.mark.filterwarnings("ignore:Fixed parameter")
@pytest.mark.parametrize("clip", [math.inf, -math.inf, 1e300, 50.0])
@pytest.mark.parametrize("before", [0, 8])
def test_the_study_goes_on_after_an_enqueued_value_out_of_range(clip, before, recwarn):
    def objective(trial):
        return bowl(trial) + 0.1 * np.clip(trial.suggest_float("clip", 0, 1), 0, 1)

    study = run(objective, before)
    study.enqueue_trial({"clip": clip})
    study.optimize(objective, 40)
    assert study.best_value < 0.02
    assert all("Fixed parameter" in str(warning.message) for warning in recwarn)


def test_copies_of_an_unseeded_sampler_draw_their_own_points():
    sampler = QuadraboSampler()
    for _ in range(2):  # before its first use, and after
        studies = [
            optuna.create_study(sampler=pickle.loads(pickle.dumps(sampler))) for _ in range(8)
        ]
        for study in studies:
            study.optimize(bowl, 3)
        assert len({point for study in studies for point in params(study)}) == 24
        optuna.create_study(sampler=sampler).optimize(bowl, 3)


@pytest.mark.parametrize("other", [(100, 1000), (0, 10), (0.5, 0.5)])
def test_a_parameter_with_a_range_for_each_branch_is_modelled(other):
    def objective(trial):
        if trial.suggest_categorical("branch", ["a", "b"]) == "a":
            return 10 * (trial.suggest_float("x", 0, 1) - 0.3) ** 2 + bowl(trial)
        return 0.5 + trial.suggest_float("x", *other) / other[1] + bowl(trial)

    late = [trial.value for seed in range(3) for trial in run(objective, 70, seed).trials[-10:]]
    assert np.median(late) < 0.02


def test_a_range_that_depends_on_another_parameter_is_modelled():
    def objective(trial):
        low = trial.suggest_float("low", 0, 1)
        count = trial.suggest_int("count", 1, 1 + round(100 * low), log=True)
        high = trial.suggest_float("high", low, 2)
        return (low - 0.5) ** 2 + (high - 1.5) ** 2 + math.log(count) / 10

    assert np.median([trial.value for trial in run(objective, 60).trials[-10:]]) < 0.01


def test_the_model_gets_each_trial_once_as_it_really_ran(optimizers):
    study = run(bowl, 12)
    study.enqueue_trial({"x0": 0.125})
    study.enqueue_trial({f"x{i}": 0.25 for i in range(4)})
    study.add_trial(study.trials[3])
    late = study.ask()
    late_value = bowl(late)
    study.optimize(bowl, 5)
    study.tell(late, late_value)
    study.optimize(bowl, 1)

    (optimizer,) = optimizers
    fed = [(tuple(t.x.values()), t.value) for t in optimizer.trials if t.state == "complete"]
    assert sorted(fed) == sorted((tuple(t.params.values()), t.value) for t in study.trials[:-1])


def test_follows_a_new_range():
    study = run(lambda trial: (trial.suggest_float("x", 0, 1) - 7) ** 2, 12)
    study.optimize(lambda trial: (trial.suggest_float("x", 0, 100) - 7) ** 2, 25)
    assert study.best_value < 0.01


def test_what_cannot_be_modelled_is_random_and_a_moving_range_costs_few_rebuilds(optimizers):
    def objective(trial):
        trial.suggest_float("moving", 0, 1 + trial.number)
        trial.suggest_int("seed", 0, 2**62)
        trial.suggest_categorical("word", range(1000))
        return bowl(trial)

    study = run(objective, 50)
    assert study.best_value < 0.01
    assert len(optimizers) <= 5
    assert len({trial.params["seed"] for trial in study.trials}) == 50


def test_trials_that_run_together_get_distinct_points():
    barrier, rounds = threading.Barrier(4, timeout=60), []

    def objective(trial):
        value = bowl(trial)
        rounds.append(tuple(trial.params.values()))
        barrier.wait()
        return value

    assert run(objective, 80, n_jobs=4).best_value < 0.05
    assert all(len(set(rounds[first : first + 4])) == 4 for first in range(0, 80, 4))


def test_a_resumed_study_is_read_and_repeats_no_point(tmp_path, optimizers):
    options = {"storage": f"sqlite:///{tmp_path}/study.db", "study_name": "resumed"}
    run(bowl, 4, **options)
    study = run(bowl, 5, load_if_exists=True, **options)
    assert len(set(params(study))) == 9
    assert [t.value for t in optimizers[-1].trials][:8] == [t.value for t in study.trials[:8]]


def test_a_pickled_study_goes_on():
    study = pickle.loads(pickle.dumps(run(bowl, 25)))
    study.optimize(bowl, 8)
    assert min(trial.value for trial in study.trials[25:]) < 0.01


def test_one_sampler_serves_one_study_after_another():
    study = optuna.create_study(sampler=run(bowl, 30).sampler, direction="maximize")
    study.optimize(lambda trial: -bowl(trial), 30)
    assert study.best_value > -0.01


def test_several_directions_cover_the_front_through_failures_and_a_constraint():
    def objective(trial):
        x = np.array([trial.suggest_float(f"x{i}", 0, 1) for i in range(4)])
        if trial.number == 15:
            raise optuna.TrialPruned
        trial.set_constraint("cap", x[0] - 0.8)
        return x[0], math.nan if trial.number == 20 else x[0] ** 0.5 - np.sum((x[1:] - 0.3) ** 2)

    def area(sampler):
        """Under the front, of which the true one has 0.656."""
        study = optuna.create_study(directions=["minimize", "maximize"], sampler=sampler)
        study.optimize(objective, 50)
        first, second = np.array(sorted(trial.values for trial in study.best_trials)).T
        return np.diff(first, append=1) @ second.clip(0)

    assert area(QuadraboSampler(seed=0)) > max(0.62, area(optuna.samplers.TPESampler(seed=0)))


def test_five_directions_are_refused_before_the_first_measurement():
    with pytest.raises(ValueError, match="5 directions; the limit is 4"):
        run(lambda trial: pytest.fail(str(bowl(trial))), 1, directions=["minimize"] * 5)


def test_added_trials_with_other_choices_count_by_their_values(optimizers):
    study = run(bowl, 0)
    for choices, value in [("ab", "a"), ("cba", "c"), ("ab", "b"), ("cba", "b")]:
        distributions = {"mode": optuna.distributions.CategoricalDistribution(list(choices))}
        study.add_trial(
            optuna.trial.create_trial(params={"mode": value}, distributions=distributions, value=1)
        )
    study.optimize(lambda trial: trial.suggest_categorical("mode", ["a", "b"]) == "a", 3)
    assert list(optimizers[-1].trials[3].x.values()) == [1, 1]


@pytest.mark.parametrize("safe", [False, True])
def test_a_study_with_earlier_trials_goes_on_from_x0_once(safe):
    def objective(trial):
        return sum((trial.suggest_float(name, 0, 10) - 9) ** 2 for name in "pq")

    study, x0 = optuna.create_study(sampler=QuadraboSampler(seed=0)), {"p": 1.0, "q": 2.0}
    study.optimize(objective, n_trials=15)
    study.sampler = QuadraboSampler(seed=0, x0=x0, safe=safe)
    study.optimize(objective, n_trials=3)
    assert study.trials[15].params == x0
    study.sampler = pickle.loads(pickle.dumps(study.sampler))
    study.optimize(objective, n_trials=1)
    assert study.trials[18].params != x0
    if safe:
        assert all(abs(study.trials[16].params[name] - x0[name]) <= 2 for name in x0)
