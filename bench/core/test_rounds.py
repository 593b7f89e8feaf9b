"""One online round, `select` then `update`, called from Python.

Features are drawn afresh, outside the timing, just before each short run of rounds. So for every
side they are in cache as far as they fit, as they are when a program has just computed them. Times
are means, which count the occasional round that refreshes a bound.
"""

import pickle
import time
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest
from measure import label
from worlds import Case, World, using

import banditcore

# Rounds that are timed from a cold or a warm start, before starting over.
SPAN = 2_000

# Half of these have features that are not isotropic.
FLOORS = [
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
    Case("shared", 24, 100_000),
    Case("shared", 1024, 2),
    Case("shared", 1024, 200),
    Case("per-arm", 2, 2),
    Case("per-arm", 2, 100_000),
    Case("per-arm", 11, 57),
    Case("per-arm", 16, 10_000),
    Case("per-arm", 1024, 2),
]
FOR_EACH_POLICY = [FLOORS[0], FLOORS[2], FLOORS[6], FLOORS[7]]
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
    """A pickle, so that every back end starts from the same model."""
    policy = case.build("banditcore", policy_name)
    World(case).train(policy, n_rounds)
    return pickle.dumps(policy)


def starting_policy(case, side, stage, policy_name):
    n_rounds = training_rounds(case, stage)
    if side != "NumPy":
        with using(side):
            return pickle.loads(after_training(case, policy_name, n_rounds))
    policy = case.build(side, policy_name)
    if policy_name == "SupLinUCB":  # the others take the same time in any state
        World(case).train(policy, n_rounds)
    return policy


def time_rounds(benchmark, case, side, stage, policy_name="LinUCB", title=""):
    world = World(case, seed=2)
    run = clamp(2**15 // case.numbers_per_round, 1, 250)
    timed = clamp(4e9 / (case.n_arms * (case.d**2 + 500)), 200, 100_000)
    if side == "NumPy" and policy_name != "SupLinUCB":
        timed //= 5
    elif stage == "cold":
        timed = SPAN * max(1, timed // SPAN)
    if side == "NumPy":
        timed = min(timed, 10 * SPAN)

    def runs():
        while True:
            policy = starting_policy(case, side, stage, policy_name)
            if stage == "trained":  # a loaded policy has yet to work out its bounds
                world.train(policy, min(timed, SPAN))
            for _ in range((timed if stage == "trained" else SPAN) // run):
                yield (policy, world.rounds(run)), {}

    label(benchmark, f"{title}{case}, {stage}", side, per=run)
    benchmark.extra_info["statistic"] = "mean"
    benchmark.pedantic(world.play, setup=runs().__next__, rounds=max(1, timed // run))


@pytest.mark.parametrize("side", ["banditcore", "NumPy", *OTHER_BACKENDS])
@pytest.mark.parametrize("stage", ["cold", "warm", "trained"])
@pytest.mark.parametrize("case", FLOORS, ids=str)
def test_linucb(benchmark, case, stage, side):
    time_rounds(benchmark, case, side, stage)


@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
@pytest.mark.parametrize("stage", ["cold", "trained"])
@pytest.mark.parametrize("case", OTHERS, ids=str)
def test_other_shapes(benchmark, case, stage, side):
    time_rounds(benchmark, case, side, stage)


@pytest.mark.parametrize("side", ["banditcore", "NumPy"])
@pytest.mark.parametrize("stage", ["cold", "trained"])
@pytest.mark.parametrize("case", FOR_EACH_POLICY, ids=str)
@pytest.mark.parametrize("policy", ["SupLinUCB", "LinTS", "LinGreedy", "SquareCB"])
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
@pytest.mark.parametrize("case", [*FLOORS[:3], *FLOORS[6:9], Case("per-arm", 200, 4)], ids=str)
def test_guarded(benchmark, case, stage, side):
    policy, intercept = BESIDE_GUARDED[side]
    time_rounds(benchmark, replace(case, intercept=intercept), "banditcore", stage, policy)
    benchmark.extra_info["side"] = side


@pytest.mark.parametrize("side", BESIDE_GUARDED)
@pytest.mark.parametrize("case", [FLOORS[1], *FLOORS[6:8]], ids=str)
def test_guarded_update_many(benchmark, case, side):
    policy, intercept = BESIDE_GUARDED[side]
    model = replace(case, intercept=intercept).build("banditcore", policy)
    log = World(case).log(20_000)
    label(benchmark, f"update_many, {case}, each row", side, per=20_000)
    benchmark.pedantic(model.update_many, log, rounds=5, warmup_rounds=1)


SLOWEST = [
    ("LinUCB", "select", FLOORS[4]),
    ("LinUCB", "select", Case("per-arm", 256, 200)),
    ("LinUCB", "select", Case("per-arm", 256, 200, "skewed")),
    ("GuardedLinUCB", "select", Case("per-arm", 128, 20)),
    ("GuardedLinUCB", "update", Case("per-arm", 128, 20)),
]


@pytest.mark.parametrize(("policy", "call", "case"), SLOWEST, ids=str)
def test_slowest(benchmark, call, case, policy):
    """The median, the 99.9th percentile and the maximum, just after learning a log."""
    world, model = World(case), case.build("banditcore", policy)
    model.update_many(*world.log(2 * case.d * (case.arms or 1)))
    times = {"select": [], "update": []}

    def play():
        for _ in range(SPAN // 10):
            for X, rewards in world.rounds(10):
                start = time.thread_time()
                arm = model.select(X)
                chosen = time.thread_time()
                model.update(*((X, rewards[arm], arm) if case.arms else (X[arm], rewards[arm])))
                times["update"].append(time.thread_time() - chosen)
                times["select"].append(chosen - start)

    label(benchmark, f"{policy}.{call}, {case}: median / 99.9% / most", "banditcore")
    benchmark.pedantic(play)
    benchmark.extra_info["microseconds"] = list(1e6 * np.quantile(times[call], [0.5, 0.999, 1]))
