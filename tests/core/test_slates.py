"""Slates, and the chance that each slot has of holding each arm."""

import itertools
import math

import numpy as np
import pytest
from builders import SCORING, build, position, rounds, trained, twins, unchanged
from chance import assert_frequencies, repeated
from numpy.testing import assert_allclose, assert_array_equal

from banditcore import LinTS, Slate

EXACT = [kind for kind in SCORING if kind != "LinTS"]
MASK = np.array([True, False, True, True, True])


def by_enumeration(first, scores, explore):
    """Every first arm, followed by every order of the others in which no score rises."""
    n = len(first)
    table = np.zeros((n, n))
    for arm in range(n):
        others = itertools.permutations(set(range(n)) - {arm})
        orders = [order for order in others if (np.diff(scores[list(order)]) <= 1e-12).all()]
        for order in orders:
            table[range(n), [arm, *order]] += first[arm] / len(orders)
    return (1 - explore) * table + explore / n


def assert_slots_fit(policy, slates, table):
    assert all(len(set(slate)) == len(table) for slate in slates)
    for slot, chances in zip(np.transpose(slates), table, strict=True):
        assert_frequencies(policy, slot, chances)


@pytest.mark.parametrize("kind", EXACT)
@pytest.mark.parametrize("explore", [0, 0.3])
@pytest.mark.parametrize("copies", [(1, 1, 1, 1, 1, 1), (3, 2, 1), (1, 4, 1), (6,)], ids=str)
def test_chances_are_those_of_all_the_possible_slates(kind, explore, copies, rng):
    policy = trained(kind, 3, 10)
    X = rng.permutation(np.repeat(rng.normal(size=(len(copies), 3)), copies, axis=0))
    expected = by_enumeration(policy.probabilities(X), policy.scores(X), explore)
    policy.explore = explore
    for k in range(1, 8):
        with unchanged(policy):
            assert_allclose(policy.probabilities(X, k=k), expected[:k], atol=1e-12)
        for _ in range(10):
            slate, chances = policy.decide(X, k=k)
            assert_allclose(chances, expected[range(min(k, 6)), slate], rtol=1e-12)
    assert_slots_fit(policy, policy.rank_many(repeated(X, 2000), 4), expected[:4])


def test_the_guard_moves_the_arms_that_it_overrules():
    """Arms 1 and 2 are wide and look poor, and the guard has no patience."""
    policy = build("GuardedLinUCB", 1, arms=3, patience=0.0)
    policy.update_many(np.ones((52, 1)), [1.0] * 50 + [-9.0] * 2, [0] * 50 + [1, 2])
    first, table = policy.probabilities([1.0]), policy.probabilities([1.0], k=3)
    assert policy.explain([1.0])[-1].step == "force"
    assert_allclose(table, by_enumeration(first, policy.scores([1.0]), 0), atol=1e-15)
    assert table[1, 0] == pytest.approx(1 / 16)
    assert_slots_fit(policy, policy.rank_many(np.ones((3000, 1)), 3), table)


@pytest.mark.parametrize("kind", EXACT)
def test_ties_that_go_to_the_first_arm(kind, rng):
    policy = trained(kind, 3, 10, ties="first")
    X = np.tile(rng.normal(size=(2, 3)), (3, 1))
    table = policy.probabilities(X, k=5)
    assert_allclose(table.sum(axis=1), 1)
    assert_slots_fit(policy, policy.rank_many(repeated(X, 2000), 5), table)


@pytest.mark.parametrize("k", [3, 12, 40])
def test_a_cold_policy_has_the_same_chance_everywhere(k):
    slate, chances = build("LinUCB", 2, arms=40).decide([1, 2], k=k)
    assert len(set(slate)) == k
    assert_allclose(chances, 1 / 40)


def test_decide_draws_the_slate_of_rank(scoring_kind, arms, rng):
    draws = {"probability_draws": 20} if scoring_kind == "LinTS" else {}
    policy, twin = twins(trained(scoring_kind, 3, arms=arms, explore=0.3, **draws))
    for X in rounds(policy, rng, 30):
        slate = policy.decide(X, MASK, k=3)
        assert isinstance(slate, Slate)
        assert_array_equal(slate.arms, twin.rank(X, 3, MASK))
        assert MASK[[position(policy, arm) for arm in slate.arms]].all()
        assert (slate.probabilities >= 0.3 / 4 - 1e-15).all()
        assert (slate.probabilities <= 0.7 + 0.3 / 4 + 1e-15).all()


def test_lints_estimates_each_slot(arms, rng):
    policy = trained("LinTS", 3, 10, arms=arms, explore=0.2, probability_draws=50_000)
    X = rounds(policy, rng, 1)[0]
    with unchanged(policy):
        table = policy.probabilities(X, MASK, k=3)
    slate, chances = policy.decide(X, MASK, k=3)
    assert_allclose(chances, table[range(3), [position(policy, arm) for arm in slate]], atol=1e-4)
    assert_slots_fit(policy, policy.rank_many(repeated(X, 2000), 3, MASK), table)


def test_lints_gives_later_slots_to_arms_that_cannot_be_first():
    policy = LinTS(1, alpha=0.01, seed=0)
    policy.update([1.0], 1.0, weight=100)
    assert_allclose(policy.probabilities([[1], [4], [2], [3]], k=3), np.eye(4)[[1, 3, 2]])


def test_the_inverse_of_an_estimated_chance_is_unbiased():
    policy = LinTS(1, arms=4, explore=0.4, probability_draws=30, seed=0)
    inverses = [1 / policy.decide([x], k=2).probabilities for x in np.linspace(1, 2, 2000)]
    assert_allclose(np.mean(inverses, axis=0), 4, atol=4 * np.std(inverses) / math.sqrt(2000))


@pytest.mark.parametrize("k", [0, -1, 1.5, "2"])
def test_k_is_a_positive_integer(k):
    policy = build("LinUCB", 1, arms=3)
    for ask in (policy.decide, policy.probabilities):
        with unchanged(policy), pytest.raises((TypeError, ValueError), match="k"):
            ask([1.0], k=k)


def test_no_slate_from_no_arms():
    policy = build("LinUCB", 1, arms=3)
    for nothing in (set(), [False] * 3):
        for ask in (policy.decide, policy.probabilities):
            with pytest.raises(ValueError, match="no arm"):
                ask([1.0], nothing, k=2)
