"""Sample weights, `forget` and `merge`."""

import pickle

import numpy as np
import pytest
from builders import (
    assert_estimates,
    assert_same_model,
    build,
    build_pair,
    log,
    rounds,
    trained,
    trained_pair,
    twins,
    unchanged,
    update_each,
)
from features import isotropic
from numpy.testing import assert_allclose

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(("d", "n"), [(3, 20), (21, 900)])
def test_weights_match_a_weighted_solve(unstaged_kind, d, n, arms, rng):
    bulk, plain = build_pair(unstaged_kind, d, arms=arms, fit_intercept=True)
    single = build(unstaged_kind, d, arms=arms, fit_intercept=True)
    rows, weights = log(bulk, rng, n), rng.choice([0, 0.25, 1, 7.5], n)
    bulk.update_many(*rows, weights=weights)
    update_each(single, *rows, weights=weights)
    update_each(plain, *rows, weights=weights)
    assert_estimates(bulk, plain, rounds(bulk, rng, 1)[0])
    assert_same_model(bulk, single)
    assert bulk.n_updates == np.count_nonzero(weights)


def test_a_zero_weight_is_no_row(scoring_kind, arms, rng):
    policy = trained(scoring_kind, 4, arms=arms)
    rows = log(policy, rng, 300)
    with unchanged(policy):
        update_each(policy, *rows, weights=np.zeros(300))
        policy.update_many(*rows, weights=np.zeros(300))


def test_suplinucb_refuses_weights_and_cannot_forget_or_merge():
    policy = trained("SupLinUCB", 2)
    with unchanged(policy):
        with pytest.raises(TypeError, match="weight"):
            policy.update([1, 0], 1, weight=2.0)
        with pytest.raises(TypeError, match="weight"):
            policy.update_many([[1, 0]], [1], weights=[2.0])
    assert not hasattr(policy, "forget")
    assert not hasattr(policy, "merge")


@pytest.mark.parametrize("factor", [0, 1e-300, 1e-9, 0.5, 1 - 1e-12, 1])
@pytest.mark.parametrize("d", [1, 6, 37])
def test_forget_scales_the_weight_of_past_rows(factor, d, arms, rng):
    policy, plain = trained_pair("LinUCB", d, arms=arms, fit_intercept=True, intercept_ridge=0.1)
    policy.forget(factor)
    plain.forget(factor)
    assert_estimates(policy, plain, rounds(policy, rng, 1)[0])
    rows = log(policy, rng, 20)
    update_each(policy, *rows)
    update_each(plain, *rows)
    assert_estimates(policy, plain, rounds(policy, rng, 1)[0])


def test_forget_never_wears_away_the_ridge(unstaged_kind):
    policy = build(unstaged_kind, 2, ridge=4.0)
    for _ in range(3000):
        policy.update([1.0, 0.0], 1.0)
        policy.forget(0.5)
    # The weights of the first direction sum to 1, and the second has never been seen.
    assert_allclose(policy.estimate(np.eye(2)), [[1 / 5, 0], [5**-0.5, 4**-0.5]], atol=1e-12)


@pytest.mark.parametrize("d", [1, 6, 37])
def test_merged_shards_equal_one_fit(unstaged_kind, d, arms, rng):
    options = {"arms": arms, "ridge": 3.0, "fit_intercept": True, "intercept_ridge": 0.2}
    whole, merged = (build(unstaged_kind, d, **options) for _ in range(2))
    for n in (200, 0, 1, 45):
        shard, rows = build(unstaged_kind, d, **options), log(whole, rng, n)
        shard.update_many(*rows)
        whole.update_many(*rows)
        with unchanged(shard):
            merged.merge(shard)
    assert_same_model(merged, whole)


def test_merge_matches_arms_by_label_and_adds_new_ones(rng):
    policy, plain = trained_pair("LinUCB", 4, arms=["a", 0, "c"])
    other, plain_other = trained_pair("LinUCB", 4, 90, arms=["0", "c", "z", "a"])
    policy.merge(other)
    plain.merge(plain_other)
    assert policy.arms == ("a", 0, "c", "0", "z")
    assert list(policy.arm_counts) == [plain.model[arm].count for arm in policy.arms]
    assert_estimates(policy, plain, rounds(policy, rng, 1)[0])


def test_a_merged_arm_shares_nothing_with_its_source():
    policy, other = build("LinUCB", 2, arms=[]), trained("LinUCB", 2, arms=["a"])
    policy.merge(other)
    with unchanged(other):
        policy.update([1, 2], 3, "a")


@pytest.mark.parametrize(
    ("kind", "d", "options"),
    [
        ("LinTS", 3, {"arms": ["a", "new"]}),
        ("LinUCB", 4, {"arms": ["a", "new"]}),
        ("LinUCB", 3, {}),
        ("LinUCB", 3, {"arms": ["a", "new"], "ridge": 2.0}),
        ("LinUCB", 2, {"arms": ["a", "new"], "fit_intercept": True}),
        ("LinUCB", 3, {"arms": ["a", "new"], "feature_names": ["x", "y", "other"]}),
    ],
    ids=["class", "size", "layout", "ridge", "intercept", "names"],
)
def test_merge_refuses_a_different_model(kind, d, options):
    policy = trained("LinUCB", 3, arms=["a", "b"], feature_names=["x", "y", "z"])
    with unchanged(policy), pytest.raises((ValueError, TypeError), match=r"merge|other"):
        policy.merge(trained(kind, d, **options))


def test_merge_refuses_another_intercept_ridge():
    policy = trained("LinUCB", 3, fit_intercept=True)
    with unchanged(policy), pytest.raises(ValueError, match="ridge"):
        policy.merge(trained("LinUCB", 3, fit_intercept=True, intercept_ridge=5.0))


def test_merge_never_reads_named_columns_by_position():
    policy = trained("LinUCB", 2, feature_names=["x", "y"])
    with unchanged(policy), pytest.raises(ValueError, match="names"):
        policy.merge(trained("LinUCB", 2, feature_names=["y", "x"]))


def test_a_policy_cannot_be_merged_into_itself():
    policy = trained("LinUCB", 3)
    with unchanged(policy), pytest.raises(ValueError, match="itself"):
        policy.merge(policy)


@pytest.mark.parametrize("size", [1e15, 1e18, 1e48])
def test_merging_data_beyond_double_precision_is_refused_or_leaves_a_model_that_saves(size, rng):
    for _ in range(40):
        policy = build("LinUCB", 20)
        for _ in range(3):
            X = isotropic(rng, (3, 20)) * rng.choice([1, size], 20)
            shard = build("LinUCB", 20)
            shard.update_many(X, rng.standard_normal(3))
            before = pickle.dumps(policy)
            try:
                policy.merge(shard)
            except ValueError as error:
                assert "rescale the features" in str(error)
                assert pickle.dumps(policy) == before
        assert np.isfinite(policy.estimate(X)).all()
        assert_same_model(*twins(policy), tolerance=0)


def test_merge_can_keep_out_or_refuse_an_arm_that_was_removed(unstaged_kind, rng):
    policy, shard = (build(unstaged_kind, 3, arms=["a", "gone", "b", "old"]) for _ in range(2))
    rows = log(shard, rng, 100)
    shard.update_many(*rows)
    policy.remove_arm("gone")
    with unchanged(policy), pytest.raises(KeyError, match="gone"):
        policy.merge(shard, unknown="raise")
    with pytest.raises(ValueError, match="unknown"):
        policy.merge(shard, unknown="drop")

    policy, expected = twins(policy)
    expected.update_many(*rows, unknown="skip")
    policy.merge(shard, unknown="skip")
    assert_same_model(policy, expected)
    shard.remove_arm("old")
    policy.merge(shard)
    assert policy.arms == ("a", "b", "old", "gone")
