"""Masks, batches, logged decisions and rankings."""

import numpy as np
import pytest
from builders import (
    assert_same_future,
    build,
    build_pair,
    play_against,
    position,
    random_masks,
    rounds,
    trained,
    trained_pair,
    twins,
    unchanged,
)
from numpy.testing import assert_allclose, assert_array_equal

from banditcore import Decision, LinUCB

pytestmark = pytest.mark.usefixtures("backend")


def test_masked_play_agrees_with_the_reference(kind, arms, rng):
    policy, plain = build_pair(kind, 3, arms=arms)
    play_against(policy, plain, rounds(policy, rng, 200), rng, random_masks(rng, 200, 5))


def test_a_mask_equals_leaving_the_rows_out(kind, rng):
    masked, trimmed = twins(trained(kind, 20, 400))
    for X, mask in zip(rounds(masked, rng, 60, n_arms=23), random_masks(rng, 60, 23), strict=True):
        assert masked.select(X, mask) == np.flatnonzero(mask)[trimmed.select(X[mask])]


def test_the_only_available_arm_is_certain(kind, arms, rng):
    policy = trained(kind, 3, arms=arms)
    for index, mask in enumerate(np.eye(5, dtype=bool)):
        X = rounds(policy, rng, 1)[0]
        assert policy.decide(X, mask) == (arms[index] if arms else index, pytest.approx(1))
        assert policy.probabilities(X, mask) == pytest.approx(mask.astype(float))


def test_every_form_of_mask_means_the_same(kind, rng):
    labels = np.array(["a", "b", "c", "d", "e"])
    Xs, masks = rng.standard_normal((30, 3)), random_masks(rng, 30, 5)
    sets = [set(labels[mask]) for mask in masks]

    def new():
        return trained(kind, 3, arms=labels)

    expected = list(new().select_many(Xs, masks))
    for form in (masks.tolist(), np.asfortranarray(masks), sets, list(map(frozenset, sets))):
        assert list(new().select_many(Xs, form)) == expected
        assert list(map(new().select, Xs, form, strict=True)) == expected
    for form in (masks[0], masks[0].tolist(), sets[0]):
        assert_array_equal(new().select_many(Xs, form), new().select_many(Xs, masks[[0] * 30]))


@pytest.mark.parametrize(("d", "n_arms", "n"), [(3, 5, 200), (21, 19, 300), (40, 70, 100)])
@pytest.mark.parametrize("per_arm", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_select_many_is_select_in_order(kind, d, n_arms, n, per_arm, masked, rng):
    batch, single = twins(trained(kind, d, 1500, arms=n_arms if per_arm else None))
    Xs = rounds(batch, rng, n, n_arms=n_arms)
    Xs[::7] = 0
    masks = random_masks(rng, n, n_arms) if masked else None
    expected = list(map(single.select, Xs, masks if masked else [None] * n, strict=True))
    assert list(batch.select_many(Xs, masks)) == expected
    assert_same_future(batch, single)


@pytest.mark.parametrize(
    ("labels", "dtype", "label_types"),
    [
        (None, np.int64, {int}),
        (4, np.int64, {int}),
        ([-7, 2**40], np.int64, {int}),
        ([1, 2**70], object, {int}),
        (["a", "b"], object, {str}),
        ([0, "0"], object, {int, str}),
    ],
)
def test_types_of_choices(labels, dtype, label_types):
    policy = build("LinUCB", 2, arms=labels)
    Xs = np.ones((40, 2) if labels else (40, 3, 2))
    choices = policy.select_many(Xs)
    assert (choices.dtype, choices.shape) == (dtype, (40,))
    assert set(choices.tolist()) == set(policy.arms or range(3))
    assert {type(policy.select(X)) for X in Xs} == label_types
    assert policy.rank(Xs[0], 2).dtype == policy.rank_many(Xs, 2).dtype == dtype


def test_decide_chooses_and_draws_as_select_does(kind, arms, rng):
    deciding, selecting = twins(trained(kind, 3, arms=arms))
    Xs = rounds(deciding, rng, 20)
    Xs[::3] = 0
    for X, mask in zip(Xs, random_masks(rng, 20, 5), strict=True):
        chances = deciding.probabilities(X, mask)
        decision = deciding.decide(X, mask)
        assert isinstance(decision, Decision)
        assert decision.arm == selecting.select(X, mask)
        expected = chances[position(deciding, decision.arm)]
        assert decision.probability == pytest.approx(expected, abs=0.03 * (kind == "LinTS") + 1e-12)
    assert_same_future(deciding, selecting)


@pytest.mark.parametrize("k", [1, 2, 5, 99])
def test_rank_starts_with_the_choice_of_select(scoring_kind, k, arms, rng):
    ranking, selecting = twins(trained(scoring_kind, 3, arms=arms))
    for X, mask in zip(rounds(ranking, rng, 30), random_masks(rng, 30, 5), strict=True):
        ranking, selecting = twins(ranking)
        order = [position(ranking, arm) for arm in ranking.rank(X, k, mask)]
        assert order[0] == position(selecting, selecting.select(X, mask))
        assert len(order) == len(set(order)) == min(k, mask.sum())
        assert mask[order].all()


@pytest.mark.parametrize("kind", ["LinUCB", "LinGreedy", "SquareCB", "GuardedLinUCB"])
@pytest.mark.parametrize("per_arm", [False, True])
@pytest.mark.parametrize("k", [3, 41])
def test_rank_goes_on_in_order_of_score(kind, per_arm, k, rng):
    policy, plain = trained_pair(kind, 20, 600, arms=41 if per_arm else None)
    for X in rounds(policy, rng, 15, n_arms=41):
        first, *rest = policy.rank(X, k)
        assert rest == [arm for arm in np.argsort(-plain.scores(X)) if arm != first][: k - 1]


def test_shared_lints_ranks_by_a_single_draw():
    policy, X = build("LinTS", 1), np.arange(6.0)[:, None]
    orders = {tuple(policy.rank(X, 6)) for _ in range(40)}
    assert orders == {(0, 1, 2, 3, 4, 5), (5, 4, 3, 2, 1, 0)}


def test_a_cold_ranking_gives_every_arm_every_place(scoring_kind):
    rankings = build(scoring_kind, 2, arms=6).rank_many(np.ones((600, 2)), 3)
    for place in rankings.T:
        assert np.bincount(place, minlength=6).min() > 60


@pytest.mark.parametrize("k", [2, 7, 9, 10, 14, 20])
def test_a_ranking_shuffles_only_within_ties(k, rng):
    policy, X = build("LinUCB", 1), rng.permutation(np.repeat([1.0, 2, 3, 4, 5], 4))[:, None]
    rankings = policy.rank_many(np.tile(X, (400, 1, 1)), k)
    assert all(len(set(ranking)) == k for ranking in rankings)
    for place, length in zip(rankings.T, np.sort(X[:, 0])[::-1], strict=False):
        arms, counts = np.unique(place, return_counts=True)
        assert_array_equal(arms, np.flatnonzero(X[:, 0] == length))
        assert counts.min() > 60


@pytest.mark.parametrize("k", [1, 3, 99])
def test_rank_many_is_rank_in_order(scoring_kind, k, arms, rng):
    batch, single = twins(trained(scoring_kind, 3, arms=arms))
    Xs = rounds(batch, rng, 40)
    rankings = batch.rank_many(Xs, k)
    assert rankings.shape == (40, min(k, 5))
    assert_array_equal(rankings, [single.rank(X, k) for X in Xs])


def test_an_empty_batch_is_fine(kind, arms, rng):
    policy = trained(kind, 3, arms=arms)
    nothing = rounds(policy, rng, 0)
    with unchanged(policy):
        policy.update_many(np.empty((0, 3)), [], arms and [])
        policy.update_many([], [], arms and [])
        assert policy.select_many(nothing).shape == policy.select_many([]).shape == (0,)
        if hasattr(policy, "estimate"):
            assert policy.estimate(nothing).width.shape == policy.scores(nothing).shape == (0, 5)
            assert policy.rank_many(nothing, 2).shape == (0, 2)


def test_the_number_of_rows_may_change_from_round_to_round(kind, rng):
    policy, plain = trained_pair(kind, 17)
    Xs = [rounds(policy, rng, 1, n_arms=n)[0] for n in (1, 300, 2, 5000, 9, 1, 64)]
    play_against(policy, plain, Xs, rng)


@pytest.mark.parametrize("place", [0, 50, 51, 152, 153, 159])
def test_a_long_batch_of_small_rounds_is_estimated_and_checked_to_its_end(place, rng):
    policy, plain = trained_pair("LinUCB", 3, fit_intercept=True)
    Xs = rounds(policy, rng, 160)
    expected = np.stack([plain.estimate(X) for X in Xs], axis=1)
    assert_allclose(policy.estimate(Xs), expected, atol=1e-12)
    assert_allclose(policy.means(Xs), expected[0], atol=1e-12)
    Xs[place, 4, 1] = Xs[159, 4, 2] = np.nan
    with pytest.raises(ValueError, match=f"round {place},"):
        policy.means(Xs)


def test_a_tie_after_certain_decisions_is_drawn_as_select_would():
    policy, twin = (LinUCB(2, alpha=1, seed=0) for _ in range(2))
    certain, tied = np.array([[0.0, 1.0], [2.0, 0.0]]), np.ones((4, 2))
    for X, chance in [(certain, 1), (certain, 1), (tied, 0.25)] * 10:
        assert policy.decide(X) == (twin.select(X), chance)
