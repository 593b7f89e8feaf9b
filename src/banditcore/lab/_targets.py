"""What targets and a reward model say of each logged slot, found a block of rows at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from banditcore import LinUCB
from banditcore.inputs import chunks
from banditcore.lab._contexts import take
from banditcore.lab._sums import ROUNDING
from banditcore.lab._support import Floats, Integers, Mask, check_rows
from banditcore.lab.log import Log

# The reward model is brought up to date each time the rows that it has seen grow by this factor.
_REFIT_GROWTH = 1.1
# Where it reads records, it gets as many columns as keep its arms' models to about so many numbers.
_MODEL_SIZE = 2**26


class Block(NamedTuple):
    rows: slice
    arms: Integers  # rows by those on offer, padded with -1
    slots: Integers  # rows by those logged
    shown: Mask  # the same
    whole: bool  # every arm is on offer in every row


# Gives rows by slots by arms, for each block in turn.
Table = Callable[[Block], Floats]


class Opinion(NamedTuple):
    """Each is rows by logged slots."""

    chances: Floats  # the target's, of the logged arm
    predicted: Floats  # the reward of the logged arm
    expected: Floats  # the predicted reward of the target's


def consult(targets: Sequence[Any], log: Log, rewards: Table | None) -> list[Opinion]:
    tables = [_target_table(target, log) for target in targets]
    opinions = [Opinion(*np.zeros((3, *log._columns.shape))) for _ in targets]
    for block in _blocks(log):
        predictions = None if rewards is None else rewards(block)
        played = log._columns[block.rows, :, None]
        for table, opinion in zip(tables, opinions, strict=True):
            chances = table(block) if block.whole else table(block) * (block.arms >= 0)[:, None]
            check_rows(
                ~block.shown | (_sums(chances) > 1 - 2 * ROUNDING),
                "the target plays a masked arm in row {row}, or has no arm on offer for a slot",
                block.rows.start,
            )
            opinion.chances[block.rows] = np.take_along_axis(chances, played, 2)[..., 0]
            if predictions is not None:
                opinion.predicted[block.rows] = np.take_along_axis(predictions, played, 2)[..., 0]
                opinion.expected[block.rows] = np.einsum("...k,...k", chances, predictions)
    shown = log._columns >= 0
    return [Opinion(*(part * shown for part in opinion)) for opinion in opinions]


def _sums(table: Floats) -> Floats:
    """Over the arms. `sum` is several times slower along a short axis."""
    return np.asarray(np.einsum("...k->...", table))


def slots_of(log: Log) -> Integers:
    shape = log._columns.shape
    return np.zeros(shape, np.int64) if log.slots is None else log.slots.reshape(shape)


def _blocks(log: Log) -> Iterator[Block]:
    table_size = int(log._offers.sizes.max()) * log.n_slots
    longest = chunks(len(log), max(log._contexts.row_size, table_size))[0].stop
    start, slots, whole = 0, slots_of(log), not log._restricted
    while start < len(log):
        rows = slice(start, min(int(start * _REFIT_GROWTH) + 1, start + longest))
        yield Block(rows, log._offers.table(rows), slots[rows], log._columns[rows] >= 0, whole)
        start = rows.stop


def _is_label(value: Any) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def _target_table(target: Any, log: Log) -> Table:
    if callable(target):
        raise TypeError(f"target must be a built policy, an arm or probabilities, not {target!r}")
    if _is_label(target):
        return _fixed_slate([target], log)
    if log.slots is not None and isinstance(target, list | tuple) and all(map(_is_label, target)):
        return _fixed_slate(target, log)
    if hasattr(target, "probabilities"):
        return _policy_table(target, log)
    chances = log.by_arm("target", target)
    if chances.ndim == 2 and log.n_slots > 1:
        raise ValueError("the log has slates, so target must be rows by slots by arms")
    total = _sums(chances).reshape(len(log), -1)
    adds_up = np.isclose(np.take_along_axis(total, slots_of(log), 1), 1, rtol=0, atol=ROUNDING)
    for valid in chances >= 0, adds_up | (log._columns < 0):
        check_rows(valid, "the target's probabilities in row {row} are negative or do not sum to 1")
    return _given_table(chances)


def _fixed_slate(slate: Sequence[Any], log: Log) -> Table:
    for arm in slate:
        if arm not in log.arms:
            raise ValueError(f"the log has no arm {arm!r}: its arms are {log.arms!r:.200}")
    if not len(set(slate)) == len(slate) == log.n_slots:
        raise ValueError(f"target must list an arm for each of the log's {log.n_slots} slots")
    places = np.array([log.arms.index(arm) for arm in slate])
    return lambda block: np.asarray(block.arms[:, None] == places[block.slots, None], np.float64)


def _policy_table(policy: Any, log: Log) -> Table:
    chances = log._chances(policy)
    return lambda block: np.take_along_axis(chances(block.rows), block.slots[..., None], 1)


def _given_table(values: Floats) -> Table:
    """Values of rows by arms serve for every slot."""

    def table(block: Block) -> Floats:
        part = values[block.rows]
        if values.ndim == 2 and block.whole:
            return np.broadcast_to(part[:, None], (*block.slots.shape, part.shape[1]))
        slots = block.slots if values.ndim == 3 else np.zeros_like(block.slots)
        rows = np.arange(len(part))[:, None, None]
        by_slot = part.reshape(len(part), -1, part.shape[-1])
        return by_slot[rows, slots[..., None], block.arms[:, None]]

    return table


def reward_table(predictions: Any, log: Log) -> Table:
    if predictions is None:
        return _RewardModel(log)
    return _given_table(log.by_arm("predictions", predictions))


class _RewardModel:
    """Each slot's mean reward, plus a ridge regression for what the arm and the context add.

    It uses only earlier rows. Cross-fitting would use later ones too, and in the log of a policy
    that learns, later choices depend on the reward that is being predicted.
    """

    def __init__(self, log: Log) -> None:
        numbers, arms = log._contexts.numbers, None if log.shared else len(log.arms)
        if numbers is None:
            most = min(max(math.isqrt(_MODEL_SIZE // (arms or 1)), 16), 512)
            self._model = LinUCB(arms=arms, fit_intercept=True, max_features=most)
        else:
            self._model = LinUCB(numbers.shape[-1], arms=arms, fit_intercept=True)
        self._log, self._contexts = log, log.features(self._model)
        self._played = log.played.reshape(len(log), -1)
        self._rewards = log.rewards.reshape(len(log), -1)
        slots, rewards = slots_of(log)[self._played >= 0], self._rewards[self._played >= 0]
        counts = np.bincount(slots, minlength=log.n_slots)
        self._centres = np.bincount(slots, rewards, log.n_slots) / counts.clip(1)
        self._range = rewards.min(), rewards.max()

    def __call__(self, block: Block) -> Floats:
        contexts, centres = take(self._contexts, block.rows), self._centres[block.slots]
        predicted = centres[..., None] + self._means(contexts, block.arms)[:, None]
        rows = block.shown.nonzero()[0]
        played = self._played[block.rows][block.shown]
        residuals = (self._rewards[block.rows] - centres)[block.shown]
        if not self._log.shared:
            self._model.update_many(contexts[rows], residuals, played)
        elif contexts.ndim == 3:
            self._model.update_many(contexts[rows, played], residuals)
        else:
            chosen = [contexts[row][arm] for row, arm in zip(rows, played, strict=True)]
            self._model.update_many(chosen, residuals)
        return np.asarray(predicted.clip(*self._range))

    def _means(self, contexts: Any, arms: Integers) -> Floats:
        raw_rounds = self._log.shared and contexts.ndim == 1
        if not (raw_rounds or self._log._offers.are_few(len(self._log.arms))):
            means: Floats = self._model.means(contexts)
            return np.take_along_axis(means, arms, 1) if self._log._restricted else means
        means = np.zeros(arms.shape)
        for row, (context, offer) in enumerate(zip(contexts, arms, strict=True)):
            means[row, offer >= 0] = self._model.means(context, offer[offer >= 0].astype(np.int64))
        return means
