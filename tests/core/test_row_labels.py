"""A pandas index is matched to that of the features, or refused."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from builders import assert_same_model, build, log, trained, twins, unchanged
from numpy.testing import assert_allclose, assert_array_equal

N = 12
INDEXES = {
    "default": pd.RangeIndex(N),
    "integers": pd.Index(np.arange(N) * 7 % N + 5),
    "text": pd.Index(list("qwertyuiopas")),
    "dates": pd.date_range("2021-04-13", periods=N),
    "two levels": pd.MultiIndex.from_product([list("abc"), range(4)]),
}
FEATURES = {
    "frame": lambda frame: frame,
    "dict of series": lambda frame: {"p": frame["p"], "q": frame["q"].iloc[::-1]},
    "namedtuple of series": lambda frame: namedtuple("Table", "p q")(frame["p"], frame["q"]),
    "series of arrays": lambda frame: pd.Series(list(frame.to_numpy()), frame.index),
    "rows": lambda frame: [row for _, row in frame.iterrows()],
    "xarray": xr.DataArray,
}


def shuffled(data, seed):
    return data.sample(frac=1, random_state=seed)


def test_a_sorted_frame_learns_the_right_slope(rng):
    frame, policy = pd.DataFrame({"x": rng.standard_normal(300)}), build("LinUCB", 1, ridge=1e-9)
    policy.update_many(frame.sort_values("x"), 2 * frame["x"])
    assert_allclose(policy.coef, [2])


@pytest.mark.parametrize("form", FEATURES)
@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_rewards_and_arms_follow_the_features(index, form, kind, arms, rng):
    policy, clean = twins(build(kind, 2, arms=arms))
    X, rewards, played = log(policy, rng, N)
    policy.update_many(
        FEATURES[form](pd.DataFrame(X, index, ["p", "q"])),
        shuffled(pd.Series(rewards, index), 1),
        arms and shuffled(pd.Series(played, index), 2),
    )
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)


@pytest.mark.parametrize("n", [N, 70_000])
def test_weights_and_frames_of_one_column_follow_too(n, rng):
    policy, clean = twins(build("LinUCB", 2))
    (X, rewards, _), weights = log(policy, rng, n), rng.random(n)
    policy.update_many(
        FEATURES["dict of series"](pd.DataFrame(X, columns=["p", "q"])),
        shuffled(pd.DataFrame({"reward": rewards}), 1),
        weights=shuffled(pd.Series(weights), 2),
    )
    clean.update_many(X, rewards, weights=weights)
    assert_same_model(policy, clean)


@pytest.mark.parametrize(
    ("of_features", "of_rewards"),
    [
        (list("aab"), list("aab")),
        ([0, 1, 0], [0, 1, 0]),
        (list("xyz"), range(3)),
        ([7, 0, 4], range(3)),
        (None, [2, 0, 1]),
    ],
    ids=["same repeats", "concatenated", "default", "default beside a sample", "no labels"],
)
def test_rows_that_go_by_position(of_features, of_rewards):
    policy, X = build("LinUCB", 3), np.eye(3)
    features = X if of_features is None else pd.DataFrame(X, of_features)
    policy.update_many(features, pd.Series([2.0, 4.0, 6.0], of_rewards))
    assert_allclose(policy.coef, [1, 2, 3])


@pytest.mark.parametrize(
    ("of_features", "of_column", "reason"),
    [
        (list("xyz"), list("xyw"), "lacks.*'z'"),
        (range(3), list("xyz"), "lacks"),
        (range(3), [1, 2, 3], "lacks"),
        (["0", "1", "2"], [2, 1, 0], "lacks"),
        (list("aab"), list("aba"), "repeated"),
        ([2, 2, 0], range(3), "repeated"),
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["rewards", "arms", "weights"])
def test_an_index_that_cannot_be_matched_is_refused(name, of_features, of_column, reason):
    policy = trained("LinUCB", 3, arms=2)
    columns = dict.fromkeys(["rewards", "arms", "weights"], np.ones(3, int))
    columns[name] = pd.Series(columns[name], of_column)
    with unchanged(policy), pytest.raises(ValueError, match=f"index of {name}.*{reason}"):
        policy.update_many(pd.DataFrame(np.eye(3), of_features), **columns)


def test_the_coordinates_of_xarray_are_an_index():
    policy = build("LinUCB", 3)
    rewards = xr.DataArray(pd.Series([4.0, 6.0, 2.0], list("yzx")))
    policy.update_many(pd.DataFrame(np.eye(3), list("xyz")), rewards)
    assert_allclose(policy.coef, [1, 2, 3])


def test_series_beside_unlabelled_rows_must_agree():
    policy, column = trained("LinUCB", 3, arms=2), pd.Series([0, 1, 1], list("xyz"))
    with unchanged(policy):
        with pytest.raises(ValueError, match="order differs"):
            policy.update_many(np.eye(3), column, column[::-1])
        with pytest.raises(ValueError, match="order differs"):
            policy.means({"p": np.ones(3), "q": column, "r": column[::-1]})


def test_a_dict_of_unrelated_series_is_refused():
    policy = trained("LinUCB", 2)
    with pytest.raises(ValueError, match="column 'q'"):
        policy.means({"p": pd.Series([1, 2], ["x", "y"]), "q": pd.Series([1, 2], ["x", "z"])})


def test_a_dict_of_frames_is_matched_by_round_and_not_by_arm(rng):
    policy, Xs = trained("LinUCB", 2), rng.standard_normal((4, 3, 2))
    p, q = (pd.DataFrame(Xs[..., i], columns=list("xyz")) for i in range(2))
    assert_allclose(policy.means({"p": p, "q": q[::-1]}), policy.means(Xs))
    assert_array_equal(policy.select_many({"p": p, "q": q}, {"z"}), [2] * 4)
    with pytest.raises(ValueError, match="columns differ"):
        policy.means({"p": p, "q": q[list("zyx")]})
