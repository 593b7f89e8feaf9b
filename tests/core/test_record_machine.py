"""Hypothesis makes up records and calls. Two policies take them by different roads, and must agree.

One gets plain dicts, a row at a time. The other gets batches in any form, meets bad calls, and is
saved and loaded along the way.
"""

import copy
import datetime as dt
import io
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from builders import build, saved, unchanged, update_each
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from numpy.testing import assert_allclose, assert_array_equal

import banditcore
from banditcore import Candidates

NUMBERS = st.floats(-1e40, 1e40) | st.integers(-3, 3)
WORDS = st.text(max_size=3)
KINDS = {
    "number": NUMBERS,
    "boolean": st.booleans(),
    "category": WORDS,
    "tags": st.lists(WORDS, max_size=3),
    "vector": st.lists(NUMBERS, min_size=2, max_size=2),
    "date": st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2200, 1, 1)),
    "time": st.times(),
    "duration": st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999)),
    "nested": st.fixed_dictionaries({"number": NUMBERS, "category": WORDS}),
}
# A few values for each of some fields. Records are drawn from these, so that values recur.
POOLS = st.fixed_dictionaries(
    {},
    optional={name: st.lists(st.none() | v, min_size=1, max_size=4) for name, v in KINDS.items()},
)
BAD_FIELDS = st.sampled_from([{"bad": math.inf}, {"bad": 1j}, {"bad": ["a", 1]}, {"bad": 1e60}])
LABELS = st.sampled_from([0, 1, 2, 3, "0", "a"])
MAX_BYTES = 600_000


def as_columns(rows):
    return {name: [row.get(name) for row in rows] for name in {"id"}.union(*rows)}


def with_gaps_as_nan(rows):
    return [{k: np.nan if v is None else v for k, v in reversed(row.items())} for row in rows]


def as_frame(rows):
    return pd.DataFrame(as_columns(rows))


FORMS = st.sampled_from([list, iter, with_gaps_as_nan, as_frame])


class Machine(RuleBasedStateMachine):
    def __init__(self, kind, has_catalogue):
        super().__init__()
        self.kind, self.has_catalogue = kind, has_catalogue

    @initialize(
        pools=POOLS,
        budget=st.sampled_from([8, 21, 64]),
        curved=st.booleans(),
        explore=st.sampled_from([0, 0.3]),
        half_life=st.sampled_from([None, 40, math.inf]),
        head_start=st.sampled_from([0, 250]),
        seed=st.integers(0, 2**32),
    )
    def start(self, pools, budget, curved, explore, half_life, head_start, seed):
        self.pools, self.budget, self.rng = pools, budget, np.random.default_rng(seed)
        options = {"max_features": budget, "curved": curved, "explore": explore}
        if self.kind == "GuardedLinUCB":
            options["half_life"] = half_life
        if self.has_catalogue:
            options["arm_features"] = {arm: self.item() for arm in (0, 1, "a")}
        else:
            options["arms"] = [0, 1, "a"]
        self.plain = build(self.kind, None, **options)
        self.plain.update_many(*self.log(head_start))
        self.policy = copy.deepcopy(self.plain)

    def item(self):
        return {"price": self.rng.normal(), "genre": f"g{self.rng.integers(3)}"}

    def records(self, n):
        return [
            {name: pool[self.rng.integers(len(pool))] for name, pool in self.pools.items()}
            | {"id": f"u{self.rng.integers(10**9)}"}
            for _ in range(n)
        ]

    def log(self, n):
        arms = self.plain.arms
        played = [arms[i] for i in self.rng.integers(len(arms), size=n)]
        return self.records(n), self.rng.normal(size=n), played

    def both(self, method, *args):
        return [getattr(each, method)(*args) for each in (self.policy, self.plain)]

    @rule(pools=POOLS)
    def fields_change(self, pools):
        self.pools = pools

    @rule(
        n=st.sampled_from([1, 3, 9, 40]), form=FORMS | st.just(as_columns), weighted=st.booleans()
    )
    def learn(self, n, form, weighted):
        rows, rewards, arms = self.log(n)
        weights = self.rng.choice([0, 0.5, 2], n) if weighted else None
        rewards[::2], rewards[1::2] = abs(rewards[::2]), -abs(rewards[1::2])  # never looks sorted
        self.policy.update_many(form(rows), rewards, arms, weights=weights)
        update_each(self.plain, rows, rewards, arms, weights)

    @rule(form=FORMS)  # here a dict of columns would be one record
    def ask(self, form):
        rows = self.records(4)
        with unchanged(self.policy):
            assert_array_equal(self.policy.means(form(rows)), self.policy.means(rows))

    @rule(k=st.integers(1, 4), count=st.integers(1, 6))
    def draw_a_slate_of_candidates(self, k, count):
        (record,), arms = self.records(1), self.policy.arms
        offered = [arms[i] for i in self.rng.permutation(len(arms))[:count]]
        with unchanged(self.policy):
            table = self.policy.probabilities(record, Candidates(offered), k=k)
        by_mask = self.policy.probabilities(record, np.array([a in offered for a in arms]), k=k)
        assert_allclose(table.sum(axis=1), 1)
        assert_allclose(by_mask[:, [arms.index(arm) for arm in offered]], table, atol=1e-9)
        slate, chances = self.policy.decide(record, Candidates(offered), k=k)
        assert len(set(slate)) == len(slate) == min(k, len(offered))
        assert_allclose(chances, [table[i, offered.index(arm)] for i, arm in enumerate(slate)])
        assert min(chances) > 0

    @rule(fault=BAD_FIELDS, n=st.sampled_from([1, 30]))
    def meet_a_bad_record(self, fault, n):
        rows, rewards, arms = self.log(n)
        rows[-1] |= fault
        with unchanged(self.policy):
            with pytest.raises((TypeError, ValueError), match="field 'bad'"):
                self.policy.update_many(rows, rewards, arms)
            with pytest.raises((TypeError, ValueError), match="field 'bad'"):
                self.policy.select_many(rows)

    @rule(label=LABELS)
    def add_or_remove_an_arm(self, label):
        if label not in self.plain.arms:
            self.both("add_arm", label, *[self.item()] * self.has_catalogue)
        elif len(self.plain.arms) > 1:
            self.both("remove_arm", label)

    @rule()
    def copy_an_arm(self):
        self.both("copy_arm", self.plain.arms[0], self.plain.arms[-1])

    @precondition(lambda self: self.has_catalogue)
    @rule(fault=BAD_FIELDS)
    def change_an_item(self, fault):
        first, last = self.plain.arms[0], self.plain.arms[-1]
        with unchanged(self.policy), pytest.raises((TypeError, ValueError), match="field 'bad'"):
            self.policy.change_arms({first: self.item(), last: fault})
        self.both("change_arm", last, self.item())

    @rule(factor=st.sampled_from([0.0, 0.5]))
    def forget(self, factor):
        self.both("forget", factor)

    @rule()
    def go_on_from_a_file(self):
        data = saved(self.policy)
        assert len(data) < MAX_BYTES
        loaded, more = banditcore.load(io.BytesIO(data)), self.log(5)
        for each in (loaded, self.policy, self.plain):
            update_each(each, *more)
        assert saved(loaded) == saved(self.policy)
        self.policy = pickle.loads(pickle.dumps(loaded))

    @invariant()
    def the_policies_agree(self):
        assert (self.policy.arms, self.policy.n_updates) == (self.plain.arms, self.plain.n_updates)
        assert set(self.policy.feature_names or ()) == set(self.plain.feature_names or ())
        assert self.policy.coef.shape[1] <= self.budget
        found, expected = self.both("estimate", self.records(2))
        assert np.isfinite(found).all()
        assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "has_catalogue"),
    [("LinUCB", False), ("GuardedLinUCB", False), ("GuardedLinUCB", True)],
)
def test_any_sequence_of_records_and_calls(kind, has_catalogue):
    shorter = settings(max_examples=settings.default.max_examples // 2)
    run_state_machine_as_test(lambda: Machine(kind, has_catalogue), settings=shorter)
