"""Where the adapter departs from contextualbandits, or goes beyond it."""

import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import banditcore
from banditcore.compat import contextualbandits as online
from banditcore.compat.contextualbandits import GuardedLinUCB, LinTS, LinUCB


@pytest.fixture
def log(rng):
    return rng.normal(size=(60, 3)), np.arange(60) % 3, rng.integers(2, size=60) * 1.0


def exact(log, arm, queries):
    """Means and widths of a ridge regression whose intercept is not penalised."""
    X, a, r = log
    Z, Q = (np.c_[rows, np.ones(len(rows))] for rows in (X[a == arm], queries))
    inverse = np.linalg.inv(Z.T @ Z + np.diag([1.0] * X.shape[1] + [0.0]))
    return Q @ inverse @ Z.T @ r[a == arm], np.sqrt(((Q @ inverse) * Q).sum(axis=1))


@pytest.mark.parametrize("batch", [1, 7, 60])
def test_the_intercept_is_free_however_rows_are_batched(log, batch):
    policy = LinUCB(3)
    for start in range(0, 60, batch):
        policy.partial_fit(*(part[start : start + batch] for part in log))
    mean, width = exact(log, 1, log[0])
    np.testing.assert_allclose(policy.decision_function(log[0])[:, 1], mean + width, atol=1e-9)


def test_large_features_keep_their_accuracy(log):
    X, a, r = log
    shifted = LinUCB(3).fit(X + 1e4, a, r).decision_function(X + 1e4)
    np.testing.assert_allclose(shifted, LinUCB(3).fit(X, a, r).decision_function(X), atol=1e-4)


@pytest.mark.parametrize("continue_from_last", [False, True])
def test_a_second_fit_starts_afresh(log, continue_from_last):
    once, twice = (LinUCB(3, smoothing=(1, 2), noise_to_smooth=False) for _ in range(2))
    twice.fit(*(part[:30] for part in log)).fit(*log, continue_from_last)
    expected = once.fit(*log).decision_function(log[0])
    np.testing.assert_array_equal(twice.decision_function(log[0]), expected)


def test_thompson_draws_follow_the_posterior(log):
    policy = LinTS(3, random_state=0).fit(*log).reset_v_sq(4.0)
    x = log[0][:1]
    mean, width = exact(log, 0, x)
    draws = policy.decision_function(np.repeat(x, 4000, axis=0))[:, 0]
    assert stats.kstest(draws, stats.norm(mean[0], 2 * width[0]).cdf).pvalue > 1e-3


def test_a_pool_of_draws_is_refused():
    with pytest.raises(NotImplementedError, match="n_presampled"):
        LinTS(3, n_presampled=10)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
def test_one_draw_can_serve_a_whole_call(log, form):
    policy = LinTS(3, v_sq=4.0, sample_unique=False, random_state=0).fit(*log)
    mean, width = exact(log, 0, log[0][:1])
    twins = form(log[0][[0, 0]])
    draws = np.array([policy.decision_function(twins)[:, 0] for _ in range(600)])
    np.testing.assert_allclose(draws[:, 0], draws[:, 1])
    assert stats.kstest(draws[:, 0], stats.norm(mean[0], 2 * width[0]).cdf).pvalue > 1e-3
    assert len(set(policy.predict(log[0][[0] * 100]))) == 1


def test_reset_alpha(log):
    mean, width = exact(log, 2, log[0])
    scores = LinUCB(3).fit(*log).reset_alpha(3).decision_function(log[0])
    np.testing.assert_allclose(scores[:, 2], mean + 3 * width, atol=1e-9)


@pytest.mark.parametrize("size", [1.0, 1e6])
def test_untrained_arms_tie_at_random(size):
    policy = LinUCB(4, random_state=0).fit(np.ones((1, 1)), np.array([0]), np.array([-1e7]))
    counts = np.bincount(policy.predict(np.full((3000, 1), size)))
    assert counts[0] == 0
    assert stats.chisquare(counts[1:]).pvalue > 1e-3


def test_trained_arms_tie_to_the_first():
    policy = LinUCB(["z", "a"]).fit(np.ones((2, 1)), np.array(["a", "z"]), np.ones(2))
    assert policy.predict(np.ones((3, 1))).tolist() == ["z"] * 3
    assert policy.topN(np.ones(1), 2).tolist() == [["z", "a"]]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csr_array, sparse.coo_array])
def test_sparse_rows_equal_dense_ones(log, form):
    X, a, r = log
    X = np.maximum(X, 0)
    dense, thin = (LinUCB(4).fit(rows, a, r) for rows in (X, form(X)))
    np.testing.assert_allclose(
        thin.decision_function(form(X)), dense.decision_function(X), atol=1e-10
    )


def test_a_sparse_batch_of_many_pieces_is_all_or_nothing(rng):
    X = sparse.csr_array(np.maximum(rng.normal(size=(70_000, 16)), 1.5) - 1.5)
    a, r = np.arange(70_000) % 2, rng.random(70_000)
    policy = LinUCB(2).fit(X[:10], a[:10], r[:10])
    with pytest.raises(ValueError, match="counted from row"):
        policy.partial_fit(X, a, np.r_[r[1:], np.nan])
    policy.partial_fit(X[10:], a[10:], r[10:])
    expected = LinUCB(2).fit(X.toarray(), a, r).decision_function(X.toarray())
    np.testing.assert_allclose(policy.decision_function(X), expected, atol=1e-10)


def test_columns_are_matched_by_name(log):
    X, a, r = log
    frame = pd.DataFrame(X, columns=list("xyz"))
    plain, named = (LinUCB(3, assume_unique_reward=True) for _ in range(2))
    plain.fit(X, a, r).partial_fit(X, a, r).add_arm()
    named.fit(frame, a, r).partial_fit(frame[list("zxy")], a, r).add_arm()
    np.testing.assert_allclose(
        named.decision_function(frame[list("yzx")]), plain.decision_function(X), atol=1e-10
    )


@pytest.mark.parametrize("arm", [-1, 3])
def test_an_arm_out_of_range_is_refused(arm):
    with pytest.raises(ValueError, match=f"{arm}, which is not an arm"):
        LinUCB(3).fit(np.ones((1, 2)), np.array([arm]), np.ones(1))


def test_an_added_arm_has_its_own_prior_and_smoothing(log):
    smoothed = LinUCB(3, smoothing=[(1, 2)] * 3).fit(*log)
    with pytest.raises(ValueError, match="smoothing of its own"):
        smoothed.add_arm()
    smoothed.add_arm(smoothing=(3, 4)).drop_arm(0)
    np.testing.assert_allclose(smoothed.decision_function(log[0])[:, 2], 0.75)
    drawn = LinTS(3, beta_prior=((1, 1), 2), random_state=0).fit(*log)
    drawn.add_arm(n_w_rew=2, n_wo_rew=1, beta_prior=((5, 2), 2))
    draws = drawn.decision_function(np.ones((3000, 3)))[:, 3]
    assert stats.kstest(draws, stats.beta(7, 3).cdf).pvalue > 1e-3


def test_a_name_joins_numbered_arms_without_changing_them(log):
    policy = LinUCB([0, 1, 2]).fit(*log).add_arm("new")
    assert set(policy.topN(log[0][0], 4)[0]) == {0, 1, 2, "new"}
    with pytest.raises(ValueError, match="already an arm"):
        policy.add_arm("new")


STAGED = [("SupLinUCB", {"horizon": 5000, "noise": 0.1}), ("GuardedLinUCB", {"patience": 2.0})]


@pytest.mark.parametrize(("name", "arguments"), STAGED)
def test_staged_policies_play_as_the_core_does(rng, name, arguments):
    arms = ["a", "b", "c"]
    policy = getattr(online, name)(arms, lambda_=0.5, **arguments)
    core = getattr(banditcore, name)(
        2, arms=arms, ridge=0.5, fit_intercept=True, ties="first", **arguments
    )
    chosen = np.array(["b"])
    for X in rng.normal(size=(100, 1, 2)):
        r = (chosen == "a") * X[:, 0]
        policy.partial_fit(X, chosen, r)
        core.update_many(X, r, chosen)
        chosen = policy.predict(X)
        assert chosen.tolist() == core.select_many(X).tolist()


def test_guarded_scores_and_ranks(log):
    X, a, r = log
    policy = GuardedLinUCB(["a", "b", "c"]).fit(X, np.array(["a", "b", "c"])[a], r)
    core = pickle.loads(pickle.dumps(policy.policy))
    result = policy.predict(X, output_all_scores=True)
    assert result["choice"].tolist() == core.select_many(X).tolist()
    np.testing.assert_array_equal(result["scores"], core.scores(X))
    assert policy.topN(X, 2).tolist() == core.rank_many(X, 2).tolist()


@pytest.mark.parametrize(
    ("name", "arguments"), [("LinUCB", {}), ("LinTS", {"beta_prior": "auto"}), *STAGED]
)
@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_seeds_and_pickles_repeat_the_choices(log, name, arguments, seed):
    first, second = (
        getattr(online, name)(5, random_state=seed(0), **arguments).fit(*log) for _ in range(2)
    )
    restored = pickle.loads(pickle.dumps(second))
    np.testing.assert_array_equal(restored.predict(log[0]), first.predict(log[0]))


def test_one_draw_for_a_batch_matches_columns_that_are_not_text(log):
    X, a, r = log
    frame = pd.DataFrame(X, columns=[0.5, 1.5, 2.5])
    first, second = (LinTS(3, sample_unique=False, random_state=0).fit(frame, a, r) for _ in "12")
    assert first.decision_function(frame.iloc[:, ::-1]) == pytest.approx(
        second.decision_function(X)
    )


def test_boolean_actions_are_the_arms_0_and_1(log):
    X, a, r = log
    first, second = (LinUCB(2, beta_prior=None).fit(X, b, r) for b in (a == 1, (a == 1) * 1))
    assert first.policy.coef == pytest.approx(second.policy.coef)


def test_too_many_arms_are_refused_at_once():
    with pytest.raises(ValueError, match="limit"):
        LinUCB(10**12)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("beta_prior", ["auto", None])  # the adapter's own draws, and the core's
@pytest.mark.parametrize(("random_state", "distinct"), [(None, 4), (0, 1)])
def test_only_copies_of_a_seeded_policy_draw_alike(beta_prior, random_state, distinct):
    X = np.ones((2, 1))
    policy = online.LinTS(2, beta_prior=beta_prior, random_state=random_state)
    policy.fit(X, np.arange(2), np.ones(2))
    fork = multiprocessing.get_context("fork")
    results = fork.SimpleQueue()
    for _ in range(2):
        child = fork.Process(target=lambda: results.put(policy.decision_function(X)[0, 0]))
        child.start()
        child.join()
        assert child.exitcode == 0
    draws = [pickle.loads(pickle.dumps(policy)).decision_function(X)[0, 0] for _ in range(2)]
    assert len({*draws, results.get(), results.get()}) == distinct
