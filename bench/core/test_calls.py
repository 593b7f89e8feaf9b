"""Every other public call, small and large, on a model that has learnt a random log."""

import copy
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from measure import label, record_peak_memory
from worlds import Case, World

import banditcore

CASES = [
    Case("shared", 7, 13),
    Case("shared", 100, 900),
    Case("per-arm", 7, 13),
    Case("per-arm", 100, 90),
]
KINDS = [Case("shared", 100, 900, "one-hot"), Case("per-arm", 64, 10, "digits")]
LOG_ROWS = 20_000

both_sides = pytest.mark.parametrize("side", ["banditcore", "NumPy"])
each_case = pytest.mark.parametrize("case", CASES, ids=str)


def trained(case, side, policy="LinUCB"):
    world, model = World(case), case.build(side, policy)
    model.update_many(*world.log(LOG_ROWS))
    return world, model


def measure(benchmark, name, case, side, call):
    label(benchmark, f"{name}, {case}", side)
    record_peak_memory(benchmark, call)
    benchmark(call)


@both_sides
@each_case
@pytest.mark.parametrize(
    "name",
    [
        *("select with a mask", "rank", "decide", "probabilities", "estimate", "means", "scores"),
        *("LinTS.probabilities", "SquareCB.probabilities"),
    ],
)
def test_one_round(benchmark, name, case, side):
    policy, _, method = name.split()[0].rpartition(".")
    world, model = trained(case, side, policy or "LinUCB")
    extra = {"select": [np.arange(case.n_arms) % 3 > 0], "rank": [5]}.get(method, [])
    rounds, call = itertools.cycle(world.contexts(8)), getattr(model, method)
    measure(benchmark, name, case, side, lambda: call(next(rounds), *extra))


@both_sides
@pytest.mark.parametrize("case", CASES + KINDS, ids=str)
@pytest.mark.parametrize(
    "name",
    ["select_many", "rank_many", "estimate", "means", "LinTS.select_many", "LinGreedy.select_many"],
)
def test_many_rounds(benchmark, name, case, side):
    policy, _, method = name.rpartition(".")
    world, model = trained(case, side, policy or "LinUCB")
    Xs = world.contexts(min(2000, 2**22 // case.numbers_per_round))
    call, extra = getattr(model, method), [5] if method == "rank_many" else []
    measure(benchmark, f"{name} of {len(Xs):,}", case, side, lambda: call(Xs, *extra))


@both_sides
@pytest.mark.parametrize("n_rows", [LOG_ROWS, 10 * LOG_ROWS])
@pytest.mark.parametrize("case", [*CASES, *KINDS, Case("shared", 1024, 2)], ids=str)
def test_update_many(benchmark, case, n_rows, side):
    n_rows //= 1 + case.d // 256
    world, model = trained(case, side)
    log = world.log(n_rows)
    measure(benchmark, f"update_many of {n_rows:,}", case, side, lambda: model.update_many(*log))


@both_sides
@pytest.mark.parametrize("case", [*CASES, Case("per-arm", 8, 10_000)], ids=str)
@pytest.mark.parametrize("name", ["forget", "merge"])
def test_reweighting(benchmark, name, case, side):
    (_, model), (_, other) = trained(case, side), trained(case, side)
    call = (lambda: model.forget(0.9999)) if name == "forget" else (lambda: model.merge(other))
    measure(benchmark, name, case, side, call)


@each_case
@pytest.mark.parametrize("name", ["save", "load", "pickle", "deepcopy", "select from a frame"])
def test_without_a_baseline(benchmark, name, case, tmp_path):
    world, model = trained(case, "banditcore")
    model.save(tmp_path / "policy")
    frame = pd.DataFrame(np.atleast_2d(world.contexts(1)[0])).add_prefix("feature ")
    calls = {
        "save": lambda: model.save(tmp_path / "policy"),
        "load": lambda: banditcore.load(tmp_path / "policy"),
        "pickle": lambda: pickle.dumps(model),
        "deepcopy": lambda: copy.deepcopy(model),
        "select from a frame": lambda: model.select(frame),
    }
    measure(benchmark, name, case, "banditcore", calls[name])


@each_case
@pytest.mark.parametrize("policy", ["SupLinUCB", "GuardedLinUCB"])
@pytest.mark.parametrize("method", ["explain", "update_many"])
def test_staged(benchmark, method, policy, case):
    world, model = trained(case, "banditcore", policy)
    given = world.contexts(1) if method == "explain" else world.log(LOG_ROWS)
    call = getattr(model, method)
    measure(benchmark, f"{policy}.{method}", case, "banditcore", lambda: call(*given))
