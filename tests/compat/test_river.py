"""The river adapter, against river's own policy and inside its evaluation."""

import copy
import inspect
import pickle
from collections import OrderedDict
from decimal import Decimal
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from river import bandit, stats

import banditcore
from banditcore.compat.river import LinUCBDisjoint, RiverPolicy

ARMS = ["a", 7, (1, 2), 2.5, None, "7"]
with_and_without_smoothing = pytest.mark.parametrize("smoothing", [None, 0.9])


def dense_rounds(rng, count=200):
    for x in rng.normal(size=(count, 4)):
        yield ARMS, dict(zip("wxyz", x.tolist(), strict=True))


def growing_rounds(rng, count=200):
    """Keys and arms come late, go missing, and change their order."""
    for t in range(count):
        keys = rng.permutation(3 + t // 10)[: rng.integers(1, 6)].tolist()
        arms = [ARMS[i] for i in rng.permutation(min(6, 2 + t // 20))[: rng.integers(1, 6)]]
        yield arms, {key if key % 2 else ("key", key): rng.normal() for key in keys}


def tied_rounds(rng, count=200):
    """One-hot contexts, on which trained arms tie too."""
    for t in range(count):
        yield tuple(ARMS[:: 1 if t % 2 else -1]), {int(rng.integers(8)): 1}


def choices(policy, rounds):
    made = []
    for arms, context in rounds:
        made.append(arm := policy.pull(arms, context))
        policy.update(arm, context, float(ARMS.index(arm) % 2 == (sum(context.values()) > 0.5)))
    return made


@pytest.mark.parametrize("rounds", [dense_rounds, growing_rounds, tied_rounds])
@pytest.mark.parametrize(
    "settings",
    [{}, {"alpha": 3.0, "beta": 0.2}, {"beta": 9, "burn_in": 2}, {"smoothing": 0.9, "beta": 4}],
    ids=str,
)
def test_the_same_seed_gives_the_choices_of_river(rng, rounds, settings):
    rounds = list(rounds(rng))
    ours, theirs = LinUCBDisjoint(seed=5, **settings), bandit.LinUCBDisjoint(seed=5, **settings)
    assert choices(ours, rounds) == choices(theirs, rounds)
    assert (ours.ranking, repr(ours)) == (theirs.ranking, repr(theirs))


def test_it_follows_river_when_many_arms_let_the_search_skip(rng):
    ours, theirs = LinUCBDisjoint(seed=0), bandit.LinUCBDisjoint(seed=0)
    thetas = rng.normal(size=(40, 16))
    for t, x in enumerate(rng.normal(size=(2100, 16)) / 4):
        context, arm = dict(enumerate(x)), t % 40
        if t >= 2000:
            arm = ours.pull(range(40), context)
            assert arm == theirs.pull(range(40), context)
        for policy in ours, theirs:
            policy.update(arm, context, x @ thetas[arm])


def test_it_has_the_arguments_of_river():
    ours, theirs = (
        [(p.name, p.default) for p in inspect.signature(cls).parameters.values()]
        for cls in (LinUCBDisjoint, bandit.LinUCBDisjoint)
    )
    assert ours == theirs


def test_offline_evaluation_gives_the_result_of_river(rng):
    history = [
        (ARMS, context, ARMS[arm := rng.integers(6)], float(context["x"] * (arm - 2.5) > 0))
        for _, context in dense_rounds(rng, 600)
    ]
    (ours, n_ours), (theirs, n_theirs) = (
        bandit.evaluate_offline(cls(seed=1), history)
        for cls in (LinUCBDisjoint, bandit.LinUCBDisjoint)
    )
    assert (ours.get(), n_ours) == (theirs.get(), n_theirs)
    assert n_ours > 50


@with_and_without_smoothing
def test_copies_go_on_and_clones_start_again(rng, smoothing):
    before, after = list(growing_rounds(rng, 60)), list(growing_rounds(rng, 90))
    policy = LinUCBDisjoint(alpha=2, smoothing=smoothing, reward_obj=stats.Sum(), seed=3)
    first = choices(policy, before)
    copies = [copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))]
    assert [choices(twin, after) for twin in copies] == [choices(policy, after)] * 2
    assert choices(policy.clone(), before) == first


@with_and_without_smoothing
def test_an_empty_context_is_learnt_and_ties_every_arm(smoothing):
    policy = LinUCBDisjoint(smoothing=smoothing, seed=0)
    policy.update("a", {}, 5)
    assert policy.ranking == ["a"]
    assert {policy.pull("ab", {}) for _ in range(30)} == {"a", "b"}


def test_a_list_of_arms_may_change_in_place():
    policy, arms = LinUCBDisjoint(), ["a"]
    assert policy.pull(arms, {"x": 1}) == "a"
    arms[0] = "b"
    assert policy.pull(arms, {"x": 1}) == "b"
    policy.update("c", {"x": 1}, 100)
    assert policy.pull(arms, {"x": 1}) == "b"


@pytest.mark.parametrize("offer", [iter, set, np.array, dict.fromkeys])
@pytest.mark.parametrize("number", [int, bool, np.float32, np.int8, Fraction, Decimal])
def test_other_forms_of_arms_and_numbers(offer, number):
    policy = LinUCBDisjoint()
    policy.update(1, OrderedDict(x=number(1), y=0), 10)
    policy.update(2, {"y": number(1)}, 10)
    assert [policy.pull(offer([1, 2, 3]), {key: number(1)}) for key in "xy"] == [1, 2]


@with_and_without_smoothing
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: p.pull(ARMS), TypeError, "requires a context"),
        (lambda p: p.pull([], {"x": 1}), ValueError, "arm_ids is empty"),
        (lambda p: p.pull(ARMS, [1.0]), TypeError, "must be a dict"),
        (lambda p: p.pull(ARMS, {"x": np.nan}), ValueError, r"context\['x'\]"),
        (lambda p: p.pull(ARMS, {"x": 10**60}), ValueError, r"context\['x'\]"),
        (lambda p: p.update("a", None, 1), TypeError, "requires a context"),
        (lambda p: p.update("a", {"x": 1}), TypeError, "needs a reward"),
        (lambda p: p.update("a", {"new": 1, "x": "1"}, 1), TypeError, r"context\['x'\]"),
        (lambda p: p.update("a", {"x": [1, 2]}, 1), TypeError, r"context\['x'\]"),
        (lambda p: p.update("a", {"new": 1}, np.inf), ValueError, "reward"),
        (lambda p: p.update("b", {"x": 1}, np.nan), ValueError, "reward"),
        (lambda p: p.update("a", dict.fromkeys(range(8192), 1), 1), ValueError, "8,191 keys"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(rng, smoothing, call, error, message):
    rounds = list(dense_rounds(rng, 30))
    policy, untouched = (LinUCBDisjoint(smoothing=smoothing, seed=0) for _ in range(2))
    assert choices(policy, rounds[:10]) == choices(untouched, rounds[:10])
    with pytest.raises(error, match=message):
        call(policy)
    assert choices(policy, rounds[10:]) == choices(untouched, rounds[10:])
    assert repr(policy) == repr(untouched)


@pytest.mark.parametrize("settings", [{"alpha": 0}, {"beta": -1}, {"smoothing": 2}], ids=str)
def test_settings_that_mean_nothing_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        LinUCBDisjoint(**settings)


def test_smoothing_outlasts_a_key_that_never_returns():
    policy = LinUCBDisjoint(smoothing=0.5)
    for arm in "ab":
        policy.update(arm, {"once": 1}, 0)
        for _ in range(1200):  # 0.5 ** 1200 is too small for a double
            policy.update(arm, {"x": 1}, arm == "b")
    assert policy.pull("ab", {"x": 1}) == "b"


def customers(rng, count):
    """Raw records, each with the arm that pays."""
    for _ in range(count):
        plan = str(rng.choice(["free", "pro"]))
        age = None if rng.random() < 0.1 else int(rng.integers(18, 80))
        yield {"plan": plan, "age": age}, "email" if plan == "pro" else "sms"


@pytest.mark.parametrize("name", ["GuardedLinUCB", "LinUCB", "LinTS", "LinGreedy", "SquareCB"])
def test_a_wrapped_policy_learns_raw_records_in_offline_evaluation(rng, name):
    arms = ["email", "sms", "none"]
    history = [
        (arms, record, arm := str(rng.choice(arms)), float(arm == best))
        for record, best in customers(rng, 1500)
    ]
    wrapper = RiverPolicy(getattr(banditcore, name)(arms=[], seed=0))
    total, used = bandit.evaluate_offline(wrapper, history)
    assert used == wrapper.policy.n_updates > 400
    assert total.get() / used > 0.75  # the best single arm gets 0.5


def test_the_wrapper_makes_the_choices_of_its_policy(rng):
    policy = banditcore.SupLinUCB(2, arms=["a", "b", "c"], horizon=100, noise=0.5, seed=0)
    wrapper = RiverPolicy(copy.deepcopy(policy))
    for t, x in enumerate(rng.normal(size=(100, 2))):
        arms, context = ["c", "a", "b"][t % 2 :], {"u": x[0], "v": x[1]}
        arm = wrapper.pull(arms, context)
        assert arm == policy.select(context, arms)
        wrapper.update(arm, context, x[0])
        policy.update(context, x[0], arm)


def test_the_wrapper_returns_arms_of_any_kind_and_heeds_the_offer(rng):
    rounds = list(growing_rounds(rng))
    made = choices(RiverPolicy(banditcore.LinUCB(arms=[], seed=0)), rounds)
    assert all(arm in arms for arm, (arms, _) in zip(made, rounds, strict=True))
    assert set(made) == set(ARMS)


class Slots(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(4)
    observation_space = gymnasium.spaces.Discrete(1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return (
            0,
            float(self.np_random.random() < 0.2 + 0.6 * (action == 2)),
            self.steps == 150,
            False,
            {},
        )


def test_the_wrapper_plays_episodes_without_a_context():
    wrapper = RiverPolicy(banditcore.GuardedLinUCB(arms=[], seed=0))
    steps = list(bandit.evaluate([wrapper], Slots(), n_episodes=2, seed=0))
    assert np.mean([step["arm"] == 2 for step in steps]) > 0.6
    assert wrapper.policy.n_updates == 0  # each episode had a clone


def test_a_clone_has_the_policy_as_it_was_wrapped():
    policy = banditcore.LinUCB(arms=["a"])
    policy.update({}, 1, "a")
    wrapper = RiverPolicy(policy, burn_in=3)
    wrapper.update("b", {}, 1)
    clone = wrapper.clone()
    assert (clone.policy.arms, clone.policy.n_updates, clone.burn_in) == (("a",), 1, 3)
    assert wrapper.clone({"burn_in": 0}).burn_in == 0
    assert pickle.loads(pickle.dumps(wrapper)).policy.n_updates == policy.n_updates == 2


def test_a_call_that_fails_adds_no_arm():
    wrapper = RiverPolicy(banditcore.LinUCB(2, arms=["a"]))
    with pytest.raises(ValueError, match="shape"):
        wrapper.pull(["a", "b"], [1.0])
    with pytest.raises(ValueError, match="reward"):
        wrapper.update("c", [1.0, 2.0], np.nan)
    assert (wrapper.policy.arms, wrapper.ranking) == (("a",), [])


def test_a_shared_policy_is_refused():
    with pytest.raises(ValueError, match=r"arms=\[\]"):
        RiverPolicy(banditcore.GuardedLinUCB())
