"""`explore=p` gives that share of every policy's choices to a uniform arm."""

import numpy as np
import pytest
from builders import POLICIES, SCORING, STAGED, build, position, rounds, trained, twins, unchanged
from chance import assert_frequencies, repeated
from numpy.testing import assert_allclose

import banditcore

MASK = np.array([True, False, True, True, False])


@pytest.mark.parametrize("kind", POLICIES)
def test_chances_are_the_rules_mixed_with_uniform_ones(kind, arms, rng):
    policy = trained(kind, 4, arms=arms)
    X = rounds(policy, rng, 1)[0]
    own = policy.probabilities(X, MASK)
    policy.explore = 0.3
    chances = policy.probabilities(X, MASK)
    assert_allclose(chances, 0.7 * own + 0.1 * MASK, atol=1e-12)
    assert_frequencies(policy, policy.select_many(repeated(X, 3000), MASK), chances)
    for _ in range(20):
        arm, chance = policy.decide(X, MASK)
        error = 0.03 if kind == "LinTS" else 1e-12
        assert chance == pytest.approx(chances[position(policy, arm)], abs=error)


def test_lints_reports_just_the_uniform_chance_of_a_hopeless_arm():
    policy = banditcore.LinTS(1, alpha=0.1, explore=0.5, probability_draws=10, seed=0)
    policy.update([1.0], 1.0, weight=100)
    decisions = dict(policy.decide([[1.0], [-1.0]]) for _ in range(50))
    assert decisions == pytest.approx({0: 0.75, 1: 0.25})


@pytest.mark.parametrize("kind", POLICIES)
def test_every_way_to_choose_makes_the_same_draws(kind, arms, rng):
    policy, twin = twins(trained(kind, 4, arms=arms, explore=0.4))
    Xs = rounds(policy, rng, 100)
    assert list(policy.select_many(Xs)) == [twin.select(X) for X in Xs]
    assert [policy.decide(X).arm for X in Xs[:10]] == [twin.select(X) for X in Xs[:10]]
    if kind in SCORING:
        assert policy.rank_many(Xs, 3).tolist() == [list(twin.rank(X, 3)) for X in Xs]


@pytest.mark.parametrize("kind", STAGED)
def test_explain_shows_the_rule(kind, rng):
    exploring, plain = trained(kind, 4, explore=1), trained(kind, 4)
    X = rounds(plain, rng, 1)[0]
    assert [s.step for s in exploring.explain(X)] == [s.step for s in plain.explain(X)] != []


@pytest.mark.parametrize("kind", POLICIES)
def test_it_is_saved(kind, tmp_path):
    policy = build(kind, 1)
    assert policy.explore == 0
    policy.update([1.0], 1.0)
    policy.explore = 1
    policy.save(tmp_path / "policy")
    loaded = banditcore.load(tmp_path / "policy")
    assert loaded.explore == 1
    assert_allclose(loaded.probabilities([[1.0], [-2.0]]), 0.5)


@pytest.mark.parametrize("share", [-0.1, 1.1, np.nan, "0.1", None])
def test_it_is_a_share(share):
    with pytest.raises((TypeError, ValueError), match="explore"):
        build("LinUCB", 1, explore=share)
    policy = build("LinUCB", 1)
    with unchanged(policy), pytest.raises((TypeError, ValueError), match="explore"):
        policy.explore = share


def test_it_outlasts_new_columns():
    policy = banditcore.LinUCB(arms=2, explore=1)
    for i in range(20):
        policy.update({f"field {i}": 1.0}, 1.0, 0)
    assert_allclose(policy.probabilities({"field 0": 1.0}), 0.5)
