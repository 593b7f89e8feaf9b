"""The arms on offer in each row of a log, in memory that grows only with their number."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from banditcore.lab._support import Integers, Mask

# Work on all the arms at once is the faster if at least one in so many is on offer.
_DENSE = 16


class Offers:
    """Row i has the positions `arms[starts[i] : starts[i] + sizes[i]]`, ascending."""

    def __init__(self, arms: NDArray[np.integer], sizes: Integers, n_rows: int) -> None:
        """A single size stands for every row."""
        self.arms = arms
        self.sizes = np.broadcast_to(sizes, n_rows)
        self._all_alike = len(sizes) == 1
        self._mean_size = float(sizes.mean())
        self.starts = np.broadcast_to(np.cumsum(sizes) - sizes, n_rows)

    @classmethod
    def of_lists(cls, lists: Sequence[NDArray[np.integer]], n_rows: int) -> Self:
        return cls(np.concatenate(lists), np.array([len(each) for each in lists]), n_rows)

    @classmethod
    def of_labels(cls, lists: Sequence[Any], position: Mapping[Any, int], n_rows: int) -> Self:
        try:
            places = [np.unique(np.array([position[a] for a in each], np.int32)) for each in lists]
        except KeyError as error:
            raise KeyError(f"available names {error}, which is not one of the arms") from None
        return cls.of_lists(places, n_rows)

    @classmethod
    def of_masks(cls, masks: Mask) -> Self:
        distinct = masks if masks.strides[0] else masks[:1]
        arms = np.broadcast_to(np.arange(masks.shape[1], dtype=np.int32), distinct.shape)
        return cls(arms[distinct], distinct.sum(axis=1), len(masks))

    def __getitem__(self, row: int) -> NDArray[np.integer]:
        start = self.starts[row]
        return self.arms[start : start + self.sizes[row]]

    def are_few(self, n_arms: int) -> bool:
        return _DENSE * self._mean_size < n_arms

    def table(self, rows: slice | Integers) -> Integers:
        """The offer of each of these rows, padded with -1."""
        sizes = self.sizes[rows, None]
        if self._all_alike:
            return np.broadcast_to(self.arms.astype(np.int64), (len(sizes), len(self.arms)))
        columns = np.arange(sizes.max(initial=0))
        found = self.arms.take(self.starts[rows, None] + columns, mode="clip")
        return np.asarray(np.where(columns < sizes, found, -1))

    def columns_of(self, played: Integers) -> Integers:
        """Where each row's played arms are in its offer, or -1. All are bisected at once."""
        at, left = self.starts[:, None] + np.zeros_like(played), self.sizes[:, None]
        while left.max() > 1:
            half = left // 2
            at, left = at + half * (self.arms.take(at + half, mode="clip") <= played), left - half
        found = (left > 0) & (self.arms.take(at, mode="clip") == played)
        return np.asarray(np.where(found, at - self.starts[:, None], -1))


def as_masks(table: Integers, n_arms: int) -> Mask:
    masks = np.zeros((len(table), n_arms + 1), np.bool_)  # the last is for padding
    np.put_along_axis(masks, table, True, axis=1)
    return np.ascontiguousarray(masks[:, :-1])
