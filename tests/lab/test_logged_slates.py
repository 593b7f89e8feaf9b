"""Logs of slates, of candidates from a catalogue, and of raw records."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from banditcore import Candidates, GuardedLinUCB, LinUCB, SupLinUCB, lab

ESTIMATORS = [lab.ips, lab.snips, lab.doubly_robust]
SEEN = np.array([1.0, 0.6, 0.3])  # the chance that each slot is looked at
SLATES = [["a", "b"], ["c", "a"], ["b"]]
SMALL = {
    "contexts": np.ones((3, 1)),
    "choices": SLATES,
    "rewards": [[1, 2], [3, 4], [5]],
    "propensities": [[0.5, 0.25], [0.2, 0.4], [0.1]],
}
# Its weights are [1, 2], [0, 1] and [5].
TARGET = np.tile([[0.5, 0.5, 0], [0.4, 0.5, 0.1]], (3, 1, 1))


def appeal(x, items):
    return 0.5 + 0.4 * np.sin(items + 2 * x[..., :1] * np.cos(items))


def test_the_formulas_on_three_slates():
    log = lab.Log(**SMALL)
    assert lab.ips(TARGET, log).mean == pytest.approx((1 + 4 + 4 + 25) / 3)
    assert lab.ips(TARGET, log, slot=1).mean == pytest.approx(8 / 2)
    assert lab.snips(TARGET, log).mean == pytest.approx(26 / 6 + 2 / 3 * 8 / 3)
    robust = lab.doubly_robust(TARGET, log, predictions=[[1, 2, 3]] * 3)
    assert robust.mean == pytest.approx((3 * 1.5 + 2 * 1.7 + 3 + 15) / 3)
    assert lab.ips(["a", "b"], log).mean == pytest.approx((2 + 8) / 3)
    gain = lab.difference(["a", "b"], ["c", "a"], log, estimator=lab.ips, slot=0)
    assert gain.mean == pytest.approx((2 - 15) / 3)


@pytest.mark.parametrize(
    "form",
    [
        pd.Series,
        lambda rows: pd.DataFrame([(*row, None)[:2] for row in rows]),
        pl.Series,
        lambda rows: [tuple(row) for row in rows],
        lambda rows: [np.array(row) for row in rows],
        lambda rows: np.array([(*row, None)[:2] for row in rows], object),
        lambda rows: pl.DataFrame([(*row, None)[:2] for row in rows], orient="row"),
    ],
)
def test_forms_of_slates(form):
    log = lab.Log(SMALL["contexts"], *(form(SMALL[name]) for name in list(SMALL)[1:]))
    assert log.played.tolist() == [[0, 1], [2, 0], [1, -1]]
    assert lab.ips(TARGET, log) == lab.ips(TARGET, lab.Log(**SMALL))


def test_a_row_for_each_slot():
    columns = ([value for row in SMALL[name] for value in row] for name in list(SMALL)[1:])
    log = lab.Log(np.ones((5, 1)), *columns, slots=[0, 1, 0, 1, 0])
    target = np.tile(TARGET[0], (5, 1, 1))
    assert lab.ips(target, log).mean == pytest.approx(34 / 5)
    for slot in 0, 1:
        assert lab.snips(target, log, slot=slot) == lab.snips(TARGET, lab.Log(**SMALL), slot=slot)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"choices": [["a", "a"], *SLATES[1:]]}, "row 0 shows an arm twice"),
        ({"choices": [*SLATES[:2], []]}, "no arm in row 2"),
        ({"choices": SLATES[:2]}, "each of 3 rows"),
        ({"rewards": [3, 7, 5]}, "rewards must have a value for each slot"),
        ({"rewards": [[1, 2], [3], [5]]}, "rewards .* row 1"),
        ({"rewards": [[1, 2], [3, 4], [5, 6]]}, "row 2 has a reward for an empty slot"),
        ({"propensities": [0.1] * 3}, "propensities must have a value for each slot"),
        ({"available": [["a", "b"]] * 3}, "row 1 is not available"),
        ({"available": {"a", "b", "c", "d"}, "arms": list("abc")}, "'d'"),
        ({"slots": [0, 1, 0]}, "choices has slates"),
        ({"choices": list("abc"), "rewards": [1] * 3, "propensities": 1, "slots": [1] * 3}, "0"),
    ],
)
def test_a_bad_log_is_refused(changes, message):
    with pytest.raises((KeyError, ValueError), match=message):
        lab.Log(**SMALL | changes)


def test_what_cannot_be_judged_is_refused():
    log, arms = lab.Log(**SMALL), list("abc")
    for judge, message in [
        (lambda: lab.ips("a", log), "2 slots"),
        (lambda: lab.ips(TARGET[:, 0], log), "by slots by arms"),
        (lambda: lab.ips(TARGET, log, slot=2), "no row"),
        (lambda: lab.ips(SupLinUCB(1, arms=arms, horizon=99, noise=1), log), "cannot fill"),
        (lambda: lab.ips(LinUCB(1, arms=["a"]), log), "no arm on offer"),
        (lambda: lab.ips(TARGET, lab.Log(**SMALL | {"propensities": 1})), "certain"),
        (lambda: lab.replay(LinUCB(1, arms=arms), log), "slates"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            judge()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_no_bias_and_intervals_that_cover(estimator):
    rng, values = np.random.default_rng(0), []
    logger = LinUCB(1, arms=6, explore=0.5, ties="first", seed=0)
    chances, target = logger.probabilities([1], k=3), np.eye(6)[[4, 1, 0]]
    truth = SEEN @ target @ appeal(np.ones(1), np.arange(6))
    for _ in range(150):
        x = np.ones((400, 1))
        slates = logger.rank_many(x, 3)
        clicks = rng.random((400, 3)) < SEEN * appeal(x, slates)
        log = lab.Log(x, slates, clicks, chances[range(3), slates], arms=6)
        values.append(estimator([4, 1, 0], log))
    mean, low, high, _ = np.transpose(values)
    assert abs(mean.mean() - truth) < 3 * mean.std() / np.sqrt(150)
    assert np.mean((low < truth) & (truth < high)) >= 0.92
    assert np.mean(high - low) < 1.5 * 2 * 1.96 * mean.std()


def test_a_learners_slates_of_candidates_evaluate_another_policy():
    rng, items = np.random.default_rng(1), np.arange(30) * 7
    logger, target = GuardedLinUCB(1, arms=items, explore=0.4, seed=0), LinUCB(1, arms=items)
    shown = rng.choice(items, 300)
    target.update_many(np.ones((300, 1)), rng.random(300), shown)
    rows, offers, truths = [], [], np.zeros((3000, 3))
    for row, x in enumerate(rng.normal(size=(3000, 1))):
        offers.append(rng.choice(items, rng.integers(2, 9), replace=False))
        slate, chances = logger.decide(x, Candidates(offers[-1]), k=3)
        clicks = rng.random(len(slate)) < SEEN[: len(slate)] * appeal(x, slate)
        logger.update_many(np.tile(x, (len(slate), 1)), clicks, slate)
        rows.append((x, slate, clicks, chances))
        best = target.rank(x, 3, Candidates(offers[-1]))
        truths[row, : len(best)] = SEEN[: len(best)] * appeal(x, best)
    log = lab.Log(*map(list, zip(*rows, strict=True)), available=Candidates(offers))
    for estimator in ESTIMATORS:
        value = estimator(target, log, level=0.99)
        assert value.low < truths.sum(axis=1).mean() < value.high < value.low + 0.4
    value = lab.doubly_robust(target, log, slot=1, level=0.99)
    assert value.low < truths[:, 1].mean() < value.high
    assert lab.ips(log.probabilities(target), log) == pytest.approx(lab.ips(target, log))


def test_candidates_cost_nothing_for_the_rest_of_the_catalogue():
    n, n_arms, rng = 1000, 30_000, np.random.default_rng(2)
    offers = rng.integers(n_arms // 10, size=(n, 1)) * 10 + np.arange(10)
    policy, clicks = LinUCB(1, arms=n_arms), rng.random((n, 2)) < 0.25
    tracemalloc.start()
    log = lab.Log(np.ones((n, 1)), offers[:, :2], clicks, 0.1, available=Candidates(offers))
    value = lab.doubly_robust(policy, log)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value.low < 0.5 < value.high
    assert peak < n * n_arms / 4


def test_lists_and_masks_give_a_policy_the_same_rounds():
    rng = np.random.default_rng(6)
    X, offers = rng.normal(size=(60, 2)), [rng.permutation(8)[:n] for n in rng.integers(2, 6, 60)]
    slates = [offer[:2] for offer in offers]
    log = lab.Log(X, slates, rng.random((60, 2)), 0.2, available=Candidates(offers))
    tables = []
    for n_arms in 8, 1000:  # so few are on offer that they are listed
        policy = LinUCB(2, arms=range(n_arms)[::-1], explore=0.1)
        policy.update_many(X, X[:, 0], np.arange(60) % 8)
        tables.append(log.probabilities(policy))
    assert tables[0] == pytest.approx(tables[1])
    assert ((tables[0] > 0) == log.available[:, None]).all()


def customers(rng, n):
    """Each plan has an arm that pays 1 more than the other."""
    table = pd.DataFrame({"plan": rng.choice(["free", "pro"], n), "age": rng.normal(size=n)})
    table.loc[::7, "age"] = None
    choices = rng.integers(2, size=n)
    return table, choices, (choices == (table["plan"] == "pro")) + rng.normal(0, 0.3, n)


@pytest.mark.parametrize("form", [lambda t: t, lambda t: t.to_dict("records"), pl.from_pandas])
def test_contexts_may_be_records(form):
    rng, policy = np.random.default_rng(3), LinUCB(arms=2, seed=0)
    table, choices, rewards = customers(rng, 400)
    policy.update_many(table, rewards, choices)
    table, choices, rewards = customers(rng, 1000)
    log = lab.Log(form(table), choices, rewards.to_numpy(), 0.5)
    plain, robust = lab.ips(policy, log), lab.doubly_robust(policy, log)
    assert robust.low < 1 < robust.high < robust.low + (plain.high - plain.low) / 2
    assert lab.replay(LinUCB(arms=2, seed=0), log, runs=1).mean > 0.9


def test_a_table_of_numbers_serves_both_kinds_of_policy():
    rng = np.random.default_rng(4)
    table, choices = pd.DataFrame({"pro": rng.random(600) < 0.5}), rng.integers(2, size=600)
    log = lab.Log(table, choices, choices == table["pro"], 0.5)
    for policy in LinUCB(arms=2), LinUCB(1, arms=2):
        policy.update_many(table, log.rewards, choices)
        assert lab.snips(policy, log).mean == pytest.approx(1)


@pytest.mark.parametrize("raw", [False, True])
def test_shared_rounds_may_differ_in_size(raw):
    rng = np.random.default_rng(5)
    sizes = rng.integers(2, 6, 800)
    worth = [rng.normal(size=(size, 1)) for size in sizes]
    rounds = [[{"worth": w, "kind": "a"} for w in each[:, 0]] for each in worth] if raw else worth
    choices = rng.integers(sizes)
    rewards = [each[choice, 0] for each, choice in zip(worth, choices, strict=True)]
    log = lab.Log(rounds, choices, rewards, 1 / sizes)
    policy = lab.replay(LinUCB(None if raw else 1, alpha=0.1, seed=0), log, runs=1).policy
    value = lab.doubly_robust(policy, log)
    assert value.mean == pytest.approx(np.mean([each.max() for each in worth]), abs=0.03)
