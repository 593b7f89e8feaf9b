"""Catalogues beside Vowpal Wabbit and NumPy. Rounds of 100 candidates, and changes of arms, should
cost the same in any size of catalogue."""

import itertools
import sys
import time
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from measure import label, resident_bytes

import banditcore

N_FEATURES, N_CANDIDATES, N_TRAINED = 16, 100, 10_000
LABELS = {"integers": lambda i: 7 * i + 3, "text": "item {}".format}

each_size = pytest.mark.parametrize("n_arms", [100, 1_000_000])

WIDTH, SHOWINGS = 32, 3  # the features of a user and of an item, and an item's rows
each_shop = pytest.mark.parametrize("n_items", [100_000, 1_000_000])


def catalogue(n_arms, name_of, rng):
    """A policy, and the labels of its trained arms, which are spread over all of them."""
    policy = banditcore.GuardedLinUCB(N_FEATURES, arms=map(name_of, range(n_arms)), seed=0)
    trained = np.array([name_of(i) for i in range(0, n_arms, max(1, n_arms // N_TRAINED))])
    X = rng.standard_normal((5 * len(trained), N_FEATURES))
    policy.update_many(X, X[:, 0] + rng.standard_normal(len(X)), np.repeat(trained, 5))
    return policy, trained


def offers(trained, rng):
    drawn = (rng.choice(trained, N_CANDIDATES, replace=False) for _ in range(200))
    return [banditcore.Candidates(c if c.dtype.kind == "i" else c.tolist()) for c in drawn]


@each_size
@pytest.mark.parametrize("labels", LABELS)
def test_candidates(benchmark, labels, n_arms):
    rng = np.random.default_rng(0)
    policy, trained = catalogue(n_arms, LABELS[labels], rng)
    x, rounds = rng.standard_normal(N_FEATURES), itertools.cycle(offers(trained, rng))
    label(benchmark, f"decide 5 from 100 of {n_arms:,} arms, labels {labels}", "banditcore")
    benchmark(lambda: policy.decide(x, next(rounds), k=5))


@each_size
def test_changing_arms(benchmark, n_arms):
    """The mean counts the rare pass that closes gaps or makes room."""
    rng, name_of, count = np.random.default_rng(0), LABELS["integers"], 100
    policy, trained = catalogue(n_arms, name_of, rng)
    x, offer = rng.standard_normal(N_FEATURES), offers(trained, rng)[0]
    new = map(name_of, itertools.count(n_arms))

    def change_and_select():
        arms = list(itertools.islice(new, count))
        policy.add_arms(arms)
        policy.select(x, offer)
        policy.remove_arms(arms)

    label(benchmark, f"add {count}, select from 100, remove; {n_arms:,} arms", "banditcore")
    benchmark.extra_info["statistic"] = "mean"
    benchmark.pedantic(change_and_select, rounds=max(2 * n_arms, 20_000) // count)


class Shop:
    """A mean is bilinear in the user and the item, plus an effect of the item's own."""

    def __init__(self, n_items):
        self.rng = np.random.default_rng(0)
        self.items = self.rng.standard_normal((n_items, WIDTH))
        self.coefs = self.items @ self.rng.standard_normal((WIDTH, WIDTH)) / WIDTH
        self.levels = 0.3 * self.rng.standard_normal(n_items)

    def users(self, count):
        return self.rng.standard_normal((count, WIDTH))

    def rewards(self, users, shown):
        noise = self.rng.standard_normal(np.shape(shown))
        return np.vecdot(self.coefs[shown], users) + self.levels[shown] + noise

    def policy(self):
        return banditcore.GuardedLinUCB(WIDTH, arm_features=dict(enumerate(self.items)), seed=0)


class Trained(NamedTuple):
    shop: Shop
    policy: banditcore.GuardedLinUCB
    n_bytes: int
    seconds: list[float]  # of each batch of 1,000 rows


@cache
def learnt(n_items):
    shop, seconds = Shop(n_items), []
    order = shop.rng.permutation(SHOWINGS * n_items) % n_items
    before = resident_bytes()
    policy = shop.policy()
    for shown in order.reshape(-1, 1000):
        users = shop.users(len(shown))
        rewards, start = shop.rewards(users, shown), time.perf_counter()
        policy.update_many(users, rewards, shown)
        seconds.append(time.perf_counter() - start)
    policy.rank(users[0], 10)
    return Trained(shop, policy, resident_bytes() - before, seconds)


@each_shop
@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
def test_top_ten(benchmark, side, n_items):
    """NumPy takes only the means, and leaves its ten unsorted."""
    shop, policy, *_ = learnt(n_items)
    users = itertools.cycle(shop.users(50))
    label(benchmark, f"top 10 of {n_items:,} items", side)
    if side == "NumPy":
        benchmark(lambda: np.argpartition(shop.coefs @ next(users), -10)[-10:])
    else:
        benchmark(lambda: policy.rank(next(users), 10))


@each_shop
@pytest.mark.parametrize(
    "what", ["memory of an item", "a row, refits included", "slowest 1,000 rows"]
)
def test_learning_a_catalogue(benchmark, what, n_items):
    """The result is in the extra information."""
    if "memory" in what and sys.platform != "linux":
        pytest.skip("reads /proc")
    label(benchmark, f"{what}, {n_items:,} items of {SHOWINGS} rows", "banditcore")
    run = benchmark.pedantic(learnt, (n_items,))
    if "memory" in what:
        benchmark.extra_info["bytes_per_model"] = run.n_bytes / n_items
    else:
        benchmark.extra_info["seconds"] = (
            max(run.seconds) if "slowest" in what else np.mean(run.seconds) / 1000
        )


def our_slates(shop):
    policy = shop.policy()

    def play(rounds):
        for user, offer, rewards in rounds:
            for item in policy.rank(user, 5, available=banditcore.Candidates(offer)):
                policy.update(user, rewards[item], item)

    return play


def vowpal_slates(shop):
    """Items are written out beforehand, and an update parses only the item that was shown."""
    learner = pytest.importorskip("vowpalwabbit").Workspace("--cb_adf -q UI --quiet")

    def fields(vector):
        return " ".join(f"{j}:{value:.4f}" for j, value in enumerate(vector))

    lines = [f"|I id={i} {fields(item)}" for i, item in enumerate(shop.items)]

    def play(rounds):
        for user, offer, rewards in rounds:
            shared = f"shared |U {fields(user)}"
            costs = learner.predict([shared, *(lines[item] for item in offer)])
            for item in offer[np.argsort(costs)[:5]]:
                learner.learn([shared, f"0:{-rewards[item]:.4f}:1 {lines[item]}"])

    return play


@pytest.mark.parametrize("side", ["banditcore", "Vowpal Wabbit"])
def test_slate_round(benchmark, side):
    """The mean over a policy's first 2,000 rounds, in a catalogue of 1,000 items."""
    shop, everyone = Shop(1000), np.arange(1000)
    rounds = [
        (user, shop.rng.choice(everyone, N_CANDIDATES, replace=False), shop.rewards(user, everyone))
        for user in shop.users(2000)
    ]
    play = (our_slates if side == "banditcore" else vowpal_slates)(shop)
    label(benchmark, "top 5 of 100 candidates, and 5 updates", side, per=len(rounds))
    benchmark.pedantic(play, (rounds,))
