"""Named columns are remembered, and never read by position."""

import sqlite3
from collections import UserList, deque, namedtuple
from contextlib import closing
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from builders import assert_same_model, build, trained, twins, unchanged
from numpy.testing import assert_allclose, assert_array_equal

import banditcore

NAMES = ("age", "price", "rating")
ROTATED = ["price", "rating", "age"]  # not its own inverse, so aligning backwards shows


def database_rows(frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("rounds", database, index=False)
        database.row_factory = sqlite3.Row
        return database.execute("select * from rounds").fetchall()


TABLES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
    "structured array": lambda frame: frame.to_records(index=False),
    "dict of columns": lambda frame: frame.to_dict("list"),
    "dicts": lambda frame: frame.to_dict("records"),
    "namedtuples": lambda frame: list(frame.itertuples(index=False)),
    "series": lambda frame: [row for _, row in frame.iterrows()],
    "records": lambda frame: list(frame.to_records(index=False)),
    "deque of namedtuples": lambda frame: deque(frame.itertuples(index=False)),
    "series of dicts": lambda frame: pd.Series(frame.to_dict("records")),
    "namedtuple of columns": lambda frame: namedtuple("Table", frame)(*frame.to_numpy().T),
    "xarray": xr.DataArray,
    "database rows": database_rows,
    "polars structs": lambda frame: pl.Series(frame.to_dict("records")),
    "polars, one column of structs": lambda frame: pl.DataFrame({"x": frame.to_dict("records")}),
    "arrow": lambda frame: pa.table(frame.to_dict("list")),
    "arrow structs": lambda frame: pa.array(frame.to_dict("records")),
    "arrow structs, chunked": lambda frame: pa.chunked_array([frame.to_dict("records")]),
}
ROWS = {
    "series": lambda frame: frame.iloc[0],
    "dict": lambda frame: frame.iloc[0].to_dict(),
    "namedtuple": lambda frame: next(frame.itertuples(index=False)),
    "record": lambda frame: frame.to_records(index=False)[0],
    "pandas": lambda frame: frame.iloc[:1],
    "polars": lambda frame: TABLES["polars"](frame)[0],
    "other mapping": lambda frame: MappingProxyType(frame.iloc[0].to_dict()),
    "database row": lambda frame: database_rows(frame)[0],
    "polars struct": lambda frame: TABLES["polars structs"](frame)[:1],
    "arrow struct": lambda frame: TABLES["arrow structs"](frame)[0],
}


@pytest.fixture
def frame(rng):
    return pd.DataFrame(rng.standard_normal((10, 3)), columns=NAMES)


@pytest.mark.parametrize("form", TABLES)
def test_tables_are_aligned_by_name(form, kind, arms, frame, rng):
    policy, clean = twins(trained(kind, 3, arms=arms, feature_names=NAMES))
    table, X = TABLES[form](frame[ROTATED]), frame.to_numpy()
    rewards, played = rng.standard_normal(10), arms and list(arms) * 2
    policy.update_many(table, rewards, played)
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)
    if arms:
        assert_array_equal(policy.select_many(table), clean.select_many(X))
    else:
        assert policy.decide(table) == clean.decide(X)


@pytest.mark.parametrize("form", ROWS)
def test_rows_are_aligned_by_name(form, frame):
    policy, clean = twins(trained("LinUCB", 3, arms=4, feature_names=NAMES))
    row, x = ROWS[form](frame[ROTATED]), frame.to_numpy()[0]
    policy.update(row, 1.0, 2)
    clean.update(x, 1.0, 2)
    assert_same_model(policy, clean)
    assert_array_equal(policy.rank(row, 4), clean.rank(x, 4))
    assert_allclose(policy.means(row).ravel(), clean.means(x))


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array, UserList])
def test_a_column_of_lists_of_structs_is_aligned_by_name(column, frame):
    policy, X = trained("LinUCB", 3, feature_names=NAMES), frame.to_numpy()
    rounds = column([frame[ROTATED].to_dict("records")] * 2)
    assert_allclose(policy.means(rounds), policy.means([X, X]))


def test_xarray_rounds_are_aligned_by_name(frame):
    policy, X = trained("LinUCB", 3, feature_names=NAMES), frame.to_numpy()
    rounds = xr.concat([xr.DataArray(frame[ROTATED])] * 2, "round")
    assert_allclose(policy.means(rounds), policy.means([X, X]))


def test_each_item_of_a_list_is_aligned_on_its_own(frame):
    policy, X = trained("LinUCB", 3, feature_names=NAMES), frame.to_numpy()
    rows = [frame.iloc[0].to_dict(), frame[ROTATED].iloc[1].to_dict(), frame[ROTATED].iloc[2]]
    assert_allclose(policy.means(rows), policy.means(X[:3]))
    assert_allclose(policy.means([X[0], frame[ROTATED].iloc[1]]), policy.means(X[:2]))
    assert_allclose(policy.means([frame, frame[ROTATED]]), policy.means([X, X]))


@pytest.mark.parametrize("first_call", ["select", "update", "update_many"])
def test_the_first_names_are_kept_and_saved(first_call, kind, frame, tmp_path):
    policy = trained(kind, 3)
    assert policy.feature_names is None
    arguments = {"select": [frame], "update": [frame.iloc[0], 1], "update_many": [frame, [1] * 10]}
    getattr(policy, first_call)(*arguments[first_call])
    policy.save(tmp_path / "policy")
    loaded = banditcore.load(tmp_path / "policy")
    assert policy.feature_names == loaded.feature_names == NAMES
    loaded.update_many(frame[ROTATED], frame["age"])
    policy.update_many(frame, frame["age"])
    assert_same_model(loaded, policy)


def test_names_are_fixed_only_once_there_is_a_row(kind, frame):
    policy, typo = build(kind, 3, arms=2), {"agee": 1, "price": 2, "rating": 3}
    policy.select(typo)
    policy.decide(typo)
    policy.select_many([typo])
    policy.update(typo, 1.0, "gone", unknown="skip")
    policy.update_many([typo], [1.0], ["gone"], unknown="skip")
    assert policy.feature_names is None
    policy.update(frame.iloc[0], 1.0, 0)
    assert policy.feature_names == NAMES
    with pytest.raises(ValueError, match="agee"):
        policy.select(typo)


@pytest.mark.parametrize("given", [None, NAMES])
def test_reset_keeps_only_the_names_that_were_given(given, frame):
    policy = build("LinUCB", 3, feature_names=given)
    policy.update_many(frame, np.ones(10))
    for each in twins(policy):
        assert each.feature_names == NAMES
        each.reset()
        assert each.feature_names == given


def test_a_failed_call_fixes_no_names(frame):
    policy = build("LinUCB", 3, arms=["a"])
    calls = [
        lambda: policy.update_many(frame.assign(age=np.nan), [1] * 10, ["a"] * 10),
        lambda: policy.update_many(frame, [np.nan] * 10, ["a"] * 10),
        lambda: policy.update(frame.iloc[0], 1.0, "gone"),
        lambda: policy.select(frame.iloc[0], [False]),
        lambda: policy.select(frame.iloc[0, :2]),
    ]
    for call in calls:
        with pytest.raises((ValueError, KeyError)):
            call()
        assert policy.feature_names is None


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize(
    ("alter", "named"),
    [
        (lambda frame: frame.rename(columns={"price": "cost"}), "cost"),
        (lambda frame: frame.drop(columns="price"), "price"),
        (lambda frame: frame.assign(extra=1.0), "extra"),
    ],
    ids=["renamed", "missing", "extra"],
)
def test_other_names_are_refused(form, alter, named, frame):
    policy = trained("LinUCB", 3, feature_names=NAMES)
    with unchanged(policy), pytest.raises(ValueError, match=named):
        policy.update_many(TABLES[form](alter(frame)), np.ones(10))


def test_repeated_names_in_another_order_are_refused(frame):
    policy = trained("LinUCB", 3)
    policy.select(frame[["age", "age", "price"]])
    with pytest.raises(ValueError, match="repeated"):
        policy.select(frame[["price", "age", "age"]])


def test_numbered_columns_in_another_order_are_not_read_by_position(rng):
    policy, frame = trained("LinUCB", 3), pd.DataFrame(rng.standard_normal((4, 3)))
    frame.columns = [10, 20, 30]
    policy.update_many(frame, np.ones(4))
    assert_allclose(policy.means(frame[[20, 30, 10]]), policy.means(frame))


def test_a_namedtuple_of_other_fields_is_refused():
    policy = build("LinUCB", 3, feature_names=NAMES)
    with pytest.raises(ValueError, match="height"):
        policy.update(namedtuple("Row", "age price height")(1, 2, 3), 1.0)


def test_merging_into_an_unnamed_policy_brings_the_names():
    policy = build("LinUCB", 3)
    policy.merge(trained("LinUCB", 3, feature_names=NAMES))
    assert policy.feature_names == NAMES


@pytest.mark.parametrize("names", [["a", "b"], "abc"])
def test_unusable_feature_names_are_refused(names):
    with pytest.raises((ValueError, TypeError), match="names"):
        build("LinUCB", 3, feature_names=names)


def test_a_mask_may_name_integer_arms_in_text():
    policy, X = build("LinUCB", 2, arms=[10, 20]), np.ones((1, 2))
    assert policy.select(X, pd.Series({"20": True, "10": False})) == 20
    assert policy.select_many(X, pl.DataFrame({"20": [True], "10": [False]})) == [20]
    assert policy.select_many(X, pl.DataFrame(np.array([[False, True]]))) == [20]


def test_a_long_dict_of_columns_is_read_by_name_and_position(rng):
    policy, clean = twins(trained("LinUCB", 3, feature_names=NAMES))
    X, rewards = rng.standard_normal((200_000, 3)), rng.standard_normal(200_000)
    backwards = pd.Series(X[:, 2], range(200_000)[::-1])
    policy.update_many({"price": X[:, 1].tolist(), "rating": backwards, "age": X[:, 0]}, rewards)
    clean.update_many(X, rewards)
    assert_same_model(policy, clean)
