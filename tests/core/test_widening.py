"""`widened` gives the policy that zeros in the new columns would have given."""

import copy

import numpy as np
import pytest

from banditcore import LinTS, LinUCB, SquareCB


@pytest.mark.parametrize("cls", [LinUCB, LinTS, SquareCB])
@pytest.mark.parametrize("arms", [None, 3])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_it_equals_a_policy_that_had_the_columns_all_along(backend, cls, arms, fit_intercept):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 14)), rng.normal(size=60)
    X[:40, 5:] = 0
    played = None if arms is None else rng.integers(arms, size=60)
    narrow, whole = (cls(d, arms=arms, ridge=2.0, fit_intercept=fit_intercept) for d in (5, 14))
    whole.update_many(X, y, played)
    narrow.update_many(X[:40, :5], y[:40], arms and played[:40])

    wide = copy.deepcopy(narrow.widened(14))
    wide.update_many(X[40:], y[40:], arms and played[40:])
    np.testing.assert_allclose(wide.estimate(X), whole.estimate(X), atol=1e-12)
    assert (wide.parameters, wide.n_updates) == (whole.parameters, 60)
    assert (narrow.n_features, narrow.n_updates) == (5, 40)


@pytest.mark.parametrize(
    ("policy", "n_features", "error", "message"),
    [
        (LinUCB(3), 2, ValueError, "n_features"),
        (LinUCB(3), 8193, ValueError, "n_features"),
        (LinUCB(3, arms=1000), 8192, ValueError, "arms"),
        (LinUCB(1, feature_names=["age"]), 2, TypeError, "no column names"),
        (LinUCB(), 2, TypeError, "with n_features"),
    ],
)
def test_what_cannot_be_widened(policy, n_features, error, message):
    with pytest.raises(error, match=message):
        policy.widened(n_features)
