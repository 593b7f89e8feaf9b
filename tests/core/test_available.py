"""Every way to say which arms are available gives the result of a Boolean array."""

from collections import namedtuple
from enum import Enum
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from builders import build, random_masks, rounds, trained, twins, unchanged
from numpy.testing import assert_array_equal

ARMS = ["x", "y", "z"]
ROTATED = ["y", "z", "x"]  # not its own inverse, so aligning backwards shows
Arm = Enum("Arm", {arm.upper(): arm for arm in ARMS}, type=str)


def listed(mask):
    return [arm for arm in ROTATED if mask[arm]]


# Each takes a series of Booleans, indexed by ROTATED.
ONE_ROUND = {
    "series": lambda mask: mask,
    "nullable series": lambda mask: mask.astype("boolean"),
    "frame of one row": lambda mask: mask.to_frame().T,
    "dict": lambda mask: mask.to_dict(),
    "other mapping": lambda mask: MappingProxyType(mask.to_dict()),
    "dict by enum": lambda mask: {Arm(arm): offered for arm, offered in mask.items()},
    "xarray": xr.DataArray,
    "namedtuple": lambda mask: namedtuple("Mask", ROTATED)(*mask),
    "arrow struct": lambda mask: pa.scalar(mask.to_dict()),
    "polars Booleans": lambda mask: pl.Series(mask[ARMS].tolist()),
    "arrow Booleans": lambda mask: pa.array(mask[ARMS].tolist()),
    "set": lambda mask: set(listed(mask)),
    "dict's keys": lambda mask: dict.fromkeys(listed(mask)).keys(),
    "list with repeats": lambda mask: listed(mask) * 2,
    **{
        f"labels in {form.__module__} {form.__name__}": lambda mask, form=form: form(listed(mask))
        for form in [list, tuple, np.array, pd.Index, pd.Series, pl.Series, pa.array]
    },
}
# Each takes a frame of Booleans, with the columns ROTATED.
LABELLED_ROUNDS = {
    "frame": lambda masks: masks,
    "dict of series": lambda masks: dict(masks.items()),
    "xarray": xr.DataArray,
    "series of sets": lambda masks: masks.apply(lambda mask: set(listed(mask)), axis=1),
    "series of lists": lambda masks: masks.apply(listed, axis=1),
    "series of dicts": lambda masks: pd.Series(masks.to_dict("records"), masks.index),
    "series of arrays": lambda masks: pd.Series(list(masks[ARMS].to_numpy()), masks.index),
}
MANY_ROUNDS = {
    **LABELLED_ROUNDS,
    "dict of lists": lambda masks: masks.to_dict("list"),
    "dicts": lambda masks: masks.to_dict("records"),
    "structured array": lambda masks: masks.to_records(index=False),
    "polars": lambda masks: pl.DataFrame(masks.to_dict("list")),
    "polars structs": lambda masks: pl.Series(masks.to_dict("records")),
    "arrow": lambda masks: pa.table(masks.to_dict("list")),
    "sparse": lambda masks: scipy.sparse.csr_array(masks[ARMS].to_numpy()),
    "lists of labels": lambda masks: masks.apply(listed, axis=1).tolist(),
    "polars lists of labels": lambda masks: pl.Series(masks.apply(listed, axis=1).tolist()),
    "arrow lists of labels": lambda masks: pa.array(masks.apply(listed, axis=1).tolist()),
}
# With 3 rounds of 3 arms, a table that is read sideways has the right shape too.
MASKS = np.array([[True, False, False], [True, True, False], [False, True, False]])


@pytest.fixture(params=[None, ARMS], ids=["shared", "per-arm"])
def arms(request):
    return request.param


def labelled(X):
    """A shared round with the arms in its index."""
    return pd.DataFrame(X, ARMS) if X.ndim == 2 else X


@pytest.mark.parametrize("form", ONE_ROUND)
def test_one_round(form, kind, arms, rng):
    policy, clean = twins(trained(kind, 2, arms=arms))
    for X, mask in zip(rounds(policy, rng, 3, n_arms=3), MASKS, strict=True):
        given = ONE_ROUND[form](pd.Series(mask, ARMS)[ROTATED])
        assert policy.select(labelled(X), given) == clean.select(X, mask)
        assert policy.decide(labelled(X), given) == clean.decide(X, mask)


@pytest.mark.parametrize("form", MANY_ROUNDS)
def test_a_mask_for_each_round(form, arms, rng):
    policy, clean = twins(trained("LinUCB", 2, arms=arms))
    Xs = rounds(policy, rng, 3, n_arms=3)
    given = MANY_ROUNDS[form](pd.DataFrame(MASKS, columns=ARMS)[ROTATED])
    found = policy.rank_many(list(map(labelled, Xs)), 3, given)
    assert_array_equal(found, clean.rank_many(Xs, 3, MASKS))


@pytest.mark.parametrize("form", LABELLED_ROUNDS)
def test_masks_follow_the_index_of_the_rounds(form, rng):
    policy, clean = twins(trained("LinUCB", 2, arms=ARMS))
    X, index = pd.DataFrame(rounds(policy, rng, 3), [10, 20, 30]), [10, 20, 30]
    masks = pd.DataFrame(MASKS, index, ARMS).loc[[20, 30, 10], ROTATED]
    found = policy.rank_many(X, 3, LABELLED_ROUNDS[form](masks))
    assert_array_equal(found, clean.rank_many(X.to_numpy(), 3, MASKS))
    with unchanged(policy), pytest.raises(ValueError, match="index of available"):
        policy.select_many(X, LABELLED_ROUNDS[form](masks.rename({10: 40})))


@pytest.mark.parametrize("mask", [{"z": False, "y": False, "x": True}, ["x"]], ids=str)
def test_each_shared_round_is_matched_on_its_own(mask):
    frame = pd.DataFrame(np.eye(3), ARMS)
    assert list(build("LinUCB", 3).select_many([frame, frame.loc[ROTATED]], mask)) == [0, 2]


def test_candidates_may_be_a_table_of_labels():
    policy, candidates = build("LinUCB", 1, arms=ARMS), np.array([["z", "z"], ["x", "x"]])
    assert list(policy.select_many(np.ones((2, 1)), candidates)) == ["z", "x"]


@pytest.mark.parametrize(
    ("index", "mask"),
    [
        (None, {2: False, 0: True, 1: False}),
        (None, pd.Series([True, False, False])),
        (ARMS, pd.Series([True, False, False])),
        ([2, 0, 1], pd.Series([False, False, True])),
        (list("aab"), pd.Series([True, False, False], list("aab"))),
    ],
    ids=["row numbers", "no labels", "default index", "sorted frame", "same repeats"],
)
def test_shared_masks_that_offer_the_first_row(index, mask):
    X = np.eye(3) if index is None else pd.DataFrame(np.eye(3), index)
    assert list(build("LinUCB", 3).probabilities(X, mask)) == [1, 0, 0]


@pytest.mark.parametrize(
    ("index", "mask", "error"),
    [
        (None, dict.fromkeys(ARMS, True), ValueError),
        (None, pd.Series(True, [2, 0, 1]), ValueError),
        (None, pd.Series(True, ARMS), ValueError),
        (None, ["x"], TypeError),
        (range(3), pd.Series(True, ARMS), ValueError),
        (ARMS, {"x": True}, ValueError),
        (ARMS, dict.fromkeys(range(3), True), ValueError),
        (ARMS, ["w"], KeyError),
        ([2, 0, 1], {0}, TypeError),
        (list("aab"), pd.Series(True, list("aba")), ValueError),
        ([2, 2, 0], pd.Series([True] * 3), ValueError),
    ],
)
def test_shared_masks_that_cannot_be_matched(index, mask, error):
    policy, X = build("LinUCB", 3), np.eye(3) if index is None else pd.DataFrame(np.eye(3), index)
    with unchanged(policy), pytest.raises(error, match="available"):
        policy.select(X, mask)


@pytest.mark.parametrize(
    ("labels", "error"),
    [(["x", "w"], KeyError), (["x", None], ValueError), ([], ValueError), ([0, 1], TypeError)],
)
def test_unusable_lists_of_labels(labels, error):
    with pytest.raises(error, match="available"):
        build("LinUCB", 1, arms=[*ARMS, 0, 1]).select([1], labels)


def test_a_label_for_each_round_is_not_read_as_one_list():
    with pytest.raises(ValueError, match="set for each round"):
        build("LinUCB", 1, arms=ARMS).select_many(np.ones((3, 1)), ["x", "y", "x"])


@pytest.mark.parametrize("labels", [None, 5, [-1, 3, 0, 9, 4], list("abcde")], ids=str)
@pytest.mark.parametrize("k", [1, 3, 9])
def test_rank_many_is_rank_for_each_round(k, labels, scoring_kind, rng):
    policy, clean = twins(trained(scoring_kind, 3, arms=labels))
    Xs, masks = rounds(policy, rng, 40), random_masks(rng, 40, 5)
    expected = [clean.rank(X, k, mask).tolist() for X, mask in zip(Xs, masks, strict=True)]
    width = max(map(len, expected))
    padded = [row + [None] * (width - len(row)) for row in expected]
    assert policy.rank_many(Xs, k, masks).tolist() == padded


def test_rank_many_keeps_integers_where_no_round_is_short():
    ranks = build("LinUCB", 1, arms=5).rank_many(np.ones((4, 1)), 3, {1, 4})
    assert (ranks.dtype, np.sort(ranks).tolist()) == (np.int64, [[1, 4]] * 4)
