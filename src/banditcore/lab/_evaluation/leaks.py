"""Tests of whether the arms were given as the propensities say.

Among rows picked by anything known before the choice, an arm's importance weights average at most
1. The tests bet that they average more: the product of ``1 + stake * (weight - 1)`` is then an
e-value, which reaches ``e`` with a chance of at most ``1 / e``. Unlike a chi-squared test, that
holds for rare values, heavy weights and logging policies that learn. A mean of e-values is one too.
"""

import math
from typing import Any

import numpy as np
from scipy.special import logsumexp

from banditcore.lab._evaluation.groups import group
from banditcore.lab._evaluation.rows import SCHEMES, LogRows, Rows
from banditcore.lab._support import Floats, Integers

_STAKES = np.array([0.9, *2.0 ** -np.arange(1, 11)])
_RESOLUTIONS = 2, 8, 32  # groups of a field's values
_DROP_AT = 20  # times the number of fields: dropping a sound one costs only some of the gain
_REFUSE_AT = 10_000
_TOLERANCE = 1.1  # for propensities that were rounded or estimated


def check_propensities(log: LogRows, sample: Rows) -> None:
    """Refuse a log in which some arm was played more often than its propensities allow."""
    everyone, n_arms = np.arange(len(sample)), len(log.arms)
    bets = _Bets(sample, n_arms, 1 if log.propensity in SCHEMES else _TOLERANCE)
    by_arm = bets.within(everyone, np.zeros_like(everyone))[:, 0]
    if _mean(by_arm) < math.log(_REFUSE_AT):
        return
    if log.propensity == "uniform":
        counts = ", ".join(f"{a!r:.40} {n:,}" for a, n in zip(log.arms, log.counts, strict=True))
        raise ValueError(
            f"the arms' rows are too unequal for uniform chances ({counts:.400}): if they were "
            "given at random in unequal shares, pass --propensity shares"
        )
    raise ValueError(
        f"the arm {log.arms[by_arm.max(axis=0).argmax()]!r:.60} was played far more often than "
        f"the column {log.propensity!r} allows: that must hold the chance of the arm played, and "
        "no rows may have been dropped by their arm or reward"
    )


def leaking_fields(sample: Rows, n_arms: int) -> list[str]:
    """Those that predict the arm better than the propensities allow."""
    at_random = len(np.unique(sample.propensities)) <= n_arms
    bets = _Bets(sample, n_arms, 1 if at_random else _TOLERANCE, relative=True)

    def evidence(values: Any) -> float:
        groupings = (group(values, count) for count in _RESOLUTIONS)
        return _mean([_mean(bets.within(groups.rows, groups.codes)) for groups in groupings])

    names = sample.fields.column_names
    return [n for n in names if evidence(sample.fields[n]) > math.log(_DROP_AT * len(names))]


def agrees_too_often(weights: Floats) -> bool:
    """Whether a policy with these weights foresaw the logged arms, as fields can do together."""
    growth = [np.log1p(stake * (weights / _TOLERANCE - 1)).sum() for stake in _STAKES]
    return _mean(growth) > math.log(_REFUSE_AT)


class _Bets:
    def __init__(self, rows: Rows, n_arms: int, tolerance: float, relative: bool = False) -> None:
        weights = 1 / rows.propensities
        if relative:  # an arm that is a little too common everywhere is no field's fault
            weights /= np.maximum(np.bincount(rows.played, weights) / len(rows), 1)[rows.played]
        self._played, self._n_arms = rows.played, n_arms
        self._lost = np.log1p(-_STAKES)  # in a row where the arm was not played
        self._won = np.log1p(np.outer(_STAKES, weights / tolerance - 1)) - self._lost[:, None]

    def within(self, rows: Integers, codes: Integers) -> Floats:
        """The logarithms of the e-values, by stake, group and arm."""
        sizes = np.bincount(codes, minlength=1)
        cells, shape = codes * self._n_arms + self._played[rows], (len(sizes), self._n_arms)
        won: Floats = np.array(
            [np.bincount(cells, row[rows], math.prod(shape)) for row in self._won]
        )
        won = won.reshape((-1, *shape))
        won += np.outer(self._lost, sizes)[..., None]
        return won


def _mean(logarithms: Any) -> float:
    return float(logsumexp(logarithms) - math.log(np.size(logarithms)))
