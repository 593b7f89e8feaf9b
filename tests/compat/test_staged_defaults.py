import numpy as np
import pytest

import banditcore
from banditcore.compat import contextualbandits, mabwiser, obp


def core_policies(name, ridge=None, **settings):
    """The policy underneath each adapter."""
    X, arms, rewards = np.ones((1, 2)), np.array([0]), np.ones(1)
    mab = mabwiser.MAB([0, 1], getattr(mabwiser.LearningPolicy, name)(l2_lambda=ridge, **settings))
    mab.fit(arms, rewards, X)
    online = getattr(contextualbandits, name)(2, lambda_=ridge, **settings).fit(X, arms, rewards)
    return [mab.policy, online.policy, getattr(obp, name)(2, 2, ridge=ridge, **settings).policy]


@pytest.mark.parametrize("given", [{}, {"ridge": 3.0, "alpha": 0.0, "fit_intercept": False}])
@pytest.mark.parametrize(
    ("name", "required"), [("SupLinUCB", {"horizon": 1000, "noise": 0.5}), ("GuardedLinUCB", {})]
)
def test_the_core_gets_what_was_given_and_keeps_its_other_defaults(name, required, given):
    expected = getattr(banditcore, name)(2, arms=2, ties="first", **required, **given).parameters
    policies = core_policies(name, **required, **given)
    assert [policy.parameters for policy in policies] == [expected] * 3


def test_every_adapter_passes_on_a_half_life():
    policies = core_policies("GuardedLinUCB", half_life=500)
    assert [policy.parameters["half_life"] for policy in policies] == [500] * 3
