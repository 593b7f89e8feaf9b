"""One way to drive each library, used unchanged for the library and for its adapter."""

import importlib
from pathlib import Path

import numpy as np

SIZES = [(8, 10), (32, 100), (128, 100)]
SIDES = ["banditcore", "peer"]


def make_log(n_rows, n_features, n_arms):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features)) / np.sqrt(n_features)
    arms = rng.permutation(n_rows) % n_arms
    means = np.einsum("ij,ij->i", X, rng.normal(size=(n_arms, n_features))[arms])
    return X, arms, (means + rng.normal(size=n_rows) > 0) * 1.0


class Driver:
    def __init__(self, side, n_features, n_arms):
        name = self.peer_module if side == "peer" else f"banditcore.compat.{self.library}"
        self.module = importlib.import_module(name)
        self.n_features, self.n_arms = n_features, n_arms


class Mabwiser(Driver):
    library, peer_module = "mabwiser", "mabwiser.mab"

    def fit(self, X, arms, rewards):
        model = self.module.MAB(list(range(self.n_arms)), self.module.LearningPolicy.LinUCB())
        model.fit(arms, rewards, X)
        return model

    def play(self, model, row, reward):
        model.partial_fit([model.predict(row)], reward, row)


class Contextualbandits(Driver):
    library, peer_module = "contextualbandits", "contextualbandits.online"

    def fit(self, X, arms, rewards):
        return self.module.LinUCB(self.n_arms).fit(X, arms, rewards)

    def play(self, model, row, reward):
        model.partial_fit(row, model.predict(row), reward)


class Obp(Driver):
    library, peer_module = "obp", "obp.policy"

    def fit(self, X, arms, rewards):
        model = self.module.LinUCB(self.n_features, self.n_arms, epsilon=1.0)
        for row, arm, reward in zip(X[:, None], arms, rewards, strict=True):
            model.update_params(arm, reward, row)
        return model

    def play(self, model, row, reward):
        model.update_params(model.select_action(row)[0], reward[0], row)


def resident_bytes():
    return 1024 * int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0])


def bytes_per_model(library, side, size):
    """The growth in resident memory for each further model that has learnt and played."""
    driver = library(side, *size)
    X, arms, rewards = make_log(2 * size[1], *size)

    def trained():
        model = driver.fit(X, arms, rewards)
        driver.play(model, X[:1], rewards[:1])
        return model

    count = 200 if size[1] < 100 else 10
    # The first models use up the memory that the allocator already holds.
    models = [trained() for _ in range(count)]
    before = resident_bytes()
    models += [trained() for _ in range(count)]
    return (resident_bytes() - before) // count
