"""Policies, data and comparisons that let one test serve every policy in both layouts."""

import copy
import io
import math
import pickle
from contextlib import contextmanager

import numpy as np
import reference
import reference_guarded
from features import isotropic
from numpy.testing import assert_allclose, assert_array_equal

import banditcore

UNSTAGED = ["LinUCB", "LinTS", "LinGreedy", "SquareCB"]
STAGED = ["SupLinUCB", "GuardedLinUCB"]
SCORING = [*UNSTAGED, "GuardedLinUCB"]
POLICIES = [*UNSTAGED, *STAGED]

REQUIRED = {"SupLinUCB": {"horizon": 20_000, "noise": 0.1, "ridge": 1.0}}


def build(kind, n_features, *, seed=0, **options):
    return getattr(banditcore, kind)(n_features, seed=seed, **REQUIRED.get(kind, {}) | options)


def build_pair(kind, n_features, **options):
    """A policy and its reference."""
    module = reference_guarded if kind == "GuardedLinUCB" else reference
    plain = getattr(module, kind)(n_features, **REQUIRED.get(kind, {}) | options)
    return build(kind, n_features, **options), plain


def rounds(policy, rng, n, *, n_arms=5, features=isotropic):
    """The input of n rounds. `n_arms` matters only in the shared layout."""
    d = policy.n_features
    return features(rng, (n, n_arms, d) if policy.arms is None else (n, d))


def mean_reward(X, arm_numbers=0):
    """Linear in X, with coefficients that differ from arm to arm."""
    phases = np.multiply.outer(np.add(arm_numbers, 1), np.arange(1, X.shape[-1] + 1))
    return (X * np.cos(phases)).sum(axis=-1)


def log(policy, rng, n, *, features=isotropic):
    """Arguments for `update_many`: n noisy rows, on arms drawn uniformly."""
    X = features(rng, (n, policy.n_features))
    noise = 0.1 * rng.standard_normal(n)
    labels = policy.arms
    if labels is None:
        return X, mean_reward(X) + noise, None
    numbers = rng.integers(len(labels), size=n)
    return X, mean_reward(X, numbers) + noise, [labels[i] for i in numbers]


def update_each(policy, X, rewards, arms=None, weights=None):
    for i, (x, reward) in enumerate(zip(X, rewards, strict=True)):
        weight = {} if weights is None else {"weight": weights[i]}
        policy.update(x, reward, None if arms is None else arms[i], **weight)


def trained(kind, n_features, n_rows=60, **options):
    policy = build(kind, n_features, **options)
    policy.update_many(*log(policy, np.random.default_rng(1), n_rows))
    return policy


def trained_pair(kind, n_features, n_rows=60, **options):
    policy, plain = build_pair(kind, n_features, **options)
    teach(policy, plain, log(policy, np.random.default_rng(1), n_rows))
    return policy, plain


def teach(policy, plain, rows):
    policy.update_many(*rows)
    plain.update_many(*rows)


def position(policy, choice):
    return choice if policy.arms is None else policy.arms.index(choice)


def outcome(policy, X, choice, rng):
    """Arguments for `update` after playing `choice` in round X."""
    x, arm = (X[choice], None) if policy.arms is None else (X, choice)
    arm_number = 0 if arm is None else position(policy, arm)
    return x, mean_reward(x, arm_number) + 0.1 * rng.standard_normal(), arm


def play(policy, Xs, seed=0):
    """Selects and learns round by round, and returns the choices."""
    rng, choices = np.random.default_rng(seed), []
    for X in Xs:
        choices.append(policy.select(X))
        policy.update(*outcome(policy, X, choices[-1], rng))
    return choices


def play_against(policy, plain, Xs, rng, masks=None):
    """Plays the rounds, and has the reference approve each choice and learn the same rows."""
    for t, X in enumerate(Xs):
        mask = None if masks is None else masks[t]
        choice = policy.select(X, mask)
        assert plain.allows(choice, X, mask), f"round {t}: the reference would not play {choice!r}"
        row = outcome(policy, X, choice, rng)
        policy.update(*row)
        plain.update(*row)


def random_masks(rng, n, n_arms):
    """n masks, none of them empty."""
    masks = rng.random((n, n_arms)) < 0.5
    masks[np.arange(n), rng.integers(n_arms, size=n)] = True
    return masks


def assert_estimates(policy, plain, X, tolerance=1e-9):
    for found, expected in zip(policy.estimate(X), plain.estimate(X), strict=True):
        assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def assert_free_offset(policy, X, rewards, arms, tolerance):
    """The policy holds the ridge regression of these rows beside an offset with no penalty."""
    ridge, has_intercepts = policy.parameters["ridge"], policy.parameters["fit_intercept"]
    X = np.column_stack([X, np.full(len(X), float(has_intercepts))])
    if arms:
        X = np.array(
            [np.kron([a == arm for a in policy.arms], x) for x, arm in zip(X, arms, strict=True)]
        )
    design, penalty = np.column_stack([X, np.ones(len(X))]), np.diag([ridge] * X.shape[1] + [0])
    found = np.append(
        np.column_stack([np.atleast_2d(policy.coef), policy.intercept]), policy.offset
    )
    expected = np.linalg.solve(design.T @ design + penalty, design.T @ rewards)
    assert_allclose(found, expected, rtol=0, atol=tolerance)


def assert_explains(policy, plain, X, mask=None):
    """Compares every stage visited, and returns the stages."""
    stages = policy.explain(X, mask)
    expected, _ = plain.walk(X, plain.on_offer(X, mask))
    assert [stage.stage for stage in stages] == list(range(1, len(expected) + 1))
    for stage, (survivors, mean, width, threshold, step) in zip(stages, expected, strict=True):
        assert (list(stage.survivors), stage.step) == (plain.labels(survivors), step)
        assert abs(stage.mean - mean).max() < 1e-9
        assert abs(stage.width - width).max() < 1e-9
        assert math.isclose(stage.threshold, threshold)
    return stages


def assert_same_model(first, second, tolerance=1e-9):
    """Both have learnt the same rows, up to rounding."""
    assert (first.arms, first.n_updates) == (second.arms, second.n_updates)
    assert_array_equal(first.arm_counts, second.arm_counts)
    for X in rounds(first, np.random.default_rng(3), 3):
        if isinstance(first, banditcore.ScoringPolicy):
            assert_estimates(first, second, X, tolerance)
        if isinstance(first, banditcore.StagedPolicy):
            assert_array_equal(first.stage_counts, second.stage_counts)
            for one, other in zip(first.explain(X), second.explain(X), strict=True):
                assert_allclose(one.mean, other.mean, rtol=tolerance, atol=tolerance)
                assert_allclose(one.width, other.width, rtol=tolerance, atol=tolerance)


def choices_among_new_arms(policy, Xs):
    """They tie, so this exposes the random state."""
    labels = [f"tied {i}" for i in range(3)]
    for label in labels:
        policy.add_arm(label)
    choices = list(policy.select_many(Xs, set(labels)))
    for label in labels:
        policy.remove_arm(label)
    return choices


def assert_same_future(first, second):
    """Both go on to make the same choices and reach the same model, to the last bit."""
    Xs = rounds(first, np.random.default_rng(4), 60)
    Xs[::3] = 0  # shared arms tie, so these rounds expose the random state
    if first.arms is not None:
        assert choices_among_new_arms(first, Xs) == choices_among_new_arms(second, Xs)
    assert play(first, Xs) == play(second, Xs)
    assert_same_model(first, second, tolerance=0)


@contextmanager
def unchanged(policy):
    """Fails if the block alters anything that a copy keeps, the random state included."""
    before = pickle.dumps(policy)
    yield
    assert pickle.dumps(policy) == before, "the policy has changed"


def saved(policy):
    policy.save(file := io.BytesIO())
    return file.getvalue()


def twins(policy):
    return policy, copy.deepcopy(policy)
