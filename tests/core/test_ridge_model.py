"""Means, widths and coefficients equal those of a fresh solve."""

import copy

import numpy as np
import pytest
from builders import (
    assert_estimates,
    assert_same_model,
    build,
    build_pair,
    log,
    play_against,
    rounds,
    teach,
    trained,
    trained_pair,
    unchanged,
    update_each,
)
from features import FEATURES
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("backend")

INTERCEPTS = [
    {"fit_intercept": False},
    {"fit_intercept": True},
    {"fit_intercept": True, "intercept_ridge": 0.01},
]


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_every_remainder_of_the_vector_width(fit_intercept, rng):
    for d in [*range(1, 36), 47, 63, 64, 65, 97, 129, 257]:
        policy, plain = build_pair("LinUCB", d, fit_intercept=fit_intercept)
        rows = log(policy, rng, 12)
        update_each(policy, *rows)
        update_each(plain, *rows)
        for n_arms in [*range(1, 19), 33, 67]:
            assert_estimates(policy, plain, rounds(policy, rng, 1, n_arms=n_arms)[0])


@pytest.mark.parametrize("d", [1, 2, 3, 7, 8, 9, 17, 33, 70])
def test_every_small_number_of_arms(d, rng):
    for n_arms in [1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 33]:
        policy, plain = trained_pair("LinUCB", d, arms=n_arms, fit_intercept=n_arms % 2 == 0)
        assert_estimates(policy, plain, rounds(policy, rng, 1)[0])


@pytest.mark.parametrize(("d", "n_arms"), [(1, 1), (1, 4), (3, 1), (5, 7), (13, 19)])
@pytest.mark.parametrize("per_arm", [False, True])
def test_linucb_plays_as_the_reference_does(d, n_arms, per_arm, rng):
    options = {"alpha": 0.7, "ridge": 0.5, "arms": n_arms if per_arm else None}
    policy, plain = build_pair("LinUCB", d, **options)
    Xs = rounds(policy, rng, 2000 if d == 5 else 300, n_arms=n_arms)
    play_against(policy, plain, Xs, rng)
    assert_estimates(policy, plain, Xs[0])
    assert policy.n_updates == policy.arm_counts.sum() == len(Xs)


@pytest.mark.parametrize("intercept", INTERCEPTS, ids=["none", "plain", "own ridge"])
def test_coefficients_and_intercept(unstaged_kind, arms, intercept):
    policy, plain = trained_pair(unstaged_kind, 6, arms=arms, ridge=2.5, **intercept)
    theta = np.array([plain.model[arm].theta for arm in arms]) if arms else plain.model[None].theta
    assert policy.coef.shape == theta[..., :6].shape
    assert_allclose(policy.coef, theta[..., :6], atol=1e-12)
    assert np.shape(policy.intercept) == theta.shape[:-1]
    assert_allclose(policy.intercept, theta[..., 6:].sum(axis=-1), atol=1e-12)


def test_results_are_copies(scoring_kind, arms):
    policy = trained(scoring_kind, 4, arms=arms)
    with unchanged(policy):
        policy.coef[...] = 7
        policy.arm_counts[...] = 7
        policy.parameters["ridge"] = 7


def test_a_result_survives_the_next_call(scoring_kind, arms, rng):
    policy = trained(scoring_kind, 4, arms=arms)
    first, second = rounds(policy, rng, 2)
    for method in (policy.estimate, policy.means, policy.scores, policy.probabilities):
        result = method(first)
        kept = copy.deepcopy(result)
        method(second)
        assert_array_equal(result, kept)


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize(("d", "n"), [(1, 700), (5, 3), (19, 1500), (70, 40), (70, 1500)])
def test_update_many_equals_a_fresh_solve(d, n, features, arms, rng):
    policy, plain = build_pair("LinUCB", d, arms=arms, fit_intercept=d == 19)
    for _ in range(2):
        teach(policy, plain, log(policy, rng, n // 2, features=features))
        assert_estimates(policy, plain, rounds(policy, rng, 1)[0])


@pytest.mark.parametrize("d", [3, 21])
def test_update_many_equals_single_updates(kind, d, arms, rng):
    bulk, single = (build(kind, d, arms=arms, fit_intercept=True) for _ in range(2))
    rows = log(bulk, rng, 3000)
    assert bulk.update_many(*rows) is None
    update_each(single, *rows)
    assert_same_model(bulk, single)


@pytest.mark.parametrize(("d", "n"), [(3, 1), (3, 700), (18, 9), (45, 300)])
def test_a_round_scores_the_same_in_any_batch(scoring_kind, d, n, arms, rng):
    policy = trained(scoring_kind, d, 400, arms=arms, fit_intercept=True)
    Xs = rounds(policy, rng, n)
    with unchanged(policy):
        batch = policy.estimate(Xs)
        alone = [policy.estimate(X) for X in Xs]
        means = policy.means(Xs)
    assert batch.mean.shape == batch.width.shape == means.shape == (n, 5)
    assert_allclose(batch.mean, [one.mean for one in alone], rtol=1e-11, atol=1e-13)
    assert_allclose(batch.width, [one.width for one in alone], rtol=1e-11)
    assert_allclose(means, batch.mean, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("kind", ["LinUCB", "LinGreedy", "SquareCB", "GuardedLinUCB"])
def test_scores(kind, arms, rng):
    options = {"alpha": 0.3} if kind == "LinUCB" else {}
    policy, plain = trained_pair(kind, 6, arms=arms, **options)
    Xs = rounds(policy, rng, 4)
    assert_allclose(policy.scores(Xs[0]), plain.scores(Xs[0]), atol=1e-12)
    assert_allclose(policy.scores(Xs), [plain.scores(X) for X in Xs], atol=1e-12)


def test_per_arm_is_the_shared_layout_on_block_vectors(rng):
    per_arm, shared = build("LinUCB", 4, arms=3, fit_intercept=False), build("LinUCB", 12)
    X, rewards, played = log(per_arm, rng, 80)
    per_arm.update_many(X, rewards, played)
    blocks = [np.kron(np.eye(3)[arm], x) for x, arm in zip(X, played, strict=True)]
    shared.update_many(blocks, rewards)
    assert_allclose(per_arm.estimate(X[0]), shared.estimate(np.kron(np.eye(3), X[0])), atol=1e-12)


def test_reset_forgets_every_row(kind, arms, rng):
    policy, fresh = trained(kind, 20, 500, arms=arms), build(kind, 20, arms=arms)
    policy.reset()
    assert_same_model(policy, fresh, tolerance=0)
    rows = log(policy, rng, 50)
    policy.update_many(*rows)
    fresh.update_many(*rows)
    assert_same_model(policy, fresh)


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_scaling_features_and_ridge_together_changes_nothing(scale, arms, rng):
    plain = build("LinUCB", 20, arms=arms)
    scaled = build("LinUCB", 20, arms=arms, ridge=scale**2, intercept_ridge=1.0)
    X, rewards, played = log(plain, rng, 900)
    plain.update_many(X, rewards, played)
    scaled.update_many(X * scale, rewards, played)
    Xs = rounds(plain, rng, 50, n_arms=40)
    assert_allclose(scaled.estimate(Xs * scale), plain.estimate(Xs), atol=1e-11)
    assert_array_equal(scaled.select_many(Xs * scale), plain.select_many(Xs))


@pytest.mark.parametrize("ridge", [1e-50, 1.0, 1e50])
@pytest.mark.parametrize("bulk", [False, True])
def test_values_at_the_limits_never_overflow(kind, ridge, bulk, arms, rng):
    policy = build(kind, 3, arms=arms, ridge=ridge)
    X, _, played = log(policy, rng, 200)
    X *= rng.choice([1e-50, 1, 1e49], (200, 1))
    rewards = rng.choice([-1e50, 0, 1e50], 200)
    weights = {"weights": rng.choice([1e-50, 1, 1e50], 200)} if hasattr(policy, "forget") else {}
    if bulk:
        policy.update_many(X, rewards, played, **weights)
    else:
        update_each(policy, X, rewards, played, **weights)
    probe = 1e49 * rounds(policy, rng, 1)[0]
    assert policy.probabilities(probe).sum() == pytest.approx(1)
    if hasattr(policy, "estimate"):
        assert np.isfinite(policy.estimate(probe)).all()
    assert copy.deepcopy(policy).select(probe) == policy.select(probe)
