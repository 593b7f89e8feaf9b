"""Single arms as targets, and the paired difference of two targets."""

import numpy as np
import pytest

from banditcore import lab

ESTIMATORS = [lab.ips, lab.snips, lab.doubly_robust]
SMALL = lab.Log(np.eye(4), ["a", "b", "a", "b"], [1, 0, 3, 2], [0.5, 0.25, 0.25, 0.5])


def trial(rng, n):
    """Arm 1 beats arm 0 by 1 where x > 1, and a target that knows it."""
    x, choices = rng.normal(size=(n, 1)), rng.integers(2, size=n)
    better = (x[:, 0] > 1).astype(int)
    rewards = rng.normal(2 + choices * (2 * better - 1))
    return lab.Log(x, choices, rewards, 0.5), np.eye(2)[better]


def test_an_arm_is_the_policy_that_always_plays_it():
    assert lab.ips("a", SMALL).mean == pytest.approx((2 + 12) / 4)
    assert lab.snips("b", SMALL).mean == pytest.approx(4 / 6)
    assert lab.difference("a", "b", SMALL, estimator=lab.ips).mean == pytest.approx(14 / 4 - 1)
    robust = lab.difference("a", "b", SMALL, predictions=[[2, 1]] * 4)
    assert robust.mean == pytest.approx(1 + (-2 + 4 + 4 - 2) / 4)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_difference_covers_the_truth_and_is_narrower_than_either_value(estimator):
    rng, truth = np.random.default_rng(0), 0.158655  # the chance that x > 1
    trials = [trial(rng, 600) for _ in range(150)]
    gains = [
        lab.difference(target, np.int64(0), log, estimator=estimator) for log, target in trials
    ]
    mean, low, high = np.transpose(gains)
    assert abs(mean.mean() - truth) < 3 * mean.std() / np.sqrt(150)
    assert np.mean((low < truth) & (truth < high)) >= 0.92
    assert np.mean(high - low) < 1.35 * 2 * 1.96 * mean.std()
    log, target = trials[0]
    assert high[0] - low[0] < estimator(target, log).high - estimator(target, log).low
    swapped = lab.difference(0, target, log, estimator=estimator)
    assert swapped == pytest.approx((-mean[0], -high[0], -low[0]))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_policy_does_not_differ_from_itself(estimator):
    assert lab.difference("a", "a", SMALL, estimator=estimator) == (0, 0, 0)


def test_one_click_proves_no_difference():
    log = lab.Log(np.ones((2000, 1)), [0, 1] * 1000, np.arange(2000) == 0, 0.5)
    assert lab.difference(0, 1, log, estimator=lab.snips).low < -0.002


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="no arm 'c'"):
        lab.ips("c", SMALL)
    with pytest.raises(TypeError, match="estimator must be"):
        lab.difference("a", "b", SMALL, estimator=lab.replay)
    with pytest.raises(ValueError, match="only doubly_robust"):
        lab.difference("a", "b", SMALL, estimator=lab.ips, predictions=np.ones((4, 2)))
