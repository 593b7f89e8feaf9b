"""Each problem is what its description says."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from banditcore import LinUCB, lab


def draw(problem, rounds=3000, seed=0):
    """Contexts, means and rewards of all rounds."""
    parts = list(problem.generate(rounds, np.random.default_rng(seed)))
    return [np.concatenate([part[i] for part in parts]) for i in range(3)]


def fit(contexts, means):
    """The least-squares theta of each arm, and the largest residual."""
    if contexts.ndim == 3:
        contexts, means = contexts.reshape(-1, contexts.shape[-1]), means.reshape(-1, 1)
    theta = np.linalg.lstsq(contexts, means)[0]
    return theta.T, np.abs(contexts @ theta - means).max()


@pytest.mark.parametrize("per_arm", [False, True])
def test_linear_means_come_from_unit_thetas(per_arm):
    contexts, means, rewards = draw(lab.Linear(n_features=5, n_arms=7, noise=0.3, per_arm=per_arm))
    theta, residual = fit(contexts, means)
    assert residual < 1e-12
    assert np.linalg.norm(theta, axis=1) == pytest.approx([1] * (7 if per_arm else 1))
    assert np.linalg.norm(contexts, axis=-1) == pytest.approx(2**0.5 if per_arm else 1)
    assert (rewards - means).std() == pytest.approx(0.3, rel=0.05)


@pytest.mark.parametrize("per_arm", [False, True])
def test_misspecification_is_epsilon_and_no_linear_model_removes_it(per_arm):
    contexts, exact, _ = draw(lab.Misspecified(epsilon=0, per_arm=per_arm))
    same_contexts, means, _ = draw(lab.Misspecified(epsilon=0.2, per_arm=per_arm))
    assert np.array_equal(contexts, same_contexts)
    assert fit(contexts, exact)[1] < 1e-12
    assert np.allclose(np.abs(means - exact), 0.2)
    assert fit(contexts, means)[1] > 0.19


def test_fixed_arms_never_change():
    contexts, means, _ = draw(lab.FixedArms(n_features=4, n_arms=30, epsilon=0.02))
    _, exact, _ = draw(lab.FixedArms(n_features=4, n_arms=30))
    assert (contexts == contexts[0]).all()
    assert np.allclose(np.abs(means - exact), 0.02)
    assert fit(contexts[:1], exact[:1])[1] < 1e-12


def test_the_trap_round_by_round():
    bait, choice = lab.Trap(epsilon=0.1, n_features=3).generate(7, np.random.default_rng(0))
    assert bait.contexts.tolist() == [[[0.1, 0, 0]], [[0, 0.1, 0]], [[0.1, 0, 0]]]
    assert bait.means.tolist() == [[-0.05], [0.05], [-0.05]]
    assert choice.contexts.tolist() == [[[0, 0, 0], [1, 0, 0]]] * 4
    assert choice.means.tolist() == [[0, 0.5]] * 4


def test_clicks_happen_at_their_stated_chance():
    _, means, rewards = draw(lab.Clicks(rate=0.2, spread=0.1), rounds=40_000)
    assert set(np.unique(rewards)) == {0, 1}
    assert rewards.mean(axis=0) == pytest.approx(means.mean(axis=0), abs=0.01)
    assert np.abs(means - 0.2).max() <= 0.1 * 2**0.5


def test_drift_reverses_theta_in_half_a_period():
    contexts, means, _ = draw(lab.Drift(period=2000))
    start, half, whole = (fit(contexts[[t]], means[[t]])[0] for t in (0, 1000, 2000))
    assert half == pytest.approx(-start)
    assert whole == pytest.approx(start)


X = np.array([[1, 0], [0, 2], [3, 3], [4, 0]])
Y = ["b", "a", "b", "c"]


def test_labelled_data_pays_for_the_right_class():
    problem = lab.Labelled(X, Y)
    contexts, means, rewards = draw(problem, rounds=100)
    seen = {
        (*row, problem.classes[arm]) for row, arm in zip(contexts, means.argmax(1), strict=True)
    }
    assert seen == {(*row, label) for row, label in zip(X, Y, strict=True)}
    assert np.array_equal(means, rewards)
    assert (means.sum(axis=1) == 1).all()


def test_a_run_that_fits_in_the_data_repeats_no_row():
    rows = np.arange(500.0)[:, None]
    contexts, _, _ = draw(lab.Labelled(rows, np.arange(500) % 2), rounds=500)
    assert sorted(contexts.ravel()) == list(range(500)) != list(contexts.ravel())


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (X.tolist(), [7, 1, 7, "1"]),
        (pd.DataFrame(X, dtype="Int64"), pd.Series(Y, dtype="category")),
        (pd.DataFrame(X), pd.DataFrame({"y": Y})),
        ([pd.Series(row)[:: (-1) ** i] for i, row in enumerate(X)], Y),
        (pl.DataFrame(X), pl.Series(Y)),
        (scipy.sparse.csr_array(X), np.array([2.0, 1.0, 2.0, 0.0])),
        (np.asfortranarray(X, dtype=">f4"), np.array(Y)),
    ],
)
def test_labelled_data_in_any_form_is_the_same_problem(features, labels):
    np.testing.assert_equal(draw(lab.Labelled(features, labels)), draw(lab.Labelled(X, Y)))


@pytest.mark.parametrize(
    ("features", "labels", "error", "message"),
    [
        (np.where(X == 3, np.nan, X), Y, ValueError, "X, row 2"),
        (np.ma.masked_equal(X, 2), Y, ValueError, "X, row 1"),
        (scipy.sparse.csr_array((4, 2**30)), Y, ValueError, "limit"),
        (X * 1j, Y, TypeError, "complex numbers"),
        (X[:, 0], Y, ValueError, "shape"),
        (X, Y[:3], ValueError, r"y must have shape \(4,\)"),
        (X, ["a", np.nan, "b", "b"], ValueError, "y .* row 1"),
        (X, pd.Series(["a", "a", pd.NA, "b"], dtype="string"), ValueError, "y .* row 2"),
        (X, np.ma.masked_equal([1, 2, 1, 9], 9), ValueError, "y .* row 3"),
        (X, [1, 2, 2.5, 1], ValueError, "classes, but row 2"),
    ],
)
def test_bad_labelled_data_is_refused(features, labels, error, message):
    with pytest.raises(error, match=message):
        lab.Labelled(features, labels)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": [1, None, 1, None], "b": 1}, dtype="Int64"),
        pd.DataFrame({"a": ["x", "y", "x", "y"], "b": 1}),
        pl.DataFrame({"a": [date(2020, 1, 1), date(2020, 6, 1)] * 2, "b": 1}),
        [{"a": ["tag"]}, {}] * 2,
    ],
)
def test_a_raw_table_is_played_as_records(table):
    problem = lab.Labelled(table, [0, 1, 0, 1])
    assert problem.n_features is None
    result = lab.simulate(lab.Late(problem, 3), LinUCB, rounds=300, seeds=1)
    assert result.final().mean < 20
    with pytest.raises((TypeError, ValueError), match="X"):
        lab.Labelled(table, [0, 1, 0, 1], records=False)


@pytest.mark.parametrize(
    ("problem", "setting", "value"),
    [
        (lab.Linear, "n_arms", 0),
        (lab.Linear, "n_features", 2.5),
        (lab.Linear, "noise", np.nan),
        (lab.Misspecified, "epsilon", -1),
        (lab.FixedArms, "noise", "1"),
        (lab.Trap, "n_features", 1),
        (lab.Clicks, "rate", 3),
        (lab.Drift, "period", 0),
        (lab.Linear, "n_arms", 10**8),
        (lab.Trap, "n_features", 10**8),
    ],
)
def test_impossible_settings_are_refused(problem, setting, value):
    with pytest.raises((TypeError, ValueError), match=setting):
        problem(**{setting: value})
