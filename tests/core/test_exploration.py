"""By default, exploration follows the rewards, and choosing teaches a policy nothing."""

import copy

import numpy as np
import pytest
from builders import build, build_pair, log, outcome, rounds, trained, twins, update_each
from numpy.testing import assert_allclose

from banditcore import LinTS, LinUCB, SquareCB

adaptive = pytest.mark.parametrize("kind", ["LinUCB", "LinTS", "SquareCB"])
layouts = pytest.mark.parametrize("shared", [False, True], ids=["per-arm", "shared"])


class FixedArms:
    """A policy over arms without context, in either layout."""

    def __init__(self, kind, n_arms, shared, seed=0):
        self.shared, self.rows = shared, np.eye(n_arms)
        self.policy = build(
            kind, n_arms if shared else 1, arms=None if shared else n_arms, seed=seed
        )

    def learn(self, arms, rewards):
        if self.shared:
            self.policy.update_many(self.rows[arms], rewards)
        else:
            self.policy.update_many(np.ones((len(arms), 1)), rewards, arms)

    def late_shares(self, pay, n_batches, size):
        """How often each arm is played in the second half."""
        Xs = np.tile(self.rows, (size, 1, 1)) if self.shared else np.ones((size, 1))
        played = []
        for _ in range(n_batches):
            played.append(self.policy.select_many(Xs))
            self.learn(played[-1], pay(played[-1]))
        late = np.concatenate(played[n_batches // 2 :])
        return np.bincount(late, minlength=len(self.rows)) / len(late)


@adaptive
@pytest.mark.parametrize("pay", [100, 0.001])
def test_choices_do_not_depend_on_what_a_click_pays(kind, pay, arms, rng):
    policy, rescaled = twins(build(kind, 3, arms=arms))
    for t, X in enumerate(rounds(policy, rng, 600)):
        choice = policy.select(X)
        assert rescaled.select(X) == choice
        x, score, arm = outcome(policy, X, choice, rng)
        click = t > 50 and score > 0.5  # at first, there is no unit to follow
        policy.update(x, click, arm)
        rescaled.update(x, pay * click, arm)


@adaptive
@layouts
def test_every_arm_is_tried_while_all_rewards_are_zero(kind, shared):
    assert FixedArms(kind, 4, shared).late_shares(np.zeros_like, 400, 1).min() > 0.15


@adaptive
@layouts
def test_a_new_arm_that_pays_five_is_found_after_ratings_of_three_and_four(kind, shared):
    bandit = FixedArms(kind, 3, shared)
    bandit.learn([0, 1] * 2000, [3, 4] * 2000)
    assert bandit.late_shares(lambda arms: 3 + arms, 400, 1)[2] > 0.9


@adaptive
@layouts
def test_four_per_cent_is_told_from_three(kind, shared, rng):
    def pay(arms):
        return rng.random(len(arms)) < 0.03 + 0.01 * arms

    shares = [FixedArms(kind, 2, shared, seed).late_shares(pay, 250, 200)[1] for seed in range(5)]
    assert np.mean(shares) > 0.9


@adaptive
@layouts
def test_rewards_near_a_hundred_with_noise_of_one(kind, shared, rng):
    def pay(arms):
        return rng.normal(100 + 0.5 * arms)

    for seed in range(3):
        assert FixedArms(kind, 3, shared, seed).late_shares(pay, 500, 40)[2] > 0.8


@layouts
def test_squarecb_explores_after_a_log_of_one_arm(shared, rng):
    bandit = FixedArms("SquareCB", 3, shared)
    bandit.learn(np.zeros(50_000, int), rng.normal(0.5, 0.3, 50_000))
    assert bandit.late_shares(lambda arms: rng.normal(0.5 + 0.1 * arms, 0.3), 300, 10)[2] > 0.8


@pytest.mark.parametrize("kind", ["LinUCB", "SquareCB"])
def test_the_unit_follows_weights_forgetting_merging_and_bulk_updates(kind, arms, rng):
    (policy, plain), (shard, plain_shard) = (build_pair(kind, 3, arms=arms) for _ in range(2))
    for own, reference, level, teach in (
        (policy, plain, 30, update_each),
        (shard, plain_shard, 10, lambda own, *rows: own.update_many(*rows[:3], weights=rows[3])),
    ):
        X, rewards, played = log(own, rng, 300)
        rows = X, level + rewards, played, rng.uniform(0, 2, 300)
        teach(own, *rows)
        update_each(reference, *rows)
    for either, other in (policy, shard), (plain, plain_shard):
        either.forget(0.1)
        either.merge(other)
    for X in rounds(policy, rng, 10):
        assert_allclose(policy.scores(X), plain.scores(X))
        assert_allclose(policy.probabilities(X), plain.probabilities(X, np.arange(5)))


@pytest.mark.parametrize(("cls", "units"), [(LinUCB, 2), (LinTS, 1)])
def test_alpha_is_the_number_in_use(cls, units, rng):
    policy, rewards = cls(1), rng.normal(0, 50, 10_000)
    policy.update_many(np.ones((10_000, 1)), rewards)
    following = policy.alpha
    assert following == pytest.approx(units * rewards.std(), rel=1e-3)
    assert policy.parameters["alpha"] is None
    policy.alpha *= 0.9
    assert policy.alpha == policy.parameters["alpha"] == 0.9 * following
    policy.alpha = None
    assert policy.alpha == following
    policy.forget(0)
    assert policy.alpha == cls(1).alpha == 1


def test_a_given_gamma_ignores_the_rewards_unit():
    policy = SquareCB(1, gamma=4.0)
    policy.update([1.0], 200.0)  # theta = 100
    assert policy.probabilities([[0], [1]])[0] == pytest.approx(1 / 402)


def test_choosing_changes_nothing_but_the_random_state(kind, arms, rng):
    options = {"patience": 0.01} if kind == "GuardedLinUCB" else {}
    policy = trained(kind, 3, 500, arms=arms, **options)
    idle, Xs = copy.deepcopy(policy), rounds(policy, rng, 3000)
    policy.select_many(Xs)
    for X in Xs[:100]:
        policy.select(X)
    before, after = (either.__reduce__()[1][2] for either in (idle, policy))
    np.testing.assert_equal(after, before)
