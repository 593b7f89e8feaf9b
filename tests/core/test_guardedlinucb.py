"""GuardedLinUCB's stages and credit against the reference."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest
from builders import (
    assert_estimates,
    assert_explains,
    assert_same_future,
    build,
    build_pair,
    log,
    outcome,
    play_against,
    random_masks,
    rounds,
    teach,
    twins,
    unchanged,
)
from chance import assert_frequencies, repeated
from features import unit
from numpy.testing import assert_allclose
from trap import bait, regret_in_the_trap

from banditcore import GuardedLinUCB

pytestmark = pytest.mark.usefixtures("backend")


def steps_of_play(policy, plain, Xs, rng, masks=None):
    """Plays against the reference, comparing every stage, and counts the steps taken."""
    steps = Counter()
    for X, mask in zip(Xs, [None] * len(Xs) if masks is None else masks, strict=True):
        stages = assert_explains(policy, plain, X, mask)
        steps.update(stage.step for stage in stages)
        play_against(policy, plain, [X], rng, [mask])
    assert list(policy.stage_counts) == plain.stage_counts
    assert_estimates(policy, plain, Xs[0])
    return steps


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"noise": 0.05, "theta_norm": 0.1, "delta": 0.5, "ridge": 0.3, "fit_intercept": True},
        {"alpha": 0.2, "stage_ratio": 1.5, "fit_intercept": True, "intercept_ridge": 3.0},
    ],
    ids=["defaults", "given scales", "given alpha"],
)
def test_every_stage_agrees_with_the_reference(options, arms, rng):
    policy, plain = build_pair("GuardedLinUCB", 2, arms=arms, patience=0.02, **options)
    steps = steps_of_play(policy, plain, rounds(policy, rng, 300), rng, random_masks(rng, 300, 5))
    teach(policy, plain, log(policy, rng, 3000))
    steps += steps_of_play(policy, plain, rounds(policy, rng, 300), rng)
    assert {"guide", "spend", "eliminate"} <= set(steps)


@pytest.mark.parametrize("options", [{}, {"noise": 0.3}, {"theta_norm": 2.0}, {"ridge": 0.2}])
def test_the_margin_of_elimination(options, rng):
    policy, plain = build_pair("GuardedLinUCB", 1, **options)
    teach(policy, plain, log(policy, rng, 2000, features=unit))
    X = np.linspace(-1, 1, 2001)[:, None]  # so close together that any other margin shows
    n_survivors = [len(stage.survivors) for stage in assert_explains(policy, plain, X)]
    assert len(set(n_survivors)) > 1


def test_the_margin_of_elimination_spans_all_arms(rng):
    policy, plain = build_pair("GuardedLinUCB", 1, arms=3)
    teach(policy, plain, log(policy, rng, 4000, features=unit))
    last = [assert_explains(policy, plain, [x])[-1] for x in np.linspace(-1.5, 1.5, 150)]
    assert len({len(stage.survivors) for stage in last}) > 1


def test_the_steps_out_of_the_trap_agree_with_the_reference(rng):
    policy, plain = build_pair("GuardedLinUCB", 2, patience=0.1, ridge=1.0, half_life=math.inf)
    X, rewards = bait(rng, 4000)
    signs = rng.choice([-3, 3], 4000)  # on both sides of zero, the offset cannot absorb the error
    teach(policy, plain, (signs[:, None] * X, signs * rewards / 3))
    X, steps = np.array([[0.0, 0.0], [1.0, 0.0]]), Counter()
    for _ in range(150):
        steps[assert_explains(policy, plain, X)[-1].step] += 1
        if steps["challenge"] == 1:  # shorter long arms fall on both sides of the margin
            sweep = {assert_explains(policy, plain, X * v)[-1].step for v in np.linspace(0, 1, 200)}
            assert {"force", "challenge"} <= sweep
        assert_allclose(policy.probabilities(X), plain.probabilities(X, np.arange(2)))
        choice = policy.select(X)
        assert plain.allows(choice, X)
        reward = 0.5 * choice + 0.1 * rng.standard_normal()
        policy.update(X[choice], reward)
        plain.update(X[choice], reward)
    assert {"force", "challenge", "guide"} <= set(steps)


def test_the_stages_can_veto_the_guide(rng):
    options = {"noise": 0.1, "theta_norm": 0.1, "half_life": math.inf}
    policy, plain = build_pair("GuardedLinUCB", 1, arms=2, **options)
    for arm, reward, n in [(1, 0.0, 100), (0, 1.0, 100), (1, 3.0, 400)]:
        teach(policy, plain, (np.ones((n, 1)), reward + 0.1 * rng.standard_normal(n), [arm] * n))
    # The first stages were full before arm 1 improved.
    assert policy.scores([1.0]).argmax() == 1
    assert list(assert_explains(policy, plain, [1.0])[-1].survivors) == [0]
    assert policy.select([1.0]) == 0
    assert list(policy.rank([1.0], 2)) == [0, 1]


def test_it_escapes_the_trap_at_a_tenth_of_the_regret_of_linucb(rng):
    assert regret_in_the_trap(GuardedLinUCB(2, seed=0), 100_000, rng) < 2500


@pytest.fixture
def out_of_credit():
    """Arm 1 is wide and looks poor, and the first stage has no patience."""
    policy = GuardedLinUCB(1, arms=2, patience=0.0, seed=0)
    policy.update_many(np.ones((51, 1)), [1.0] * 50 + [-9.0], [0] * 50 + [1])
    return policy


def test_without_credit_a_round_is_forced_with_a_chance_of_one_in_sixteen(out_of_credit):
    chances = [15 / 16, 1 / 16]
    assert out_of_credit.explain([1.0])[-1].step == "force"
    assert list(out_of_credit.probabilities([1.0])) == chances
    assert {out_of_credit.decide([1.0]) for _ in range(200)} == set(enumerate(chances))
    Xs = repeated(np.ones(1))
    assert_frequencies(out_of_credit, out_of_credit.select_many(Xs), chances)
    assert_frequencies(out_of_credit, out_of_credit.rank_many(Xs, 2)[:, 0], chances)


def test_spent_credit_is_saved(out_of_credit):
    assert twins(out_of_credit)[1].explain([1.0])[-1].step == "force"
    assert_same_future(*twins(out_of_credit))


def test_choosing_spends_no_credit():
    policy = GuardedLinUCB(1, arms=2, seed=0)
    policy.update_many(np.ones((51, 1)), [1.0] * 50 + [-9.0], [0] * 50 + [1])
    assert policy.explain([1.0])[-1].step == "spend"
    with unchanged(policy):
        assert not policy.select_many(np.ones((50_000, 1))).any()


@pytest.mark.parametrize("seed", range(3))
def test_it_escapes_the_trap_when_one_process_learns_and_another_chooses(seed):
    rng, learner = np.random.default_rng(seed), GuardedLinUCB(2, seed=seed)
    learner.update_many(*bait(rng, 50_000))
    X, regret = np.array([[0.0, 0.0], [1.0, 0.0]]), 0.0
    for _ in range(500):
        server = pickle.loads(pickle.dumps(learner))
        choices = server.select_many(np.tile(X, (100, 1, 1)))
        learner.update_many(X[choices], 0.5 * choices + 0.1 * rng.standard_normal(100))
        regret += 0.5 * np.sum(choices == 0)
    assert regret < 2500


def test_equal_rewards_give_exactly_that_mean(arms, rng):
    policy = build("GuardedLinUCB", 3, arms=arms)
    X, _, played = log(policy, rng, 100)
    policy.update_many(X, np.full(100, 0.1), played)
    assert (policy.means(rounds(policy, rng, 5)) == 0.1).all()


@pytest.mark.parametrize(("scale", "shift"), [(1, 4), (1, -1e4), (1000, 0), (1e-6, 7e-6)])
def test_choices_do_not_depend_on_the_unit_or_the_origin_of_rewards(scale, shift, arms, rng):
    policy, rescaled = twins(build("GuardedLinUCB", 3, arms=arms, patience=0.1))
    for X in rounds(policy, rng, 1500, features=unit):
        choice = policy.select(X)
        assert rescaled.select(X) == choice
        x, reward, arm = outcome(policy, X, choice, rng)
        policy.update(x, reward, arm)
        rescaled.update(x, scale * reward + shift, arm)
