"""Doubly robust values of each arm, the personalised policy and the logging policy."""

import numpy as np

from banditcore.inputs import chunks
from banditcore.lab._evaluation.leaks import agrees_too_often
from banditcore.lab._evaluation.model import Model
from banditcore.lab._evaluation.rows import Rows
from banditcore.lab._sums import Sums
from banditcore.lab._support import Floats
from banditcore.lab.estimators import Value
from banditcore.lab.results import Interval

_WEIGHTS_KEPT = 300_000


class Judge:
    """Sums over rows that the model had not learnt when it was asked about them.

    The targets are the arms, the logging policy and the personalised policy, in that order.

    Attributes
    ----------
    choices : ndarray
        How often the personalised policy chose each arm.
    """

    def __init__(self, n_arms: int) -> None:
        self.choices = np.zeros(n_arms, np.int64)
        self._values, self._gains = Sums(), Sums()
        self._first_weights: list[Floats] = []

    def add(self, rows: Rows, model: Model) -> None:
        for chunk in chunks(len(rows), 2 * len(self.choices)) if len(rows) else ():
            self._add(rows[chunk], model)

    def _add(self, rows: Rows, model: Model) -> None:
        n_arms, each = len(self.choices), np.arange(len(rows))
        means = model.means(rows.fields)
        chosen = means.argmax(axis=1)
        baselines, weights = np.zeros((2, n_arms + 2, len(rows)))  # by target, for fast sums
        baselines[:n_arms] = model.clip(means.T)
        baselines[-2:] = baselines[[rows.played, chosen], each]
        weights[rows.played, each] = 1 / rows.propensities
        weights[-2], weights[-1] = 1, weights[chosen, each]
        errors = rows.rewards - baselines[-2]
        terms = baselines + weights * errors

        shared = errors, rows.rewards, rows.propensities
        self._values.add(terms.T, weights.T, *shared)
        self._gains.add((terms[-1] - terms[:-1]).T, (weights[-1] - weights[:-1]).T, *shared)
        if (room := _WEIGHTS_KEPT - self.choices.sum()) > 0:
            self._first_weights.append(weights[-1, :room].copy())
        self.choices += np.bincount(chosen, minlength=n_arms)

    def foresaw_the_arms(self) -> bool:
        return agrees_too_often(np.concatenate(self._first_weights))

    def values(self, level: float) -> list[Value]:
        table = np.vstack([self._values.values(level), self._values.effective_sample_sizes()])
        return [Value(*column) for column in table.T.tolist()]

    def untried(self, level: float) -> list[bool]:
        """For each arm, whether its interval was widened for choices that the log lacks."""
        return [bool(ends.any()) for ends in self._values.slack(level).T[:-2]]

    def gain_over_best_arm(self, level: float) -> Interval:
        """The least of the gains over the single arms.

        It is above a bound only if every one of them is, so the lowest lower end holds with no
        correction. It is below a bound if any is, so the upper ends share the chance of a miss.
        """
        means, lows, _ = self._differences(level)[:, :-1]
        highs = self._differences(1 - (1 - level) / len(self.choices))[2, :-1]
        return Interval(float(means.min()), float(lows.min()), float(highs.min()))

    def gain_over_logging(self, level: float) -> Interval:
        return Interval(*self._differences(level)[:, -1].tolist())

    def _differences(self, level: float) -> Floats:
        slack = self._values.slack(level)
        return self._gains.differences(level, slack[:, -1:], slack[:, :-1])
