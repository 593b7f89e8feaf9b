"""GuardedLinUCB on data of any size: it stays finite, can be saved, and resumes exactly."""

import math
import pickle

import numpy as np
import pytest
from builders import assert_same_future, assert_same_model, build, log, twins
from numpy.testing import assert_allclose

import banditcore

pytestmark = pytest.mark.usefixtures("backend")

SIZES = [1, 1, 1e-300, 1e-120, 1e-40, 1e-9, 1e9, 1e15, 1e48]


def pick(rng, options):
    return options[rng.integers(len(options))]


def odd_numbers(rng, *shape):
    """Their size is one for all, or varies by column, by row or by entry."""
    values = pick(rng, [rng.standard_normal(shape), rng.random(shape) < 0.2, np.ones(shape)])
    sizes = rng.choice(SIZES, pick(rng, [(), shape[1:], (shape[0], 1)[: len(shape)], shape]))
    return values * sizes + pick(rng, [0, 0, pick(rng, SIZES)])


def learn_odd_rows(policy, rng, n):
    X, rewards = odd_numbers(rng, n, policy.n_features), odd_numbers(rng, n)
    weights = pick(rng, [None, None, abs(odd_numbers(rng, n))])
    policy.update_many(X, rewards, policy.arms and rng.choice(policy.arms, n), weights=weights)


def live_an_odd_life(rng):
    d = pick(rng, [1, 2, 3, 9])
    options = {
        "arms": pick(rng, [None, 1, 3, 14]),
        "ridge": pick(rng, [None, None, None, 1.0, 1e-6]),
        "half_life": pick(rng, [None, None, math.inf, 20, 1e-9]),
        "fit_intercept": pick(rng, [None, None, True, False]),
    }
    policy = build("GuardedLinUCB", d, **options)
    for step in range(10):
        shard = build("GuardedLinUCB", d, **options)
        try:
            match rng.integers(6):
                case 0:
                    policy.forget(pick(rng, [0, 1e-300, 1e-9, 0.5]))
                case 1:
                    learn_odd_rows(shard, rng, pick(rng, [0, 1, 3, 50]))
                    shard.forget(pick(rng, [0, 1, 1]))
                    policy.merge(shard, unknown=pick(rng, ["add", "skip"]))
                case 2 if policy.arms:
                    policy.add_arm(100 + step)
                    policy.copy_arm(pick(rng, policy.arms), pick(rng, policy.arms))
                    policy.remove_arm(pick(rng, policy.arms))
                case _:
                    learn_odd_rows(policy, rng, pick(rng, [1, 2, 5, 30, 150]))
        except ValueError as error:
            assert "rescale the features" in str(error)
        policy, X = pickle.loads(pickle.dumps(policy)), odd_numbers(rng, 4, d)
        for method in (policy.estimate, policy.scores, policy.probabilities):
            assert np.isfinite(method(X[0] if policy.arms else X)).all()
        assert np.isfinite(np.append(policy.coef, [policy.offset, policy.memory])).all()


def test_any_state_that_it_reaches_is_finite_and_can_be_saved(effort):
    for seed in range(60 * effort):
        live_an_odd_life(np.random.default_rng(seed))


@pytest.mark.parametrize("ridge", [None, 1.0])
def test_it_resumes_exactly_from_any_row(ridge, rng):
    """With so many arms and columns, a pass takes several rows."""
    policy, resumed = twins(build("GuardedLinUCB", 24, arms=16, ridge=ridge, half_life=50))
    for t in range(130):
        (x,), (reward,), (arm,) = log(policy, rng, 1)
        gone, source, target = (policy.arms[i] for i in rng.choice(16, 3, replace=False))
        for each in (policy, resumed):
            each.update(x + t // 50, reward + 40 * (t % 30 == 29), arm)
            if t % 9 == 8:
                each.remove_arm(gone)
                each.add_arm(100 + t)
                each.copy_arm(source, target)
        resumed = pickle.loads(pickle.dumps(resumed))
    assert_same_future(policy, resumed)


def test_a_bad_row_undoes_the_refits_before_it(arms, rng):
    policy, untouched = twins(build("GuardedLinUCB", 20, arms=arms, half_life=300))
    for n in (3, 40, 1100):
        X, rewards, played = log(policy, rng, n)
        rewards[n // 2] = 1e3
        with pytest.raises(ValueError, match=f"row {n - 1}"):
            policy.update_many(np.vstack([n * X[1:], np.full(20, np.nan)]), rewards, played)
        for each in (policy, untouched):
            each.update_many(X, rewards, played)
    assert_same_future(policy, untouched)


def test_every_back_end_learns_the_same(arms, rng):
    policy = build("GuardedLinUCB", 20, arms=arms)
    with banditcore.use_backend("blas"):
        other = build("GuardedLinUCB", 20, arms=arms)
    X, rewards, played = log(policy, rng, 900)
    rewards[500:] *= -1
    for each in (policy, other):
        each.update_many(X, rewards, played)
    assert_same_model(policy, other)


def test_a_column_that_begins_as_rounding_noise_is_learnt(rng):
    policy, coefs = build("GuardedLinUCB", 3, arms=4), rng.standard_normal((4, 3))
    X, played = rng.standard_normal((2000, 3)), rng.integers(4, size=2000)
    X[:200, 0] *= 1e-16
    policy.update_many(X, (X * coefs[played]).sum(axis=1) + 0.1 * rng.standard_normal(2000), played)
    assert_allclose(policy.coef, coefs, atol=0.1)


def test_time_stamps_do_not_unsettle_the_offset_under_a_given_ridge(rng):
    policy, X = build("GuardedLinUCB", 3, ridge=1.0), rng.standard_normal((3000, 3))
    X[:, :2] = 1.7e9 + rng.uniform(0, 3e6, (3000, 1)) + 100 * X[:, :2]
    policy.update_many(X, X[:, 2] + 0.1 * rng.standard_normal(3000))
    assert_allclose(policy.means(X), X[:, 2], atol=0.03)


@pytest.mark.parametrize("ridge", [1.0, 30.0])
def test_the_bias_of_a_given_ridge_is_not_taken_for_drift(ridge, rng):
    policy = build("GuardedLinUCB", 2, arms=3, ridge=ridge)
    for x in rng.standard_normal((1000, 2)):
        arm = policy.select(x)
        policy.update(x, x[0] * (arm - 1) + 0.01 * rng.standard_normal(), arm)
    assert policy.memory == 1000
