"""Mixes all calls with reopening, and compares with what is kept by hand: trials, and options."""

import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import quadrabo as qb
from quadrabo._campaign.view import View

INDEX, UNIT, SLIP = st.integers(0, 99), st.floats(0, 1), st.sampled_from([0, 0, 0, -30, None])
MODES = ["x", "y", "z"]


def readings(x, slip=0):
    value = (x["a"] - 0.6) ** 2 + 0.1 * x["n"] + 0.2 * MODES.index(x["mode"]) + x.get("b", 0)
    return None if slip is None else {"value": value + slip, "loss": x["a"] + 0.1 * x["n"]}


class Campaigns(RuleBasedStateMachine):
    """`facts` has each trial as a plain dict, kept by hand."""

    def __init__(self):
        super().__init__()
        self.folder, self.quiet = (
            tempfile.TemporaryDirectory(),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        )
        self.quiet.__enter__()
        self.path = Path(self.folder.name, "run.db")
        self.space = {"a": (0, 1), "n": qb.Levels([1, 2, 5]), "mode": qb.Choice(MODES)}
        self.limits, self.facts, self.position, self.mover = {"loss": (None, 1.2)}, [], None, None
        self.optimizer = qb.Optimizer(self.space, seed=0, limits=self.limits, storage=self.path)
        self.other, self.refitted = qb.Optimizer.load(self.path), False
        for share in (0.1, 0.4, 0.5, 0.9):
            self.observe(share, int(10 * share), 0)

    def teardown(self):
        self.quiet.__exit__()
        self.folder.cleanup()

    def setting(self, share, index):
        low, high = self.space["a"]
        x = {
            "a": low + share * (high - low),
            "n": [1, 2, 5][index % 3],
            "mode": MODES[index // 3 % 3],
        }
        return x | ({"b": 0.5} if "b" in self.space else {})

    def pick(self, index, *states):
        ids = [
            i for i, fact in enumerate(self.facts) if fact["state"] in states and not fact["gone"]
        ]
        return ids[index % len(ids)] if ids else None

    def add(self, x, told, state):
        self.facts.append(
            {"x": dict(x), "readings": told or {}, "state": state, "gone": False, "sd": {}}
        )

    def moved(self, trial):
        self.add(trial.x, None, "pending")
        self.position, self.mover = dict(trial.x), trial.id

    @rule(count=st.integers(1, 3))
    def ask(self, count):
        for trial in self.optimizer.ask_batch(count):
            assert self.space["a"][0] <= trial.x["a"] <= self.space["a"][1]
            self.moved(trial)

    @rule(share=UNIT, index=INDEX)
    def ask_at(self, share, index):
        self.moved(self.optimizer.ask(at=self.setting(share, index)))

    @rule(slip=SLIP)
    def tell(self, slip):
        """In the order of their ids, unless a later one was observed."""
        if (i := self.pick(0, "pending")) is not None:
            told = readings(self.facts[i]["x"], slip)
            self.optimizer.tell(i, told)
            self.facts[i] |= {"readings": told or {}, "state": "complete" if told else "failed"}
            self.refitted = False

    @rule(share=UNIT, index=INDEX, slip=SLIP)
    def observe(self, share, index, slip):
        told = readings(x := self.setting(share, index), slip)
        self.optimizer.observe([x], [told])
        self.add(x, told, "complete" if told else "failed")
        self.refitted = False

    @rule(index=INDEX, share=st.none() | UNIT, sd=st.sampled_from([0.01, 0.5]))
    def amend(self, index, share, sd):
        if (i := self.pick(index, "complete", "failed")) is None:
            return
        fact = self.facts[i]
        x = fact["x"] if share is None else self.setting(share, index)
        self.optimizer.amend(i, readings(x), x=None if share is None else x, sd=sd)
        fact |= {"x": dict(x), "readings": readings(x), "state": "complete", "sd": {"value": sd}}
        self.position = dict(x) if self.mover == i else self.position
        self.refitted = True

    @rule(index=INDEX)
    def discard_or_bring_back(self, index):
        fact = self.facts[i := index % len(self.facts)]
        self.optimizer.amend(i) if fact["gone"] else self.optimizer.discard(i)
        fact["gone"], self.refitted = not fact["gone"], True

    @rule(share=UNIT, index=INDEX)
    def set_position(self, share, index):
        self.position, self.mover = self.setting(share, index), None
        self.optimizer.set_position(self.position)

    @rule(low=st.sampled_from([-1, 0, 0.25]), high=st.sampled_from([0.75, 1, 2]), turn=INDEX)
    def change_bounds_and_order(self, low, high, turn):
        self.space |= {"a": (low, high), "mode": qb.Choice(np.roll(MODES, turn).tolist())}
        self.optimizer.change(space=self.space)
        self.refitted = True

    @rule(high=st.floats(0.5, 2))
    def change_limit(self, high):
        self.limits = {"loss": (None, high)}
        self.optimizer.change(limits=self.limits)
        self.refitted = True

    @rule(high=st.floats(0.5, 2), share=UNIT, index=INDEX)
    def reopen_with_another_limit(self, high, share, index):
        self.limits = {"loss": (None, high)}
        self.optimizer = qb.Optimizer.load(self.path, limits=self.limits)
        self.observe(share, index, 0)
        self.other = qb.Optimizer.load(self.path)

    @precondition(lambda self: "b" not in self.space)
    @rule()
    def add_knob(self):
        self.space["b"] = (0, 1)
        self.optimizer.change(space=self.space, fill={"b": 0})
        for x in [fact["x"] for fact in self.facts] + [self.position or {}]:
            x["b"] = 0

    @rule(how=st.sampled_from(["load", "pickle", "swap"]))
    def reopen(self, how):
        if how == "swap":
            self.optimizer, self.other = self.other, self.optimizer
        else:
            copied = pickle.loads(pickle.dumps(self.optimizer))
            self.optimizer = qb.Optimizer.load(self.path) if how == "load" else copied

    @invariant()
    def it_shows_the_corrected_data(self):
        shown = [(t.x, t.readings, t.sd, t.state) for t in self.optimizer.trials]
        states = ["discarded" if fact["gone"] else fact["state"] for fact in self.facts]
        assert shown == [
            (f["x"], f["readings"], f["sd"], s) for f, s in zip(self.facts, states, strict=True)
        ]
        assert self.optimizer.position == self.position

    @invariant()
    def it_agrees_with_a_campaign_built_directly(self):
        with self.optimizer._campaign.current() as campaign:
            order = campaign.history.told
        facts = [self.facts[i] for i in order if not self.facts[i]["gone"]]
        direct = qb.Optimizer(self.space, limits=self.limits)
        sds = [fact["sd"].get("value") for fact in facts]
        if facts:
            direct.observe([f["x"] for f in facts], [f["readings"] or None for f in facts], sd=sds)
        assert self.optimizer.result().value == direct.result().value
        if self.refitted:
            probes = [self.setting(share, index) for index, share in enumerate([0.2, 0.5, 0.8])]
            np.testing.assert_array_equal(self.optimizer.predict(probes), direct.predict(probes))


TestCampaigns = Campaigns.TestCase
TestCampaigns.settings = settings(max_examples=20, stateful_step_count=30)


EDITS = st.sampled_from([
    {"max_step": 0.05}, {"max_step": 0.3}, {"max_step": None}, {"budget": 20}, {"budget": 50},
    {"policy": "ucb"}, {"policy": None}, {"drift": "steps"}, {"drift": None},
    {"safe": True}, {"safe": None}, {"x0": 0.25}, {"x0": 0.75, "safe": True}, {"x0": None},
])  # fmt: skip
WHO, NAMES = st.integers(0, 1), ("max_step", "budget", "policy", "drift", "safe", "x0")


def is_sound(options):
    lacks_start = options["safe"] and not options["x0"]
    return not (options["policy"] and options["drift"]) and not lacks_start


class SharedOptions(RuleBasedStateMachine):
    """Two optimisers on one file. Their options and the file's are kept by hand, as dicts."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
        self.quiet.__enter__()
        self.path, self.space = Path(self.folder.name, "run.db"), {"k0": (0, 1)}
        qb.Optimizer(self.space, seed=0, storage=self.path).set_position({"k0": 0.5})
        self.file, self.position = dict.fromkeys(NAMES), {"k0": 0.5}
        self.optimizers, self.own, self.unsaved = {}, {}, {}
        for who in (0, 1):
            self.reopen(who, {})

    def teardown(self):
        self.quiet.__exit__()
        self.folder.cleanup()

    def spelt(self, edit):
        return edit | ({"x0": dict.fromkeys(self.space, edit["x0"])} if edit.get("x0") else {})

    def writes(self, who, call, edit):
        """Whether the call goes through, as it must if the options that result are sound."""
        edits = self.unsaved[who] | edit
        if not (is_sound(self.file | edits) and is_sound(self.own[who] | edit)):
            with pytest.raises(ValueError):
                call()
            return False
        call()
        self.file, self.unsaved[who] = self.file | edits, {}
        self.own[who] |= edit
        self.position = dict(edits.get("x0") or self.position)
        return True

    def reaches(self, who, edit):
        self.unsaved[who] = {n: v for n, v in self.unsaved[who].items() if n not in edit}
        self.own[who] |= edit
        if not is_sound(self.own[who]):
            self.own[who] = self.file | self.unsaved[who]
        if not is_sound(self.own[who]):
            with pytest.raises(ValueError, match="clash"):
                self.optimizers[who].ask()
            self.reopen(who, {})

    @rule(who=WHO, edit=EDITS)
    def reopen(self, who, edit):
        if not is_sound(self.file | (edit := self.spelt(edit))):
            with pytest.raises(ValueError):
                qb.Optimizer.load(self.path, **edit)
            return
        self.optimizers[who], self.own[who] = qb.Optimizer.load(self.path, **edit), self.file | edit
        self.unsaved[who] = {n: v for n, v in edit.items() if v != self.file[n]}

    @rule(who=WHO, edit=EDITS)
    def change(self, who, edit):
        edit = self.spelt(edit)
        if self.writes(who, lambda: self.optimizers[who].change(**edit), edit):
            self.reaches(1 - who, edit)

    @precondition(lambda self: len(self.space) < 3)
    @rule(who=WHO)
    def add_knob(self, who):
        name = f"k{len(self.space)}"
        space, fill = self.space | {name: (0, 1)}, {name: 0.875}
        if self.writes(who, lambda: self.optimizers[who].change(space, fill), {}):
            self.space, self.position = space, self.position | fill
            for options in (self.file, *self.own.values(), *self.unsaved.values()):
                if options.get("x0"):
                    options["x0"] = options["x0"] | fill

    @rule(who=WHO)
    def step(self, who):
        optimizer = self.optimizers[who]
        if self.writes(who, optimizer.ask, {}):
            x = (trial := optimizer.trials[-1]).x
            longest = max(abs(x[name] - self.position[name]) for name in x)
            assert longest <= (self.own[who]["max_step"] or 1)
            optimizer.tell(trial, sum(x.values()))
            self.position = dict(x)

    @rule(who=WHO)
    def copy(self, who):
        self.optimizers[who] = pickle.loads(pickle.dumps(self.optimizers[who]))

    @invariant()
    def each_has_its_options_and_the_file_opens(self):
        pairs = [(self.optimizers[who], self.own[who]) for who in (0, 1)]
        for optimizer, expected in [*pairs, (qb.Optimizer.load(self.path), self.file)]:
            options = View(optimizer).options
            assert {name: getattr(options, name) for name in NAMES} == expected


TestSharedOptions = SharedOptions.TestCase
TestSharedOptions.settings = settings(max_examples=12, stateful_step_count=25)
