"""Rounds of 100 candidates, and changes of arms, should cost the same in any size of catalogue."""

import itertools

import numpy as np
import pytest
from measure import label

import banditcore

N_FEATURES, N_CANDIDATES, N_TRAINED = 16, 100, 10_000
LABELS = {"0 to n": int, "integers": lambda i: 7 * i + 3, "text": "item {}".format}

each_size = pytest.mark.parametrize("n_arms", [100, 10_000, 1_000_000])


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
@pytest.mark.parametrize("name", ["select", "rank", "decide"])
def test_candidates(benchmark, name, labels, n_arms):
    rng = np.random.default_rng(0)
    policy, trained = catalogue(n_arms, LABELS[labels], rng)
    x, rounds = rng.standard_normal(N_FEATURES), itertools.cycle(offers(trained, rng))
    call, slate = getattr(policy, name), {} if name == "select" else {"k": 5}
    label(benchmark, f"{name} from 100 of {n_arms:,} arms, labels {labels}", "banditcore")
    benchmark(lambda: call(x, available=next(rounds), **slate))


@each_size
@pytest.mark.parametrize("count", [1, 100])
def test_changing_arms(benchmark, count, n_arms):
    """The mean counts the rare pass that closes gaps or makes room."""
    rng, name_of = np.random.default_rng(0), LABELS["integers"]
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
