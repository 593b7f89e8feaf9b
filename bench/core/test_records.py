"""A round on a dict, from Python, beside Vowpal Wabbit's cheapest round on the same record."""

import numpy as np
import pandas as pd
import pytest
from measure import label, record_peak_memory

from banditcore import GuardedLinUCB, LinUCB

TRAINING, TIMED = 5_000, 2_000
SHAPES = [(5, 2, 2), (6, 8, 2), (16, 0, 10), (50, 6, 4)]  # numbers, categories and arms


def customers(n_numbers, n_categories, n_arms, count):
    """Records, and for each the one arm that pays: a noisy, curved function of its numbers."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(count, n_numbers))
    scores = np.tanh(z @ rng.normal(size=(n_numbers, 8))) @ rng.normal(size=(8, n_arms))
    table = pd.DataFrame(np.exp(z) * 10.0 ** rng.integers(4, size=n_numbers)).add_prefix("number")
    for i in range(n_categories):
        table[f"category{i}"] = rng.choice([f"value{k}" for k in range(2 + i)], count)
    return table, np.argmax(scores + rng.normal(size=scores.shape), axis=1).tolist()


def our_player(n_arms, **hints):
    policy = GuardedLinUCB(arms=n_arms, seed=0, **hints)

    def play(rounds):
        for record, right in rounds:
            arm = policy.select(record)
            policy.update(record, arm == right, arm)

    return play


def vowpal_player(n_arms):
    learner = pytest.importorskip("vowpalwabbit").Workspace(f"--cb_explore {n_arms} --quiet")

    def play(rounds):
        for record, right in rounds:
            fields = " ".join(
                [f"{k}={v}" if type(v) is str else f"{k}:{v}" for k, v in record.items()]
            )
            chances = learner.predict(f"| {fields}")
            arm = chances.index(max(chances))  # even the draw is left out
            learner.learn(f"{arm + 1}:{-(arm == right)}:{chances[arm]} | {fields}")

    return play


PLAYERS = {
    "banditcore": our_player,
    "curved=False": lambda n_arms: our_player(n_arms, curved=False),
    "Vowpal Wabbit": vowpal_player,
}


@pytest.mark.parametrize("side", PLAYERS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_record_round(benchmark, shape, side):
    table, right = customers(*shape, TRAINING + 5 * TIMED)
    rounds = list(zip(table.to_dict("records"), right, strict=True))
    play = PLAYERS[side](shape[2])
    play(rounds[:TRAINING])
    runs = (((rounds[first:][:TIMED],), {}) for first in range(TRAINING, len(rounds), TIMED))
    label(benchmark, "{} numbers, {} categories, {} arms".format(*shape), side, per=TIMED)
    benchmark.extra_info["statistic"] = "mean"
    benchmark.pedantic(play, setup=runs.__next__, rounds=5)


@pytest.mark.parametrize("call", ["update_many", "select_many"])
def test_record_table(benchmark, call):
    table, right = customers(6, 8, 2, 100_000)
    arms = np.arange(len(table)) % 2
    policy = GuardedLinUCB(arms=2, seed=0)
    calls = {
        "update_many": lambda: policy.update_many(table, arms == right, arms),
        "select_many": lambda: policy.select_many(table),
    }
    calls["update_many"]()
    label(benchmark, f"{call}, a frame of 14 fields, each row", "banditcore", per=len(table))
    record_peak_memory(benchmark, calls[call])
    benchmark.pedantic(calls[call], rounds=2)


@pytest.mark.parametrize("side", ["banditcore", "as arrays"])
@pytest.mark.parametrize("shared", [False, True])
def test_named_numbers(benchmark, shared, side):
    rng, names = np.random.default_rng(0), [f"x{j}" for j in range(32)]
    policy = LinUCB(32, arms=None if shared else 100, feature_names=names, seed=0)
    log = rng.normal(size=(50_000, 32))
    policy.update_many(log, log[:, 0], None if shared else rng.integers(100, size=len(log)))
    rows = list(rng.normal(size=(100, 32)))
    if side == "banditcore":
        rows = [dict(zip(names, row.tolist(), strict=True)) for row in rows]
    offer = rows if side == "banditcore" else np.array(rows)

    def play():
        for row in rows:
            if shared:
                policy.update(offer[policy.select(offer)], 1.0)
            else:
                policy.update(row, 1.0, policy.select(row))

    name = "a shared round of 100 dicts" if shared else "a dict, 100 arms"
    label(benchmark, f"LinUCB(32), {name}", side, per=len(rows))
    benchmark(play)
