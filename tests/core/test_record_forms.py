"""Every form of a record, a batch and a value gives what the plainest form gives."""

import collections
import dataclasses
import datetime as dt
import enum
import sqlite3
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from builders import update_each
from customers import ARMS, changing_customers, customers, log_of, taught
from numpy.testing import assert_allclose, assert_array_equal
from processes import run_alone

from banditcore import LinUCB

ROWS = customers(300)
Named = collections.namedtuple("Named", list(ROWS[0]))
Data = dataclasses.make_dataclass("Data", list(ROWS[0]))

BATCHES = {
    "reversed keys": lambda rows: [dict(reversed(row.items())) for row in rows],
    "absent keys": lambda rows: [{k: v for k, v in row.items() if v is not None} for row in rows],
    "NaN": lambda rows: [{k: np.nan if v is None else v for k, v in row.items()} for row in rows],
    "named tuples": lambda rows: [Named(**row) for row in rows],
    "dataclasses": lambda rows: [Data(**row) for row in rows],
    "itertuples": lambda rows: list(pd.DataFrame(rows).itertuples()),
    "iterrows": lambda rows: [row for _, row in pd.DataFrame(rows).iterrows()],
    "one-row frames": lambda rows: list(pl.DataFrame(rows).iter_slices(1)),
    "pandas": pd.DataFrame,
    "nullable pandas": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "categorical pandas": lambda rows: pd.DataFrame(rows).astype({"plan": "category"}),
    "polars": pl.DataFrame,
    "arrow": pa.Table.from_pylist,
    "arrow as pandas": lambda rows: pa.Table.from_pylist(rows).to_pandas(),
    "dict of columns": lambda rows: {name: [row[name] for row in rows] for name in rows[0]},
    "polars structs": lambda rows: pl.Series(rows),
    "generator": lambda rows: (row for row in rows),
}


@pytest.fixture(scope="module")
def plain():
    return taught(ROWS)


@pytest.mark.parametrize("form", BATCHES)
def test_every_batch_teaches_and_asks_alike(plain, form):
    policy = LinUCB(arms=ARMS, seed=0)
    policy.update_many(BATCHES[form](ROWS), *log_of(ROWS)[1:])
    assert_allclose(policy.means(ROWS), plain.means(ROWS), atol=1e-9)
    assert_array_equal(plain.select_many(BATCHES[form](ROWS)), plain.select_many(ROWS))


@pytest.mark.parametrize("form", list(BATCHES)[:8])
def test_every_record_is_read_alike(plain, form):
    for record, row in zip(BATCHES[form](ROWS[:20]), ROWS, strict=False):
        assert_array_equal(plain.means(record).ravel(), plain.means(row))
        assert plain.select(record) == plain.select(row)


@pytest.mark.parametrize("n_rows", [1, 5, 100, 256, 700])
def test_a_batch_is_a_loop(backend, n_rows):
    rows = changing_customers(n_rows)
    loop = LinUCB(arms=ARMS)
    update_each(loop, *log_of(rows))
    assert_allclose(taught(rows).means(rows), [loop.means(row) for row in rows], atol=1e-7)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        scipy.sparse.csr_array,
        lambda X: [dict(enumerate(x)) for x in X],
        lambda X: [tuple(x) for x in X],
    ],
)
def test_bare_vectors_have_their_positions_as_names(form):
    X = np.random.default_rng(0).normal(size=(40, 3))
    arrays, others = LinUCB(arms=1), LinUCB(arms=1)
    arrays.update_many(X, X[:, 0], [0] * 40)
    others.update_many(form(X), X[:, 0], [0] * 40)
    assert_allclose(others.means(X), arrays.means(form(X)), atol=1e-9)
    assert_allclose(arrays.means(X[0]), X[:1, 0], atol=0.2)


def test_a_bare_vector_cannot_stand_for_names_or_change_length(plain):
    with pytest.raises(ValueError, match="X has no names"):
        plain.select([34, 1.5])
    policy = LinUCB(arms=1)
    policy.update([1, 2, 3], 1, 0)
    with pytest.raises(ValueError, match="X has 2 values, where others had 3"):
        policy.select([1, 2])


def test_rows_of_sqlite_and_of_structured_arrays(plain):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    row = database.execute("select 'pro' as plan, 34 as age").fetchone()
    database.close()
    array = np.array([(34, "pro")], [("age", "i4"), ("plan", "U3")])
    for record in (row, array, array[0]):
        assert_array_equal(plain.means(record).ravel(), plain.means({"age": 34, "plan": "pro"}))


def test_empty_records_learn_the_arms_levels():
    policy = LinUCB(arms=ARMS, seed=0)
    for i, record in enumerate([{}, None, [], {"x": None}] * 80):
        policy.update(record, i % 2, ARMS[i % 2])
    assert_allclose(policy.means({}), [0, 1], atol=0.01)
    assert policy.feature_names is None
    assert len(policy.select_many([])) == 0


class Plan(enum.StrEnum):
    PRO = "pro"


NOON = dt.datetime(2024, 2, 3, 12)


@pytest.mark.parametrize(
    ("field", "value", "others"),
    [
        ("age", 34, [34.0, np.int8(34), np.float32(34), Decimal(34), np.array(34)]),
        (
            "age",
            None,
            [np.nan, pd.NA, pd.NaT, np.ma.masked, Decimal("nan"), np.datetime64("NaT", "s")],
        ),
        ("member", True, [1, 1.0, np.True_]),
        ("plan", "pro", [np.str_("pro"), b"pro", Plan.PRO]),
        ("plan", "unseen", [uuid.UUID(int=5), "\ud800"]),
        ("likes", ["art", "golf"], [{"golf", "art"}, ("golf", "art", "art", None)]),
        ("likes", [], [None, set(), np.array([])]),
        ("taste", [1, 2, 0.5], [(1, 2, 0.5), np.float32([1, 2, 0.5]), pd.Series([1, 2, 0.5])]),
        ("taste", [1, None, 0.5], [[1, np.nan, 0.5]]),
        ("seen", NOON, [np.datetime64(NOON, "ns"), NOON.replace(tzinfo=ZoneInfo("Asia/Tokyo"))]),
        ("seen", dt.datetime(2024, 2, 3), [dt.date(2024, 2, 3), np.datetime64("2024-02-03")]),
    ],
)
def test_equal_values(plain, field, value, others):
    for other in others:
        assert_array_equal(plain.means({field: other}), plain.means({field: value}))


def test_nested_records_are_flattened():
    nested = taught([{"user": row} for row in ROWS[:30]])
    assert "user.age" in nested.feature_names
    assert_array_equal(nested.means({"user": {"age": 20}}), nested.means({"user.age": 20}))


def test_a_categorical_number_is_one_category_in_any_type():
    policy = LinUCB(arms=1, categorical=["zip"])
    zips = np.arange(60) % 3
    policy.update_many({"zip": zips}, zips == 1, [0] * 60)
    assert_allclose(
        policy.means([{"zip": z} for z in (1, 1.0, "1", 0, 2)]).T, [[1, 1, 1, 0, 0]], atol=0.1
    )


def test_an_ignored_field_is_not_even_read(plain):
    policy = taught([row | {"secret": object()} for row in ROWS], ignore=["secret"])
    assert_array_equal(policy.means(ROWS), plain.means(ROWS))


def gives(expected):
    assert_allclose(taught(customers(300)).means(customers(3)), expected, atol=1e-12)


def test_another_process_hashes_alike(plain, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "123")
    run_alone(gives, plain.means(customers(3)).tolist())


def test_a_shared_round_has_a_record_for_each_arm():
    policy = taught(ROWS, arms=None)
    rounds = [ROWS[:5], ROWS[5:10]]
    means = policy.means(rounds)
    assert_array_equal(means, [policy.means(pd.DataFrame(rows)) for rows in rounds])
    assert_allclose(means, [[policy.means([row])[0] for row in rows] for rows in rounds])
    assert list(policy.select_many(rounds)) == [policy.select(rows) for rows in rounds]
    with pytest.raises(TypeError, match="one record, but a policy without arms="):
        policy.select(ROWS[0])
    with pytest.raises(ValueError, match=r"different numbers of arms|must have shape"):
        policy.select_many([ROWS[:5], ROWS[:4]])
