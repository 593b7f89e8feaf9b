"""What GuardedLinUCB's defaults learn, on problems whose answer is known."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from banditcore import GuardedLinUCB


def linear(rng, n, n_arms=5, d=4):
    """Contexts, and each arm's mean reward for them."""
    X = rng.standard_normal((n, d))
    return X, X @ rng.normal(0, 0.4, (d, n_arms)) + rng.normal(0, 0.3, n_arms)


def play(X, means, noise, **options):
    policy, choices = GuardedLinUCB(X.shape[1], arms=means.shape[1], seed=0, **options), []
    for x, rewards in zip(X, means + np.reshape(noise, (-1, 1)), strict=True):
        choices.append(policy.select(x))
        policy.update(x, rewards[choices[-1]], choices[-1])
    return policy, np.array(choices)


def regret(X, means, noise, **options):
    choices = play(X, means, noise, **options)[1]
    return np.sum(means.max(axis=1) - means[np.arange(len(X)), choices])


def logged(rng, n, **sizes):
    """A uniform log, and the true means of its rounds."""
    X, means = linear(rng, n, **sizes)
    arms = rng.integers(means.shape[1], size=n)
    return X, means[np.arange(n), arms] + rng.normal(0, 0.3, n), arms, means


def fitted(X, rewards, arms, n_arms=5, **options):
    policy = GuardedLinUCB(X.shape[1], arms=n_arms, seed=0)
    policy.update_many(X, rewards, arms, **options)
    return policy


def error_of(policy, X, means):
    return np.sqrt(np.mean((policy.means(X) - means) ** 2))


def test_choices_depend_on_neither_the_unit_nor_the_origin_of_a_column(rng):
    X, means = linear(rng, 3000, d=6)
    X[:, 0] = X[:, 0] > 1.5
    noise, scale = rng.normal(0, 0.3, 3000), np.array([1e-4, -1e4, 3, 1e-2, 1e3, 7])
    moved = (X + rng.uniform(-100, 100, 6)) * scale
    assert np.array_equal(play(X, means, noise)[1], play(moved, means, noise)[1])


def test_coefficients_are_in_the_features_own_units(arms, rng):
    X = rng.normal([50, 0, -3], [10, 0.01, 1], (5000, 3))
    policy = GuardedLinUCB(3, arms=arms)
    played = arms and rng.choice(arms[:-1], 5000)
    policy.update_many(X, X @ [0.2, 100, -1] + 7 + rng.normal(0, 0.1, 5000), played)
    assert_allclose(np.atleast_2d(policy.coef)[-1], [0.2, 100, -1], rtol=0.01)
    expected = policy.offset + X[:5] @ policy.coef.T + policy.intercept
    assert_allclose(policy.means(X[:5]), expected)


def test_a_new_arm_starts_like_the_others(rng):
    X, common = rng.standard_normal((3000, 3)), np.array([1.0, -2.0, 0.5])
    arms, own = rng.integers(20, size=3000), rng.normal(0, 0.05, (20, 3))
    policy = fitted(X, 4 + np.sum(X * (common + own[arms]), axis=1), arms, n_arms=20)
    policy.add_arm("new")
    assert_allclose(policy.means(X[:50])[:, -1], 4 + X[:50] @ common, atol=0.15)


def test_a_context_that_says_nothing_is_ignored(rng):
    X, arms = rng.standard_normal((1500, 100)), rng.integers(3, size=1500)
    policy = fitted(X, arms / 2 + rng.standard_normal(1500), arms, n_arms=3)
    # Least squares would be off by sqrt(100 / 400).
    assert error_of(policy, rng.standard_normal((500, 100)), [0, 0.5, 1]) < 0.5 / 2.5


def test_a_better_arm_is_tried_after_rewards_without_noise():
    policy = GuardedLinUCB(1, arms=[3, 4], seed=0)
    for t in range(6000):
        if t == 5000:
            policy.add_arm(5)
        arm = policy.select([1.0])
        policy.update([1.0], arm, arm)
    assert policy.arm_counts[-1] > 900


def test_an_arm_whose_line_runs_below_every_reward_is_tried_where_the_other_fails(rng):
    X = np.zeros((1500, 2))
    X[:, 0] = rng.integers(2, size=1500)
    X[1000::5] = 4, 1
    best = X[:, 0] != 1
    choices = play(X, np.column_stack([~best, best]), 0, half_life=math.inf)[1]
    assert np.sum(choices[1000::5] == 0) < 15


def test_it_forgets_when_the_arms_swap_and_not_before(rng):
    X, means = linear(rng, 12_000)
    noise = rng.normal(0, 0.3, 12_000)
    assert play(X, means, noise)[0].memory == 12_000
    means[6000:] = means[6000:, ::-1]
    assert play(X, means, noise)[0].memory < 7000
    assert regret(X, means, noise) < regret(X, means, noise, half_life=math.inf) / 4


def test_it_leaves_an_arm_that_has_stopped_paying(rng):
    means = np.tile([0.2, 0.4, 0.5, 0.8], (8000, 1))
    means[4000:, 3] = 0
    choices = play(np.ones((8000, 1)), means, rng.normal(0, 0.3, 8000))[1]
    assert np.mean(choices[5000:] == 3) < 0.02


def test_a_half_life_sets_the_memory(rng):
    X, means = linear(rng, 5000)
    policy, _ = play(X, means, rng.normal(0, 0.3, 5000), half_life=200)
    assert policy.memory == pytest.approx(200 / math.log(2), rel=0.2)


@pytest.mark.parametrize(
    "level", [lambda t: 5.0 * (t > 5000), lambda t: 3 * np.sin(t / 800)], ids=["step", "season"]
)
def test_a_level_common_to_all_arms_costs_little(level, rng):
    X, means = linear(rng, 10_000)
    noise = rng.normal(0, 0.3, 10_000)
    assert regret(X, means, noise + level(np.arange(10_000))) < 2 * regret(X, means, noise)


@pytest.mark.parametrize("key", ["reward", "arm", "feature", "arm, then reward"])
@pytest.mark.parametrize("bulk", [False, True])
def test_a_sorted_log_is_learnt_whole(key, bulk, rng):
    X, rewards, arms, means = logged(rng, 10_000)
    keys = {"reward": [rewards], "arm": [arms], "feature": [X[:, 0]]}.get(key, [rewards, arms])
    order, policy = np.lexsort(keys), GuardedLinUCB(4, arms=5)
    for rows in [order] if bulk else order[:, None]:
        policy.update_many(X[rows], rewards[rows], arms[rows])
    assert policy.memory == 10_000
    assert error_of(policy, X, means) < 0.03


def test_batches_with_their_clicks_first_are_no_drift(rng):
    policy = GuardedLinUCB(1, arms=3)
    for _ in range(100):
        arms = rng.integers(3, size=200)
        clicks = rng.random(200) < 0.1 + 0.1 * arms
        order = np.argsort(~clicks, kind="stable")
        policy.update_many(np.ones((200, 1)), clicks[order], arms[order])
    assert policy.memory == 20_000
    assert_allclose(policy.means([1.0]), [0.1, 0.2, 0.3], atol=0.02)


@pytest.mark.parametrize("when", [0, 1, 2, 20, 1000])
@pytest.mark.parametrize("freak", [1e6, -1e6])
@pytest.mark.parametrize("zeros_first", [False, True])
def test_one_freak_reward_changes_little(when, freak, zeros_first, rng):
    X, rewards, arms, means = logged(rng, 4000)
    if zeros_first:
        rewards[:20] = 0
    rewards[when] = freak
    assert error_of(fitted(X, rewards, arms), X, means) < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_large_rewards_that_recur_are_learnt_in_full(seed):
    rng = np.random.default_rng(seed)
    X, arms = rng.standard_normal((10_000, 2)), rng.integers(2, size=10_000)
    rewards = np.where(arms, 100.0 * (rng.random(10_000) < 0.001), rng.random(10_000) < 0.05)
    assert np.sum(rewards == 100) > 1
    fit = fitted(X, rewards, arms, n_arms=2).means(X[arms == 1])[:, 1].mean()
    assert fit == pytest.approx(rewards[arms == 1].mean(), rel=0.1)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_only_the_ratios_of_weights_matter_to_the_fit(unit, rng):
    X, rewards, arms, _ = logged(rng, 1000)
    weights = rng.uniform(0.2, 5, 1000)
    one, other = (fitted(X, rewards, arms, weights=u * weights) for u in (1, unit))
    assert_allclose(one.means(X), other.means(X), atol=1e-6)


def test_shards_of_unlike_rows_merge_into_the_fit_of_all(rng):
    X, rewards, arms, means = logged(rng, 9000)
    merged = GuardedLinUCB(4, arms=5)
    for rows in np.split(np.arange(9000), 3):
        rows = rows[(X[rows, 0] > 0) == (rows[0] > 0)]
        merged.merge(fitted(X[rows], rewards[rows], arms[rows]))
    assert merged.memory == merged.n_updates == merged.stage_counts.sum()
    assert error_of(merged, X, means) < 0.03


@pytest.mark.parametrize("between", ["nothing", "forget", "merge"])
def test_the_guard_frees_a_guide_that_is_trapped(between, rng):
    """Bait of both signs teaches the opposite of the truth, and leaves no direction untried."""
    bait = 0.05 * np.eye(2)[rng.integers(2, size=50_000)] * rng.choice([-1, 1], (50_000, 1))
    rewards = bait @ [-0.5, 0.5] + rng.normal(0, 0.1, 50_000)
    offer, regrets = np.array([[0.0, 0.0], [1.0, 0.0]]), []
    for patience in ({}, {"patience": 1e9}):
        policy, shard = (GuardedLinUCB(2, seed=0, **patience) for _ in range(2))
        (shard if between == "merge" else policy).update_many(bait, rewards)
        policy.merge(shard)
        policy.forget(0.9 if between == "forget" else 1)
        regrets.append(0)
        for noise in rng.normal(0, 0.1, 5000):
            arm = policy.select(offer)
            policy.update(offer[arm], arm / 2 + noise)
            regrets[-1] += (1 - arm) / 2
    assert regrets[0] < 100
    assert regrets[1] > 2000
