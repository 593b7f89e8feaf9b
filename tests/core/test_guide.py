"""Each mechanism of GuardedLinUCB's guide against the reference, which also shows that it acted."""

import math

import numpy as np
import pytest
from builders import (
    assert_estimates,
    assert_explains,
    assert_free_offset,
    assert_same_model,
    build,
    build_pair,
    log,
    rounds,
    teach,
    trained_pair,
    update_each,
)
from numpy.testing import assert_allclose

pytestmark = pytest.mark.usefixtures("backend")

PRIORS = pytest.mark.parametrize(
    "prior", [{}, {"ridge": 0.5, "fit_intercept": True}], ids=["learnt", "given"]
)


def assert_agree(policy, plain, X):
    assert_estimates(policy, plain, X)
    assert_allclose(policy.scores(X), plain.scores(X), rtol=1e-9, atol=1e-9)
    assert_explains(policy, plain, X)
    assert_allclose(policy.probabilities(X), plain.probabilities(X, plain.on_offer(X, None)))
    assert policy.memory == pytest.approx(plain.memory * plain.next_factor)
    assert list(policy.stage_counts) == plain.stage_counts
    linear = policy.offset + policy.intercept + np.inner(X, policy.coef)
    if plain.ridge or plain.units.scale.all():  # else the coefficients of some columns wait
        assert_allclose(linear, plain.estimate(X)[0], rtol=1e-9, atol=1e-9)


def follow(policy, plain, X, rewards, arms, weights=None, *, every=7):
    """Both learn row by row, and are compared on rows from the same stream."""
    for i, (x, reward) in enumerate(zip(X, rewards, strict=True)):
        for learner in (policy, plain):
            learner.update(x, reward, arms and arms[i], weight=1 if weights is None else weights[i])
        if i < 12 or i % every == 0 or i == len(X) - 1:
            assert_agree(policy, plain, X[i - 5] if arms else X[[i - 5, i - 3, 0]])


def test_columns_that_are_constant_repeated_late_or_moving(arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 7, arms=arms)
    X, rewards, played = log(policy, rng, 400)
    X[:, 0], X[:, 1], X[:150, 3], X[:, 4] = 7.0, X[:, 2], -1.0, X[:, 4] > 0.5
    X[200:, 5] += 3
    X[:, 6] *= np.geomspace(1e-3, 1, 400)
    follow(policy, plain, X, rewards, played)
    assert plain.events["renew units"] > 3


@PRIORS
def test_drift(prior, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms, **prior)
    X, rewards, played = log(policy, rng, 600)
    rewards[300:] *= -1
    follow(policy, plain, X, rewards, played)
    assert plain.events["alarm"] > 0
    assert policy.memory < 450


@PRIORS
def test_a_level_that_moves_under_weights(prior, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms, **prior)
    X, rewards, played = log(policy, rng, 400)
    rewards += 3 * np.sin(np.arange(400) / 40)
    follow(policy, plain, X, rewards, played, rng.choice([0, 0.3, 1, 4], 400))
    assert plain.events["move level"] > 100


@PRIORS
@pytest.mark.parametrize("half_life", [0.5, 40])
def test_a_half_life(half_life, prior, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms, half_life=half_life, **prior)
    follow(policy, plain, *log(policy, rng, 150))
    assert policy.memory == pytest.approx(sum(2 ** (-np.arange(1, 151) / half_life)), rel=0.2)


@pytest.mark.parametrize("freak", [1e4, -1e4])
@pytest.mark.parametrize("when", [0, 1, 2, 40])
def test_a_freak_reward(when, freak, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 3, arms=arms)
    X, rewards, played = log(policy, rng, 80)
    rewards[when] = freak
    teach(policy, plain, (X[:3], rewards[:3], played and played[:3]))
    follow(policy, plain, X[3:], rewards[3:], played and played[3:])
    assert plain.events["shrink" if when < 2 else "withhold"] > 0
    assert abs(policy.coef).max() < 3


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("third", [0.25, 0.75])
def test_only_one_of_the_first_two_rewards_is_a_freak_until_it_recurs(third, sign, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms)
    X, rewards, played = log(policy, rng, 30)
    rewards[[0, 1, 2, 20]] = sign * np.array([100, 0.5, third, 90])
    follow(policy, plain, X, rewards, played)
    assert plain.events["shrink"] == 1
    assert plain.events["release"] > 0


@pytest.mark.parametrize("large", [(50, 45), (50, 5000, 5100), (-50, 60, -40, 70)])
def test_large_rewards_that_recur(large, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms, half_life=100)
    X, rewards, played = log(policy, rng, 150)
    rewards[30::25][: len(large)] = large
    follow(policy, plain, X, rewards, played, rng.choice([0.5, 2], 150))
    assert plain.events["release"] > 0
    assert not any(arm.withheld.any() for arm in plain.trained.values())


def test_arms_that_come_and_go_in_the_middle_of_passes(rng):
    policy, plain = build_pair("GuardedLinUCB", 30, arms=14, half_life=60)
    for label in range(14, 34):
        follow(policy, plain, *log(policy, rng, 6), every=1)
        while not plain.task:
            teach(policy, plain, log(policy, rng, 1))
        gone, source, target = (policy.arms[i] for i in rng.choice(14, 3, replace=False))
        for learner in (policy, plain):
            learner.remove_arm(gone)
            learner.copy_arm(source, target)
            learner.add_arm(label)
    follow(policy, plain, *log(policy, rng, 30))


@pytest.mark.parametrize("by", ["chance", "reward", "size"])
def test_a_long_batch_in_any_order(by, arms, rng):
    policy, plain = trained_pair("GuardedLinUCB", 2, arms=arms)
    X, rewards, played = log(policy, rng, 1200)
    keys = {"chance": np.arange(1200), "reward": rewards, "size": rewards + X[:, 0]}
    order = keys[by].argsort()
    teach(policy, plain, (X[order], rewards[order], arms and [played[i] for i in order]))
    assert_agree(policy, plain, rounds(policy, rng, 1)[0])


@PRIORS
def test_a_batch_in_no_order_equals_a_loop(prior, arms, rng):
    batch, loop = (build("GuardedLinUCB", 4, arms=arms, **prior) for _ in range(2))
    rows, weights = log(batch, rng, 1000), rng.choice([0, 0.5, 2], 1000)
    batch.update_many(*rows, weights=weights)
    update_each(loop, *rows, weights=weights)
    assert_same_model(batch, loop, tolerance=0)


@PRIORS
@pytest.mark.parametrize("factor", [0, 0.01, 0.9])
def test_forget(factor, prior, arms, rng):
    policy, plain = trained_pair("GuardedLinUCB", 3, arms=arms, half_life=200, **prior)
    policy.forget(factor)
    plain.forget(factor)
    assert_agree(policy, plain, rounds(policy, rng, 1)[0])
    follow(policy, plain, *log(policy, rng, 60))


@PRIORS
@pytest.mark.parametrize("sizes", [(0, 80), (80, 0), (1, 80), (80, 1), (60, 90)])
def test_merge_of_shards_with_other_units_levels_and_arms(sizes, prior, arms, rng):
    policy, plain = trained_pair("GuardedLinUCB", 3, sizes[0], arms=arms, **prior)
    other, plain_other = build_pair("GuardedLinUCB", 3, arms=arms and ["z", "c", "a"], **prior)
    X, rewards, played = log(other, rng, sizes[1])
    rewards[50:51] = 100
    teach(other, plain_other, (5 * X + 2, rewards + 1, played))
    policy.merge(other)
    plain.merge(plain_other)
    assert_agree(policy, plain, rounds(policy, rng, 1)[0])
    X, rewards, played = log(policy, rng, 40)
    rewards[20] = 90
    follow(policy, plain, X, rewards, played)


def log_with_no_freak(policy, rng):
    X, rewards, played = log(policy, rng, 200)
    rewards[:3] = -2, 2, 0
    return X, rewards, played


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_under_a_given_ridge_it_is_ridge_regression_with_a_free_offset(fit_intercept, arms, rng):
    options = {"arms": arms, "ridge": 2.0, "fit_intercept": fit_intercept, "half_life": math.inf}
    policy, shard = (build("GuardedLinUCB", 3, **options) for _ in range(2))
    X, rewards, played = log_with_no_freak(policy, rng)
    shard.update_many(X, 40 + rewards, played)
    assert_free_offset(shard, X, 40 + rewards, played, tolerance=0.1)  # as of its last fit
    policy.merge(shard)  # which ends with a fit
    # Without intercepts, the offset comes from a difference of numbers near 1e11.
    assert_free_offset(policy, X, 40 + rewards, played, 1e-10 if fit_intercept else 1e-5)


def test_without_intercepts_a_given_ridge_is_exact_for_the_offset_that_it_has(arms, rng):
    options = {"arms": arms, "ridge": 2.0, "fit_intercept": False}
    policy, plain = build_pair("GuardedLinUCB", 3, half_life=math.inf, **options)
    rows, probe = log_with_no_freak(policy, rng), rounds(policy, rng, 1)[0]
    teach(policy, plain, rows)
    assert_estimates(policy, plain, probe, tolerance=1e-5)
    ridge = build("LinUCB", 3, **options)
    ridge.update_many(rows[0], rows[1] - policy.offset, rows[2])
    mean, width = ridge.estimate(probe)
    assert_allclose(policy.estimate(probe), [policy.offset + mean, width], rtol=0, atol=1e-9)
