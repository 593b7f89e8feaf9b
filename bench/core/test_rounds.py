"""One online round, `select` then `update`, called from Python.

Features are drawn afresh, outside the timing, just before each short run of rounds. So for every
side they are in cache as far as they fit, as they are when a program has just computed them. Times
are means, which count the occasional round that refreshes a bound.
"""

import pickle
import time
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import pytest
from measure import label
from worlds import Case, World, using

import banditcore

# Rounds that are timed from a cold or a warm start, before starting over.
SPAN = 2_000

# Half of these have features that are correlated or sparse, as real ones are.
HEADLINE = [
    Case("shared", 8, 16),
    Case("shared", 32, 100),
    Case("shared", 64, 1000),
    Case("shared", 64, 1000, "skewed"),
    Case("shared", 128, 1000),
    Case("shared", 512, 1000),
    Case("per-arm", 8, 10),
    Case("per-arm", 32, 100),
    Case("per-arm", 128, 100),
    Case("per-arm", 128, 100, "skewed"),
    Case("shared", 75, 333, "skewed"),
    Case("shared", 100, 250, "one-hot"),
    Case("shared", 64, 200, "digits"),
    Case("per-arm", 45, 23, "skewed"),
    Case("per-arm", 100, 50, "one-hot"),
    Case("per-arm", 64, 10, "digits"),
]
OTHERS = [
    Case("shared", 2, 2),
    Case("shared", 2, 100_000),
    Case("shared", 19, 37),
    Case("shared", 1024, 2),
    Case("per-arm", 2, 100_000),
    Case("per-arm", 11, 57),
    Case("per-arm", 16, 10_000),
]
FOR_EACH_POLICY = [HEADLINE[0], HEADLINE[2], HEADLINE[6], HEADLINE[7]]
OTHER_BACKENDS = [name for name in banditcore.available_backends() if name != banditcore.backend()]


def clamp(value, low, high):
    return int(max(low, min(high, value)))


def training_rounds(case, stage):
    if stage == "cold":
        return 0
    coefficients = case.d * (case.arms or 1)
    if stage == "warm":
        return 3 * coefficients
    return clamp(max(50 * coefficients, 200_000), 0, 5e9 / (case.n_arms * (case.d + 50)))


@lru_cache(maxsize=1)
def after_training(case, policy_name, n_rounds):
    """A pickle, so that every back end starts from the same model. SupLinUCB's baseline learns the
    same rows, since only its time depends on its state."""
    policy = case.build("banditcore", policy_name)
    if policy_name != "SupLinUCB":
        World(case).train(policy, n_rounds)
        return pickle.dumps(policy), None
    baseline = case.build("NumPy", policy_name)

    def update(*lesson):
        policy.update(*lesson)
        baseline.update(*lesson)

    World(case).train(SimpleNamespace(select=policy.select, update=update), n_rounds)
    return pickle.dumps(policy), baseline


def starting_policy(case, side, stage, policy_name):
    n_rounds = training_rounds(case, stage)
    if side == "NumPy" and (policy_name != "SupLinUCB" or not n_rounds):
        return case.build(side, policy_name)
    ours, baseline = after_training(case, policy_name, n_rounds)
    if side == "NumPy":
        return baseline
    with using(side):
        return pickle.loads(ours)


def time_each_call(world, policy, clock=time.thread_time):
    """CPU seconds for the `select` and the `update` of each of SPAN rounds."""
    times, run = [], clamp(2**15 // world.case.numbers_per_round, 1, 250)
    while len(times) < SPAN:
        for X, rewards in world.rounds(run):
            start = clock()
            arm = policy.select(X)
            chosen = clock()
            policy.update(*((X, rewards[arm], arm) if world.case.arms else (X[arm], rewards[arm])))
            times.append((chosen - start, clock() - chosen))
    return np.array(times[:SPAN])


def tails(times):
    return {"99.9%": np.quantile(times, 0.999), "most": times.max()}


def time_rounds(benchmark, case, side, stage, policy_name="LinUCB", title=""):
    world = World(case, seed=2)
    run = clamp(2**15 // case.numbers_per_round, 1, 250)
    timed = clamp(4e9 / (case.n_arms * (case.d**2 + 500)), 200, 50_000)
    if side == "NumPy" and policy_name != "SupLinUCB":
        timed //= 5
    elif stage == "cold":
        timed = SPAN * max(1, timed // SPAN)
    if side == "NumPy":
        timed = min(timed, 10 * SPAN)

    def start():
        policy = starting_policy(case, side, stage, policy_name)
        if stage == "trained" and side != "NumPy":  # once loaded, it has to work out its bounds
            world.train(policy, min(timed, SPAN))
        return policy

    def runs():
        while True:
            policy = start()
            for _ in range((timed if stage == "trained" else SPAN) // run):
                yield (policy, world.rounds(run)), {}

    label(benchmark, f"{title}{case}, {stage}", side, per=run)
    benchmark.extra_info["statistic"] = "mean"
    benchmark.pedantic(world.play, setup=runs().__next__, rounds=max(1, timed // run))
    return world, start


def add_tails(benchmark, world, start):
    """From a pass of their own, since reading the clock would add to a small round's mean."""
    times = time_each_call(world, start())
    benchmark.extra_info["spread"] = tails(times.sum(axis=1))


@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
@pytest.mark.parametrize("stage", ["cold", "warm", "trained"])
@pytest.mark.parametrize("case", HEADLINE, ids=str)
def test_linucb(benchmark, case, stage, side):
    timed = time_rounds(benchmark, case, side, stage)
    if side == "banditcore":
        add_tails(benchmark, *timed)


@pytest.mark.parametrize("side", ["banditcore", "NumPy", *OTHER_BACKENDS])
@pytest.mark.parametrize("case", FOR_EACH_POLICY, ids=str)
def test_back_ends(benchmark, case, side):
    time_rounds(benchmark, case, side, "cold", title="each back end, ")


@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
@pytest.mark.parametrize("case", OTHERS, ids=str)
def test_other_shapes(benchmark, case, side):
    time_rounds(benchmark, case, side, "cold")


@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
@pytest.mark.parametrize("case", FOR_EACH_POLICY, ids=str)
@pytest.mark.parametrize(
    ("policy", "stage"),
    [
        ("SupLinUCB", "trained"),
        *((policy, "cold") for policy in ("SupLinUCB", "LinTS", "LinGreedy", "SquareCB")),
    ],
)
def test_other_policies(benchmark, policy, case, stage, side):
    time_rounds(benchmark, case, side, stage, policy, f"{policy}, ")


# GuardedLinUCB's models always have an intercept, which costs a second pass over the arms.
BESIDE_GUARDED = {
    "banditcore": ("GuardedLinUCB", True),
    "our LinUCB": ("LinUCB", True),
    "with no intercept": ("LinUCB", False),
}


@pytest.mark.parametrize("side", BESIDE_GUARDED)
@pytest.mark.parametrize("stage", ["cold", "trained"])
@pytest.mark.parametrize(
    "case",
    [*HEADLINE[:3], *HEADLINE[6:8], Case("per-arm", 128, 20), Case("per-arm", 200, 4)],
    ids=str,
)
def test_guarded(benchmark, case, stage, side):
    policy, intercept = BESIDE_GUARDED[side]
    timed = time_rounds(benchmark, replace(case, intercept=intercept), "banditcore", stage, policy)
    benchmark.extra_info["side"] = side
    if side == "banditcore":
        add_tails(benchmark, *timed)


@pytest.mark.parametrize("side", BESIDE_GUARDED)
@pytest.mark.parametrize("case", [HEADLINE[1], *HEADLINE[6:8]], ids=str)
def test_guarded_update_many(benchmark, case, side):
    policy, intercept = BESIDE_GUARDED[side]
    model = replace(case, intercept=intercept).build("banditcore", policy)
    log = World(case).log(20_000)
    label(benchmark, f"update_many, {case}, each row", side, per=20_000)
    benchmark.pedantic(model.update_many, log, rounds=5, warmup_rounds=1)


SLOWEST = [
    ("LinUCB", "select", HEADLINE[4]),
    ("LinUCB", "select", Case("per-arm", 256, 200)),
    ("LinUCB", "select", Case("per-arm", 256, 200, "skewed")),
    ("GuardedLinUCB", "select", Case("per-arm", 128, 20)),
    ("GuardedLinUCB", "update", Case("per-arm", 128, 20)),
]


@pytest.mark.parametrize(("policy", "call", "case"), SLOWEST, ids=str)
def test_slowest(benchmark, call, case, policy):
    """Just after learning a log, when most is due."""
    world, model = World(case), case.build("banditcore", policy)
    model.update_many(*world.log(2 * case.d * (case.arms or 1)))
    label(benchmark, f"{policy}.{call}, {case}", "banditcore")
    times = benchmark.pedantic(time_each_call, (world, model))
    times = times[:, ["select", "update"].index(call)]
    benchmark.extra_info.update(
        seconds=times.mean(), spread={"median": np.median(times)} | tails(times)
    )
