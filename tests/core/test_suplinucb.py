"""SupLinUCB's stages, choices and explanations against the reference."""

import math
from collections import Counter

import numpy as np
import pytest
from builders import (
    assert_explains,
    build_pair,
    log,
    outcome,
    play_against,
    random_masks,
    rounds,
    teach,
    trained,
    unchanged,
)
from features import unit
from numpy.testing import assert_allclose

from banditcore import SupLinUCB

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(
    ("d", "n_arms", "options"),
    [
        (1, 1, {}),
        (1, 6, {"ridge": None}),
        (3, 1, {"horizon": 300}),
        (3, 11, {"horizon": 2000}),
        (5, 7, {"stage_ratio": 1.3, "horizon": 500, "delta": 0.3, "theta_norm": 0.2}),
        (2, 3, {"alpha": 0.2, "stage_ratio": 3.0, "fit_intercept": True, "intercept_ridge": 0.3}),
        (17, 9, {"ridge": None, "theta_norm": 2.0}),
    ],
)
@pytest.mark.parametrize("per_arm", [False, True])
def test_choices_and_stages_agree_with_the_reference(d, n_arms, options, per_arm, rng):
    policy, plain = build_pair("SupLinUCB", d, arms=n_arms if per_arm else None, **options)
    for Xs in np.split(rounds(policy, rng, 2000 if n_arms == 11 else 600, n_arms=n_arms), 20):
        play_against(policy, plain, Xs, rng)
        assert list(policy.stage_counts) == plain.stage_counts
        assert_explains(policy, plain, Xs[0])
    assert np.count_nonzero(policy.stage_counts) > 1


def test_all_three_steps_agree_with_the_reference_under_masks(arms, rng):
    horizon = 100 * (5 if arms else 1)
    policy, plain = build_pair("SupLinUCB", 2, arms=arms, horizon=horizon, ridge=None)
    steps, eliminated = Counter(), 0
    for X, mask in zip(rounds(policy, rng, 1200), random_masks(rng, 1200, 5), strict=True):
        stages = assert_explains(policy, plain, X, mask)
        steps.update(stage.step for stage in stages)
        eliminated += mask.sum() - len(stages[-1].survivors)
        play_against(policy, plain, [X], rng, [mask])
    assert min(steps["exploit"], steps["eliminate"], steps["explore"], eliminated) > 100


@pytest.mark.parametrize("options", [{}, {"noise": 0.02, "delta": 0.5}, {"stage_ratio": 3.0}])
def test_the_margin_of_elimination(options, rng):
    policy, plain = build_pair("SupLinUCB", 1, theta_norm=0.5, **options)
    teach(policy, plain, log(policy, rng, 2000))
    X = np.linspace(-1, 1, 2001)[:, None]  # so close together that any other margin shows
    n_survivors = [len(stage.survivors) for stage in assert_explains(policy, plain, X)]
    assert len(set(n_survivors)) > 2


def test_late_shuffled_rewards_are_stored_by_the_same_rule(arms, rng):
    policy, plain = build_pair("SupLinUCB", 3, arms=arms)
    for Xs in np.split(rounds(policy, rng, 600), 6):
        pending = [outcome(policy, X, policy.select(X), rng) for X in Xs]
        for i in rng.permutation(len(pending)):
            policy.update(*pending[i])
            plain.update(*pending[i])
        assert list(policy.stage_counts) == plain.stage_counts
        assert_explains(policy, plain, Xs[0])


def test_a_log_of_another_policy_is_stored_by_the_same_rule(arms, rng):
    policy, plain = build_pair("SupLinUCB", 4, arms=arms, horizon=1000)
    teach(policy, plain, log(policy, rng, 2500))
    assert list(policy.stage_counts) == plain.stage_counts
    assert policy.stage_counts.sum() < policy.n_updates == 2500
    for X in rounds(policy, rng, 10):
        assert_explains(policy, plain, X)


@pytest.mark.parametrize(
    ("options", "dimension", "n_stages"),
    [
        ({"horizon": 5}, 4, 1),
        ({"horizon": 16}, 4, 1),
        ({"horizon": 17}, 4, 2),
        ({"horizon": 4 * 4**5}, 4, 5),
        ({"horizon": 100_000}, 4, 8),
        ({"horizon": 100_000, "stage_ratio": 10.0}, 4, 3),
        ({"horizon": 1000, "arms": 10, "fit_intercept": False}, 40, 3),
        ({"horizon": 1000, "arms": 10}, 50, 3),
    ],
)
def test_number_of_stages_and_floor(options, dimension, n_stages):
    policy = SupLinUCB(4, noise=1.0, **options)
    assert policy.n_stages == len(policy.stage_counts) == n_stages
    assert policy.floor == pytest.approx(math.sqrt(dimension / options["horizon"]))
    assert policy.stage_counts.dtype == np.int64


def test_later_arms_leave_the_stages_and_the_floor_alone():
    policy = SupLinUCB(4, arms=1, horizon=1000, noise=1.0)
    before = policy.n_stages, policy.floor
    for label in range(1, 400):
        policy.add_arm(label)
    assert (policy.n_stages, policy.floor) == before


@pytest.mark.parametrize("d", [1, 3, 8, 21])
@pytest.mark.parametrize("ratio", [2, 3])
@pytest.mark.parametrize("rotated", [False, True])
def test_a_width_exactly_on_a_threshold_is_narrow(d, ratio, rotated, rng):
    # After n plays a unit arm has width (1 + n)^-1/2, which is ratio^-s at n = ratio^2s - 1.
    X = np.linalg.qr(rng.standard_normal((d, d)))[0] if rotated else np.eye(d)
    policy = SupLinUCB(d, horizon=d * ratio**6, noise=1.0, stage_ratio=ratio, seed=0)
    expected = [d * (ratio ** (2 * s) - 1) for s in (1, 2, 3)]
    for _ in range(sum(expected)):
        policy.update(X[policy.select(X)], 0.0)
    assert list(policy.stage_counts) == expected
    assert [stage.step for stage in policy.explain(X)] == ["eliminate", "eliminate", "exploit"]
    policy.update_many(X, np.zeros(d))
    assert list(policy.stage_counts) == expected


@pytest.mark.parametrize(("excess", "stage"), [(1e-10, 2), (1e-8, 1)])
def test_the_slack_on_a_threshold_is_one_part_in_a_billion(excess, stage):
    policy, x = SupLinUCB(1, horizon=100, noise=1.0), [0.5 * (1 + excess)]
    assert policy.explain([x])[-1].stage == stage
    policy.update(x, 0.0)
    assert policy.stage_counts[stage - 1] == 1


def test_an_exploring_round_is_stored_in_the_stage_that_chose_it(arms, rng):
    policy = trained("SupLinUCB", 3, 0, arms=arms)
    for X in rounds(policy, rng, 500, features=unit):
        last, before = policy.explain(X)[-1], policy.stage_counts
        policy.update(*outcome(policy, X, policy.select(X), rng))
        assert last.step == "explore"
        assert list(np.flatnonzero(policy.stage_counts - before)) == [last.stage - 1]


def test_explain_changes_nothing(arms, rng):
    policy = trained("SupLinUCB", 3, 500, arms=arms)
    with unchanged(policy):
        for X in rounds(policy, rng, 20):
            policy.explain(X)
            policy.explain(0 * X)


def test_the_default_ridge_is_the_squared_ratio_of_noise_to_norm():
    policy = SupLinUCB(1, horizon=100, noise=0.3, theta_norm=2.0)
    assert_allclose(policy.explain([[1.0]])[0].width, [2.0 / 0.3])
