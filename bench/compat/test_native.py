"""LinUCB through its own class, beside mabwiser and contextualbandits."""

import itertools

import pytest
from drivers import SIZES, Contextualbandits, Mabwiser, make_log

import banditcore


class Native:
    def __init__(self, n_features, n_arms):
        self.n_features, self.n_arms = n_features, n_arms

    def fit(self, X, arms, rewards):
        model = banditcore.LinUCB(self.n_features, arms=self.n_arms, alpha=1, fit_intercept=False)
        model.update_many(X, rewards, arms)
        return model

    def play(self, model, row, reward):
        model.update(row, reward[0], model.select(row))


@pytest.mark.parametrize("side", ["banditcore", "mabwiser", "contextualbandits"])
@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("call", ["online round", "update_many of 20,000", "select_many of 2,000"])
def test_native(benchmark, call, size, side):
    peer = {"mabwiser": Mabwiser, "contextualbandits": Contextualbandits}.get(side)
    driver = peer("peer", *size) if peer else Native(*size)
    log = make_log(20_000, *size)
    benchmark.group = f"{call}, d={size[0]}, arms={size[1]}"
    benchmark.extra_info["side"] = side
    if call == "online round":
        model = driver.fit(*make_log(20 * size[1], *size))
        rounds = itertools.cycle(list(zip(log[0][:, None], log[2][:, None], strict=True)))
        benchmark(lambda: driver.play(model, *next(rounds)))
    elif call.startswith("update_many"):
        benchmark(driver.fit, *log)
    else:
        model = driver.fit(*log)
        benchmark(model.predict if peer else model.select_many, make_log(2_000, *size)[0])
