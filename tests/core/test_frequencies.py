"""Randomised policies choose each arm as often as the closed forms say."""

import numpy as np
import pytest
from builders import build, position, rounds, trained, trained_pair, twins, unchanged
from chance import N_DRAWS, assert_frequencies, repeated
from numpy.testing import assert_allclose
from scipy.stats import kstest, multivariate_normal

from banditcore import LinGreedy, LinTS, SquareCB

pytestmark = pytest.mark.usefixtures("backend")

MASK = np.array([True, False, True, True, False])


def chances_of_being_largest(mean, covariance, offered):
    """For three normal scores on offer: each chance is a quadrant of a bivariate normal."""
    chances, axes = np.zeros(len(mean)), np.eye(len(mean))
    for arm in offered:
        leads = axes[offered[offered != arm]] - axes[arm]
        chances[arm] = multivariate_normal(leads @ mean, leads @ covariance @ leads.T).cdf([0, 0])
    return chances


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("LinGreedy", {"epsilon": 0.0}),
        ("LinGreedy", {"epsilon": 0.3}),
        ("LinGreedy", {"epsilon": 1.0}),
        ("SquareCB", {"gamma": 6.0}),
        ("SquareCB", {}),
        ("LinUCB", {}),
        ("SupLinUCB", {}),
    ],
)
@pytest.mark.parametrize("mask", [None, MASK], ids=["all", "masked"])
def test_exact_probabilities_and_frequencies(kind, options, mask, arms, rng):
    policy, plain = trained_pair(kind, 4, arms=arms, **options)
    X = rounds(policy, rng, 1)[0]
    expected = plain.probabilities(X, plain.on_offer(X, mask))
    with unchanged(policy):
        assert_allclose(policy.probabilities(X, mask), expected, atol=1e-12)
    assert_frequencies(policy, policy.select_many(repeated(X), mask), expected)
    for _ in range(50):
        arm, probability = policy.decide(X, mask)
        assert probability == pytest.approx(expected[position(policy, arm)])


def test_lingreedy_by_hand():
    policy = LinGreedy(1, epsilon=0.2)
    policy.update([1.0], 1.0)
    assert_allclose(policy.probabilities([[1], [3], [3], [2]]), [0.05, 0.45, 0.45, 0.05])


def test_squarecb_by_hand():
    policy = SquareCB(1, gamma=4.0)
    policy.update([1.0], 2.0)  # theta = 1
    best = (1 - 1 / 12 - 1 / 8) / 2
    assert_allclose(policy.probabilities([[1], [3], [3], [2]]), [1 / 12, best, best, 1 / 8])


def test_the_schedule_of_squarecb_follows_the_weight_learnt():
    policy = SquareCB(1, gamma_scale=10)
    policy.update([1.0], 1.0, weight=8.0)  # theta = 8/9, gamma = 10 sqrt(2 * 8)
    assert policy.probabilities([[0], [9]])[0] == pytest.approx(1 / (2 + 40 * 8))
    policy.forget(0.25)  # theta = 2/3, gamma = 10 sqrt(2 * 2)
    assert policy.probabilities([[0], [9]])[0] == pytest.approx(1 / (2 + 20 * 6))


@pytest.mark.parametrize(("d", "fit_intercept"), [(3, False), (3, True), (21, True)])
def test_lints_frequencies_and_estimates(d, fit_intercept, arms, rng):
    policy, plain = trained_pair("LinTS", d, 30, arms=arms, alpha=2.5, fit_intercept=fit_intercept)
    X = rounds(policy, rng, 1)[0]
    expected = chances_of_being_largest(*plain.score_distribution(X), np.flatnonzero(MASK))
    assert expected[MASK].min() > 0.01
    assert_frequencies(policy, policy.select_many(repeated(X), MASK), expected)
    with unchanged(policy):
        estimate = policy.probabilities(X, MASK)
    four_standard_errors = 4 * 0.5 / np.sqrt(10_000)
    assert_allclose(estimate, expected, atol=four_standard_errors)
    assert_allclose(policy.probabilities(X, MASK), estimate, rtol=0)
    assert estimate.sum() == pytest.approx(1)
    assert not estimate[~MASK].any()
    arm, probability = policy.decide(X, MASK)
    assert probability == pytest.approx(expected[position(policy, arm)], abs=four_standard_errors)


@pytest.mark.parametrize("d", [3, 21])
def test_lints_scores_are_draws_from_the_posterior(d, arms, rng):
    policy, plain = trained_pair("LinTS", d, arms=arms, alpha=0.6, fit_intercept=True)
    X = rounds(policy, rng, 1)[0]
    mean, covariance = plain.score_distribution(X)
    spread = np.sqrt(np.diag(covariance))
    standardised = (policy.scores(repeated(X)) - mean) / spread
    for column in standardised.T:
        assert kstest(column, "norm").pvalue > 1e-5
    correlation = covariance / np.outer(spread, spread)
    assert_allclose(np.corrcoef(standardised.T), correlation, atol=5 / np.sqrt(N_DRAWS))


def test_shared_lints_draws_one_theta_a_round():
    # Under a single theta, an arm between two others can never be the best.
    policy = LinTS(2, seed=0)
    X = np.array([[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]])
    assert_frequencies(policy, policy.select_many(repeated(X)), [0.5, 0, 0.5])


def test_lints_without_exploration_is_greedy(arms, rng):
    policy = trained("LinTS", 4, arms=arms, alpha=0.0)
    Xs = rounds(policy, rng, 50)
    choices = [position(policy, arm) for arm in policy.select_many(Xs)]
    assert choices == list(policy.means(Xs).argmax(axis=1))


def test_a_logged_lints_probability_is_never_zero():
    policy = LinTS(1, arms=50, probability_draws=3, seed=0)
    logged = {policy.decide([1.0]).probability for _ in range(300)}
    assert 0.25 in logged
    assert logged <= {0.25, 0.5, 0.75, 1.0}


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("LinUCB", "alpha", 9.0),
        ("LinTS", "alpha", 9.0),
        ("LinGreedy", "epsilon", 0.8),
        ("SquareCB", "gamma", 0.5),
    ],
)
def test_setting_the_exploration_equals_building_with_it(kind, name, value, arms, rng):
    policy, untouched = twins(trained(kind, 20, arms=arms))
    setattr(policy, name, value)
    assert getattr(policy, name) == policy.parameters[name] == value
    Xs = rounds(policy, rng, 200)
    choices = list(policy.select_many(Xs))
    assert choices == list(trained(kind, 20, arms=arms, **{name: value}).select_many(Xs))
    assert choices != list(untouched.select_many(Xs))
    with unchanged(policy), pytest.raises(ValueError, match=name):
        setattr(policy, name, -1.0)


@pytest.mark.parametrize("advance", [False, True])
def test_errors_of_lints_estimates_are_independent_from_round_to_round(advance, arms):
    policy, errors = build("LinTS", 2, arms=arms and 2, probability_draws=200), []
    for length in np.linspace(1, 2, 400):  # untrained, so each arm's chance is a half
        X = [length, 0] if arms else length * np.eye(2)
        errors.append(policy.probabilities(X)[0] - 0.5)
        if advance:
            policy.select(X)
    assert np.std(errors) == pytest.approx(0.5 / np.sqrt(200), rel=0.2)
    assert abs(np.corrcoef(errors[1:], errors[:-1])[0, 1]) < 0.2


def test_lints_reports_certainty_only_if_no_other_arm_has_a_chance():
    policy, X = LinTS(1, alpha=1.0, probability_draws=99, seed=0), [[1.0], [-1.0]]
    policy.update([1.0], 1.0, weight=1e4)
    assert policy.decide(X) == (0, 0.995)
    assert policy.decide(X, [True, False]) == policy.decide(X[:1]) == (0, 1.0)
    policy.alpha = 0
    assert policy.decide(X) == (0, 1.0)
