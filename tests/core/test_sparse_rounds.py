"""A large sparse round gives the answers of a dense one, and is never made dense whole."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from builders import build, trained, twins, unchanged
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("backend")

N_ARMS, D = 12_001, 50  # just too large to be made dense


def sparse_round(rng, n_arms=N_ARMS, d=D, per_row=3):
    """With some entries that are given twice, and add up."""
    rows, columns = np.repeat(np.arange(n_arms), per_row), rng.integers(d, size=n_arms * per_row)
    return scipy.sparse.coo_array((rng.standard_normal(len(rows)), (rows, columns)), (n_arms, d))


@pytest.mark.parametrize("n_rows", [0, 600], ids=["new", "trained"])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_one_round(fit_intercept, n_rows, kind, rng):
    policy, clean = twins(trained(kind, D, n_rows, fit_intercept=fit_intercept))
    X = sparse_round(rng)
    dense = X.toarray()
    for mask in (None, rng.random(N_ARMS) < 0.7):
        assert policy.select(X, mask) == clean.select(dense, mask)
        if kind != "LinTS":
            assert_allclose(policy.probabilities(X, mask), clean.probabilities(dense, mask))
        if hasattr(policy, "rank"):
            assert_array_equal(policy.rank(X, 20, mask), clean.rank(dense, 20, mask))
        if hasattr(policy, "explain"):
            for one, other in zip(policy.explain(X, mask), clean.explain(dense, mask), strict=True):
                assert_array_equal(one.survivors, other.survivors)
                assert_allclose(one.width, other.width)
    if hasattr(policy, "estimate"):
        assert_allclose(policy.estimate(X), clean.estimate(dense), atol=1e-12)
        assert_allclose(policy.scores(X), clean.scores(dense), atol=1e-12)


def test_estimated_chances_agree_within_their_error(rng):
    policy, X = trained("LinTS", D, 600, alpha=1, probability_draws=2000), sparse_round(rng)
    mask = np.arange(N_ARMS) % 2000 == 1999
    expected = policy.probabilities(X.toarray()[mask])
    assert expected.max() < 0.9
    assert_allclose(policy.probabilities(X, mask)[mask], expected, atol=0.06)


def test_rows_that_are_alike_tie():
    X = scipy.sparse.csr_array(np.tile(np.eye(D)[[3, 7]] + np.eye(D)[20], (N_ARMS, 1)))
    chances = trained("LinUCB", D).probabilities(X)
    assert_allclose(np.sort(chances), np.repeat([0, 1 / N_ARMS], N_ARMS))


def as_cube(rounds):
    if np.lib.NumpyVersion(scipy.__version__) < "1.15.0":
        pytest.skip("needs SciPy 1.15")
    return scipy.sparse.coo_array(np.array([X.toarray() for X in rounds]))


BATCHES = {
    "list": list,
    "formats": lambda rounds: [rounds[0].tocsc(), rounds[1].toarray(), rounds[2].tolil()],
    "series": pd.Series,
    "cube": as_cube,
}


@pytest.mark.parametrize("form", BATCHES)
def test_a_batch(form, rng):
    policy, clean = twins(trained("LinTS", D, 600))
    rounds, masks = [sparse_round(rng) for _ in range(3)], rng.random((3, N_ARMS)) < 0.5
    given, dense = BATCHES[form](rounds), np.array([X.toarray() for X in rounds])
    assert_array_equal(policy.rank_many(given, 3, masks), clean.rank_many(dense, 3, masks))
    assert_allclose(policy.estimate(given), clean.estimate(dense), atol=1e-12)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_other_types_of_number(dtype, rng):
    policy, X = trained("LinUCB", D), sparse_round(rng).tocsr().astype(dtype)
    assert_allclose(policy.means(X), policy.means(X.toarray()), atol=1e-12)


def test_the_users_matrix_is_not_put_in_order():
    starts = np.minimum(np.arange(N_ARMS + 1), 1) * 3
    X = scipy.sparse.csr_array(([1.0, 2.0, 4.0], [9, 2, 9], starts), (N_ARMS, D))
    policy = trained("LinUCB", D)
    assert_allclose(np.array(policy.estimate(X))[:, :1], policy.estimate(X[:1].toarray()))
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 4], [9, 2, 9])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e200])
def test_a_bad_value_is_reported_with_its_place(bad, kind, rng):
    policy, good = trained(kind, D), sparse_round(rng)
    X = good + scipy.sparse.coo_array(([bad], ([9000], [7])), good.shape)
    with unchanged(policy):
        for mask in (None, np.arange(N_ARMS) < 5):
            with pytest.raises(ValueError, match="X, row 9000, column 7, is"):
                policy.select(X, mask)
        with pytest.raises(ValueError, match="X, round 1, row 9000, column 7, is"):
            policy.select_many([good, X])


def test_wrong_shapes_and_types(rng):
    policy, X = trained("LinUCB", D), sparse_round(rng).tocsr()
    for call, given in [
        (policy.select, sparse_round(rng, d=D + 1)),
        (policy.select, [X, X]),
        (policy.select_many, X),
        (policy.select_many, [X, X[1:]]),
    ]:
        with pytest.raises(ValueError, match="shape"):
            call(given)
    with pytest.raises(TypeError, match="real number"):
        policy.select(X * 1j)


def test_no_call_makes_a_round_dense(rng):
    n_arms, d = 200_000, 100
    X, shared, per_arm = (
        sparse_round(rng, n_arms, d),
        trained("LinUCB", d),
        build("LinUCB", d, arms=2),
    )
    calls = [
        lambda: shared.decide(X),
        lambda: shared.estimate([X]),
        lambda: shared.update_many(X, np.ones(n_arms)),
        lambda: per_arm.select_many(X),
    ]
    tracemalloc.start()
    try:
        for call in calls:
            call()
        for call in (shared.select_many, per_arm.select, lambda X: shared.update(X, 1.0)):
            with pytest.raises(ValueError, match="shape"):
                call(X)
        with pytest.raises(ValueError, match="shape"):
            shared.update_many([X], [1.0])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n_arms * d * 8 / 3
