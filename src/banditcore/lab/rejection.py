"""Replay a log to a policy that learns as it goes (Li, Chu, Langford and Wang, 2011)."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from banditcore import Policy
from banditcore.inputs import Features, check_integer, check_real
from banditcore.lab._support import Floats, Integers, progress_bar
from banditcore.lab.estimators import Value, check_explored, normalised_value
from banditcore.lab.log import Log
from banditcore.lab.protocols import Learner
from banditcore.lab.results import mean_interval

# Thinning stops short of leaving a run fewer rounds than this.
_FEWEST_ROUNDS = 30
_PROGRESS_STEP = 2**16  # rows


class Replay(NamedTuple):
    """The outcome of `replay`.

    Attributes
    ----------
    mean : float
        The mean reward over the rounds that the policy played, from the log's first row on.
    low, high : float
        A confidence interval for the mean reward that a live run of as many rounds can expect,
        over both the luck of the log and that of the learning. It also holds `mean`.
    effective_sample_size : int
        The number of those rounds.
    rows : ndarray
        Their rows in the log. ``log.rewards[rows]`` is the learning curve.
    policy : Learner
        A copy of the policy that has learnt from them.
    run_means : ndarray
        `mean`, and then that of each other run that played a round. If the log does not drift,
        their average is the better estimate.
    """

    mean: float
    low: float
    high: float
    effective_sample_size: int
    rows: Integers
    policy: Learner
    run_means: Floats


def replay(
    policy: Learner,
    log: Log,
    *,
    runs: int = 30,
    seed: int | None = 0,
    level: float = 0.95,
    progress: bool = True,
) -> Replay:
    """Run a copy of `policy` over the log, keeping the rows where it makes the logged choice.

    The kept rows are distributed as a live run of that length would be. If the propensities
    differ, rows are first thinned at random to the smallest of them, so about
    ``len(log) * min(propensities)`` are kept.

    Parameters
    ----------
    policy : Learner
        A built policy. It is left unchanged.
    log : Log
    runs : int
        What a learner earns depends on its first rows, and one run cannot show by how much. So
        this many start from evenly spaced rows, and wrap round. More give a narrower interval.
    seed : int, optional
        Seeds the thinning.
    level : float
        The confidence level of the interval.
    progress : bool
        Show a bar if standard error is a terminal and the runs last over a second.
    """
    if isinstance(policy, type) or not hasattr(policy, "select"):
        raise TypeError(f"policy must be a built policy, such as LinUCB(8), not {policy!r}")
    if log.n_slots > 1:
        raise ValueError("replay takes one arm a round, but the log has slates: use an estimator")
    runs = check_integer(runs, "runs")
    check_real(level, "level", 0, 1, closed=False)
    check_explored(log, ~log.contested)

    rate, rng = _acceptance_rate(log), np.random.default_rng(seed)
    values: list[Value] = []
    with progress_bar(runs * len(log), progress) as bar:
        for run in range(runs):
            order = np.roll(np.arange(len(log)), -(run * len(log) // runs))
            candidates = order[rng.random(len(log)) * log.propensities[order] < rate]
            bar.update(len(log) - len(candidates))
            learner = copy.deepcopy(policy)
            kept = _play(learner, log, candidates, bar.update)
            if run == 0:
                if not len(kept):
                    raise ValueError("the policy made none of the log's choices: log more rows")
                rows, trained = kept, learner
            if len(kept):
                weights = np.bincount(kept, minlength=len(log)) / rate
                values.append(normalised_value(weights, log, level))
    means = np.array([value.mean for value in values])
    return Replay(values[0].mean, *_interval(values, log, level), len(rows), rows, trained, means)


def _acceptance_rate(log: Log) -> float:
    """The chance that a row is kept, whatever the policy plays.

    Thompson sampling logs a few tiny propensities, which would leave nothing. Choices rarer than
    the rate are kept too seldom, and the interval allows for the rounds that are then missing.
    """
    enough = min(_FEWEST_ROUNDS / len(log), float(np.median(log.propensities)))
    return max(float(log.propensities.min()), enough)


def _play(policy: Learner, log: Log, rows: Integers, advance: Callable[[int], object]) -> Integers:
    """Teach `policy` those of `rows` in which it makes the logged choice, and return them."""
    select, update, arms = policy.select, policy.update, log.arms
    names = getattr(log.features(policy), "columns", ()) if isinstance(policy, Policy) else ()
    offers = log.offers(policy, rows)
    kept: list[int] = []
    for start in range(0, len(rows), _PROGRESS_STEP):
        step = rows[start : start + _PROGRESS_STEP]
        for row, played, offer in zip(
            step.tolist(), log.played[step].tolist(), offers, strict=False
        ):
            if select(*offer) != arms[played]:
                continue
            x = offer[0][played] if log.shared else offer[0]
            if names and not kept:  # one row is enough to give it the columns' names
                x = Features(x, names)
            if log.shared:
                update(x, log.rewards[row])
            else:
                update(x, log.rewards[row], arms[played])
            kept.append(row)
        advance(len(step))
    return np.array(kept, np.int64)


def _interval(values: list[Value], log: Log, level: float) -> tuple[float, float]:
    """Join the noise of the log, which all runs share, to the spread between the runs."""
    means, lows, highs, _ = np.transpose(values)
    centre = means.mean()
    # A learner may lock on to one arm too seldom for any run to show it. So each end allows for
    # one more run, which plays only the worst arm or only the best.
    weights = np.bincount(log.played, 1 / log.propensities)
    sums = np.bincount(log.played, log.rewards / log.propensities)
    arm_means = sums[weights > 0] / weights[weights > 0]
    below = centre - mean_interval(np.append(means, min(centre, arm_means.min())), level).low
    above = mean_interval(np.append(means, max(centre, arm_means.max())), level).high - centre
    low = centre - np.hypot(below, centre - lows.mean())
    high = centre + np.hypot(above, highs.mean() - centre)
    # If the log drifts, only the first run meets it in the right order.
    ends = np.minimum(low, lows[0]), np.maximum(high, highs[0])
    low, high = np.clip(ends, log.rewards.min(), log.rewards.max()).tolist()
    return low, high
