"""Constructor arguments and the limits on a model's size."""

import numpy as np
import pandas as pd
import pytest
from builders import build

import banditcore

COMMON = [
    {"ridge": 0.0},
    {"ridge": -1.0},
    {"ridge": np.nan},
    {"ridge": 1e51},
    {"ridge": 1e-51},
    {"ridge": "1"},
    {"intercept_ridge": 0.0, "fit_intercept": True},
    {"fit_intercept": "no"},
    {"ties": "last"},
    {"seed": -1},
    {"seed": "abc"},
]
OWN = {
    "LinUCB": [{"alpha": -1.0}, {"alpha": np.inf}, {"alpha": np.nan}],
    "LinTS": [{"alpha": -1.0}, {"probability_draws": 0}, {"probability_draws": 2.5}],
    "LinGreedy": [{"epsilon": -0.1}, {"epsilon": 1.1}, {"epsilon": np.nan}],
    "SquareCB": [{"gamma": -1.0}, {"gamma": np.nan}, {"gamma_scale": -1.0}],
    "GuardedLinUCB": [
        {"noise": -1.0},
        {"theta_norm": -1.0},
        {"alpha": np.nan},
        {"patience": -1.0},
        {"delta": 0.0},
        {"stage_ratio": 1.0},
        {"stage_ratio": 1.001},
    ],
    "SupLinUCB": [
        {"horizon": 3},
        {"horizon": 15, "arms": 5},
        {"horizon": 4, "fit_intercept": True},
        {"horizon": np.inf},
        {"noise": -1.0},
        {"ridge": None, "noise": 0.0},
        {"theta_norm": -1.0},
        {"delta": 0.0},
        {"delta": 1.5},
        {"stage_ratio": 1.0},
        {"stage_ratio": 1.001},
        {"alpha": -1.0},
        {"arms": []},
    ],
}


def assert_names_the_first_option(kind, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        build(kind, 3, **options)


@pytest.mark.parametrize("options", COMMON, ids=str)
def test_impossible_common_parameters(kind, options):
    assert_names_the_first_option(kind, options)


@pytest.mark.parametrize(("kind", "options"), [(k, o) for k in OWN for o in OWN[k]], ids=str)
def test_impossible_parameters_of_each_policy(kind, options):
    assert_names_the_first_option(kind, options)


@pytest.mark.parametrize("n_features", [0, -1, 2.5, "3", True, 8193, 2**64])
def test_impossible_n_features(kind, n_features):
    with pytest.raises((ValueError, TypeError), match="n_features"):
        build(kind, n_features)


@pytest.mark.parametrize(("d", "n_arms"), [(1, 2**24 + 1), (1, 10**18), (8192, 64), (1000, 5000)])
def test_an_oversized_model_is_refused(d, n_arms):
    for arms in (n_arms, range(n_arms)):
        with pytest.raises(ValueError, match="arms"):
            build("LinUCB", d, arms=arms)


def test_arms_in_the_place_of_n_features_get_a_hint():
    with pytest.raises(TypeError, match=r"did you mean arms=\['a', 'b'\]"):
        banditcore.GuardedLinUCB(["a", "b"])


def test_a_frame_is_not_read_as_arms_named_after_its_columns():
    with pytest.raises(TypeError, match="arms"):
        build("LinUCB", 1, arms=pd.DataFrame({"arm": ["a", "b"]}))


def test_a_noiseless_problem_works_with_an_explicit_ridge():
    policy = banditcore.SupLinUCB(1, horizon=100, noise=0.0, ridge=1.0)
    assert policy.select([[1.0], [2.0]]) == 1


def test_parameters_rebuild_the_policy(kind, arms):
    policy = build(kind, np.int64(3), arms=arms, ridge=2.0, fit_intercept=True, ties="first")
    rebuilt = type(policy)(arms=arms, **policy.parameters)
    assert rebuilt.parameters == policy.parameters
    assert (rebuilt.n_features, rebuilt.parameters["ridge"]) == (3, 2.0)
    assert f"{kind}(n_features=3" in repr(policy)


def test_editing_the_parameters_leaves_the_policy_alone():
    policy = banditcore.LinUCB(arms=2, ignore=["id"])
    policy.parameters["ignore"].append("age")
    assert policy.parameters["ignore"] == ["id"]


def test_each_policy_offers_what_its_base_classes_promise(kind):
    policy = build(kind, 1)
    assert isinstance(policy, banditcore.Policy)
    assert isinstance(policy, banditcore.ScoringPolicy) == (kind != "SupLinUCB")
    assert isinstance(policy, banditcore.StagedPolicy) == hasattr(policy, "explain")
    assert isinstance(policy, banditcore.UnstagedPolicy) != hasattr(policy, "explain")
