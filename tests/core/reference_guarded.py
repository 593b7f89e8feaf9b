"""GuardedLinUCB in plain NumPy."""

import math

import numpy as np
from reference import NARROW_SLACK, Block, Reference, Staged, near_best


class Guide(Reference):
    """Ridge regression with an offset that all arms share, and the statistics of its errors."""

    def __init__(self, n_features, alpha, **layout):
        super().__init__(n_features, 2, **layout)
        self.fit_to_rewards, self.fit_to_ones = self.models
        self.given_alpha = alpha

    def reset(self):
        super().reset()
        self.t = 0
        self.offset = self.offset_precision = self.offset_moment = 0.0
        self.mean = self.variance = self.spread = self.directions = 0.0

    @property
    def scale(self):
        return max(math.sqrt(self.variance), self.spread)

    def coef(self, arm):
        return self.fit_to_rewards[arm].theta - self.offset * self.fit_to_ones[arm].theta

    def update(self, x, reward, arm):
        x, block = self.vectors(x), self.fit_to_rewards[arm]
        self.t = t = self.t + 1
        square, unfitted = block.width(x) ** 2, 1 - self.fit_to_ones[arm].theta @ x
        target = reward
        if t > 1:
            predicted = self.offset + self.coef(arm) @ x
            unit = math.sqrt(1 + square + unfitted**2 / self.offset_precision)
            surprise, step = (reward - predicted) / unit, reward - self.mean
            if t > 5 and (limit := 2 * math.sqrt(t) * self.scale) > 0:
                surprise, step = np.clip([surprise, step], -limit, limit)
                target = predicted + surprise * unit
            self.variance += 2 / t * (surprise**2 - self.variance)
            self.spread += 2 / t * (abs(step) - self.spread)
            self.directions += 2 / t * (t * square / (1 + square) - self.directions)
            self.mean += step / t
        self.offset_precision += unfitted**2 / (1 + square)
        self.offset_moment += (target - block.theta @ x) * unfitted / (1 + square)
        self.offset = self.offset_moment / self.offset_precision
        self.fit_to_rewards[arm] = block.plus_row(x, target)
        self.fit_to_ones[arm] = self.fit_to_ones[arm].plus_row(x, 1.0)

    def estimate(self, X):
        mean, width = self.evaluate(self.fit_to_rewards, X)
        return mean + self.offset * (1 - self.evaluate(self.fit_to_ones, X)[0]), width

    def scores(self, X):
        alpha = 1.0 if self.given_alpha is None else self.given_alpha
        if self.given_alpha is None and self.variance > 0:
            alpha = math.sqrt(2 * self.variance * math.log(self.t) / max(1, self.directions))
        mean, width = self.estimate(X)
        return mean + alpha * width + (2 * self.spread or 1) * width**2


def log_det(model):
    return sum(map(Block.log_det, model.values()))


class GuardedLinUCB(Staged):
    """Its own models are the stages, which always have a constant."""

    def __init__(
        self,
        n_features,
        *,
        noise=None,
        theta_norm=None,
        alpha=None,
        patience=24.0,
        delta=0.05,
        stage_ratio=2.0,
        ridge=1.0,
        **layout,
    ):
        self.guide = Guide(n_features, alpha, ridge=ridge, **layout)
        self.thresholds = [stage_ratio**-s for s in range(1, 99) if stage_ratio**-s >= 1e-6]
        self.noise, self.theta_norm, self.patience, self.delta = noise, theta_norm, patience, delta
        layout |= {"fit_intercept": True}
        super().__init__(n_features, len(self.thresholds), ridge=ridge, **layout)

    def reset(self):
        super().reset()
        self.guide.reset()
        self.origin = self.lowest = self.highest = 0.0
        self.spent = [0] * len(self.models)

    def add_arm(self, label):
        super().add_arm(label)
        self.guide.add_arm(label)

    def remove_arm(self, label):
        super().remove_arm(label)
        self.guide.remove_arm(label)

    def copy_arm(self, source, target):
        super().copy_arm(source, target)
        self.guide.copy_arm(source, target)

    def update(self, x, reward, arm=None):
        if self.guide.t == 0:
            self.origin = reward
        reward -= self.origin
        self.guide.update(x, reward, arm)
        self.lowest, self.highest = min(self.lowest, reward), max(self.highest, reward)
        for s, (model, threshold) in enumerate(zip(self.models, self.thresholds, strict=True)):
            if model[arm].width(self.vectors(x)) > threshold * NARROW_SLACK:
                break
            self.spent[s] += 1
        self.store_in_first_wide_stage(x, reward, arm)

    def estimate(self, X):
        mean, width = self.guide.estimate(X)
        return self.origin + mean, width

    def scores(self, X):
        return self.origin + self.guide.scores(X)

    def beta(self, s):
        guide, blocks = self.guide, self.arms or [None]
        noise = ((self.highest - self.lowest) / 2 or 1) if self.noise is None else self.noise
        coef_norm = self.theta_norm or np.linalg.norm([guide.coef(arm) for arm in blocks])
        norm = math.sqrt(coef_norm**2 + len(blocks) * guide.offset**2)
        confidence = log_det(self.models[s - 1]) + 2 * math.log(s * (s + 1) / self.delta)
        return noise * math.sqrt(confidence) + math.sqrt(self.empty.penalty.max()) * norm

    def is_due(self, s):
        spent, seen = self.spent[s - 1], 1 + log_det(self.guide.fit_to_rewards)
        credit = self.patience * 2 * s * seen / self.thresholds[s - 1] ** 2
        return spent > credit

    def paths(self, X, survivors):
        """For each arm that the guide may draw: the stages visited, and each arm's chance."""
        scores, visited, lower, upper = self.guide.scores(X), [], None, None
        margin = max(self.guide.scale, abs(self.guide.offset) / 2)
        for s, (model, threshold) in enumerate(zip(self.models, self.thresholds, strict=True), 1):
            mean, width = self.evaluate(model, X)
            seen = (survivors, mean[survivors] + self.origin, width[survivors], threshold)
            wide = survivors[width[survivors] > threshold * NARROW_SLACK]
            if len(wide) or len(survivors) == 1:
                break
            visited.append((*seen, "eliminate"))
            beta = self.beta(s)
            ucb = mean + beta * width
            survivors = survivors[ucb[survivors] >= ucb[survivors].max() - 2 * beta * threshold]
            lower, upper = mean - margin * width, mean + margin * width

        for guided in near_best(scores, survivors):
            if len(survivors) == 1 or not len(wide) or guided in wide:
                step, arms = "guide", [guided]
            elif s > 1 and len(challengers := wide[lower[wide] > upper[guided]]):
                step, arms = "challenge", near_best(scores, challengers)
            elif self.is_due(s):
                step, arms = "force", near_best(scores, wide)
            else:
                step, arms = "spend", [guided]
            chances, share = np.zeros(len(scores)), 1 / 16 if step == "force" else 1
            chances[arms] = share / len(arms)
            chances[guided] += 1 - share
            yield [*visited, (*seen, step)], chances

    def walk(self, X, offered):
        return next(self.paths(X, offered))

    def probabilities(self, X, offered):
        return np.mean([chances for _, chances in self.paths(X, offered)], axis=0)

    def candidates(self, X, offered):
        return np.flatnonzero(self.probabilities(X, offered))
