"""Bad input gets an error that names the cause, and changes nothing."""

from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from builders import log, rounds, trained, unchanged

pytestmark = pytest.mark.usefixtures("backend")

BAD_NUMBERS = [np.nan, np.inf, -np.inf, 2e50, -1e200]


@contextmanager
def refused(policy, error, message):
    with unchanged(policy), pytest.raises(error, match=message):
        yield


def one_round_methods(policy):
    names = ["select", "decide", "probabilities", "explain"]
    methods = [getattr(policy, name) for name in names if hasattr(policy, name)]
    if hasattr(policy, "rank"):
        methods.append(lambda X, available=None: policy.rank(X, 2, available))
    return methods


def batch_methods(policy):
    names = ["select_many", "estimate", "means", "scores"]
    methods = [getattr(policy, name) for name in names if hasattr(policy, name)]
    if hasattr(policy, "rank_many"):
        methods.append(lambda Xs: policy.rank_many(Xs, 2))
    return methods


@pytest.mark.parametrize("bad", BAD_NUMBERS)
def test_a_bad_feature(kind, arms, bad, rng):
    policy = trained(kind, 3, arms=arms)
    Xs = np.zeros_like(rounds(policy, rng, 40))  # ties, so that good rounds would draw
    Xs[37, ..., 2][(3,) * (arms is None)] = bad
    for method in one_round_methods(policy):
        with refused(policy, ValueError, "X" if arms else "row 3"):
            method(Xs[37])
    for method in batch_methods(policy):
        with refused(policy, ValueError, r"\b37\b"):
            method(Xs)
    X, rewards, played = log(policy, rng, 700)
    X[698, 1] = bad
    with refused(policy, ValueError, "row 698"):
        policy.update_many(X, rewards, played)
    with refused(policy, ValueError, r"(?i)\bx\b"):
        policy.update(X[698], 1.0, arms and "a")


@pytest.mark.parametrize("d", [1, 7, 8, 9, 33])
def test_nan_is_found_in_every_position(d, arms, rng):
    policy = trained("LinUCB", d, 500, arms=arms)
    X = rounds(policy, rng, 1, n_arms=11)[0]
    with unchanged(policy):
        for index in np.ndindex(X.shape):
            spoilt = X.copy()
            spoilt[index] = np.nan
            with pytest.raises(ValueError, match="NaN"):
                policy.select(spoilt)


def test_the_limit_is_on_the_length_of_a_row():
    policy = trained("LinUCB", 4)
    with refused(policy, ValueError, "1e\\+?50"):
        policy.update([6e49] * 4, 1.0)
    policy.update([4e49] * 4, 1.0)
    assert policy.n_updates == 61


@pytest.mark.parametrize("bad", [*BAD_NUMBERS, None, pd.NA, np.ma.masked, 10**400], ids=repr)
def test_a_bad_reward(kind, bad, rng):
    policy = trained(kind, 3)
    X, rewards, _ = log(policy, rng, 20)
    with refused(policy, ValueError, "reward"):
        policy.update(X[0], bad)
    with refused(policy, ValueError, r"reward.*\b19\b|\b19\b.*reward"):
        policy.update_many(X, [*rewards[:-1], bad])


@pytest.mark.parametrize("bad", [*BAD_NUMBERS, -1.0, -1e-300])
def test_a_bad_weight(bad, rng):
    policy = trained("LinUCB", 3)
    X, rewards, _ = log(policy, rng, 20)
    with refused(policy, ValueError, "weight"):
        policy.update(X[0], 1.0, weight=bad)
    with refused(policy, ValueError, r"weight.*\b19\b|\b19\b.*weight"):
        policy.update_many(X, rewards, weights=[1.0] * 19 + [bad])


GAPPY = [[1.0, 2.0], [3.0, 4.0], [5.0, None]]
MISSING = {
    "None": GAPPY,
    "object array": np.array(GAPPY),
    "masked array": np.ma.masked_equal([[1, 2], [3, 4], [5, 0]], 0),
    "masked rows": list(np.ma.masked_equal([[1.0, 2], [3, 4], [5, 0]], 0)),
    "pandas": pd.DataFrame(GAPPY, columns=["a", "b"]),
    "pandas nullable": pd.DataFrame(GAPPY, columns=["a", "b"]).astype("Int64"),
    "pandas boolean": pd.DataFrame({"a": [1, 2, 3], "b": pd.array([True, False, None])}),
    "polars": pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, None]}),
    "polars boolean": pl.DataFrame({"a": [True] * 3, "b": [True, False, None]}),
    "arrow": pa.table({"a": [1, 2, 3], "b": [1, 2, None]}),
    "arrow dictionary": pa.table({"a": [1, 2, 3], "b": pa.array([1, 2, None]).dictionary_encode()}),
    "arrow lists": pa.array(GAPPY),
    "arrow, no list": pa.array([*GAPPY[:2], None]),
    "arrow, no struct": pa.array([{"a": 1, "b": 2}] * 2 + [None]),
    "polars lists": pl.Series(GAPPY),
    "polars, no list": pl.Series([*GAPPY[:2], None]),
    "polars, no array": pl.Series([*GAPPY[:2], None], dtype=pl.Array(pl.Float64, 2)),
    "polars, no struct": pl.Series([{"a": 1, "b": 2}] * 2 + [None]),
    "pandas, no array": pd.Series([np.ones(2), np.ones(2), np.nan]),
    "dicts": [{"a": a, "b": b} for a, b in GAPPY],
    "sparse": scipy.sparse.csr_array(np.array(GAPPY, dtype=float)),
    "huge integer in a dict": [{"a": 1, "b": b} for b in [2, 4, 10**400]],
    "huge integer": [[1, 2], [3, 4], [5, 10**400]],
}


@pytest.mark.parametrize("form", MISSING)
def test_a_missing_value_is_reported_with_its_row(form):
    policy = trained("LinUCB", 2)
    with refused(policy, ValueError, "row 2"):
        policy.update_many(MISSING[form], [1, 1, 1])
    with refused(policy, ValueError, "row 2"):
        policy.select(MISSING[form])


NOT_NUMBERS = {
    "text": [["a", "b"]],
    "digits as text": [["1", "2"]],
    "bytes": [[b"1", b"2"]],
    "text among numbers": np.array([[1.0, "2"]], dtype=object),
    "complex": np.array([[1 + 2j, 0]]),
    "complex among numbers": np.array([[1.0, np.complex128(1j)]], dtype=object),
    "sparse complex": scipy.sparse.csr_array(np.array([[1 + 2j, 0]])),
    "dates": np.array([["2021-04-13", "2021-04-15"]], dtype="datetime64[D]"),
    "pandas text": pd.DataFrame({"a": [1.0], "b": ["2"]}),
    "pandas categories": pd.DataFrame({"a": [1.0], "b": pd.Categorical(["red"])}),
    "pandas dates": pd.DataFrame({"a": [1.0], "b": pd.to_datetime(["2021-04-13"])}),
    "polars text": pl.DataFrame({"a": [1.0], "b": ["2"]}),
    "arrow text": pa.table({"a": [1.0], "b": ["2"]}),
    "arrow lists of dates": pa.array([[date(2020, 1, 1)] * 2]),
    "polars lists of dates": pl.Series([[date(2020, 1, 1)] * 2]),
    "polars structs with dates": pl.Series([{"a": 1.0, "b": date(2020, 1, 1)}]),
    "rows of durations": [np.ones(2, "m8[ns]")],
}


@pytest.mark.parametrize("form", NOT_NUMBERS)
def test_features_that_are_not_real_numbers(form):
    policy = trained("LinUCB", 2)
    with refused(policy, TypeError, "X"):
        policy.update_many(NOT_NUMBERS[form], [1.0])
    with refused(policy, TypeError, "X"):
        policy.select(NOT_NUMBERS[form])


@pytest.mark.parametrize("bad", ["1", b"1", 1j, np.complex128(1 + 1j), np.str_("1")], ids=repr)
def test_rewards_that_are_not_real_numbers(bad):
    policy = trained("LinUCB", 1)
    with refused(policy, TypeError, "reward"):
        policy.update([1.0], bad)
    with refused(policy, TypeError, "reward"):
        policy.update_many([[1.0]], [bad])


def test_wrong_shapes_of_a_round(kind, arms):
    policy = trained(kind, 3, arms=arms)
    wrong = [(), (2,), (4,), (2, 3), (2, 1, 3)] if arms else [(), (5, 2), (3, 5), (2, 5, 3)]
    for shape in wrong:
        for method in one_round_methods(policy):
            with refused(policy, ValueError, "shape"):
                method(np.ones(shape))
    for shape in [(4, 2), (2, 5, 3)] if arms else [(2, 5, 4), (1, 2, 5, 3)]:
        for method in batch_methods(policy):
            with refused(policy, ValueError, "shape"):
                method(np.ones(shape))


def test_a_round_needs_an_arm(kind):
    policy = trained(kind, 3)
    for method in one_round_methods(policy):
        with refused(policy, ValueError, "arm"):
            method(np.ones((0, 3)))
    with refused(policy, ValueError, "arm"):
        policy.select_many(np.ones((2, 0, 3)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.update([1, 2], 1, 0), "shape"),
        (lambda p: p.update(np.ones((2, 3)), 1, 0), "shape"),
        (lambda p: p.update([1, 2, 3], [1, 2], 0), "reward"),
        (lambda p: p.update([1, 2, 3], 1), "arm"),
        (lambda p: p.update([1, 2, 3], 1, 0, unknown="ignore"), "unknown"),
        (lambda p: p.update_many(np.ones((2, 4)), [1, 1], [0, 1]), "shape"),
        (lambda p: p.update_many([[1, 2, 3], [1, 2]], [1, 1], [0, 1]), "X"),
        (lambda p: p.update_many(np.ones((2, 3)), [1], [0, 1]), "rewards"),
        (lambda p: p.update_many(np.ones((2, 3)), np.ones((2, 2)), [0, 1]), "rewards"),
        (lambda p: p.update_many(np.ones((2, 3)), [1, 1], [0]), "arms"),
        (lambda p: p.update_many(np.ones((2, 3)), [1, 1], [0, 1, 1]), "arms"),
        (lambda p: p.update_many(np.ones((2, 3)), [1, 1]), "arms"),
        (lambda p: p.update_many(np.ones((2, 3)), [1, 1], [0, 1], weights=[1]), "weights"),
        (lambda p: p.update_many(np.ones((2, 3)), [1, 1], [0, 1], unknown="ignore"), "unknown"),
        (lambda p: p.rank([1, 2, 3], 0), "k"),
        (lambda p: p.rank([1, 2, 3], 1.5), "k"),
        (lambda p: p.rank_many([[1, 2, 3]], -1), "k"),
        (lambda p: p.forget(1.5), "factor"),
        (lambda p: p.forget(-0.1), "factor"),
        (lambda p: p.forget(np.nan), "factor"),
        (lambda p: p.merge("policy"), "merge|other"),
    ],
)
def test_wrong_arguments(call, message):
    policy = trained("LinUCB", 3, arms=2)
    with refused(policy, (ValueError, TypeError), rf"\b({message})\b"):
        call(policy)


def test_a_shared_policy_refuses_arm_labels(kind):
    policy = trained(kind, 1)
    with refused(policy, (ValueError, TypeError), "arm"):
        policy.update([1.0], 1.0, 0)
    with refused(policy, (ValueError, TypeError), "arm"):
        policy.update_many([[1.0]], [1.0], [0])


def test_one_label_is_not_read_as_a_column_of_letters():
    policy = trained("LinUCB", 1, arms=["a", "b"])
    with refused(policy, (ValueError, TypeError, KeyError), "arm"):
        policy.update_many([[1.0], [1.0]], [1.0, 1.0], "ab")


@pytest.mark.parametrize(
    "mask",
    [
        [False] * 5,
        set(),
        [True] * 4,
        [0, 1, 1, 0, 1],
        np.ones(5),
        [True, None, True, True, True],
        np.ma.masked_array([True] * 5, mask=[0, 1, 0, 0, 0]),
        "a",
    ],
    ids=["all false", "empty set", "short", "integers", "floats", "None", "masked", "text"],
)
def test_unusable_masks(mask, arms, rng):
    policy = trained("LinGreedy", 3, arms=arms)
    Xs = rounds(policy, rng, 4)
    for method in one_round_methods(policy):
        with refused(policy, (ValueError, TypeError), "available"):
            method(Xs[0], mask)
    with refused(policy, (ValueError, TypeError), "available"):
        policy.select_many(Xs, mask)


def test_an_empty_mask_in_a_batch_is_reported_with_its_row(kind, arms, rng):
    policy, masks = trained(kind, 3, arms=arms), np.ones((40, 5), dtype=bool)
    masks[37] = False
    Xs = np.zeros_like(rounds(policy, rng, 40))
    with refused(policy, ValueError, r"\b37\b"):
        policy.select_many(Xs, masks)
    with refused(policy, ValueError, "available"):
        policy.select_many(Xs, masks[:30])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_long_batch_is_all_or_nothing(kind, dtype, rng):
    policy = trained(kind, 8, arms=3)
    X, played = rng.standard_normal((200_000, 8)).astype(dtype), np.zeros(200_000, dtype=int)
    played[-1] = 3
    with refused(policy, KeyError, "3"):
        policy.update_many(X, X[:, 0], played)
    X[-1, -1] = np.nan
    with refused(policy, ValueError, "199,?999"):
        policy.update_many(X, X[:, 0], played % 3)
    with refused(policy, ValueError, "199,?999"):
        policy.select_many(X)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("when", [date(2020, 1, 1), datetime(2020, 1, 1), time(9), timedelta(1)])
def test_a_column_of_times_is_not_a_number(frame, when):
    policy = trained("LinUCB", 2)
    with refused(policy, TypeError, "real number"):
        policy.update_many(frame({"x": [1.0, 2.0], "t": [when] * 2}), [1, 0])


def test_a_huge_sparse_matrix_is_refused_before_it_is_made_dense():
    policy, huge = trained("LinUCB", 2), scipy.sparse.csr_array((200, 2**30))
    with refused(policy, ValueError, "limit"):
        policy.update_many(huge, np.ones(200))
    with refused(policy, ValueError, "rewards must have shape"):
        policy.update_many(np.ones((200, 2)), huge)


@pytest.mark.parametrize("index", [["B", "A"], [1, 0], [2.0, 1.0]])
def test_a_mask_with_other_labels_is_not_read_by_position(index):
    policy = trained("LinUCB", 2, arms=["a", "b"])
    with refused(policy, ValueError, "not the arms"):
        policy.select([1, 1], pd.Series([True, False], index))


def test_a_long_dict_of_unequal_columns_is_refused():
    policy = trained("LinUCB", 2)
    with refused(policy, ValueError, "differ in length"):
        policy.update_many({"p": np.ones(1000), "q": np.ones(1001)}, np.ones(1000))


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_a_vector_of_another_length_is_reported_with_its_row(column):
    policy = trained("LinUCB", 2)
    with refused(policy, ValueError, "rows 0 and 2 differ"):
        policy.select(column([[1.0, 2.0], [3.0, 4.0], [5.0]]))


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1]])
@pytest.mark.parametrize(
    "column",
    [pl.Series, pa.array, lambda items: pa.chunked_array([pa.array(items).dictionary_encode()])],
)
def test_a_null_among_the_arms_is_not_an_arm(column, labels):
    policy = trained("LinUCB", 1, arms=labels)
    with refused(policy, ValueError, "row 2, is a missing value"):
        policy.update_many(np.ones((3, 1)), np.ones(3), column([*labels, None]), unknown="skip")


def test_a_lazy_frame_is_refused():
    policy = trained("LinUCB", 1)
    with refused(policy, TypeError, "collect"):
        policy.select(pl.LazyFrame({"a": [1.0]}))
