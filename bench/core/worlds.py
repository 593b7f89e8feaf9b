"""Rounds to play: fresh features every round, and rewards that there is something to learn from."""

from dataclasses import dataclass
from functools import lru_cache

import baselines
import numpy as np
from sklearn.datasets import load_digits

import banditcore

AS_THE_BASELINES = {"LinUCB": {"alpha": 1}, "LinTS": {"alpha": 1}, "SquareCB": {"gamma": 1000}}
NOISE = 0.3
POOL_BYTES = 2**27


@lru_cache(maxsize=1)
def pool_of_rows(features, d):
    """Unit rows."""
    rng = np.random.default_rng(0)
    count = min(2**17, POOL_BYTES // (8 * d))
    if features == "digits":
        rows = load_digits().data
    elif features == "one-hot":  # four categorical columns
        rows = np.eye(d // 4)[rng.integers(d // 4, size=(count, 4))].reshape(count, d)
    else:
        rows = rng.standard_normal((count, d))
    if features == "skewed":  # a 1/i spectrum, rotated
        rows = rows / np.sqrt(np.arange(1, d + 1)) @ np.linalg.qr(rng.standard_normal((d, d)))[0]
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def using(side):
    return banditcore.use_backend(banditcore.backend() if side == "banditcore" else side)


@dataclass(frozen=True)
class Case:
    layout: str
    d: int
    n_arms: int
    features: str = "isotropic"
    intercept: bool = False  # the NumPy baselines have none

    def __str__(self):
        kind = "" if self.features == "isotropic" else f", {self.features}"
        return f"{self.layout} {self.d} x {self.n_arms:,}{kind}"

    @property
    def arms(self):
        return self.n_arms if self.layout == "per-arm" else None

    @property
    def numbers_per_round(self):
        return self.d + self.n_arms if self.arms else self.d * self.n_arms

    def build(self, side, policy="LinUCB"):
        own = {"horizon": 1_000_000, "noise": NOISE} if policy == "SupLinUCB" else {}
        if side == "NumPy":
            return getattr(baselines, policy)(self.d, self.arms, **own)
        own |= AS_THE_BASELINES.get(policy, {})
        with using(side):
            build = getattr(banditcore, policy)
            return build(self.d, arms=self.arms, fit_intercept=self.intercept, seed=0, **own)


class World:
    def __init__(self, case, seed=1):
        self.case, self.rng = case, np.random.default_rng(seed)
        self.pool = pool_of_rows(case.features, case.d)
        theta = np.random.default_rng(3).standard_normal((case.arms or 1, case.d))
        self.theta = theta / np.linalg.norm(theta, axis=1, keepdims=True)
        self.buffer = np.empty(0)

    def contexts(self, n_rounds, out=None):
        shape = (n_rounds,) if self.case.arms else (n_rounds, self.case.n_arms)
        return self.pool.take(self.rng.integers(len(self.pool), size=shape), 0, out, "clip")

    def rounds(self, count):
        """Features and every arm's reward. The next call writes over the features."""
        if len(self.buffer) != count:
            self.buffer = self.contexts(count)
        Xs = self.contexts(count, self.buffer)
        means = Xs @ self.theta.T if self.case.arms else Xs @ self.theta[0]
        rewards = means + NOISE * self.rng.standard_normal((count, 1))
        return list(zip(Xs, map(memoryview, rewards), strict=True))

    def log(self, n_rows):
        """The arguments of update_many."""
        X = self.pool[self.rng.integers(len(self.pool), size=n_rows)]
        arms = self.rng.integers(self.case.arms or 1, size=n_rows)
        rewards = np.vecdot(X, self.theta[arms]) + NOISE * self.rng.standard_normal(n_rows)
        return (X, rewards, arms) if self.case.arms else (X, rewards)

    def train(self, policy, n_rounds):
        run = 1 + 2**15 // self.case.numbers_per_round
        for done in range(0, n_rounds, run):
            self.play(policy, self.rounds(run)[: n_rounds - done])

    def play(self, policy, rounds):
        select, update = policy.select, policy.update
        if self.case.arms:
            for x, rewards in rounds:
                arm = select(x)
                update(x, rewards[arm], arm)
        else:
            for X, rewards in rounds:
                arm = select(X)
                update(X[arm], rewards[arm])
