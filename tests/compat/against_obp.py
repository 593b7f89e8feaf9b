"""The same calls go to obp and to the adapter. Run by `make test-obp`, since obp needs PyTorch."""

import inspect
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import tqdm
from obp import ope
from obp import policy as peer
from obp.dataset import SyntheticBanditDataset, logistic_reward_function
from obp.simulator import calc_ground_truth_policy_value, replay
from obp.simulator.simulator import BanditEnvironmentSimulator, BanditPolicySimulator
from scipy import stats

from banditcore import LinUCB, lab
from banditcore.compat import obp as ours

X = np.array([[1.0, 2.0]])
PROBLEM = {"n_actions": 3, "dim_context": 2, "reward_function": logistic_reward_function}


def pair(name, *arguments, **keywords):
    return [getattr(module, name)(*arguments, **keywords) for module in (ours, peer)]


def update(policies, *row):
    for policy in policies:
        policy.update_params(*row)


def assert_same_ranks(policies, context):
    """The ranks may differ only between actions that obp's own model scores alike."""
    mine, theirs = policies
    my_ranks, their_ranks = mine.select_action(context), theirs.select_action(context)
    assert (my_ranks.shape, my_ranks.dtype) == (their_ranks.shape, their_ranks.dtype)
    x = context[0]
    scores = np.einsum("i,aij,ja->a", x, theirs.A_inv, theirs.b)
    np.testing.assert_allclose(x @ mine.theta_hat, scores, rtol=0, atol=1e-8)
    if isinstance(mine, ours.LinUCB):
        scores += theirs.epsilon * np.sqrt(x @ theirs.A_inv @ x)
        np.testing.assert_allclose(mine.policy.scores(x)[::-1], scores, rtol=0, atol=1e-8)
    np.testing.assert_allclose(scores[my_ranks], scores[their_ranks], rtol=0, atol=1e-8)
    return my_ranks


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("name", ["LinUCB", "LinEpsilonGreedy"])
def test_generated_rounds(seed, batch_size, name):
    rng = np.random.default_rng(seed)
    dim, n_actions = rng.integers(2, 20, 2).tolist()
    len_list = int(rng.integers(1, n_actions + 1))
    mine, theirs = policies = pair(name, dim, n_actions, len_list, batch_size, seed, 0.3)
    for context in rng.normal(size=(150, 1, dim)):
        update(policies, assert_same_ranks(policies, context)[0], rng.normal(), context)
        assert mine.n_trial == theirs.n_trial
        np.testing.assert_array_equal(mine.action_counts, theirs.action_counts, strict=True)


def test_real_data_played_as_a_bandit(labelled_data):
    rows, classes = labelled_data
    policies = pair("LinUCB", rows.shape[1], int(classes.max() + 1), epsilon=0.5)
    for context, answer in zip(rows[:, None], classes, strict=True):
        (action,) = assert_same_ranks(policies, context)
        update(policies, action, float(action == answer), context)


def test_the_open_bandit_dataset():
    """The sample that ships with obp: Saito et al., arXiv:2008.07146."""
    logged = pd.read_csv(files("obp") / "dataset/obd/random/men/men.csv", nrows=3000)
    contexts = pd.get_dummies(logged.filter(like="user_feature")).to_numpy(int)
    policies = pair("LinUCB", contexts.shape[1], int(logged.item_id.max() + 1), 3, epsilon=0.1)
    for context, action, click in zip(contexts[:, None], logged.item_id, logged.click, strict=True):
        assert_same_ranks(policies, context)
        update(policies, action, click, context)


def test_thompson_choices_have_the_same_distribution(rng):
    policies = pair("LinTS", 2, 4, random_state=0)
    for context in rng.normal(size=(20, 1, 2)):
        update(policies, rng.integers(4), rng.normal(), context)
    counts = [np.bincount([p.select_action(X)[0] for _ in range(4000)]) for p in policies]
    assert stats.chi2_contingency(counts).pvalue > 1e-3


def test_without_a_seed_the_global_random_state_governs():
    choices = []
    for policy in pair("LinEpsilonGreedy", 2, 9, epsilon=1.0):
        np.random.seed(5)  # noqa: NPY002
        choices.append([policy.select_action(X) for _ in range(20)])
    np.testing.assert_array_equal(*choices)


@pytest.mark.parametrize("name", ["LinUCB", "LinTS", "LinEpsilonGreedy"])
def test_names_and_defaults(name):
    mine, theirs = pair(name, 2, 3)
    assert repr(mine) == repr(theirs)
    assert mine.policy_name == theirs.policy_name
    assert mine.policy_type is theirs.policy_type
    for method in ("__init__", "select_action", "update_params", "initialize"):
        signatures = [inspect.signature(getattr(policy, method)) for policy in (mine, theirs)]
        assert list(signatures[0].parameters) == list(signatures[1].parameters)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda m: m.LinUCB(0, 3),
        lambda m: m.LinUCB(2.0, 3),
        lambda m: m.LinUCB(2, 1),
        lambda m: m.LinUCB(2, 3, len_list=4),
        lambda m: m.LinUCB(2, 3, batch_size=0),
        lambda m: m.LinUCB(2, 3, epsilon=-1.0),
        lambda m: m.LinUCB(2, 3, epsilon="1"),
        lambda m: m.LinUCB(2, 3, random_state="a"),
        lambda m: m.LinEpsilonGreedy(2, 3, epsilon=1.5),
        lambda m: m.LinUCB(2, 3).select_action(X[0]),
        lambda m: m.LinUCB(2, 3).select_action(X.tolist()),
        lambda m: m.LinUCB(2, 3).select_action(np.ones((2, 2))),
        lambda m: m.LinUCB(2, 3).select_action(np.ones((1, 3))),
        lambda m: m.LinUCB(2, 3).update_params(3, 1, X),
        lambda m: m.LinUCB(2, 3).update_params(1.0, 1, X),
        lambda m: m.LinUCB(2, 3).update_params(1, 1, np.ones((1, 3))),
    ],
)
def test_mistakes_raise_the_same_type(mistake):
    with pytest.raises((TypeError, ValueError, IndexError)) as theirs:
        mistake(peer)
    with pytest.raises(theirs.type):
        mistake(ours)


def simulate(policy):
    simulator = BanditPolicySimulator(policy=policy)
    rounds = BanditEnvironmentSimulator(**PROBLEM).next_bandit_round_batch(200)
    simulator.steps(batch_bandit_rounds=rounds)
    return simulator.selected_actions


def true_value(policy):
    dataset = SyntheticBanditDataset(**PROBLEM)
    feedback = dataset.obtain_batch_bandit_feedback(100) | {"position": np.zeros(100, int)}
    return calc_ground_truth_policy_value(feedback, dataset.sample_reward, policy, n_sim=2)


def replay_log(policy):
    feedback = SyntheticBanditDataset(**PROBLEM).obtain_batch_bandit_feedback(200)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "tqdm", tqdm.tqdm)  # obp 0.5.7 calls the module by mistake
        return replay.run_bandit_replay(feedback, policy)


@pytest.mark.parametrize("runner", [simulate, true_value, replay_log])
def test_the_runners_give_the_same_results(runner):
    np.testing.assert_array_equal(*map(runner, pair("LinUCB", 2, 3, epsilon=0.5)))


@pytest.mark.parametrize("runner", [simulate, true_value, replay_log])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [("LinTS", {}), ("SupLinUCB", {"horizon": 200, "noise": 0.5}), ("GuardedLinUCB", {})],
)
def test_the_runners_accept_every_policy(runner, name, arguments):
    result = runner(getattr(ours, name)(2, 3, **arguments))
    assert np.shape(result) == np.shape(runner(peer.LinUCB(2, 3)))


def open_bandit_slots(logging_policy, campaign):
    """A row for each slot that was logged, and a target that has learnt the other log."""
    folder = files("obp") / "dataset" / "obd"
    other = {"random": "bts", "bts": "random"}[logging_policy]
    table, past = (
        pd.read_csv(folder / name / campaign / f"{campaign}.csv")
        for name in (logging_policy, other)
    )
    arms = len(pd.read_csv(folder / other / campaign / "item_context.csv"))
    target = LinUCB(arms=arms, explore=0.3, seed=0)
    target.update_many(past.filter(like="user_feature"), past["click"], past["item_id"])
    outcomes = table["item_id"], table["click"], table["propensity_score"]
    users = table.filter(like="user_feature")
    return lab.Log(users, *outcomes, arms=arms, slots=table["position"] - 1), target


@pytest.mark.parametrize("campaign", ["all", "men", "women"])
@pytest.mark.parametrize("logging_policy", ["random", "bts"])
def test_the_estimators_on_the_open_bandit_slates(logging_policy, campaign):
    log, target = open_bandit_slots(logging_policy, campaign)
    chances = log.probabilities(target)
    predictions = np.random.default_rng(0).uniform(0, 0.01, chances.shape)
    given = {
        "reward": log.rewards,
        "action": log.played,
        "position": log.slots,
        "pscore": log.propensities,
        "action_dist": chances.transpose(0, 2, 1),
        "estimated_rewards_by_reg_model": predictions.transpose(0, 2, 1),
    }
    for value, estimator in [
        (lab.ips(target, log), ope.InverseProbabilityWeighting),
        (lab.snips(chances, log), ope.SelfNormalizedInverseProbabilityWeighting),
        (lab.doubly_robust(chances, log, predictions=predictions), ope.DoublyRobust),
    ]:
        assert value.mean == pytest.approx(estimator().estimate_policy_value(**given), rel=1e-9)


def test_position_wise_ips_on_whole_slates():
    rng, n, k = np.random.default_rng(0), 500, 3
    logger, target = (LinUCB(2, arms=6, explore=0.5, seed=seed) for seed in (0, 1))
    for policy in logger, target:
        policy.update_many(rng.normal(size=(30, 2)), rng.random(30), rng.integers(6, size=30))
    contexts, clicks = rng.normal(size=(n, 2)), rng.random((n, k)) < 0.3
    slates, chances = map(np.array, zip(*(logger.decide(x, k=k) for x in contexts), strict=True))
    log = lab.Log(contexts, slates, clicks, chances, arms=6)
    own = np.take_along_axis(log.probabilities(target), slates[..., None], 2)
    theirs = ope.SlateIndependentIPS(len_list=k).estimate_policy_value(
        slate_id=np.repeat(np.arange(n), k),
        reward=clicks.ravel().astype(float),
        position=np.tile(np.arange(k), n),
        pscore_item_position=chances.ravel(),
        evaluation_policy_pscore_item_position=own.ravel(),
    )
    assert lab.ips(target, log).mean == pytest.approx(theirs, rel=1e-9)
