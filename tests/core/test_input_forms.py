"""Data in any ordinary form gives the result of clean float64."""

from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from builders import assert_same_model, build, log, trained, twins, unchanged, update_each
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("backend")

NO_SPARSE_CUBES = np.lib.NumpyVersion(scipy.__version__) < "1.15.0"
COLUMNS = ["p", "q", "r"]
DTYPES = ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", "f4", "longdouble", ">f8", ">i4", "O"]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def misaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(values.shape)


ARRAY_FORMS = {
    "list": np.ndarray.tolist,
    "tuple of arrays": tuple,
    "decimals": lambda values: np.frompyfunc(Decimal, 1, 1)(values).tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    "every other row": lambda values: np.repeat(values, 2, axis=0)[::2],
    "reversed": lambda values: np.flip(np.flip(values).copy()),
    "read-only": read_only,
    "misaligned": misaligned,
    "nothing masked": lambda values: np.ma.masked_array(values, mask=False),
    "memoryview": memoryview,
    "deque": lambda values: deque(values.tolist()),
    "dict's values": lambda values: dict(enumerate(values)).values(),
    "series of items": lambda values: pd.Series(list(values)),
    "series of lists": lambda values: pd.Series(values.tolist()),
    "series on arrow": lambda values: pd.Series(
        pd.arrays.ArrowExtensionArray(pa.array(values.tolist()))
    ),
    "objects": lambda values: pd.Series(list(values), dtype=object).to_numpy(),
    "polars lists": lambda values: pl.Series(values.tolist()),
    "polars arrays": pl.Series,
    "arrow": lambda values: pa.array(values.tolist()),
    "arrow, sliced": lambda values: pa.array([None, *values.tolist()])[1:],
    "arrow, chunked": lambda values: pa.chunked_array([values[:1].tolist(), values[1:].tolist()]),
    "arrow's items": lambda values: list(pa.array(values.tolist())),
    **{dtype: lambda values, dtype=dtype: values.astype(dtype) for dtype in DTYPES},
}
TABLE_FORMS = {
    "pandas": lambda X: pd.DataFrame(X, columns=COLUMNS, index=np.arange(len(X))[::-1]),
    "pandas without names": pd.DataFrame,
    "pandas nullable": lambda X: pd.DataFrame(X, columns=COLUMNS).astype(
        {"p": "Int64", "q": "boolean", "r": "Float32"}
    ),
    "pandas mixed": lambda X: pd.DataFrame(X, columns=COLUMNS).astype({"p": bool, "q": "uint8"}),
    "pandas sparse": lambda X: pd.DataFrame(X, columns=COLUMNS).astype("Sparse[float]"),
    "polars": lambda X: pl.DataFrame(X, schema=COLUMNS, orient="row"),
    "polars mixed": lambda X: pl.DataFrame(X, schema=COLUMNS, orient="row").cast(
        {"p": pl.Boolean, "q": pl.Int8}
    ),
    "arrow table": lambda X: pa.table(list(X.T), COLUMNS),
    "arrow batch": lambda X: pa.record_batch([X[:, 0] > 0, X[:, 1].astype("i1"), X[:, 2]], COLUMNS),
    "arrow vectors": lambda X: pa.FixedSizeListArray.from_arrays(X.astype("f4").ravel(), 3),
    "pandas, one column of vectors": lambda X: pd.DataFrame({"embedding": list(X)}),
    "polars, one column of vectors": lambda X: pl.DataFrame({"embedding": X.tolist()}),
    "arrow, one column of vectors": lambda X: pa.table({"embedding": X.tolist()}),
    "polars, 128 bits": lambda X: pl.DataFrame(X).cast(pl.Int128),
    "pandas array of vectors": lambda X: pd.Series(list(X)).array,
    "np.matrix": lambda X: X.view(np.matrix),
    **{
        name: getattr(scipy.sparse, name)
        for name in [
            "csr_array",
            "csc_array",
            "coo_array",
            "csr_matrix",
            "coo_matrix",
            "lil_matrix",
        ]
    },
}
COLUMN_FORMS = {
    "pandas": lambda values: pd.Series(values, index=np.arange(len(values))[::-1], name="click"),
    "pandas nullable": lambda values: pd.Series(values).astype("Int64"),
    "pandas boolean": lambda values: pd.Series(values).astype("boolean"),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"click": values}),
    "arrow boolean": lambda values: pa.array(values > 0),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow table": lambda values: pa.table({"click": values}),
    "sparse column": lambda values: scipy.sparse.csr_array(values[:, None]),
}
LABEL_FORMS = {
    "tuple": tuple,
    "array": np.array,
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas categories": lambda labels: pd.Series(labels, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow, chunked": lambda labels: pa.chunked_array([labels[:1], labels[1:]]),
    "arrow dictionary": lambda labels: pa.array(labels).dictionary_encode(),
    "arrow's items": lambda labels: list(pa.array(labels)),
}
LABEL_TABLES = {
    "pandas frame": lambda labels: pd.DataFrame({"arm": labels}),
    "polars frame": lambda labels: pl.DataFrame({"arm": labels}),
    "arrow table": lambda labels: pa.table({"arm": labels}),
}


def bits(rng, *shape):
    """Zeros and ones, which every type holds exactly."""
    return rng.integers(2, size=shape).astype(float)


def forms(*tables):
    return pytest.mark.parametrize(
        "form", [pytest.param(form, id=name) for table in tables for name, form in table.items()]
    )


def assert_same_answers(policy, clean, given, X):
    assert_allclose(policy.estimate(given), clean.estimate(X), rtol=1e-12, atol=1e-14)
    assert_allclose(policy.probabilities(given), clean.probabilities(X))
    assert policy.select(given) == clean.select(X)
    assert policy.decide(given) == clean.decide(X)
    assert_array_equal(policy.rank(given, 3), clean.rank(X, 3))


@forms(ARRAY_FORMS, TABLE_FORMS)
def test_matrices(form, arms, rng):
    policy, clean = twins(build("LinUCB", 3, arms=arms))
    X, rewards = bits(rng, 30, 3), rng.standard_normal(30)
    played = arms and list(arms) * 6
    policy.update_many(form(X), rewards, played)
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)
    if arms:
        assert_array_equal(policy.select_many(form(X)), clean.select_many(X))
        assert_allclose(policy.estimate(form(X)), clean.estimate(X), rtol=1e-12, atol=1e-14)
    else:
        assert_same_answers(policy, clean, form(X), X)


@forms(ARRAY_FORMS, {"pandas": pd.Series, "polars": pl.Series, "sparse": scipy.sparse.coo_array})
def test_rows(form, arms):
    policy, clean = twins(trained("LinUCB", 3, arms=arms))
    x = np.array([1.0, 0.0, 1.0])
    policy.update(form(x), 0.5, arms and "b")
    clean.update(x, 0.5, arms and "b")
    assert_same_model(policy, clean)
    if arms:
        assert_same_answers(policy, clean, form(x), x)


@forms({"array": np.asarray}, TABLE_FORMS)
def test_a_table_of_one_row_serves_as_a_row(form):
    policy, clean = twins(trained("LinUCB", 3, arms=4))
    x = np.array([1.0, 0.0, 1.0])
    policy.update(form(x[None]), 0.5, 2)
    clean.update(x, 0.5, 2)
    assert_same_model(policy, clean)
    assert policy.select(form(x[None])) == clean.select(x)


@forms(ARRAY_FORMS, {key: lambda Xs, f=f: list(map(f, Xs)) for key, f in TABLE_FORMS.items()})
def test_batches_of_shared_rounds(form, rng):
    policy, clean = twins(trained("LinUCB", 3))
    Xs = bits(rng, 6, 4, 3)
    assert_array_equal(policy.select_many(form(Xs)), clean.select_many(Xs))
    assert_allclose(policy.estimate(form(Xs)), clean.estimate(Xs), rtol=1e-12, atol=1e-14)


@forms(ARRAY_FORMS, COLUMN_FORMS)
def test_rewards_and_weights(form, rng):
    policy, clean = twins(build("LinUCB", 3))
    X, rewards, weights = rng.standard_normal((30, 3)), bits(rng, 30), bits(rng, 30)
    policy.update_many(X, form(rewards), weights=form(weights))
    clean.update_many(X, rewards, weights=weights)
    assert_same_model(policy, clean)


@forms(LABEL_FORMS, LABEL_TABLES)
@pytest.mark.parametrize("labels", [["b", "a", "c"], [7, 2**60 + 1, -1]], ids=["text", "integers"])
def test_played_arms(form, labels, rng):
    policy, clean = twins(build("LinUCB", 3, arms=labels))
    X, rewards, played = log(policy, rng, 30)
    policy.update_many(X, rewards, form(played))
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)


@forms(LABEL_FORMS)
def test_a_new_policys_arms(form):
    assert build("LinUCB", 1, arms=form(["b", "a"])).arms == ("b", "a")


def test_the_items_of_an_arrow_table_serve_one_by_one(rng):
    policy, clean = twins(build("LinUCB", 3, arms=["a", "b"]))
    X, rewards, played = log(policy, rng, 10)
    for row in zip(pa.array(X.tolist()), pa.array(rewards), pa.array(played), strict=True):
        policy.update(*row)
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)


@pytest.mark.skipif(NO_SPARSE_CUBES, reason="needs SciPy 1.15")
@pytest.mark.parametrize("shape", [(6, 4, 3), (1, 4, 3), (70_000, 4, 3)])
def test_a_sparse_batch_of_shared_rounds(shape, rng):
    policy, clean = twins(trained("LinUCB", 3))
    Xs = bits(rng, *shape)
    assert_array_equal(policy.select_many(scipy.sparse.coo_array(Xs)), clean.select_many(Xs))
    assert_allclose(policy.means(scipy.sparse.coo_array(Xs)), clean.means(Xs), atol=1e-14)


@pytest.mark.parametrize(
    "one", [1, True, np.True_, np.int8(1), np.float32(1), np.array(1.0), Decimal(1)], ids=repr
)
def test_single_rewards_and_weights(one):
    policy = build("LinUCB", 1)
    policy.update([1.0], one, weight=one)
    assert_allclose(policy.coef, [0.5])


@forms(
    {name: ARRAY_FORMS[name] for name in ["f4", "fortran", "polars arrays"]},
    {"csr": scipy.sparse.csr_array},
)
def test_long_batches_that_need_converting(form, rng):
    policy, clean = twins(build("LinUCB", 9, arms=3))
    X, rewards, played = bits(rng, 150_001, 9), bits(rng, 150_001), rng.integers(3, size=150_001)
    policy.update_many(form(X), rewards, played)
    clean.update_many(X, rewards, played)
    assert_same_model(policy, clean)
    assert_array_equal(policy.select_many(form(X)), clean.select_many(X))


@forms(ARRAY_FORMS, TABLE_FORMS)
def test_batches_that_are_read_by_slices(form, rng):
    policy, clean = twins(build("LinUCB", 3))
    X, rewards = bits(rng, 300, 3), bits(rng, 300)
    policy.update_many(form(X), rewards)
    clean.update_many(X, rewards)
    assert_same_model(policy, clean)


def test_repeated_sparse_entries_add_up():
    policy = build("LinUCB", 1)
    policy.update_many(scipy.sparse.coo_array(([1.0, 2.0], ([0, 0], [0, 0]))), [10.0])
    assert_allclose(policy.coef, [3.0])


def test_input_is_neither_altered_nor_kept(kind, arms, rng):
    policy = build(kind, 20, arms=arms, fit_intercept=True)
    X, rewards, played = log(policy, rng, 500)
    original = X.copy(), rewards.copy()
    policy.update_many(X, rewards, played)
    update_each(policy, X, rewards, played)
    policy.select_many(X if arms else X.reshape(50, 10, 20))
    assert_array_equal(X, original[0])
    assert_array_equal(rewards, original[1])
    with unchanged(policy):
        X[:] = rewards[:] = np.nan
