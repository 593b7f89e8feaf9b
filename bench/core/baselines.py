"""Tuned NumPy: stored inverses, one product for all widths, and in-place `dger` updates.

They check no input, break no ties fairly, take no lock and square the condition number, all of
which favours them.
"""

import math

import numpy as np
from scipy.linalg import blas, lapack


def inverse(matrix):
    half = lapack.dpotri(lapack.dpotrf(matrix)[0], overwrite_c=True)[0]
    return half + np.triu(half, 1).T


class Ridge:
    """One block for each arm, stacked; or one shared block."""

    def __init__(self, d, arms=None, ridge=1.0):
        self.d, self.arms = d, arms
        self.A = np.tile(np.eye(d) / ridge, (arms or 1, 1, 1))
        self.theta = np.zeros((arms or 1, d))
        self.stacked = self.A.reshape(-1, d)
        self.coef = self.theta if arms else self.theta[0]
        self.rng = np.random.default_rng(0)
        if not arms:
            self.update = self.shared_update(self.A[0], self.A[0].T, self.theta[0])

    def means(self, X):
        return X @ self.coef.T

    def widths(self, X):
        if not self.arms:
            return np.sqrt(np.vecdot(X @ self.stacked, X))
        if X.ndim == 1:
            return np.sqrt((self.stacked @ X).reshape(self.arms, -1) @ X)
        parts = np.array_split(X, 1 + X.size * self.arms // 2**21)  # the product stays in cache
        products = ((part @ self.stacked.T).reshape(len(part), self.arms, -1) for part in parts)
        return np.sqrt(
            np.vstack(list(map(np.vecdot, products, (p[:, None] for p in parts), strict=True)))
        )

    def estimate(self, X):
        return self.means(X), self.widths(X)

    @staticmethod
    def shared_update(A, fortran, theta):
        def update(x, reward):
            u = A @ x
            scale = 1 / (1 + x @ u)
            blas.daxpy(u, theta, a=(reward - theta @ x) * scale)
            blas.dger(-scale, u, u, a=fortran, overwrite_a=True)

        return update

    def update(self, x, reward, arm):
        A, theta = self.A[arm], self.theta[arm]
        u = A @ x
        scale = 1 / (1 + x @ u)
        blas.daxpy(u, theta, a=(reward - theta @ x) * scale)
        blas.dger(-scale, u, u, a=A.T, overwrite_a=True)

    def equations(self, block):
        V = inverse(self.A[block])
        return V, V @ self.theta[block]

    def solve(self, block, V, b):
        self.A[block] = inverse(V)
        self.theta[block] = self.A[block] @ b

    def update_many(self, X, rewards, arms=None):
        groups = [slice(None)]
        if self.arms:
            ends = np.cumsum(np.bincount(arms, minlength=self.arms))
            groups = np.split(np.argsort(arms, kind="stable"), ends[:-1])
        for block, rows in enumerate(groups):
            part, (V, b) = X[rows], self.equations(block)
            self.solve(block, V + part.T @ part, b + rewards[rows] @ part)

    def forget(self, factor):
        V = factor * np.linalg.inv(self.A)
        b = V @ self.theta[..., None]
        self.A[:] = np.linalg.inv(V + (1 - factor) * np.eye(self.d))
        self.theta[:] = (self.A @ b)[..., 0]

    def merge(self, other):
        V, W = np.linalg.inv(self.A), np.linalg.inv(other.A)
        b = V @ self.theta[..., None] + W @ other.theta[..., None]
        self.A[:] = np.linalg.inv(V + W - np.eye(self.d))
        self.theta[:] = (self.A @ b)[..., 0]


class Ranking(Ridge):
    def select(self, X, available=None):
        scores = self.scores(X)
        return (scores if available is None else np.where(available, scores, -np.inf)).argmax()

    def select_many(self, Xs):
        return self.scores(Xs).argmax(axis=-1)

    def rank(self, X, k):
        scores = -self.scores(X)
        top = scores.argpartition(k - 1)[:k]
        return top[scores[top].argsort()]

    def rank_many(self, Xs, k):
        scores = -self.scores(Xs)
        top = scores.argpartition(k - 1)[:, :k]
        return np.take_along_axis(top, np.take_along_axis(scores, top, 1).argsort(), 1)

    def probabilities(self, X):
        scores = self.scores(X)
        best = scores == scores.max()
        return best / best.sum()

    def decide(self, X):
        return self.select(X), 1.0


class LinUCB(Ranking):
    def __init__(self, d, arms=None):
        super().__init__(d, arms)
        A, theta, vecdot, sqrt = self.stacked, self.coef, np.vecdot, np.sqrt

        def shared(X, available=None):
            if available is None:
                return (X @ theta + sqrt(vecdot(X @ A, X))).argmax()
            return Ranking.select(self, X, available)

        def per_arm(x, available=None):
            if available is None:
                return (theta @ x + sqrt((A @ x).reshape(arms, d) @ x)).argmax()
            return Ranking.select(self, x, available)

        self.select = per_arm if arms else shared

    def scores(self, X):
        return self.means(X) + self.widths(X)


class LinTS(Ranking):
    def scores(self, X):
        if self.arms:
            mean = self.means(X)
            return mean + self.widths(X) * self.rng.standard_normal(mean.shape)
        noise = self.rng.standard_normal((*X.shape[:-2], self.d)) @ lapack.dpotrf(self.stacked)[0]
        return (X @ (self.coef + noise)[..., None])[..., 0]

    def probabilities(self, X, draws=10_000):
        if self.arms:
            scores = self.means(X) + self.widths(X) * self.rng.standard_normal((draws, self.arms))
        else:
            noise = self.rng.standard_normal((draws, self.d)) @ lapack.dpotrf(self.stacked)[0]
            scores = (self.coef + noise) @ X.T
        return np.bincount(scores.argmax(axis=1), minlength=scores.shape[1]) / draws


class LinGreedy(Ridge):
    def select(self, X):
        if self.rng.random() < 0.1:
            return self.rng.integers(self.arms or len(X))
        return self.means(X).argmax()

    def select_many(self, Xs):
        means = self.means(Xs)
        uniform = self.rng.integers(means.shape[1], size=len(means))
        return np.where(self.rng.random(len(means)) < 0.1, uniform, means.argmax(axis=1))


class SquareCB(Ridge):
    def probabilities(self, X):
        means = self.means(X)
        best = means.argmax()
        chances = 1 / (len(means) + 1000 * (means[best] - means))
        chances[best] += 1 - chances.sum()
        return chances

    def select(self, X):
        return self.probabilities(X)[:-1].cumsum().searchsorted(self.rng.random())


class SupLinUCB:
    def __init__(self, d, arms=None, *, horizon, noise):
        size = d * (arms or 1)
        n_stages = max(1, math.ceil(math.log(horizon / size) / math.log(4)))
        self.floor = math.sqrt(size / horizon)
        self.tolerances = [2.0**-s for s in range(1, n_stages)] + [self.floor]
        self.stages = [Ridge(d, arms, noise**2) for _ in range(n_stages)]
        self.arms, self.noise, self.events = arms, noise, 2 * n_stages * horizon / 0.05

    def select(self, X):
        alive, before = np.arange(self.arms or len(X)), None
        alpha = self.noise * (math.sqrt(2 * math.log(self.events * len(alive))) + 1)
        for stage, tolerance in zip(self.stages, self.tolerances, strict=True):
            width = stage.widths(X)[alive] if self.arms else stage.widths(X)
            widest = width.max()
            if widest > tolerance:
                ranks = width if before is None else np.where(width > tolerance, before, -np.inf)
                return alive[ranks.argmax()]
            ucb = (stage.means(X)[alive] if self.arms else stage.means(X)) + alpha * width
            if widest <= self.floor:
                break
            keep = ucb >= ucb.max() - 2 * alpha * tolerance
            before = ucb
            if not keep.all():
                alive, before, X = alive[keep], ucb[keep], X if self.arms else X[keep]
        return alive[ucb.argmax()]

    def update(self, x, reward, *arm):
        for stage, tolerance in zip(self.stages, self.tolerances, strict=True):
            if x @ stage.A[arm[0] if arm else 0] @ x > tolerance * tolerance:
                return stage.update(x, reward, *arm)
