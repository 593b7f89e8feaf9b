"""Evaluation on logs, against sums done by hand and simulated logs with a known answer."""

import copy
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from banditcore import GuardedLinUCB, LinGreedy, LinTS, LinUCB, SupLinUCB, lab

ESTIMATORS = [lab.ips, lab.snips, lab.doubly_robust]
THETA = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.5]])
SMALL = {
    "contexts": np.eye(4),
    "choices": ["a", "b", "a", "b"],
    "rewards": [1, 0, 3, 2],
    "propensities": [0.5, 0.25, 0.25, 0.5],
}
TARGET = np.array([[1, 0], [0.5, 0.5], [0.25, 0.75], [1, 0]])  # weights 2, 2, 1 and 0


def simulated_log(rng, n, shared=False):
    """A log whose policy favours arm 0 more in some contexts, and every arm's true mean."""
    x = rng.normal(size=(n, 2))
    means = 2 + x @ THETA.T
    chances = np.where(x[:, :1] > 0, [0.2, 0.4, 0.4], [0.6, 0.2, 0.2])
    choices = rng.multinomial(1, chances).argmax(axis=1)
    rewards = means[range(n), choices] + rng.normal(size=n)
    contexts = x[:, None, :] * THETA if shared else x
    return lab.Log(contexts, choices, rewards, chances[range(n), choices]), means


def test_the_formulas_on_four_rows():
    log = lab.Log(**SMALL)
    assert lab.ips(TARGET, log).mean == pytest.approx(5 / 4)
    assert lab.snips(TARGET, log).mean == pytest.approx(5 / 5)
    robust = lab.doubly_robust(TARGET, log, predictions=[[2, 1]] * 4)
    assert robust.mean == pytest.approx((2 + 1.5 + 1.25 + 2 - 2 - 2 + 1) / 4)
    assert robust.effective_sample_size == pytest.approx(25 / 9)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_bias_and_intervals_that_cover(estimator):
    rng = np.random.default_rng(0)
    # The target plays arm 0 if x[0] > 0 and arm 1 otherwise: 2 + E max(x[0], 0).
    truth = 2 + 1 / np.sqrt(2 * np.pi)
    values = []
    for _ in range(200):
        log, _ = simulated_log(rng, 1000)
        values.append(estimator(np.eye(3)[(log.contexts[:, 0] <= 0).astype(int)], log))
    mean, low, high, _ = np.transpose(values)
    assert abs(mean.mean() - truth) < 3 * mean.std() / np.sqrt(200)
    assert np.mean((low < truth) & (truth < high)) >= 0.92
    assert np.mean(high - low) < 1.35 * 2 * 1.96 * mean.std()


@pytest.mark.parametrize("shared", [False, True])
def test_the_default_reward_model_narrows_the_interval(shared):
    log, means = simulated_log(np.random.default_rng(1), 20_000, shared)
    target = np.eye(3)[means.argmax(axis=1)]
    robust, plain = lab.doubly_robust(target, log), lab.snips(target, log)
    assert robust.low < means.max(axis=1).mean() < robust.high
    assert robust.high - robust.low < 0.95 * (plain.high - plain.low)


def test_a_policy_that_got_no_click_may_still_have_three_in_n():
    log = lab.Log(np.ones((2000, 1)), [0, 1] * 1000, [0, 1] * 1000, 0.5)
    for estimator in lab.ips, lab.snips:
        value = estimator(np.tile([1, 0], (2000, 1)), log)
        assert (value.mean, value.high) == pytest.approx((0, 3 / 1000), rel=0.02)


def test_an_interval_stays_within_the_rewards():
    assert lab.snips(TARGET, lab.Log(**SMALL | {"propensities": [0.5, 1e-4, 0.5, 0.5]}))[1:3] == (
        0,
        3,
    )


def test_a_log_without_any_click_claims_no_interval():
    value = lab.ips(TARGET, lab.Log(**SMALL | {"rewards": [0] * 4}))
    assert np.isnan([value.low, value.high]).all()


def test_arms_masks_and_columns_are_matched_by_name():
    policy = LinGreedy(2, arms=["z", "y"], epsilon=0.2, feature_names=["p", "q"])
    policy.update_many([[1, 0], [0, 1]], [1, 1], ["z", "y"])
    frame = pd.DataFrame({"q": [0, 1, 0], "p": [1, 0, 1]})
    available = pd.DataFrame({"z": [True, True, False], "x": True, "y": True})
    log = lab.Log(frame, ["z", "x", "y"], [1, 2, 4], 0.3, arms=list("xyz"), available=available)
    expected = np.array([[0, 0.1, 0.9], [0, 0.9, 0.1], [0, 1, 0]])
    assert log.probabilities(policy) == pytest.approx(expected)
    as_frame = pd.DataFrame(expected[:, ::-1], columns=list("zyx"))
    for target in policy, expected, as_frame:
        assert lab.ips(target, log).mean == pytest.approx((0.9 + 4) / 0.3 / 3)
    with pytest.raises(ValueError, match=r"missing \['p'\]"):
        lab.ips(policy, lab.Log(frame.rename(columns={"p": "r"}), ["z", "y", "y"], [1, 2, 4], 0.5))


@pytest.mark.parametrize("shared", [False, True])
def test_replay_learns_as_a_live_run_would(shared):
    log, means = simulated_log(np.random.default_rng(2), 10_000, shared)
    policy = LinUCB(2, arms=None if shared else 3, fit_intercept=True, seed=0)
    outcome = lab.replay(policy, log)
    assert policy.n_updates == 0
    assert outcome.policy.n_updates == outcome.effective_sample_size == len(outcome.rows)
    assert len(outcome.rows) == pytest.approx(10_000 * 0.2, rel=0.07)
    assert outcome.mean == pytest.approx(log.rewards[outcome.rows].mean())
    assert outcome.mean == pytest.approx(means.max(axis=1).mean(), abs=0.1)


def test_replay_undoes_the_logging_policys_preferences():
    class AlwaysFirst:
        def select(self, x):
            return 0

        def update(self, x, reward, arm):
            pass

    log, _ = simulated_log(np.random.default_rng(3), 20_000)
    outcome = lab.replay(AlwaysFirst(), log, level=0.99)
    assert log.rewards[log.played == 0].mean() < outcome.low < 2 < outcome.high


@pytest.mark.parametrize("staged", [GuardedLinUCB, partial(SupLinUCB, horizon=999, noise=1)])
def test_rejected_rows_leave_no_trace_in_a_staged_policy(staged):
    log, _ = simulated_log(np.random.default_rng(4), 5000)
    policy = staged(2, arms=3, ties="first", seed=0)
    outcome = lab.replay(policy, log, runs=1)
    live = copy.deepcopy(policy)
    for row in outcome.rows:
        assert live.probabilities(log.contexts[row])[log.played[row]] > 0
        live.update(log.contexts[row], log.rewards[row], log.played[row])
    assert len(outcome.rows) > 800
    np.testing.assert_array_equal(outcome.policy.stage_counts, live.stage_counts)
    for x in log.contexts[:50]:
        np.testing.assert_array_equal(outcome.policy.probabilities(x), live.probabilities(x))


@pytest.mark.parametrize("learner", [LinGreedy, partial(LinUCB, alpha=0.1), GuardedLinUCB])
def test_replays_interval_holds_what_a_learner_can_expect_live(learner):
    rng, rates, x = np.random.default_rng(5), np.array([0.2, 0.5, 0.8]), np.ones(1)
    live = []
    for seed in range(400):
        policy = learner(1, arms=3, seed=seed)
        for luck in rng.random(100):
            arm = policy.select(x)
            policy.update(x, float(luck < rates[arm]), arm)
            live.append(rates[arm])
    outcomes = []
    for seed in range(40):
        choices = rng.integers(3, size=300)
        log = lab.Log(np.ones((300, 1)), choices, rng.random(300) < rates[choices], 1 / 3)
        outcomes.append(lab.replay(learner(1, arms=3, seed=seed), log)[:3])
    mean, low, high = np.transpose(outcomes)
    assert np.mean((low < np.mean(live)) & (np.mean(live) < high)) >= 0.9
    assert np.mean(high - low) < 1.75 * 2 * 1.96 * mean.std()


def test_replay_meets_a_drifting_log_in_order():
    class Switcher:
        """Right throughout, but only if it starts at the start."""

        rounds = 0

        def select(self, x):
            return int(self.rounds >= 500)

        def update(self, x, reward, arm):
            self.rounds += 1

    choices = np.arange(2000) % 2
    log = lab.Log(np.ones((2000, 1)), choices, choices == (np.arange(2000) >= 1000), 0.5)
    outcome = lab.replay(Switcher(), log)
    assert outcome.low < 0.99 < outcome.mean == outcome.run_means[0] <= outcome.high
    assert outcome.run_means.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("rounds_up", [False, True])
@pytest.mark.parametrize("evaluate", [*ESTIMATORS, lab.replay])
def test_a_log_of_thompson_sampling_is_judged_as_far_as_it_goes(evaluate, rounds_up):
    rng = np.random.default_rng(6)
    contexts, rows = rng.normal(size=(1500, 2)), []
    logger = LinTS(2, arms=3, alpha=0.3, probability_draws=200, seed=0)
    for x in contexts:
        arm, chance = logger.decide(x)
        reward = THETA[arm] @ x + rng.normal(0, 0.3)
        logger.update(x, reward, arm)
        rows.append((arm, reward, chance))
    choices, rewards, chances = map(np.array, zip(*rows, strict=True))
    assert np.mean(chances > 0.99) > 0.5
    if rounds_up:  # as release 0.1.0 logged a choice that every draw agreed with
        chances[chances > 0.99] = 1
    log, means = lab.Log(contexts, choices, rewards, chances), contexts @ THETA.T

    # The log shows next to nothing of the poor arms that a uniform policy plays.
    value = evaluate(LinGreedy(2, arms=3, epsilon=1, seed=0), log)
    assert value.low < means.mean() < value.high
    if evaluate is not lab.replay:
        value = evaluate(np.eye(3)[means.argmax(axis=1)], log)
        assert value.low < means.max(axis=1).mean() < value.high < value.low + 0.3


def test_an_untried_share_that_is_lost_in_the_weights_noise_still_counts():
    # The logger all but never plays arm 2, which pays 0. The target gives it 3%.
    rng, held = np.random.default_rng(9), []
    chances = np.repeat([[0.9, 0.1, 0], [0.999, 0.001, 0]], [1990, 10], axis=0)
    for _ in range(40):
        choices = rng.multinomial(1, chances).argmax(axis=1)
        rewards = np.r_[0, rng.normal(10, 0.1, 1999)]
        log = lab.Log(np.ones((2000, 1)), choices, rewards, chances[range(2000), choices], arms=3)
        value = lab.snips(np.tile([0.5, 0.47, 0.03], (2000, 1)), log)
        held.append(value.low < 9.7 < value.high)
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("shared", [False, True])
def test_a_sparse_log_gives_the_values_of_a_dense_one(shared):
    dense, _ = simulated_log(np.random.default_rng(7), 500, shared)
    outcomes = dense.played, dense.rewards, dense.propensities
    sparse = lab.Log(scipy.sparse.coo_array(dense.contexts), *outcomes)
    assert scipy.sparse.issparse(sparse.contexts)
    policy = lab.replay(LinGreedy(2, arms=None if shared else 3, seed=0), dense).policy
    for evaluate in *ESTIMATORS, lab.replay:
        assert evaluate(policy, sparse)[:4] == evaluate(policy, dense)[:4]


def test_sparse_features_are_never_dense_all_at_once():
    n, d = 60_000, 100
    X = scipy.sparse.csr_array((np.ones(n), np.arange(n) % d, np.arange(n + 1)))
    choices = np.random.default_rng(8).integers(2, size=n)
    policy = LinGreedy(d, arms=2, epsilon=1, seed=0)
    tracemalloc.start()
    log = lab.Log(X, choices, choices, 0.5)
    values = [lab.doubly_robust(policy, log).mean, lab.replay(policy, log, runs=1).mean]
    lab.simulate(lab.Labelled(X, choices), LinGreedy, rounds=100, seeds=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert values == pytest.approx([0.5, 0.5], abs=0.02)
    assert peak < 8 * n * d / 2


def test_series_are_matched_to_the_rows_by_their_index():
    table = pd.DataFrame(SMALL | {"contexts": [3, 1, 4, 2]}).set_axis(list("pqrs"))
    contexts, columns = table[["contexts"]], [table[name][::-1] for name in list(SMALL)[1:]]
    mask = pd.DataFrame({"a": [True, False, True, True], "b": True}, index=table.index)
    log = lab.Log(contexts, *columns, arms=["a", "b"], available=mask[::-1])
    assert (log.played.tolist(), log.rewards.tolist()) == ([0, 1, 0, 1], SMALL["rewards"])
    assert log.propensities.tolist() == SMALL["propensities"]
    assert log.available.tolist() == mask.to_numpy().tolist()

    log, target = lab.Log(contexts, *columns), pd.DataFrame(TARGET, index=table.index)
    assert lab.ips(target, log).mean == 5 / 4
    with pytest.raises(ValueError, match="index of target is in another order"):
        lab.ips(target[::-1], log)
    with pytest.raises(ValueError, match="index of rewards"):
        lab.Log(contexts, columns[0], columns[1].set_axis(list("pqrz")), 0.5)

    problem = lab.Labelled(contexts, table["contexts"].sort_values())
    (batch,) = problem.generate(20, np.random.default_rng(0))
    assert list(batch.contexts[:, 0]) == list(batch.means @ problem.classes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"propensities": None}, "no propensities.*`decide`"),
        ({"propensities": [0.5, None, 0.5, 0.5]}, "row 1 is missing.*`decide`"),
        ({"propensities": [0.5, 0.5, 0, 0.5]}, "row 2 is zero.*`decide`"),
        ({"propensities": 50}, "out of range"),
        ({"propensities": [0.5, 0.5]}, "propensities must have shape"),
        ({"rewards": [1, 1, 1, np.inf]}, "rewards .* row 3"),
        ({"choices": ["a", None, "a", "b"]}, "choices .* row 1"),
        ({"arms": ["a", "c"]}, "row 1 is not one of the arms"),
        ({"arms": ["a", "b", "a"]}, "twice"),
        ({"contexts": np.ones(4)}, "contexts must have shape"),
        ({"available": np.ones((4, 2), bool)}, "needs arms"),
        ({"arms": ["a", "b"], "available": np.ones((4, 2))}, "Boolean"),
        ({"arms": ["a", "b"], "available": [[True, False]] * 4}, "row 1 is not available"),
    ],
)
def test_a_bad_log_is_refused(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lab.Log(**SMALL | changes)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("target", "message"),
    [
        (TARGET * 2, "row 0 .* sum to 1"),
        (TARGET.T, r"shape \(4, 2\)"),
        ([[0, 1], [1, 0]] * 2, "none of the log's choices"),
        (LinUCB, "built policy"),
        (LinUCB(4), "different layouts"),
        (LinUCB(4, arms=["a", "new"]), "nothing about the policy's arm 'new'"),
    ],
)
def test_a_target_that_the_log_cannot_judge_is_refused(estimator, target, message):
    with pytest.raises((TypeError, ValueError), match=message):
        estimator(target, lab.Log(**SMALL))


@pytest.mark.parametrize("evaluate", [*ESTIMATORS, lab.replay])
def test_a_deterministic_log_cannot_judge_another_policy(evaluate):
    with pytest.raises(ValueError, match=r"row 0 .* propensity of zero"):
        evaluate(LinUCB(4, arms=["a", "b"]), lab.Log(**SMALL | {"propensities": 1}))


def test_columns_that_name_integer_arms_in_text_are_matched():
    log = lab.Log(**SMALL | {"choices": [10, 20, 10, 20]})
    assert lab.ips(pd.DataFrame(TARGET[:, ::-1], columns=["20", "10"]), log).mean == 5 / 4
    assert lab.ips(pd.DataFrame(TARGET), log).mean == 5 / 4
    with pytest.raises(ValueError, match="not the arms"):
        lab.ips(pd.DataFrame(TARGET, columns=["b", "a"]), log)


def test_every_form_of_mask_and_of_arms_is_the_same_log():
    mask = np.array([[True, False], [True, True]] * 2)
    forms = [pd.DataFrame(mask[:, ::-1], columns=["b", "a"], dtype="boolean"), [{"a"}, {*"ab"}] * 2]
    for available in forms:
        log = lab.Log(**SMALL, arms={"b", "a"}, available=available)
        assert (log.arms, log.available.tolist()) == (("a", "b"), mask.tolist())
    with pytest.raises(TypeError, match="arms"):
        lab.Log(**SMALL, arms="ab")


@pytest.mark.parametrize("names", [["p", "q"], [0.5, 1.5], [("v", "mean"), ("v", "max")]])
def test_a_replayed_policy_knows_the_columns_and_can_be_judged(names):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=pd.Index(names))
    outcomes = rng.random(200) < 0.5, frame.iloc[:, 0], 0.5
    policy = lab.replay(LinUCB(2, arms=2, seed=0), lab.Log(frame, *outcomes)).policy
    assert policy.means(frame.iloc[:, ::-1]) == pytest.approx(policy.means(frame.to_numpy()))
    values = [lab.ips(policy, lab.Log(X, *outcomes)) for X in (frame.iloc[:, ::-1], frame.values)]
    assert values[0] == values[1]


@pytest.mark.parametrize("kind", [GuardedLinUCB, partial(LinTS, probability_draws=50)])
def test_the_log_of_a_learner_that_explores_evaluates_another_policy(kind):
    rng = np.random.default_rng(0)
    policy, rows = kind(2, arms=3, explore=0.3, seed=0), []
    for x in rng.normal(size=(6000, 2)):
        arm, chance = policy.decide(x)
        reward = 2 + x @ THETA[arm] + rng.normal()
        policy.update(x, reward, arm)
        rows.append((x, arm, reward, chance))
    log = lab.Log(*map(np.array, zip(*rows, strict=True)))
    # The target plays arm 0 just where the learner shuns it: 2 - E max(x[0], 0).
    target, truth = np.eye(3)[(log.contexts[:, 0] > 0).astype(int)], 2 - 1 / np.sqrt(2 * np.pi)
    for estimator in ESTIMATORS:
        value = estimator(target, log, level=0.99)
        assert truth - 0.35 < value.low < truth < value.high < truth + 0.35
