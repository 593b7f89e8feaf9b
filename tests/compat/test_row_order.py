"""The other libraries read pandas rows by position, and the core by label."""

import numpy as np
import pandas as pd
import pytest

from banditcore.compat import contextualbandits, mabwiser

X = pd.DataFrame({"x": [1.0, -1.0, 2.0, -2.0]})
ARMS, REWARDS = pd.Series([0] * 4), 2 * X["x"]


def mab_slope(X, arms, rewards):
    model = mabwiser.MAB([0, 1], mabwiser.LearningPolicy.LinUCB(l2_lambda=1e-9))
    model.fit(arms, rewards, X)
    return model.policy.coef[0, 0]


def online_slope(X, arms, rewards):
    return contextualbandits.LinUCB(2, lambda_=1e-9).fit(X, arms, rewards).policy.coef[0, 0]


pytestmark = pytest.mark.parametrize("slope", [mab_slope, online_slope])


@pytest.mark.parametrize(
    "data",
    [
        (X.sort_values("x"), ARMS, REWARDS),
        (X, ARMS.to_numpy(), REWARDS.sort_values()),
        (X.to_numpy(), ARMS[::-1], REWARDS),
    ],
)
def test_the_same_labels_in_another_order_are_refused(slope, data):
    with pytest.raises(ValueError, match=r"index of .* another order"):
        slope(*data)


def test_other_labels_go_by_position(slope):
    """As when a scaler has dropped the index of one part of a split."""
    assert slope(X, ARMS, REWARDS.set_axis([9, 3, 7, 0])) == pytest.approx(2)
    order = np.array([2, 0, 3, 1])
    assert slope(X.iloc[order], ARMS[order], REWARDS[order]) == pytest.approx(2)
