"""Importance-weighted estimates and their intervals, from sums that grow a batch at a time."""

import numpy as np
from scipy.special import stdtrit

from banditcore.inputs import check_real
from banditcore.lab._support import Floats

# How sure we must be that weights fall short, before an interval is widened for it.
_SHORTFALL_LEVEL = 0.998
# A chance is too small for a log that would show it fewer times than this.
_FEW_TRIES = 10
ROUNDING = 1e-5  # what a probability may be off by, as after float32


class _Moments:
    """Of each column of the rows added."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Floats = np.zeros(1)
        self.squares: Floats = np.zeros(1)  # about the mean

    def add(self, rows: Floats) -> None:
        mean, before = rows.mean(axis=0), self.count
        self.count += len(rows)
        shift, share, centred = mean - self.mean, len(rows) / self.count, rows - mean
        own = np.einsum("i...,i...->...", centred, centred)
        self.squares = self.squares + own + shift**2 * before * share
        self.mean = self.mean + shift * share

    def bound(self, side: int, level: float, extra_row: Floats | None = None) -> Floats:
        """The lower (-1) or upper (1) end of Student's interval."""
        check_real(level, "level", 0, 1, closed=False)
        n, mean, squares = self.count, self.mean, self.squares
        if extra_row is not None:
            shift = extra_row - mean
            n, mean, squares = n + 1, mean + shift / (n + 1), squares + shift**2 * n / (n + 1)
        error = np.sqrt(squares / max(n - 1, 1) / n)
        return np.asarray(mean + side * stdtrit(n - 1, (1 + level) / 2) * error)


class Sums:
    """For one or more estimates, each the mean of terms ``baseline + weights * errors``."""

    def __init__(self) -> None:
        self._terms, self._weights = _Moments(), _Moments()
        self._baseline = self._least_weight = self._most_weight = np.zeros(1)
        self._error_powers = np.zeros((2, 2))  # below and above zero: the sum, and that of squares
        self._least_chance, self._least_reward, self._most_reward = 1.0, np.inf, -np.inf

    def add(
        self, terms: Floats, weights: Floats, errors: Floats, rewards: Floats, chances: Floats
    ) -> None:
        """Count some rows.

        `terms` and `weights` may have a column for each estimate, and the weights of a difference
        have either sign. `chances` are the propensities of the rows that had a choice of arms.
        """
        self._terms.add(terms)
        self._weights.add(weights)
        self._baseline = self._baseline + terms.sum(axis=0) - errors @ weights
        self._least_weight = np.minimum(self._least_weight, weights.min(axis=0))
        self._most_weight = np.maximum(self._most_weight, weights.max(axis=0))
        sides = errors.clip(max=0), errors.clip(min=0)
        self._error_powers += [(side.sum(), side @ side) for side in sides]
        self._least_chance = np.minimum(chances, 1 - chances).min(initial=self._least_chance)
        self._least_reward = rewards.min(initial=self._least_reward)
        self._most_reward = rewards.max(initial=self._most_reward)

    def effective_sample_sizes(self) -> Floats:
        n, mean = self._weights.count, self._weights.mean
        squares = self._weights.squares + n * mean**2
        return np.asarray((n * mean) ** 2 / np.where(squares > 0, squares, 1))

    def values(self, level: float) -> Floats:
        """The means, low ends and high ends, in three rows."""
        return self._intervals(level, self.slack(level), self._least_reward, self._most_reward)

    def differences(self, level: float, first: Floats, second: Floats) -> Floats:
        """The same for terms that are differences, given the `slack` of the two sides."""
        spread = self._most_reward - self._least_reward
        # Targets that never part on the logged arm, nor in their baselines, are the same target.
        apart = (self._terms.squares > 0) | (self._terms.mean != 0)
        return self._intervals(level, apart * (first - second[::-1]), -spread, spread)

    def slack(self, level: float) -> Floats:
        """How far down and up each mean could move, since untried choices could have any reward."""
        baseline = self._baseline / self._terms.count
        room = (self._least_reward - baseline).clip(max=0), (self._most_reward - baseline).clip(0)
        return np.multiply(room, self._untried_share(level), dtype=np.float64)

    def _untried_share(self, level: float) -> Floats:
        """The share of the target's choices that the logging policy all but never made.

        Importance weights have a mean of 1, less that share. If the log shows chances too small for
        its length, this is as much as the weights leave room for. Otherwise it is what they prove.
        """
        weights = self._weights
        if weights.count * self._least_chance < _FEW_TRIES:
            return np.clip(1 - weights.bound(-1, level), 0, 1)
        plausible = weights.bound(1, _SHORTFALL_LEVEL, self._most_weight)
        return np.where(plausible < 1 - ROUNDING, 1 - weights.mean, 0)

    def _intervals(self, level: float, slack: Floats, least: float, most: float) -> Floats:
        # With rare rewards or a few heavy weights, a log that missed the large terms looks precise.
        # So each end allows for one more row, of the largest weight and a typical error on its
        # side. For a policy that got no click in n rows this gives the familiar bound of 3/n.
        # Errors are weighted by their size, so that many tiny ones do not hide a few clicks.
        typical = [squares / total if total else 0.0 for total, squares in self._error_powers]
        extremes = [w * error for w in (self._least_weight, self._most_weight) for error in typical]
        mean, baseline = self._terms.mean, self._baseline / self._terms.count
        low = self._terms.bound(-1, level, baseline + np.min(extremes, axis=0)) + slack[0]
        high = self._terms.bound(1, level, baseline + np.max(extremes, axis=0)) + slack[1]
        if least == most:
            return np.array([mean, mean * np.nan, mean * np.nan])
        return np.array([mean, low.clip(least).clip(max=mean), high.clip(max=most).clip(mean)])
