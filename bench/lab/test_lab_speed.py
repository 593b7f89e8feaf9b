"""Whole simulations and evaluations, with the generation of their problems."""

import numpy as np
import pytest

from banditcore import GuardedLinUCB, LinGreedy, LinUCB, SupLinUCB, lab


@pytest.mark.parametrize("per_arm", [False, True], ids=["shared", "per-arm"])
@pytest.mark.parametrize("policy", [LinUCB, SupLinUCB, GuardedLinUCB])
def test_simulate(benchmark, policy, per_arm):
    problem = lab.Linear(n_features=8, n_arms=16, per_arm=per_arm)
    settings = {"rounds": 200_000, "seeds": 1, "progress": False}
    layout = "per-arm" if per_arm else "shared"
    benchmark.group = f"lab.simulate, {policy.__name__}, {layout}, d = 8, K = 16"
    benchmark.extra_info.update(side="banditcore", per=200_000)
    result = benchmark.pedantic(lab.simulate, (problem, policy), settings)
    assert result.rounds[-1] == 200_000


@pytest.mark.parametrize("evaluate", [lab.ips, lab.snips, lab.doubly_robust, lab.replay])
def test_evaluate(benchmark, evaluate):
    rng, n = np.random.default_rng(0), 100_000
    log = lab.Log(rng.normal(size=(n, 8)), rng.integers(16, size=n), rng.random(n), 1 / 16)
    benchmark.group = f"lab.{evaluate.__name__}, d = 8, K = 16"
    benchmark.extra_info.update(side="banditcore", per=n)
    value = benchmark.pedantic(evaluate, (LinGreedy(8, arms=16, seed=0), log), rounds=3)
    assert value.mean == pytest.approx(0.5, abs=0.02)
