"""Estimate a fixed policy's mean reward from another policy's log."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from banditcore.inputs import check_integer
from banditcore.lab._sums import ROUNDING, Sums
from banditcore.lab._support import Floats, Mask, check_rows
from banditcore.lab._targets import Opinion, consult, reward_table, slots_of
from banditcore.lab.log import Log
from banditcore.lab.results import Interval


class Value(NamedTuple):
    """An estimate of the mean reward per row of a log.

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


class _Sample(NamedTuple):
    """The slots of a log that an estimate is about, by row. An empty one has a reward of 0."""

    shown: Mask
    rewards: Floats
    propensities: Floats
    contested: Mask


class _Terms(NamedTuple):
    """An estimate, as the mean over rows of ``baseline + weights * errors``."""

    baseline: Floats
    weights: Floats
    errors: Floats

    @classmethod
    def of_slots(cls, baseline: Floats, weights: Floats, errors: Floats, shown: Mask) -> _Terms:
        """A slate counts as one row, with its slots' mean weight and the sum of their terms."""
        weight, error = weights.sum(axis=1) / shown.sum(axis=1), (errors * shown).sum(axis=1)
        np.divide((weights * errors).sum(axis=1), weight, out=error, where=weight > 0)
        return cls((baseline * shown).sum(axis=1), weight, error)

    def by_row(self) -> Floats:
        return self.baseline + self.weights * self.errors

    def sums(self, sample: _Sample) -> Sums:
        sums, chances = Sums(), sample.propensities[sample.contested]
        extremes = np.array([sample.rewards.min(axis=0).sum(), sample.rewards.max(axis=0).sum()])
        sums.add(self.by_row(), self.weights, self.errors, extremes, chances)
        return sums

    def less(self, other: _Terms) -> _Terms:
        weights, errors = self.weights - other.weights, (self.errors + other.errors) / 2
        return _Terms(self.by_row() - other.by_row() - weights * errors, weights, errors)


def ips(target: Any, log: Log, *, slot: int | None = None, level: float = 0.95) -> Value:
    """Inverse propensity scoring: unbiased, and noisy if the rewards are far from zero.

    A slate is valued slot by slot, which takes an arm's reward to depend on its slot but not on
    the other arms shown. The value is that of all the slots in a row of the log.

    Parameters
    ----------
    target : policy, arm or (n, K) array
        A policy that has not learnt from `log`; one of ``log.arms``, to play it in every row; or
        the chances of playing each of ``log.arms`` in each row. For slates, those are a list of
        arms and an (n, slots, K) array. The logging policy must have had some chance of playing
        whatever the target plays.
    log : Log
    slot : int, optional
        Value only this slot, counted from 0, over the rows that have it.
    level : float
        The confidence level of the interval.
    """
    sample, (terms,) = _estimate(ips, [target], log, slot)
    return _value(terms, sample, level)


def snips(target: Any, log: Log, *, slot: int | None = None, level: float = 0.95) -> Value:
    """Self-normalised IPS: a bias of order 1/n buys an estimate that moves with the rewards.

    The arguments are those of `ips`.
    """
    sample, (terms,) = _estimate(snips, [target], log, slot)
    return _value(terms, sample, level)


def doubly_robust(
    target: Any, log: Log, *, predictions: Any = None, slot: int | None = None, level: float = 0.95
) -> Value:
    """A reward model's answer, corrected by IPS on its errors. The other arguments are `ips`'s.

    Parameters
    ----------
    predictions : (n, K) or (n, slots, K) array, optional
        The predicted reward of each of ``log.arms`` in each row, from a model that did not learn
        from that row. By default, a ridge regression on the rows before it.
    """
    sample, (terms,) = _estimate(doubly_robust, [target], log, slot, predictions)
    return _value(terms, sample, level)


def difference(
    first: Any,
    second: Any,
    log: Log,
    *,
    estimator: Callable[..., Value] = doubly_robust,
    predictions: Any = None,
    slot: int | None = None,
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
    slot : int, optional
    level : float
    """
    if estimator not in (ips, snips, doubly_robust):
        raise TypeError(
            f"estimator must be lab.doubly_robust, lab.ips or lab.snips, not {estimator!r}"
        )
    if predictions is not None and estimator is not doubly_robust:
        raise ValueError("only doubly_robust takes predictions")
    sample, (one, other) = _estimate(estimator, [first, second], log, slot, predictions)
    slacks = (terms.sums(sample).slack(level) for terms in (one, other))
    return Interval(*one.less(other).sums(sample).differences(level, *slacks)[:, 0].tolist())


def normalised_value(weights: Floats, log: Log, level: float) -> Value:
    """The mean of the rewards under importance weights, with the delta method's interval."""
    sample = _whole(log)
    return _value(_normalised_terms(weights[:, None], sample), sample, level)


def check_explored(log: Log, agrees: Mask) -> None:
    """Refuse a deterministic policy's log, unless the target `agrees` wherever that was certain."""
    # Such a policy logs 1, or 1/k for a tie. One that estimates its chances, as Thompson sampling
    # does, can round up to 1, but it also logs values just below.
    chances = log.propensities.reshape(len(log), -1)
    check_rows(
        ((chances > 0.5) & (chances < 1)).any(axis=0)
        | (chances < 1)
        | agrees.reshape(chances.shape),
        "in row {row} the logging policy was certain of its arm, so the others had a propensity "
        "of zero, and the policy under evaluation may play them. Log with a policy that gives "
        "every arm a chance, as any does with explore=0.05",
    )


def _whole(log: Log) -> _Sample:
    shown = log.played.reshape(len(log), -1) >= 0
    rewards, propensities = log.rewards.reshape(shown.shape), log.propensities.reshape(shown.shape)
    return _Sample(shown, rewards, propensities, shown & log.contested[:, None])


def _estimate(
    estimator: object, targets: Sequence[Any], log: Log, slot: int | None, predictions: Any = None
) -> tuple[_Sample, list[_Terms]]:
    sample = _whole(log)
    wanted = sample.shown
    if slot is not None:
        wanted = wanted & (slots_of(log) == check_integer(slot, "slot", 0))
        if not wanted.any():
            raise ValueError(f"no row of the log has slot {slot}: slots are counted from 0")
    model = reward_table(predictions, log) if estimator is doubly_robust else None
    opinions = consult(targets, log, model)
    for opinion in opinions:
        check_explored(log, ~wanted | (opinion.chances > 1 - ROUNDING))
    if slot is not None:
        sample = _Sample._make(part[wanted, None] for part in sample)
        opinions = [Opinion._make(part[wanted, None] for part in each) for each in opinions]
    return sample, [_terms(opinion, sample, estimator is snips) for opinion in opinions]


def _terms(opinion: Opinion, sample: _Sample, normalised: bool) -> _Terms:
    weights = opinion.chances / sample.propensities
    # Each slot is normalised on its own, so each needs a match.
    matched = (
        (weights.any(axis=0) | ~sample.shown.any(axis=0)).all() if normalised else weights.any()
    )
    if not matched:
        raise ValueError("the target would have made none of the log's choices: log more rows")
    if normalised:
        return _normalised_terms(weights, sample)
    errors = sample.rewards - opinion.predicted
    return _Terms.of_slots(opinion.expected, weights, errors, sample.shown)


def _normalised_terms(weights: Floats, sample: _Sample) -> _Terms:
    total = np.where(weights.any(axis=0), weights.sum(axis=0), 1)
    means = (weights * sample.rewards).sum(axis=0) / total
    errors = (sample.rewards - means) * sample.shown.sum(axis=0) / total
    return _Terms.of_slots(means, weights, errors, sample.shown)


def _value(terms: _Terms, sample: _Sample, level: float) -> Value:
    sums = terms.sums(sample)
    mean, low, high = sums.values(level)[:, 0].tolist()
    return Value(mean, low, high, sums.effective_sample_sizes().item())
