"""Equal arms are chosen equally often, although rounding can give them unequal last bits."""

import numpy as np
import pytest
from builders import POLICIES, build, log, rounds, trained, twins, unchanged
from chance import assert_frequencies, repeated
from features import unit
from numpy.testing import assert_allclose

from banditcore import LinTS, LinUCB

pytestmark = pytest.mark.usefixtures("backend")

WITH_EXACT_CHANCES = [kind for kind in POLICIES if kind != "LinTS"]


def assert_uniform(policy, X, n_arms):
    chances = np.full(n_arms, 1 / n_arms)
    assert_frequencies(policy, policy.select_many(repeated(X, 1500)), chances)
    assert_frequencies(policy, [policy.select(X) for _ in range(1500)], chances)
    if not isinstance(policy, LinTS):
        assert_allclose(policy.probabilities(X), chances)


@pytest.mark.parametrize("d", [1, 7, 35])
def test_a_cold_policy_spreads_over_its_arms(kind, d, rng):
    assert_uniform(build(kind, d, arms=11), unit(rng, (d,)), 11)


@pytest.mark.parametrize("kind", WITH_EXACT_CHANCES)
@pytest.mark.parametrize("d", [7, 35])
def test_a_cold_policy_spreads_over_different_unit_rows(kind, d, rng):
    assert_uniform(build(kind, d), unit(rng, (19, d)), 19)


def test_zero_rows_tie(kind, arms):
    policy = trained(kind, 18, arms=arms, fit_intercept=False)
    X = np.zeros(18 if arms else (5, 18))
    if kind == "GuardedLinUCB" and arms:  # its arms have intercepts, which are pinned to the offset
        assert_allclose(policy.means(X), policy.offset, rtol=0, atol=1e-9)
    else:
        assert_uniform(policy, X, 5)


def ill_conditioned(rng, shape):
    """Time stamps, nearly equal, so that a mean is a small difference of large terms."""
    X = rng.standard_normal(shape)
    X[..., :3] = 1.7e9 + rng.uniform(0, 3e6, (*shape[:-1], 1)) + 100 * X[..., :3]
    return X


@pytest.mark.parametrize("features", [unit, ill_conditioned])
@pytest.mark.parametrize("d", [5, 37])
def test_duplicate_rows_tie_wherever_they_stand(kind, features, d, rng):
    policy = build(kind, d, fit_intercept=True)
    X, _, _ = log(policy, rng, 1000, features=features)
    policy.update_many(X, rng.standard_normal(1000))
    assert_uniform(policy, np.tile(features(rng, (d,)), (19, 1)), 19)


@pytest.mark.parametrize("kind", WITH_EXACT_CHANCES)
@pytest.mark.parametrize("d", [5, 20, 37, 130])
def test_duplicates_among_other_rows_get_equal_chances(kind, d, rng):
    policy = build(kind, d)
    policy.update_many(ill_conditioned(rng, (1000, d)), rng.standard_normal(1000))
    for n_arms in [9, 14, 23, 67, 203]:
        originals = rng.integers(4, size=n_arms)
        chances = policy.probabilities(ill_conditioned(rng, (4, d))[originals])
        for original in set(originals):
            copies = chances[originals == original]
            assert_allclose(copies, copies[0], rtol=1e-9)


@pytest.mark.parametrize("kind", WITH_EXACT_CHANCES)
@pytest.mark.parametrize("d", [5, 37])
def test_copies_of_an_ill_conditioned_arm_tie(kind, d, rng):
    policy = build(kind, d, arms=11)
    policy.update_many(ill_conditioned(rng, (500, d)), rng.standard_normal(500), [0] * 500)
    for target in range(1, 11):
        policy.copy_arm(0, target)
    assert_uniform(policy, ill_conditioned(rng, (d,)), 11)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("gap", "chances"), [(1e-13, [0.5, 0.5]), (1e-11, [0, 1])])
def test_the_tolerance_is_relative_to_the_best_score(sign, gap, chances):
    policy = LinUCB(1, alpha=0.0)
    policy.update([1.0], 2e6)
    assert_allclose(policy.probabilities([[sign], [sign + gap]]), chances)


def test_a_clear_winner_draws_nothing(arms, rng):
    policy = trained("LinUCB", 4, arms=arms)
    with unchanged(policy):
        policy.select_many(rounds(policy, rng, 30))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("LinUCB", {}),
        ("SupLinUCB", {}),
        ("GuardedLinUCB", {}),
        ("LinGreedy", {"epsilon": 0}),
        ("LinTS", {"alpha": 0}),
    ],
)
def test_ties_can_go_to_the_first_arm(kind, options):
    policy = build(kind, 3, arms=6, ties="first", **options)
    mask = np.arange(6) >= 2
    assert set(policy.select_many(np.ones((50, 3)), mask)) == {2}
    assert_allclose(policy.probabilities(np.ones(3), mask), np.eye(6)[2])


def test_the_seed_decides_ties(kind):
    def choices(seed):
        return list(build(kind, 2, arms=9, seed=seed).select_many(np.ones((40, 2))))

    assert choices(5) == choices(5) == choices(np.int64(5)) != choices(6)
    assert choices(np.random.SeedSequence(5)) == choices(np.random.SeedSequence(5))
    assert choices(np.random.default_rng(5)) == choices(np.random.default_rng(5))
    assert choices(None) != choices(None)


def test_policies_seeded_from_one_generator_differ():
    source = np.random.default_rng(0)
    first, second = (LinUCB(1, arms=9, seed=source) for _ in range(2))
    assert list(first.select_many(np.ones((40, 1)))) != list(second.select_many(np.ones((40, 1))))


def test_reset_keeps_the_random_state(kind):
    policy, twin = twins(build(kind, 2, arms=9))
    X = np.ones((40, 2))
    policy.select_many(X)
    policy.reset()
    twin.select_many(X)
    assert list(policy.select_many(X)) == list(twin.select_many(X))
