"""Rounds that list their arms give the answers of masks, while arms come and go."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import STAGED, build, random_masks, rounds, trained, twins, unchanged
from numpy.testing import assert_allclose, assert_array_equal

from banditcore import Candidates, LinUCB

LABELS = [70, -3, 2**40, 0, 1]
FORMS = [list, tuple, np.array, pd.Series, pd.Index, pl.Series, lambda x: np.array(x, float)]


@pytest.mark.parametrize("labels", [None, 5, LABELS, ["a", 1, "c", 2**70, "e"]], ids=str)
def test_candidates_give_the_answers_of_a_mask(kind, labels, rng):
    policy, clean = twins(trained(kind, 3, arms=labels, explore=0.2))
    Xs, masks = rounds(policy, rng, 40), random_masks(rng, 40, 5)
    places = [rng.permutation(np.flatnonzero(mask)) for mask in masks]
    lists = [[(policy.arms or range(5))[i] for i in each] for each in places]
    assert_array_equal(policy.select_many(Xs, Candidates(lists)), clean.select_many(Xs, masks))
    for X, mask, at, given in zip(Xs[:5], masks, places, map(Candidates, lists), strict=False):
        assert_allclose(policy.probabilities(X, given), clean.probabilities(X, mask)[at])
        assert policy.decide(X, given) == clean.decide(X, mask)
        if kind in STAGED:
            assert set(policy.explain(X, given)[0].survivors) == set(given.labels)
        if kind != "SupLinUCB":
            assert_array_equal(policy.rank(X, 3, given), clean.rank(X, 3, mask))
            assert_allclose(policy.estimate(X, given.labels), np.array(clean.estimate(X))[:, at])
    if kind != "SupLinUCB":
        found = policy.rank_many(Xs, 3, list(map(Candidates, lists)))
        assert_array_equal(found, clean.rank_many(Xs, 3, masks))


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_integer_labels(form, rng):
    policy, x = trained("LinUCB", 2, arms=LABELS), rng.normal(size=2)
    assert sorted(policy.rank(x, 5, Candidates(form([1, 0, 1, 70])))) == [0, 1, 70]
    assert_allclose(policy.means(x, form([1, 0, 1, 70])), policy.means(x)[[4, 3, 4, 0]])


def test_each_round_of_a_batch_may_have_its_own():
    policy, X = LinUCB(1, arms=LABELS), pd.DataFrame(np.ones((2, 1)), [10, 20])
    for labels in (
        np.array([[70, 70], [1, 1]], np.int32),
        pl.Series([[70], [1]]),
        pd.Series([[1], [70]], [20, 10]),
        pd.DataFrame([[1, 1], [70, 70]], [20, 10]),
    ):
        assert list(policy.select_many(X, Candidates(labels))) == [70, 1]
    mixed = [Candidates([70]), [False, False, False, False, True]]
    assert list(policy.select_many(X, mixed)) == [70, 1]
    with pytest.raises(ValueError, match="available"):
        policy.select_many(X, Candidates([[70], [1], [0]]))


@pytest.mark.parametrize("arms", [None, 3, [2, 1, 0]], ids=str)
@pytest.mark.parametrize(
    ("labels", "error"),
    [
        (np.array([0, 3]), KeyError),
        (np.array([-1]), KeyError),
        (np.array([2**32]), KeyError),
        ([2**70], KeyError),
        (["a"], KeyError),
        ([], ValueError),
        ([0, None], ValueError),
        (np.array([True, False, True]), TypeError),
        ([0.5], TypeError),
        ("01", TypeError),
        (1, TypeError),
        ({0: False}, TypeError),
        ([[0], [1]], TypeError),
    ],
)
def test_unusable_candidates(arms, labels, error):
    policy = build("LinUCB", 1, arms=arms)
    with unchanged(policy), pytest.raises(error, match="available"):
        policy.select(np.ones((3, 1)) if arms is None else [1], Candidates(labels))


def test_row_numbers_are_not_mistaken_for_a_numeric_index():
    with pytest.raises(TypeError, match="index"):
        LinUCB(1).select(pd.DataFrame(np.ones((3, 1)), [2, 0, 1]), Candidates([0]))


@pytest.mark.parametrize("label", [int, lambda i: 7 * i - 20, str], ids=["place", "int", "text"])
def test_arms_come_and_go_between_rounds(kind, label, rng):
    """A copy has no gaps, and its masks go by position."""
    policy, live, added = build(kind, 2, arms=list(map(label, range(12)))), list(range(12)), 12
    for step in range(150):
        gone = [live.pop(rng.integers(len(live))) for _ in range(1 + step % 3)]
        policy.remove_arms(map(label, gone))
        live += range(added, added := added + len(gone))
        policy.add_arms(map(label, live[-len(gone) :]))
        x, offer = rng.normal(size=2), np.array([label(i) for i in rng.choice(live, 5)])
        twin = copy.deepcopy(policy)
        assert twin.arms == tuple(map(label, live))
        arm = policy.select(x, Candidates(offer))
        assert arm == twin.select(x, np.isin(twin.arms, offer))
        policy.update(x, rng.normal(), arm)
        with pytest.raises(KeyError):
            policy.select(x, Candidates(np.array([label(gone[0])])))
        if step % 40 == 39:  # a chance for each arm
            assert policy.probabilities(x, {arm})[twin.arms.index(arm)] == pytest.approx(1)


def test_bulk_changes_are_all_or_nothing():
    policy = trained("LinUCB", 2, arms=[5, 6])
    with unchanged(policy):
        with pytest.raises(ValueError, match="already"):
            policy.add_arms(["new", 6])
        with pytest.raises(KeyError, match="7"):
            policy.remove_arms([5, 7])
        with pytest.raises(TypeError):
            policy.add_arms("new")
    assert policy.rank([1, 1], 2).dtype == np.int64


def test_a_listed_round_allocates_nothing_for_the_other_arms():
    policy, x = LinUCB(2, arms=np.arange(100_000) * 3, explore=0.5, seed=0), np.ones(2)
    offer = np.arange(1, 101) * 300
    policy.update(x, 1.0, 300)
    policy.add_arm(1)  # which makes room for more
    tracemalloc.start()
    policy.remove_arm(3)
    policy.add_arm(2)
    for available in (Candidates(offer), set(offer.tolist())):
        policy.select(x, available)
        policy.decide(x, available, k=5)
        policy.rank_many(np.ones((20, 2)), 5, available)
    policy.probabilities(x, Candidates(offer), k=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000


def test_labels_keep_their_arms_as_a_catalogue_swells_and_shrinks(rng):
    # 2**70 and 2**131 have the hash of 512, and -1 that of -2.
    pool = [2**70, 2**131, 512, -1, -2, "512", *range(2**32, 2**40, 2**32), *map(str, range(255))]
    policy, worth = LinUCB(1, arms=[], fit_intercept=False), {}
    for share in [0.3, 1, 0.5, 0.02, 0.02, 0.9, 0.6, 1]:
        wanted = {label for label in pool if rng.random() < share} | {512}
        policy.remove_arms([label for label in worth if label not in wanted])
        new = {label: rng.random() for label in pool if label in wanted and label not in worth}
        policy.add_arms(new.keys())
        policy.update_many(np.ones((len(new), 1)), list(new.values()), list(new))
        worth = {label: value for label, value in worth.items() if label in wanted} | new
        assert_allclose(2 * policy.means([1], list(worth)), list(worth.values()))
        for label in set(pool) - wanted:
            with pytest.raises(KeyError):
                policy.select([1], {label})
        assert_allclose(2 * policy.means([1]), list(worth.values()))
