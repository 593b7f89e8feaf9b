"""Hypothesis drives every public method, good and bad calls mixed, against the reference."""

import copy
import pickle

import numpy as np
import pytest
from builders import (
    SCORING,
    STAGED,
    UNSTAGED,
    assert_estimates,
    assert_explains,
    build_pair,
    log,
    play_against,
    position,
    random_masks,
    rounds,
    teach,
    unchanged,
    update_each,
)
from features import FEATURES
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from numpy.testing import assert_allclose

import banditcore

LABELS = st.sampled_from([0, 1, 2, "0", "a", "b", -5])
N_ROWS = st.sampled_from([1, 2, 9, 70])


def only(kinds):
    return precondition(lambda self: self.kind in kinds)


per_arm = precondition(lambda self: self.plain.arms is not None)


class Machine(RuleBasedStateMachine):
    def __init__(self, kind, path):
        super().__init__()
        self.kind, self.path = kind, path

    @initialize(
        d=st.sampled_from([1, 2, 5, 17, 33]),
        arms=st.none() | st.lists(LABELS, min_size=1, unique=True),
        ridge=st.sampled_from([0.1, 1.0, 5.0]),
        guarded=st.sampled_from([{}, {"ridge": None}, {"ridge": None, "half_life": 30}]),
        fit_intercept=st.booleans(),
        features=st.sampled_from(FEATURES),
        seed=st.integers(0, 2**32),
    )
    def start(self, d, arms, ridge, guarded, fit_intercept, features, seed):
        self.options = {"ridge": ridge, "fit_intercept": fit_intercept}
        if self.kind == "GuardedLinUCB":  # test_guide.py has the intercept that a ridge pins
            self.options |= guarded
            self.options["fit_intercept"] |= arms is not None or not guarded
        self.policy, self.plain = build_pair(self.kind, d, arms=arms, **self.options)
        self.features, self.rng = features, np.random.default_rng(seed)

    def rounds(self, n, masked=False):
        n_arms = len(self.plain.arms or range(self.rng.choice([1, 3, 40])))
        Xs = rounds(self.policy, self.rng, n, n_arms=n_arms, features=self.features)
        return Xs, random_masks(self.rng, n, n_arms) if masked else [None] * n

    def round(self, masked=False):
        (X,), (mask,) = self.rounds(1, masked)
        return X, mask

    def log(self, n):
        return log(self.policy, self.rng, n, features=self.features)

    @rule(n=st.integers(1, 8), masked=st.booleans())
    def select_and_update(self, n, masked):
        Xs, masks = self.rounds(n, masked)
        play_against(self.policy, self.plain, Xs, self.rng, masks)

    @rule(n=N_ROWS)
    def update_many(self, n):
        teach(self.policy, self.plain, self.log(n))

    @rule(n=st.integers(1, 8), masked=st.booleans())
    def select_many(self, n, masked):
        Xs, masks = self.rounds(n, masked)
        choices = self.policy.select_many(Xs, masks if masked else None)
        assert all(map(self.plain.allows, choices, Xs, masks, strict=False))

    @rule(masked=st.booleans())
    def probabilities_and_decide(self, masked):
        X, mask = self.round(masked)
        with unchanged(self.policy):
            chances = self.policy.probabilities(X, mask)
        assert chances.sum() == pytest.approx(1)
        assert chances.min() >= 0
        arm, probability = self.policy.decide(X, mask)
        if self.kind != "LinTS":
            expected = self.plain.probabilities(X, self.plain.on_offer(X, mask))
            assert_allclose(chances, expected, atol=1e-7)
            assert probability == pytest.approx(chances[position(self.policy, arm)])
        assert self.plain.allows(arm, X, mask)

    @only(SCORING)
    @rule(k=st.integers(1, 9), masked=st.booleans())
    def rank(self, k, masked):
        X, mask = self.round(masked)
        order = self.policy.rank(X, k, mask) if masked else self.policy.rank_many([X], k)[0]
        offered = self.plain.on_offer(X, mask)
        assert len(set(order)) == len(order) == min(k, len(offered))
        assert set(order) <= set(self.plain.labels(offered))
        assert self.plain.allows(order[0], X, mask)
        if self.kind != "LinTS":
            scores, indices = self.plain.scores(X), [position(self.policy, arm) for arm in order]
            others = np.sort(scores[offered[offered != indices[0]]])[::-1]
            assert_allclose(scores[indices[1:]], others[: k - 1], atol=1e-7)

    @only(SCORING)
    @rule(k=st.integers(1, 4))
    def slate_of_candidates(self, k):
        X, mask = self.round(masked=True)
        offered = self.rng.permutation(self.plain.on_offer(X, mask))
        labels = self.plain.labels(offered)
        slate, chances = self.policy.decide(X, banditcore.Candidates(labels), k=k)
        assert len(set(slate)) == len(chances) == min(k, len(offered))
        assert set(slate) <= set(labels)
        assert self.plain.allows(slate[0], X, mask)
        if self.kind != "LinTS":
            expected = self.plain.probabilities(X, np.sort(offered))
            assert chances[0] == pytest.approx(expected[position(self.policy, slate[0])], abs=1e-7)

    @only(SCORING)
    @rule()
    def means_and_scores(self):
        X, _ = self.round()
        assert_allclose(self.policy.means(X), self.plain.estimate(X)[0], atol=1e-7)
        scores = self.policy.scores(X)
        if self.kind != "LinTS":
            assert_allclose(scores, self.plain.scores(X), atol=1e-7)

    @only(STAGED)
    @rule(masked=st.booleans())
    def explain(self, masked):
        with unchanged(self.policy):
            assert_explains(self.policy, self.plain, *self.round(masked))

    @only(SCORING)
    @rule(n=N_ROWS, bulk=st.booleans())
    def update_with_weights(self, n, bulk):
        rows, weights = self.log(n), self.rng.choice([0, 0.1, 3], n)
        for learner in (self.policy, self.plain):
            if bulk:
                learner.update_many(*rows, weights=weights)
            else:
                update_each(learner, *rows, weights=weights)

    @only(SCORING)
    @rule(factor=st.sampled_from([0.0, 0.01, 0.9, 1.0]))
    def forget(self, factor):
        self.policy.forget(factor)
        self.plain.forget(factor)

    @only(SCORING)
    @rule(arms=st.lists(LABELS, min_size=1, unique=True), n=N_ROWS)
    def merge(self, arms, n):
        arms = self.plain.arms and arms
        other, plain = build_pair(self.kind, self.policy.n_features, arms=arms, **self.options)
        teach(other, plain, log(other, self.rng, n, features=self.features))
        self.policy.merge(other)
        self.plain.merge(plain)

    @only(UNSTAGED)
    @rule(value=st.sampled_from([0.0, 0.2, 1.0]))
    def set_exploration(self, value):
        name = {"LinGreedy": "epsilon", "SquareCB": "gamma"}.get(self.kind, "alpha")
        setattr(self.policy, name, value)
        setattr(self.plain, name, value)

    def change_arms(self, method, *labels, allowed):
        if allowed:
            getattr(self.policy, method)(*labels)
            getattr(self.plain, method)(*labels)
        else:
            with unchanged(self.policy), pytest.raises((KeyError, ValueError)):
                getattr(self.policy, method)(*labels)

    @per_arm
    @rule(label=LABELS)
    def add_arm(self, label):
        self.change_arms("add_arm", label, allowed=label not in self.plain.arms)

    @precondition(lambda self: len(self.plain.arms or []) > 1)
    @rule(label=LABELS)
    def remove_arm(self, label):
        self.change_arms("remove_arm", label, allowed=label in self.plain.arms)

    @per_arm
    @rule(source=LABELS, to=LABELS)
    def copy_arm(self, source, to):
        self.change_arms("copy_arm", source, to, allowed={source, to} <= {*self.plain.arms})

    @per_arm
    @rule(n=N_ROWS)
    def update_with_an_unknown_arm(self, n):
        X, rewards, played = self.log(n)
        rows = X, rewards, [*played[:-1], "gone"]
        with unchanged(self.policy), pytest.raises(KeyError):
            self.policy.update_many(*rows)
        self.policy.update_many(*rows, unknown="skip")
        self.plain.update_many(*rows)

    @rule(n=N_ROWS, bad=st.sampled_from([np.nan, np.inf, 1e60]), part=st.integers(0, 1))
    def bad_numbers(self, n, bad, part):
        rows, (Xs, _) = self.log(n), self.rounds(n)
        for array in (rows[part], Xs):
            array.flat[self.rng.integers(array.size)] = bad
        with unchanged(self.policy):
            for call in (
                lambda: self.policy.update_many(*rows),
                lambda: self.policy.select_many(Xs),
            ):
                with pytest.raises(ValueError, match=r"row|round"):
                    call()

    @rule()
    def reset(self):
        self.policy.reset()
        self.plain.reset()

    @rule(way=st.sampled_from(["file", "pickle", "deepcopy"]))
    def go_on_with_a_copy(self, way):
        if way == "file":
            self.policy.save(self.path)
            self.policy = banditcore.load(self.path)
        elif way == "pickle":
            self.policy = pickle.loads(pickle.dumps(self.policy))
        else:
            self.policy = copy.deepcopy(self.policy)

    @invariant()
    def the_models_agree(self):
        assert self.policy.arms == (self.plain.arms and tuple(self.plain.arms))
        if self.kind in SCORING:
            assert_estimates(self.policy, self.plain, self.round()[0], tolerance=1e-7)
        if self.kind in STAGED:
            assert list(self.policy.stage_counts) == self.plain.stage_counts


def test_any_sequence_of_calls(backend, kind, tmp_path):
    run_state_machine_as_test(lambda: Machine(kind, tmp_path / "policy"))
