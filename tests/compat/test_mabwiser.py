"""Where the adapter departs from mabwiser, or goes beyond it."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import banditcore
from banditcore.compat.mabwiser import (
    MAB,
    LearningPolicy,
    LearningPolicyType,
    NeighborhoodPolicy,
    NeighborhoodPolicyType,
)


def scores(model, X):
    return pd.DataFrame(model.predict_expectations(X)).to_numpy()


def test_no_peer_or_frame_library_is_imported():
    program = (
        "import sys\n"
        "from banditcore.compat import contextualbandits, mabwiser, obp\n"
        "assert obp.LinUCB(2, 2).policy_type.name == 'CONTEXTUAL'\n"
        "assert not {'mabwiser', 'contextualbandits', 'obp', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("policy", [LearningPolicy.Softmax, NeighborhoodPolicy.TreeBandit])
def test_what_is_not_offered_says_so(policy):
    with pytest.raises(NotImplementedError, match=policy.__name__):
        policy()


def test_predicting_needs_a_fit():
    with pytest.raises(RuntimeError, match="call fit"):
        MAB([1, 2], LearningPolicy.LinUCB()).predict([[1.0]])


def test_an_untrained_arm_is_narrower_under_a_larger_ridge():
    model = MAB([1, 2], LearningPolicy.LinUCB(l2_lambda=4))
    model.fit([1], [1], [[1, 0]])
    assert model.predict_expectations([[3, 4]])[2] == pytest.approx(5 / 2)


@pytest.mark.parametrize(("dtype", "value"), [(bool, 1), (np.int8, 100)])
def test_small_types_do_not_overflow(dtype, value):
    model = MAB([1], LearningPolicy.LinGreedy(epsilon=0))
    X = np.full((99, 1), value, dtype)
    model.fit([1] * 99, [1] * 99, X)
    assert model.predict_expectations(X[:1])[1] == pytest.approx(1 - 1 / (1 + 99 * value**2))


def test_thompson_draws_are_independent_and_right_with_one_feature():
    model = MAB([1, 2], LearningPolicy.LinTS(alpha=2))
    model.fit([1, 2], [1, 1], [[1], [1]])
    draws = scores(model, np.full((10_000, 1), 3.0))
    np.testing.assert_allclose(draws.mean(axis=0), 1.5, atol=0.15)
    np.testing.assert_allclose(draws.std(axis=0), 6 / np.sqrt(2), rtol=0.03)
    assert abs(np.corrcoef(draws.T)[0, 1]) < 0.04


@pytest.mark.parametrize("arms", [[1, 2, 3], ["a", "b", "c"], [0.5, "b", 3]])
def test_a_removed_arm_is_skipped_and_an_unknown_one_refused(arms):
    model = MAB(arms, LearningPolicy.LinGreedy(epsilon=0))
    model.fit(arms[:1], [1], [[1]])
    model.remove_arm(arms[0])
    model.partial_fit(arms[:2], [1, 1], [[1], [1]])
    with pytest.raises(ValueError, match="99 is not an arm"):
        model.partial_fit([arms[2], 99], [1, 1], [[1], [1]])
    assert model.predict_expectations([[1]]) == pytest.approx({arms[1]: 0.5, arms[2]: 0})


def scaled_ridge(X, arms, rewards, n_scaled):
    """Each arm's means under a ridge of 1, with the scales of the first rows."""
    Z = np.c_[(X - X[:n_scaled].mean(axis=0)) / X[:n_scaled].std(axis=0), np.ones(len(X))]
    gram = [Z[arms == arm].T @ Z[arms == arm] + np.eye(Z.shape[1]) for arm in (0, 1)]
    sums = [Z[arms == arm].T @ rewards[arms == arm] for arm in (0, 1)]
    return Z @ np.transpose(list(map(np.linalg.solve, gram, sums, strict=True)))


def scaled_model(arms=(0, 1)):
    return MAB(list(arms), LearningPolicy.LinGreedy(epsilon=0, scale=True))


@pytest.mark.parametrize(
    ("n_rows", "splits", "n_scaled"),
    [
        (200, [0], 200),
        (200, [1], 200),
        (200, [150], 150),
        (200, range(1, 200), 128),
        (2100, range(1, 2100), 1000),
        (4000, [1500], 1500),
    ],
)
def test_scales_follow_the_rows_as_they_double(rng, n_rows, splits, n_scaled):
    X = rng.normal([5, -3e4], [1e-3, 4e3], (n_rows, 2))
    arms = np.arange(n_rows) % 2
    rewards = 0.9 * arms + 1e3 * (X[:, 0] - 5)
    model = scaled_model()
    for rows in np.split(np.arange(n_rows), splits):
        batch = arms[rows], rewards[rows], X[rows]
        model.partial_fit(*batch)
        for array in batch:  # as a caller who reuses buffers would
            array[:] = 0
    np.testing.assert_allclose(
        scores(model, X), scaled_ridge(X, arms, rewards, n_scaled), atol=1e-8
    )
    assert n_scaled < 1000 or len(pickle.dumps(model)) < 5000  # the rows are not kept


@pytest.mark.parametrize("values", [(0.3, 0.1 + 0.2), (0, 0.1 + 0.2 - 0.3), (3e14, 3e14 + 0.0625)])
def test_a_column_that_varies_only_by_rounding_is_constant(rng, values):
    X, arms, rewards = rng.normal(size=(60, 1)), np.arange(60) % 2, rng.random(60)
    model = scaled_model()
    model.fit(arms, rewards, np.c_[X, rng.choice(values, 60)])
    queries = np.c_[X, np.full(60, values[0] + 1)]
    np.testing.assert_allclose(scores(model, queries), scaled_ridge(X, arms, rewards, 60))


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_a_column_that_first_varies_late_is_learnt_in_any_unit(unit):
    model, on = scaled_model([0]), np.arange(200) % 2
    model.fit([0] * 1000, [0] * 1000, np.full((1000, 1), 7.0))
    model.partial_fit([0] * 200, on, 7 + unit * on[:, None])
    Z = np.c_[np.r_[np.zeros(1000), on], np.ones(1200)]
    expected = np.linalg.solve(Z.T @ Z + np.eye(2), Z.T @ Z[:, 0]).sum()
    assert model.predict_expectations([[7 + unit]])[0] == pytest.approx(expected)


def test_new_scales_keep_warm_starts_and_changes_of_arms(rng):
    X, rewards = rng.normal(9, 3, (40, 2)), rng.random(40)
    model = scaled_model([0, 1, 2])
    model.fit([0, 2] * 5, rewards[:10], X[:10])
    model.warm_start({0: [1, 0], 1: [1, 0.1], 2: [0, 1]}, 1.0)
    model.remove_arm(2)
    model.add_arm(2)
    with pytest.raises(ValueError, match="7 is not an arm"):
        model.partial_fit([7] * 30, rewards[10:], 100 * X[10:])
    model.partial_fit([0] * 30, rewards[10:], X[10:])
    copied = np.r_[[1, 0] * 5, [0] * 30]
    np.testing.assert_allclose(scores(model, X)[:, 1], scaled_ridge(X, copied, rewards, 40)[:, 1])
    assert model.cold_arms == [2]
    assert not scores(model, X)[:, 2].any()


@pytest.mark.parametrize("wanted", [[3, 1, 2], [1, 9.5, 3], [2], [1, 2, 3, "new"], ["x", 2, 1]])
def test_arms_can_be_assigned(wanted):
    unfitted, model = (MAB([1, 2, 3], LearningPolicy.LinGreedy(epsilon=0)) for _ in range(2))
    model.fit([1, 2, 3], [2, 4, 6], [[1]] * 3)
    unfitted.arms = model.arms = wanted
    with pytest.raises(ValueError, match="twice"):
        model.arms = [1, 1]
    assert unfitted.arms == model.arms == wanted
    expectations = model.predict_expectations([[1]])
    assert list(expectations) == wanted
    assert expectations == pytest.approx({arm: arm if arm in (1, 2, 3) else 0 for arm in wanted})
    assert model.predict([[0]]) == wanted[0]


def test_what_libraries_built_on_mabwiser_need():
    """mab2rec and ALNS import these names, and ask `_is_initial_fit` before they predict."""
    learning, neighborhood = LearningPolicy.LinUCB(), None
    assert isinstance(learning, LearningPolicyType)
    assert NeighborhoodPolicyType is neighborhood
    model = MAB(["0_0", "0_1"], learning, neighborhood, 12345, 1, None)
    assert model.is_contextual
    assert model._is_initial_fit is False
    model.partial_fit(["0_1"], [5], contexts=np.ones((1, 2)))
    assert model._is_initial_fit is True
    assert model.predict(contexts=np.ones((1, 2))) == "0_1"
    assert model.arms is model.arms  # mab2rec reads it once for each item that it recommends


def test_scaling_refuses_bad_rows():
    model = MAB([0], LearningPolicy.LinUCB(scale=True))
    with pytest.raises(ValueError, match="row 1"):
        model.fit([0, 0], [1, 1], [[1, 2], [np.nan, 3]])
    model.fit([0, 0], [1, 1], [[1, 2], [2, 3]])
    with pytest.raises(ValueError, match="2 features"):
        model.predict([[1]])


@pytest.mark.parametrize("scale", [False, True])
def test_columns_are_matched_by_name(rng, scale):
    frame = pd.DataFrame(rng.normal([0, 10, 50], size=(20, 3)), columns=list("xyz"))
    model = MAB([0, 1], LearningPolicy.LinUCB(scale=scale))
    model.fit(np.arange(20) % 2, rng.random(20), frame.to_numpy())
    model.partial_fit(np.arange(20) % 2, rng.random(20), frame)
    expected = scores(model, frame.to_numpy())
    np.testing.assert_allclose(scores(model, frame[list("zxy")]), expected)
    row = model.predict_expectations(frame[list("zxy")].iloc[0])
    np.testing.assert_allclose(list(row.values()), expected[0])
    with pytest.raises(ValueError, match="w"):
        model.predict(frame.rename(columns={"x": "w"}))


def test_warm_start_skips_arms_with_no_direction():
    model = MAB([1, 2, 3], LearningPolicy.LinUCB())
    model.fit([1], [1], [[1]])
    model.warm_start({1: [0], 2: [0], 3: [0]}, 1.0)
    assert model.cold_arms == [2, 3]
    model.warm_start({1: [1], 2: [0], 3: [2]}, 1.0)
    assert model.cold_arms == [2]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("SupLinUCB", {"horizon": 5000, "noise": 0.1}), ("GuardedLinUCB", {"patience": 2.0})],
)
def test_staged_policies_play_as_the_core_does(rng, name, arguments):
    arms = ["a", "b", "c"]
    model = MAB(arms, getattr(LearningPolicy, name)(l2_lambda=0.5, **arguments))
    core = getattr(banditcore, name)(2, arms=arms, ridge=0.5, ties="first", **arguments)
    model.fit([], [], np.empty((0, 2)))
    for x in rng.normal(size=(400, 1, 2)):
        arm = model.predict(x)
        assert arm == core.select(x)
        reward = x[0, 0] * (arms.index(arm) - 1)
        model.partial_fit([arm], [reward], x)
        core.update(x, reward, arm)
    expected = {"a": -0.5, "b": 0, "c": 0.5}
    assert model.predict_expectations([[0.5, 0]]) == pytest.approx(expected, abs=0.35)


def test_staged_arguments_are_checked_at_construction():
    with pytest.raises(ValueError, match="delta"):
        MAB([1, 2], LearningPolicy.SupLinUCB(horizon=100, noise=1, delta=2))


@pytest.mark.parametrize(
    "policy",
    [
        LearningPolicy.LinTS(scale=True),
        LearningPolicy.LinGreedy(epsilon=0.5),
        LearningPolicy.SupLinUCB(horizon=1000, noise=1),
        LearningPolicy.GuardedLinUCB(),
    ],
)
def test_copies_go_on_as_the_original(rng, policy):
    model = MAB([0.5, 1.5], policy)
    X = rng.normal(size=(40, 2))
    model.fit([0.5, 1.5] * 20, rng.random(40), X)
    copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    expected = model.predict(X)
    assert [other.predict(X) for other in copies] == [expected, expected]


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("names", [["p", "q"], [0.5, 1.5], [True, False], [("v", 1), ("v", 2)]])
def test_named_contexts_of_any_form_give_the_same_scores(names, scale, rng):
    X, decisions, rewards = rng.integers(5, size=(40, 2)) * [1, 50], [0, 1] * 20, rng.random(40)
    frame = pd.DataFrame(X, columns=pd.Index(names))
    clean, named = (MAB([0, 1], LearningPolicy.LinUCB(scale=scale)) for _ in range(2))
    clean.fit(decisions, rewards, X)
    named.fit(np.array(decisions, bool), rewards, frame.astype("category"))
    swapped = frame.iloc[:, ::-1]
    for form in (X, swapped, [row for _, row in swapped.iterrows()]):
        assert scores(named, form) == pytest.approx(scores(clean, X))
    with pytest.raises(TypeError, match="row 1, column 1"):
        named.predict([[1.0, 2], [2.0, "x"]])
