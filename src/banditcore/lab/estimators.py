"""Estimate a fixed policy's mean reward from another policy's log."""

import math
from typing import Any, NamedTuple

import numpy as np

from banditcore import LinUCB
from banditcore.inputs import chunks
from banditcore.lab._support import Floats, Mask, check_rows, dense_rows
from banditcore.lab.log import Log
from banditcore.lab.results import mean_interval

# The reward model is brought up to date each time the rows that it has seen grow by this factor.
_REFIT_GROWTH = 1.1
# How sure we must be that weights fall short, before an interval is widened for it.
_SHORTFALL_LEVEL = 0.998
# A chance is too small for a log that would show it fewer times than this.
_FEW_TRIES = 10
_ROUNDING = 1e-5  # what a probability may be off by, as after float32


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


def ips(target: Any, log: Log, *, level: float = 0.95) -> Value:
    """Inverse propensity scoring: unbiased, and noisy if the rewards are far from zero.

    Parameters
    ----------
    target : policy or (n, K) array
        A policy that has not learnt from `log`, or its chances of playing each of ``log.arms``
        in each row. The logging policy must have had some chance of playing whatever it plays.
    log : Log
    level : float
        The confidence level of the interval.
    """
    return _value(0.0, _weights(_chances(target, log), log), log.rewards, log, level)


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
    predicted = _predict(log) if predictions is None else log.by_arm("predictions", predictions)
    errors = log.rewards - log.at_choices(predicted)
    baseline = np.einsum("ij,ij->i", chances, predicted)
    return _value(baseline, _weights(chances, log), errors, log, level)


def normalised_value(weights: Floats, log: Log, level: float) -> Value:
    """The mean of the rewards under importance weights, with the delta method's interval."""
    mean = float(np.average(log.rewards, weights=weights))
    return _value(mean, weights, (log.rewards - mean) / weights.mean(), log, level)


def _value(
    baseline: float | Floats, weights: Floats, errors: Floats, log: Log, level: float
) -> Value:
    """The mean of ``baseline + weights * errors``."""
    terms = baseline + weights * errors
    # With rare rewards or a few heavy weights, a log that missed the large terms looks precise.
    # So each end allows for one more row, of the largest weight and a typical error on its side.
    # For a policy that got no click in n rows this gives the familiar bound of 3/n.
    typical = np.array(
        [_size_biased_mean(side) for side in (errors[errors < 0], errors[errors > 0])]
    )
    lowest, highest = np.mean(baseline) + weights.max() * typical
    low = mean_interval(np.append(terms, lowest), level).low
    high = mean_interval(np.append(terms, highest), level).high
    mean = float(terms.mean())
    # Where the log has not tried what the target does, the reward could be any.
    untried = _untried_share(weights, log, level)
    low += untried * min(float(log.rewards.min() - np.mean(baseline)), 0.0)
    high += untried * max(float(log.rewards.max() - np.mean(baseline)), 0.0)
    if np.ptp(log.rewards):
        low = min(mean, max(low, float(log.rewards.min())))
        high = max(mean, min(high, float(log.rewards.max())))
    else:
        low = high = np.nan
    return Value(mean, low, high, float(weights.sum() ** 2 / (weights @ weights)))


def _untried_share(weights: Floats, log: Log, level: float) -> float:
    """The share of the target's choices that the logging policy all but never made.

    Importance weights have a mean of 1, less that share. If the log shows chances too small for its
    length, this is as much as the weights leave room for. Otherwise it is what they prove.
    """
    chances = log.propensities[log.contested]
    if len(log) * np.minimum(chances, 1 - chances).min(initial=1) < _FEW_TRIES:
        return float(np.clip(1 - mean_interval(weights, level).low, 0, 1))
    plausible = mean_interval(np.append(weights, weights.max()), _SHORTFALL_LEVEL).high
    return 1 - float(weights.mean()) if plausible < 1 - _ROUNDING else 0.0


def _size_biased_mean(errors: Floats) -> float:
    """The mean weighted by size, so that many tiny errors do not hide a few clicks."""
    return float(errors @ errors / errors.sum()) if errors.size else 0.0


def _chances(target: Any, log: Log) -> Floats:
    if callable(target):
        raise TypeError(f"target must be a built policy or its probabilities, not {target!r}")
    if hasattr(target, "probabilities"):
        target = log.probabilities(target)
    chances = log.by_arm("target", target)
    valid = (chances >= 0).all(axis=1) & np.isclose(chances.sum(axis=1), 1, rtol=0, atol=_ROUNDING)
    check_rows(valid, "the target's probabilities in row {row} are negative or do not sum to 1")
    if log.available is not None:
        check_rows(log.available | (chances == 0), "the target plays a masked arm in row {row}")
    check_explored(log, log.at_choices(chances) > 1 - _ROUNDING)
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
