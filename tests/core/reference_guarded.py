"""GuardedLinUCB in plain NumPy: the stages that guard the guide."""

import math

import numpy as np
from reference import NARROW_SLACK, Block, near_best
from reference_guide import Guide

FORCE_CHANCE, CHALLENGE_MARGIN = 1 / 16, 2


def log_det(model):
    return sum(map(Block.log_det, model.values()))


class GuardedLinUCB(Guide):
    def __init__(
        self,
        n_features,
        *,
        arms=None,
        noise=None,
        theta_norm=None,
        alpha=None,
        patience=100.0,
        delta=0.05,
        stage_ratio=3.0,
        ridge=None,
        half_life=None,
        **intercept,
    ):
        self.thresholds = [stage_ratio**-s for s in range(1, 99) if stage_ratio**-s >= 1e-6]
        self.noise, self.theta_norm, self.patience, self.delta = noise, theta_norm, patience, delta
        self.alpha, n_stages = alpha, len(self.thresholds)
        super().__init__(
            n_features, n_stages, ridge=ridge, half_life=half_life, arms=arms, **intercept
        )

    def store_in_stages(self, z, target, arm, weight):
        for s, (model, threshold) in enumerate(zip(self.models, self.thresholds, strict=True)):
            if model[arm].width(z) > threshold * NARROW_SLACK:
                model[arm] = model[arm].plus_row(z, target, min(weight, 1))
                return
            self.spent[s] += min(weight, 1)

    def write_off(self, label):
        seen = 1 + log_det(self.models[0])
        self.spent = self.spent * (1 - self.models[0][label].log_det() / seen)

    def remove_arm(self, label):
        self.write_off(label)
        super().remove_arm(label)

    def copy_arm(self, source, target):
        if source != target:
            self.write_off(target)
        super().copy_arm(source, target)

    def scores(self, X):
        mean, width = self.estimate(X)
        return self.own_scores(mean, width) if self.alpha is None else mean + self.alpha * width

    def beta(self, s):
        noise = (self.range.length / 2 or 1) if self.noise is None else self.noise
        square = sum(arm.block.theta @ arm.block.theta for arm in self.trained.values())
        if self.theta_norm:
            square = self.theta_norm**2 + len(self.models[0]) * self.prior.mean[-1] ** 2
        confidence = log_det(self.models[s - 1]) + 2 * math.log(s * (s + 1) / self.delta)
        return noise * math.sqrt(confidence) + math.sqrt(self.empty.penalty.max() * square)

    def has_credit(self, s):
        seen = 1 + log_det(self.models[0])
        return self.spent[s - 1] <= self.patience * 2 * s * seen / self.thresholds[s - 1] ** 2

    def paths(self, X, survivors):
        """For each arm that the guide may draw: the stages visited, and each arm's chance."""
        scores, visited = self.scores(X) - self.level.value, []
        noise = math.sqrt(self.variance / self.row_weight)
        margin = CHALLENGE_MARGIN * max(noise, self.spread, abs(self.prior.mean[-1]) / 2)
        for s, (model, threshold) in enumerate(zip(self.models, self.thresholds, strict=True), 1):
            mean, width = self.evaluate(model, X)
            seen = (survivors, mean[survivors] + self.level.value, width[survivors], threshold)
            wide = survivors[width[survivors] > threshold * NARROW_SLACK]
            if len(wide) or len(survivors) == 1:
                break
            visited.append((*seen, "eliminate"))
            beta = self.beta(s)
            ucb = mean + beta * width
            survivors = survivors[ucb[survivors] >= ucb[survivors].max() - 2 * beta * threshold]

        mean, width = self.evaluate(self.models[max(0, s - 2)], X)
        lower, upper = mean - margin * width, mean + margin * width
        for guided in near_best(scores, survivors):
            if len(survivors) == 1 or not len(wide) or guided in wide:
                step, arms = "guide", [guided]
            elif len(challengers := wide[lower[wide] > upper[guided]]):
                step, arms = "challenge", near_best(scores, challengers)
            elif self.has_credit(s):
                step, arms = "spend", [guided]
            else:
                step, arms = "force", near_best(scores, wide)
            chances, share = np.zeros(len(scores)), FORCE_CHANCE if step == "force" else 1
            chances[arms] = share / len(arms)
            chances[guided] += 1 - share
            yield [*visited, (*seen, step)], chances

    def walk(self, X, offered):
        return next(self.paths(X, offered))

    def probabilities(self, X, offered):
        return np.mean([chances for _, chances in self.paths(X, offered)], axis=0)

    def candidates(self, X, offered):
        return np.flatnonzero(self.probabilities(X, offered))
