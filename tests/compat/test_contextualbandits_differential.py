"""The same calls go to contextualbandits and to the adapter."""

import inspect

import numpy as np
import pandas as pd
import pytest
from contextualbandits import evaluation
from contextualbandits import online as peer
from scipy import stats

from banditcore.compat import contextualbandits as ours


def pair(nchoices, name="LinUCB", **arguments):
    # Under these two settings the peer computes in float64 and never penalises the intercept.
    arguments = {"use_float": False, "method": "chol", "random_state": 1} | arguments
    return [getattr(module, name)(nchoices, **arguments) for module in (ours, peer)]


def call(models, method, *arguments, **keywords):
    return [getattr(model, method)(*arguments, **keywords) for model in models]


def names(model):
    return np.arange(model.nchoices) if model.choice_names is None else model.choice_names


def positions(model, chosen):
    return pd.Index(names(model)).get_indexer(chosen)


def log(rng, arms, n, d):
    return rng.normal(size=(n, d)), rng.choice(arms, n), rng.integers(2, size=n) * 1.0


def assert_same_scores(models, X):
    mine, theirs = call(models, "decision_function", X)
    np.testing.assert_allclose(mine, theirs, rtol=0, atol=1e-8, strict=True)
    return theirs


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("nchoices", [4, ["d", "a", "c", "b"], [0.5, 3.0, 2.0, 1.0]], ids=str)
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"alpha": 0.3, "lambda_": 5.0},
        {"fit_intercept": False, "method": "sm"},
        {"ucb_from_empty": False},
        {"smoothing": (1, 3)},
        {"assume_unique_reward": True, "smoothing": (1, 2), "noise_to_smooth": False},
    ],
    ids=str,
)
def test_generated_calls(seed, nchoices, arguments, assert_best):
    rng = np.random.default_rng(seed)
    mine, theirs = models = pair(nchoices, **arguments)
    call(models, "fit", *log(rng, names(theirs), 4, 3))
    for step in range(10, 30):
        match rng.integers(5):
            case 0:
                name = None if nchoices == 4 else type(nchoices[0])(step)
                call(models, "add_arm", name)
            case 1 if theirs.nchoices > 2:
                call(models, "drop_arm", int(rng.integers(theirs.nchoices)))
            case _:
                call(models, "partial_fit", *log(rng, names(theirs), rng.choice([1, 2, 25]), 3))
        np.testing.assert_array_equal(names(mine), names(theirs), strict=True)
        X = rng.normal(size=(rng.choice([1, 5]), 3))
        scores = assert_same_scores(models, X)
        chosen = mine.predict(X)
        assert chosen.dtype == theirs.predict(X).dtype
        assert_best(positions(theirs, chosen), scores)
        ranked = positions(theirs, mine.topN(X, 2).ravel()).reshape(-1, 2)
        top_scores = np.take_along_axis(scores, ranked, 1)
        np.testing.assert_allclose(top_scores, -np.sort(-scores)[:, :2], atol=1e-8)


@pytest.mark.parametrize("exploit", [False, True])
@pytest.mark.parametrize("option", ["output_score", "output_all_scores"])
def test_predict_options(rng, exploit, option):
    models = pair(["a", "b", "c"], smoothing=[(1, 2), (0, 5), (2, 9)])
    X, a, r = log(rng, ["a", "b"], 30, 3)
    call(models, "fit", X, a, r)
    mine, theirs = call(models, "predict", X, exploit, **{option: True})
    assert mine.keys() == theirs.keys()
    np.testing.assert_array_equal(mine.pop("choice"), theirs["choice"], strict=True)
    for key in mine:
        np.testing.assert_allclose(mine[key], theirs[key], atol=1e-8, strict=True)
    np.testing.assert_array_equal(*call(models, "predict", X, exploit), strict=True)


def test_real_data_played_as_a_bandit(labelled_data, assert_best):
    X, y = labelled_data
    models = pair(int(y.max() + 1))
    call(models, "fit", X[:5], y[:5], np.ones(5))
    for start in range(5, len(y), 10):
        rows, classes = X[start : start + 10], y[start : start + 10]
        chosen = models[0].predict(rows)
        assert_best(chosen, assert_same_scores(models, rows))
        call(models, "partial_fit", rows, chosen, (chosen == classes) * 1.0)


def test_the_default_settings_agree_to_float32(rng):
    models = [module.LinUCB(3) for module in (ours, peer)]
    X, a, r = log(rng, 3, 200, 4)
    call(models, "fit", X, a, r)
    np.testing.assert_allclose(*call(models, "decision_function", X), atol=1e-5)


def test_input_forms(rng):
    X, a, r = log(rng, 3, 30, 3)
    models = pair(pd.Series([0, 1, 2]))
    call(models, "fit", pd.DataFrame(X), pd.Series(a), pd.Series(r))
    call(models, "partial_fit", X[0], a[:1, None], r[:1, None])
    call(models, "partial_fit", X.astype(int), a, r.astype(bool))
    for rows in (X[0], pd.DataFrame(X), np.asfortranarray(X)):
        assert_same_scores(models, rows)


def test_an_added_arm_brings_its_counts(rng):
    models = pair(2, smoothing=(1, 2))
    X, a, r = log(rng, 2, 30, 3)
    call(models, "fit", X, a, r)
    call(models, "add_arm", n_w_rew=3, n_wo_rew=5)
    assert_same_scores(models, X)


def assert_same_distribution(models):
    mine, theirs = call(models, "decision_function", np.tile([1.0, -0.5], (3000, 1)))
    for my_arm, their_arm in zip(mine.T, theirs.T, strict=True):
        assert stats.ks_2samp(my_arm.round(8), their_arm.round(8)).pvalue > 1e-4


@pytest.mark.parametrize(("wins", "losses"), [(0, 3), (2, 2), (3, 2), (3, 3), (6, 0)])
@pytest.mark.parametrize("prior", ["auto", ((3, 4), 0), [((3, 4), 2), ((1, 9), 1), ((5, 1), 4)]])
def test_beta_priors(rng, prior, wins, losses):
    models = pair(3, ucb_from_empty=False, beta_prior=prior)
    r = np.r_[np.ones(wins), np.zeros(losses)]
    call(models, "fit", rng.normal(size=(len(r), 2)), np.zeros(len(r), int), r)
    assert_same_distribution(models)


@pytest.mark.parametrize(
    "arguments", [{"v_sq": 0.3}, {"beta_prior": "auto"}, {"smoothing": (1, 4)}]
)
def test_thompson_scores_from_the_interval(rng, arguments):
    models = pair(3, "LinTS", sample_from="ci", **arguments)
    call(models, "fit", *log(rng, 2, 40, 2))
    assert_same_distribution(models)


def test_an_unfitted_policy_chooses_at_random():
    models = pair(["a", "b", "c"])
    X = np.ones((3000, 2))
    call(models, "fit", X[:0], np.array([], str), np.array([]))
    assert [model.is_fitted for model in models] == [False, False]
    assert_same_distribution(models)
    mine, theirs = call(models, "predict", X, output_all_scores=True)
    for key in ("score", "scores"):
        np.testing.assert_array_equal(mine[key], theirs[key], strict=True)
    for chosen in (mine["choice"], models[0].predict(X), models[0].topN(X, 2)[:, 1]):
        assert stats.chisquare([(chosen == name).sum() for name in "abc"]).pvalue > 1e-3


@pytest.mark.parametrize("name", ["LinUCB", "LinTS"])
@pytest.mark.parametrize(
    "rules",
    [
        {"beta_prior": [((1, 9), 2), ((5, 5), 2), ((4, 6), 0)]},
        {"beta_prior": [((1, 9), 2), ((5, 5), 2), ((4, 6), 2)], "smoothing": (1, 4)},
        {"beta_prior": ((2, 3), 2), "smoothing": [(1, 9), (1, 2), (2, 4)]},
        {"smoothing": [(1, 9), (1, 2), (3, 4)]},
    ],
)
def test_arms_own_priors_and_smoothing_count_before_the_first_fit(name, rules):
    models, X = pair(["a", "b", "c"], name, **rules), np.ones((4000, 2))
    mine, theirs = call(models, "decision_function", X)
    for statistic in np.mean, np.std:
        np.testing.assert_allclose(statistic(mine, axis=0), statistic(theirs, axis=0), atol=0.012)
    mine, expected = models[0], np.mean(models[1].predict(X)[:, None] == list("abc"), axis=0)
    result = mine.predict(X, output_all_scores=True)
    np.testing.assert_array_equal(result["score"][:, 0], result["scores"].max(axis=1))
    for chosen in mine.predict(X), result["choice"], mine.topN(X, 1)[:, 0]:
        assert np.mean(chosen[:, None] == list("abc"), axis=0) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("name", ["LinUCB", "LinTS"])
def test_signatures(name):
    def defaults(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    mine, theirs = getattr(ours, name), getattr(peer, name)
    for method in ["__init__", *(method for method in dir(theirs) if method[0] != "_")]:
        assert defaults(getattr(mine, method)) == defaults(getattr(theirs, method))


@pytest.mark.parametrize(
    "mistake",
    [
        {"nchoices": 1},
        {"nchoices": 2.0},
        {"nchoices": ["a", "a"]},
        {"lambda_": -1},
        {"method": "qr"},
        {"smoothing": (2, 1)},
        {"smoothing": np.ones((3, 2))},
        {"beta_prior": "none"},
        {"beta_prior": ((0, 2), 1)},
        {"beta_prior": [((1, 2), 1)] * 2},
        {"sample_from": "prior"},
    ],
    ids=str,
)
def test_construction_mistakes_raise_the_same_type(mistake):
    arguments = {"nchoices": 3} | mistake
    with pytest.raises((AssertionError, ValueError)) as theirs:
        peer.LinTS(**arguments)
    with pytest.raises(theirs.type):
        ours.LinTS(**arguments)


ROW, ARM, REWARD = np.ones((1, 2)), np.array(["a"]), np.ones(1)


@pytest.mark.parametrize(
    "mistake",
    [
        ("predict", [[1, 2]]),
        ("predict", np.ones((1, 3))),
        ("topN", ROW, 0),
        ("topN", ROW, 4),
        ("partial_fit", ROW, ["a"], [1]),
        ("partial_fit", ROW, ARM, np.ones(2)),
        ("partial_fit", ROW, np.array(["z"]), REWARD),
        ("fit", ROW, np.array(["z"]), REWARD),
        ("add_arm",),
        ("add_arm", "d", None, 0, 0, None, ((1, 2), 3)),
        ("drop_arm", 4),
        ("drop_arm", "z"),
    ],
    ids=str,
)
def test_mistakes_raise_the_same_type_and_change_nothing(rng, mistake):
    mine, theirs = models = pair(["a", "b", "c"])
    call(models, "fit", *log(rng, ["a", "b", "c"], 30, 2))
    before = mine.decision_function(ROW)
    with pytest.raises((AssertionError, ValueError)) as raised:
        call([theirs], *mistake)
    with pytest.raises(raised.type):
        call([mine], *mistake)
    np.testing.assert_array_equal(mine.decision_function(ROW), before)


def test_the_evaluators_give_the_same_results(rng):
    X, a, r = log(rng, 3, 300, 3)
    fitted = call(pair(3), "fit", X, a, r)
    mine, theirs = (evaluation.evaluateRejectionSampling(p, X, a, r, online=False) for p in fitted)
    assert mine == theirs
    labels = np.eye(3)[X.argmax(axis=1)]
    mine, theirs = (evaluation.evaluateFullyLabeled(p, X, labels, online=True) for p in pair(3))
    np.testing.assert_array_equal(mine, theirs)


@pytest.mark.parametrize("partial_fit", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("LinUCB", {}),
        ("LinTS", {}),
        ("GuardedLinUCB", {}),
        ("SupLinUCB", {"horizon": 1000, "noise": 0.1, "alpha": 0.2, "lambda_": 1.0}),
    ],
)
def test_every_policy_learns_under_rejection_sampling(rng, name, arguments, partial_fit):
    X, a, _ = log(rng, 2, 2000, 1)
    r = (a == (X[:, 0] > 0)) * 1.0
    policy = getattr(ours, name)(2, random_state=1, **arguments)
    mean_reward, _ = evaluation.evaluateRejectionSampling(policy, X, a, r, partial_fit=partial_fit)
    assert mean_reward > 0.7  # choosing at random earns 0.5
