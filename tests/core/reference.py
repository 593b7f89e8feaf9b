"""The policies in plain NumPy: sums of outer products, inverted afresh after every change."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

NEAR_TIE = 1e-9
NARROW_SLACK = 1 + 1e-9


def near_best(scores, among):
    """The indices in `among` whose score only rounding could tell from their best."""
    best = scores[among].max()
    return among[scores[among] >= best - NEAR_TIE * abs(best) - 1e-13]


@dataclass(frozen=True)
class Block:
    """One ridge regression."""

    penalty: np.ndarray
    gram: np.ndarray
    moment: np.ndarray
    count: int
    prior_mean: np.ndarray | float = 0.0

    @classmethod
    def empty(cls, penalty):
        return cls(penalty, np.zeros((len(penalty), len(penalty))), np.zeros(len(penalty)), 0)

    def plus(self, gram, moment, count):
        return replace(
            self, gram=self.gram + gram, moment=self.moment + moment, count=self.count + count
        )

    def plus_row(self, x, reward, weight=1.0):
        return self.plus(weight * np.outer(x, x), weight * reward * x, int(weight > 0))

    def scaled(self, factor):
        return replace(self, gram=factor * self.gram, moment=factor * self.moment)

    @cached_property
    def covariance(self):
        return np.linalg.inv(np.diag(self.penalty) + self.gram)

    @cached_property
    def theta(self):
        return self.covariance @ (self.moment + self.penalty * self.prior_mean)

    def log_det(self):
        return np.linalg.slogdet(np.eye(len(self.gram)) + self.gram / self.penalty)[1]

    def width(self, X):
        return np.sqrt(((X @ self.covariance) * X).sum(axis=-1))


class Reference:
    """What all policies share. A model maps each arm to its block; the shared block is `None`'s."""

    def __init__(
        self, n_features, n_models, *, ridge, arms=None, fit_intercept=None, intercept_ridge=None
    ):
        self.arms = None if arms is None else list(range(arms) if isinstance(arms, int) else arms)
        self.fit_intercept = arms is not None if fit_intercept is None else fit_intercept
        penalty = [ridge] * n_features + [intercept_ridge or ridge] * self.fit_intercept
        self.empty = Block.empty(np.array(penalty, dtype=float))
        self.models = [{} for _ in range(n_models)]
        self.reset()

    def reset(self):
        for model in self.models:
            model.update(dict.fromkeys([None] if self.arms is None else self.arms, self.empty))

    def add_arm(self, label):
        self.arms.append(label)
        for model in self.models:
            model[label] = self.empty

    def remove_arm(self, label):
        self.arms.remove(label)
        for model in self.models:
            del model[label]

    def copy_arm(self, source, target):
        for model in self.models:
            model[target] = model[source]

    def update_many(self, X, rewards, arms=None, weights=None):
        """It skips the rows of unknown arms."""
        for i, (x, reward) in enumerate(zip(X, rewards, strict=True)):
            arm, weight = None if arms is None else arms[i], () if weights is None else [weights[i]]
            if arm in self.models[0]:
                self.update(x, reward, arm, *weight)

    def vectors(self, X):
        X = np.asarray(X, dtype=float)
        return np.concatenate([X, np.ones((*X.shape[:-1], int(self.fit_intercept)))], axis=-1)

    def evaluate(self, model, X):
        """The mean and the width of every arm in one round."""
        X = self.vectors(X)
        if self.arms is None:
            return X @ model[None].theta, model[None].width(X)
        blocks = [model[arm] for arm in self.arms]
        return np.array([X @ b.theta for b in blocks]), np.array([b.width(X) for b in blocks])

    def on_offer(self, X, available):
        if available is not None:
            return np.flatnonzero(available)
        return np.arange(len(X if self.arms is None else self.arms))

    def labels(self, indices):
        return [int(i) if self.arms is None else self.arms[i] for i in indices]

    def allows(self, choice, X, available=None):
        """Whether `select` may return `choice` in this round."""
        return choice in self.labels(self.candidates(X, self.on_offer(X, available)))


class Unstaged(Reference):
    def __init__(self, n_features, *, ridge=1.0, **layout):
        super().__init__(n_features, 1, ridge=ridge, **layout)
        self.model = self.models[0]

    def reset(self):
        super().reset()
        self.total_weight = 0.0
        self.rewards, self.weights = [], []

    def update(self, x, reward, arm=None, weight=1.0):
        self.model[arm] = self.model[arm].plus_row(self.vectors(x), reward, weight)
        self.total_weight += weight
        self.rewards.append(reward)
        self.weights.append(weight)

    def forget(self, factor):
        self.model.update({arm: block.scaled(factor) for arm, block in self.model.items()})
        self.total_weight *= factor
        self.weights = [factor * weight for weight in self.weights]

    def merge(self, other):
        for arm, block in other.model.items():
            if arm not in self.model:
                self.add_arm(arm)
            self.model[arm] = self.model[arm].plus(block.gram, block.moment, block.count)
        self.total_weight += other.total_weight
        self.rewards += other.rewards
        self.weights += other.weights

    def bonus(self, alpha, units):
        """What multiplies the width, and what multiplies its square."""
        if alpha is not None:
            return alpha, 0.0
        if not np.dot(self.weights, np.abs(self.rewards)):
            return 1.0, 0.0
        rewards, weights = np.append(self.rewards, 0), np.append(self.weights, 1)
        deviations = rewards - np.average(rewards, weights=weights)
        unit = math.sqrt(weights @ deviations**2 / self.total_weight)
        return units * unit, 1.5 * max(0, weights @ rewards / self.total_weight - unit)

    def estimate(self, X):
        return self.evaluate(self.model, X)

    def scores(self, X):
        return self.estimate(X)[0]

    def greedy_probabilities(self, X, offered):
        scores = self.scores(X)
        best = near_best(scores, offered)
        return np.bincount(best, minlength=len(scores)) / len(best)

    def candidates(self, X, offered):
        return np.flatnonzero(self.probabilities(X, offered))


class LinUCB(Unstaged):
    def __init__(self, n_features, *, alpha=None, **rest):
        super().__init__(n_features, **rest)
        self.alpha = alpha

    def scores(self, X):
        mean, width = self.estimate(X)
        alpha, lift = self.bonus(self.alpha, 2)
        return mean + alpha * width + lift * width**2

    probabilities = Unstaged.greedy_probabilities


class LinTS(Unstaged):
    def __init__(self, n_features, *, alpha=None, **rest):
        super().__init__(n_features, **rest)
        self.alpha = alpha

    def score_distribution(self, X):
        """The mean and the covariance of the arms' sampled scores."""
        mean, width = self.estimate(X)
        alpha, lift = self.bonus(self.alpha, 1)
        if self.arms is not None:
            return mean + lift * width**2, np.diag((alpha * width) ** 2)
        X, block = self.vectors(X), self.model[None]
        pivots = np.diag(np.linalg.cholesky(np.diag(block.penalty) + block.gram))
        alpha += lift * (np.sqrt(block.penalty) / pivots).max()
        return mean, alpha**2 * X @ block.covariance @ X.T

    def candidates(self, X, offered):
        """The arms that win if no score strays seven standard deviations from its mean."""
        mean, covariance = self.score_distribution(X)
        reach = 7 * np.sqrt(np.diag(covariance)) + NEAR_TIE
        return offered[(mean + reach)[offered] >= (mean - reach)[offered].max()]


class LinGreedy(Unstaged):
    def __init__(self, n_features, *, epsilon=0.1, **rest):
        super().__init__(n_features, **rest)
        self.epsilon = epsilon

    def probabilities(self, X, offered):
        chances = (1 - self.epsilon) * self.greedy_probabilities(X, offered)
        chances[offered] += self.epsilon / len(offered)
        return chances


class SquareCB(Unstaged):
    def __init__(self, n_features, *, gamma=None, gamma_scale=None, **rest):
        super().__init__(n_features, **rest)
        self.gamma, self.gamma_scale = gamma, gamma_scale

    def probabilities(self, X, offered):
        (mean, width), n_arms = self.estimate(X), len(offered)
        gap, growth = mean[offered].max() - mean, math.sqrt(n_arms * self.total_weight)
        if self.gamma is not None:
            gamma = self.gamma
        elif self.gamma_scale is not None:
            gamma = self.gamma_scale * growth
        else:
            unit, lift = self.bonus(None, 1)
            gap = np.maximum(0, gap - lift * width**2)
            with np.errstate(divide="ignore"):
                gamma = 5 * np.minimum(growth, 2 * n_arms / width**2) / unit
        best = near_best(mean, offered)
        others = np.setdiff1d(offered, best)
        chances = np.zeros(len(mean))
        chances[others] = 1 / (n_arms + (gamma * gap)[others])
        chances[best] = (1 - chances.sum()) / len(best)
        return chances


class Staged(Reference):
    """One model for each of the `thresholds`."""

    @property
    def stage_counts(self):
        return [sum(block.count for block in model.values()) for model in self.models]

    def store_in_first_wide_stage(self, x, reward, arm=None):
        x = self.vectors(x)
        for model, threshold in zip(self.models, self.thresholds, strict=True):
            if model[arm].width(x) > threshold * NARROW_SLACK:
                model[arm] = model[arm].plus_row(x, reward)
                return


class SupLinUCB(Staged):
    def __init__(
        self,
        n_features,
        *,
        horizon,
        noise,
        theta_norm=1.0,
        delta=0.05,
        stage_ratio=2.0,
        ridge=None,
        alpha=None,
        **layout,
    ):
        ridge = (noise / theta_norm) ** 2 if ridge is None else ridge
        super().__init__(n_features, 0, ridge=ridge, **layout)
        dimension = len(self.empty.penalty) * len(self.arms or [None])
        n_stages = max(1, math.ceil(math.log(horizon / dimension) / (2 * math.log(stage_ratio))))
        self.models = [{} for _ in range(n_stages)]
        self.reset()
        self.floor = math.sqrt(dimension / horizon)
        self.thresholds = [max(stage_ratio**-s, self.floor) for s in range(1, n_stages)]
        self.thresholds.append(self.floor)
        self.stage_ratio, self.given_alpha, self.noise = stage_ratio, alpha, noise
        self.events_per_arm = 2 * n_stages * horizon / delta
        self.bias = math.sqrt(ridge) * theta_norm

    def alpha(self, n_arms):
        if self.given_alpha is not None:
            return self.given_alpha
        return self.noise * math.sqrt(2 * math.log(n_arms * self.events_per_arm)) + self.bias

    update = Staged.store_in_first_wide_stage

    def walk(self, X, survivors):
        """Each stage visited, as (survivors, mean, width, threshold, step); the arms to play."""
        alpha, visited, previous_ucb = self.alpha(len(survivors)), [], None
        for s, (model, threshold) in enumerate(zip(self.models, self.thresholds, strict=True), 1):
            mean, width = self.evaluate(model, X)
            ucb = mean + alpha * width
            seen = (survivors, mean[survivors], width[survivors], threshold)
            if width[survivors].max() <= self.floor * NARROW_SLACK:
                return [*visited, (*seen, "exploit")], near_best(ucb, survivors)
            wide = survivors[width[survivors] > threshold * NARROW_SLACK]
            if len(wide):
                ranking = width if s == 1 else previous_ucb
                return [*visited, (*seen, "explore")], near_best(ranking, wide)
            visited.append((*seen, "eliminate"))
            cut = ucb[survivors].max() - 2 * alpha * self.stage_ratio**-s
            survivors, previous_ucb = survivors[ucb[survivors] >= cut], ucb
        raise AssertionError("the last threshold is the floor, so the last stage always decides")

    def candidates(self, X, offered):
        return self.walk(X, offered)[1]

    def probabilities(self, X, offered):
        best = self.candidates(X, offered)
        return np.bincount(best, minlength=len(self.on_offer(X, None))) / len(best)
