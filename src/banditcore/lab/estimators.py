"""Estimate a fixed policy's mean reward from another policy's log."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from banditcore import LinUCB
from banditcore.inputs import chunks
from banditcore.lab._sums import ROUNDING, Sums
from banditcore.lab._support import Floats, Mask, check_rows, dense_rows
from banditcore.lab.log import Log
from banditcore.lab.results import Interval

# The reward model is brought up to date each time the rows that it has seen grow by this factor.
_REFIT_GROWTH = 1.1


class Value(NamedTuple):
    """An estimate of the mean reward per round.

    Attributes
    ----------
    mean, low, high : float
        The estimate and its confidence interval, cut to the range of the logged rewards. The
        ends are NaN if those are all equal.
    effective_sample_size : float
        ``sum(w)**2 / sum(w**2)`` over the importance weights: about how many rows of the
        policy's own the log is worth.
    """

    mean: float
    low: float
    high: float
    effective_sample_size: float


class _Terms(NamedTuple):
    """An estimate, as the mean of ``baseline + weights * errors``."""

    baseline: float | Floats
    weights: Floats
    errors: Floats

    def by_row(self) -> Floats:
        return self.baseline + self.weights * self.errors

    def sums(self, log: Log) -> Sums:
        sums, chances = Sums(), log.propensities[log.contested]
        sums.add(self.by_row(), self.weights, self.errors, log.rewards, chances)
        return sums

    def less(self, other: "_Terms") -> "_Terms":
        weights, errors = self.weights - other.weights, (self.errors + other.errors) / 2
        return _Terms(self.by_row() - other.by_row() - weights * errors, weights, errors)


def ips(target: Any, log: Log, *, level: float = 0.95) -> Value:
    """Inverse propensity scoring: unbiased, and noisy if the rewards are far from zero.

    Parameters
    ----------
    target : policy, arm or (n, K) array
        A policy that has not learnt from `log`; one of ``log.arms``, to play it in every row; or
        the chances of playing each of ``log.arms`` in each row. The logging policy must have had
        some chance of playing whatever the target plays.
    log : Log
    level : float
        The confidence level of the interval.
    """
    return _value(_ips_terms(_chances(target, log), log), log, level)


def snips(target: Any, log: Log, *, level: float = 0.95) -> Value:
    """Self-normalised IPS: a bias of order 1/n buys an estimate that moves with the rewards.

    The arguments are those of `ips`.
    """
    return normalised_value(_weights(_chances(target, log), log), log, level)


def doubly_robust(target: Any, log: Log, *, predictions: Any = None, level: float = 0.95) -> Value:
    """A reward model's answer, corrected by IPS on its errors. The other arguments are `ips`'s.

    Parameters
    ----------
    predictions : (n, K) array, optional
        The predicted reward of each of ``log.arms`` in each row, from a model that did not learn
        from that row. By default, a ridge regression on the rows before it.
    """
    chances = _chances(target, log)
    return _value(_robust_terms(chances, log, _predictions(predictions, log)), log, level)


def difference(
    first: Any,
    second: Any,
    log: Log,
    *,
    estimator: Callable[..., Value] = doubly_robust,
    predictions: Any = None,
    level: float = 0.95,
) -> Interval:
    """The mean reward of `first` less that of `second`, paired by row.

    Rows where the two agree add no noise, so this can separate policies whose own intervals
    overlap. The ends are NaN if the logged rewards are all equal.

    Parameters
    ----------
    first, second : policy, arm or (n, K) array
        As the `target` of `ips`. Neither may have been picked by its results on `log`.
    log : Log
    estimator : `doubly_robust`, `ips` or `snips`
    predictions : (n, K) array, optional
        As for `doubly_robust`, and only for it.
    level : float
    """
    if estimator not in (ips, snips, doubly_robust):
        raise TypeError(
            f"estimator must be lab.doubly_robust, lab.ips or lab.snips, not {estimator!r}"
        )
    if predictions is not None and estimator is not doubly_robust:
        raise ValueError("only doubly_robust takes predictions")
    targets = _chances(first, log), _chances(second, log)
    if estimator is doubly_robust:
        predicted = _predictions(predictions, log)
        one, other = (_robust_terms(chances, log, predicted) for chances in targets)
    elif estimator is snips:
        one, other = (_normalised_terms(_weights(chances, log), log) for chances in targets)
    else:
        one, other = (_ips_terms(chances, log) for chances in targets)

    slacks = (terms.sums(log).slack(level) for terms in (one, other))
    return Interval(*one.less(other).sums(log).differences(level, *slacks)[:, 0].tolist())


def normalised_value(weights: Floats, log: Log, level: float) -> Value:
    """The mean of the rewards under importance weights, with the delta method's interval."""
    return _value(_normalised_terms(weights, log), log, level)


def _ips_terms(chances: Floats, log: Log) -> _Terms:
    return _Terms(0.0, _weights(chances, log), log.rewards)


def _normalised_terms(weights: Floats, log: Log) -> _Terms:
    mean = float(np.average(log.rewards, weights=weights))
    return _Terms(mean, weights, (log.rewards - mean) / weights.mean())


def _robust_terms(chances: Floats, log: Log, predicted: Floats) -> _Terms:
    baseline = np.einsum("ij,ij->i", chances, predicted)
    return _Terms(baseline, _weights(chances, log), log.rewards - log.at_choices(predicted))


def _value(terms: _Terms, log: Log, level: float) -> Value:
    sums = terms.sums(log)
    mean, low, high = sums.values(level)[:, 0].tolist()
    return Value(mean, low, high, sums.effective_sample_sizes().item())


def _chances(target: Any, log: Log) -> Floats:
    if callable(target):
        raise TypeError(f"target must be a built policy, an arm or probabilities, not {target!r}")
    if isinstance(target, str | Integral) and not isinstance(target, bool):
        if target not in log.arms:
            raise ValueError(f"the log has no arm {target!r}: its arms are {log.arms!r:.200}")
        target = np.tile([arm == target for arm in log.arms], (len(log), 1))
    elif hasattr(target, "probabilities"):
        target = log.probabilities(target)
    chances = log.by_arm("target", target)
    valid = (chances >= 0).all(axis=1) & np.isclose(chances.sum(axis=1), 1, rtol=0, atol=ROUNDING)
    check_rows(valid, "the target's probabilities in row {row} are negative or do not sum to 1")
    if log.available is not None:
        check_rows(log.available | (chances == 0), "the target plays a masked arm in row {row}")
    check_explored(log, log.at_choices(chances) > 1 - ROUNDING)
    return chances


def check_explored(log: Log, agrees: Mask) -> None:
    """Refuse a deterministic policy's log, unless the target `agrees` wherever that was certain."""
    # Such a policy logs 1, or 1/k for a tie. One that estimates its chances, as Thompson sampling
    # does, can round up to 1, but it also logs values just below.
    if not ((log.propensities > 0.5) & (log.propensities < 1)).any():
        check_rows(
            (log.propensities < 1) | agrees,
            "in row {row} the logging policy was certain of its arm, so the others had a "
            "propensity of zero, and the policy under evaluation may play them. Log with a policy "
            "that gives every arm a chance, such as LinGreedy or SquareCB",
        )


def _weights(chances: Floats, log: Log) -> Floats:
    weights: Floats = log.at_choices(chances) / log.propensities
    if not weights.any():
        raise ValueError("the target would have made none of the log's choices: log more rows")
    return weights


def _predictions(given: Any, log: Log) -> Floats:
    return _predict(log) if given is None else log.by_arm("predictions", given)


def _predict(log: Log) -> Floats:
    # Only earlier rows are used. Cross-fitting would use later ones too, and in the log of a
    # policy that learns, later choices depend on the reward that is being predicted.
    arms = None if log.shared else len(log.arms)
    model = LinUCB(log.contexts.shape[-1], arms=arms, fit_intercept=True)
    centre = log.rewards.mean()
    contexts = log.features(model)
    longest = chunks(len(log), math.prod(contexts.shape[1:]))[0].stop
    predicted = np.empty((len(log), len(log.arms)))
    start = 0
    while start < len(log):
        block = slice(start, min(int(start * _REFIT_GROWTH) + 1, start + longest))
        rows, played = dense_rows(contexts, block), log.played[block]
        predicted[block] = centre + model.means(rows)
        if log.shared:
            model.update_many(rows[np.arange(len(rows)), played], log.rewards[block] - centre)
        else:
            model.update_many(rows, log.rewards[block] - centre, played)
        start = block.stop
    return predicted.clip(log.rewards.min(), log.rewards.max())
