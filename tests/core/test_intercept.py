"""A model for each arm has an intercept unless it is told not to."""

import numpy as np
import pytest
from builders import build


def test_only_the_per_arm_layout_has_one_by_default(kind, arms):
    assert build(kind, 2, arms=arms).parameters["fit_intercept"] is (arms is not None)
    for choice in (False, True):
        assert build(kind, 2, arms=arms, fit_intercept=choice).parameters["fit_intercept"] is choice


def test_the_arm_that_pays_most_is_found_with_standardised_contexts(scoring_kind, rng):
    policy, rates, choices = build(scoring_kind, 4, arms=3), [0.1, 0.2, 0.5], []
    for x, luck in zip(rng.standard_normal((4000, 4)), rng.random(4000), strict=True):
        choices.append(policy.select(x))
        policy.update(x, luck < rates[choices[-1]], choices[-1])
    assert np.mean(np.equal(choices[2000:], 2)) > 0.85


def test_one_positive_feature_can_tell_arms_apart(scoring_kind, rng):
    policy = build(scoring_kind, 1, arms=["young", "old"])
    ages, old = rng.uniform(18, 70, 2000), rng.random(2000) < 0.5
    rewards = np.where(old, ages / 70, 1 - ages / 70)
    policy.update_many(ages[:, None], rewards, np.where(old, "old", "young"))
    assert policy.means([[20], [68]]).argmax(axis=1).tolist() == [0, 1]
    assert policy.means([20]) == pytest.approx([5 / 7, 2 / 7], abs=0.02)
