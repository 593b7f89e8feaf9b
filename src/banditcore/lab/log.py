"""Logged decisions, checked once and lined up with a policy's arms and columns."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from banditcore.inputs import (
    Features,
    SparseRows,
    align_rows,
    chunks,
    read_arms,
    read_by_arm,
    read_features,
    read_masks,
    read_numbers,
)
from banditcore.lab._support import (
    Floats,
    Integers,
    Mask,
    as_column,
    as_labels,
    check_finite,
    check_rows,
    dense_rows,
    read_contexts,
)

_PROPENSITY_HELP = (
    "Each row needs the chance, above 0 and at most 1, that the logging policy had of making its "
    "choice: log the probability that `decide` returns, or pass 1 / K if it chose uniformly "
    "among K arms"
)


class Log:
    """The decisions of a logging policy, in the order in which it made them.

    Parameters
    ----------
    contexts : array, data frame or sparse matrix
        (n, d) in the per-arm layout, or (n, K, d) in the shared layout. A frame's columns are
        matched to a policy's by name, and pandas series to its rows by their index.
    choices : (n,)
        The arm played: its label, or in the shared layout its index.
    rewards : (n,)
    propensities : float or (n,)
        The chance that the logging policy had of making each choice. Required.
    arms : int or list of labels, optional
        Per-arm layout only: the arms that the logging policy could play. Masks, probabilities
        and predictions follow this order. By default, the labels in `choices`, sorted.
    available : optional
        The arms on offer in each row, as for `select_many`. In the per-arm layout it needs `arms`.

    Attributes
    ----------
    contexts : ndarray or sparse matrix
        Sparse if it was given so.
    played : ndarray, (n,)
        The position in `arms` of each choice.
    contested : ndarray, (n,)
        Whether the row had more than one arm on offer.
    """

    def __init__(
        self,
        contexts: Any,
        choices: Any,
        rewards: Any,
        propensities: Any = None,
        *,
        arms: int | Iterable[str | int] | None = None,
        available: Any = None,
    ) -> None:
        choices, rewards, propensities = align_rows(
            contexts, choices=choices, rewards=rewards, propensities=propensities
        )
        labelled = (part for part in (contexts, choices, rewards) if hasattr(part, "iloc"))
        self._row_labels = next((part.index.to_series() for part in labelled), None)
        self._features = read_contexts(contexts, "contexts")
        shape = self._features.shape
        if len(shape) not in (2, 3) or 0 in shape:
            raise ValueError(
                f"contexts must have shape (rows, features) or (rows, arms, features), not {shape}"
            )
        self.contexts: Any = (
            self._features.values if isinstance(self._features, Features) else contexts
        )
        self.shared = len(shape) == 3
        rewards = check_finite("rewards", read_numbers(rewards, "rewards"))
        self.rewards: Floats = as_column("rewards", rewards, len(self))
        self.propensities = _checked_propensities(propensities, len(self))

        labels = as_labels("choices", choices, len(self))
        if self.shared and arms is not None:
            raise ValueError("arms is for the per-arm layout, but contexts has three dimensions")
        if not self.shared and arms is None and available is not None:
            raise ValueError("available needs arms, to say which arm each column stands for")
        if arms is None:
            arms = self.contexts.shape[1] if self.shared else set(map(_as_label, set(labels)))
        self.arms = read_arms(arms)
        position = {arm: i for i, arm in enumerate(self.arms)}
        self.played: Integers = np.array([position.get(label, -1) for label in labels])
        check_rows(self.played >= 0, "the choice in row {row} is not one of the arms")

        self.available: Mask | None = None
        if available is not None:
            self.available = read_masks(available, self.arms, len(self), contexts)
            check_rows(self.at_choices(self.available), "the choice in row {row} is not available")
        on_offer = len(self.arms) if self.available is None else self.available.sum(axis=1)
        self.contested: Mask = np.broadcast_to(on_offer > 1, len(self))

    def __len__(self) -> int:
        return len(self._features)

    def __repr__(self) -> str:
        return f"Log({len(self)} rows, {self.contexts.shape[-1]} features, {len(self.arms)} arms)"

    def probabilities(self, policy: Any) -> Floats:
        """The (n, K) chances that `policy`, as it is now, plays each of `arms` in each row."""
        columns = self._columns_of(policy)
        table = np.zeros((len(self), len(self.arms)))
        for row, offer in enumerate(self.offers(policy)):
            table[row, columns] = policy.probabilities(*offer)
        return table

    def features(self, policy: Any) -> Features | SparseRows:
        """The contexts, with their columns in the policy's order."""
        names = getattr(policy, "feature_names", None)
        if isinstance(self._features, SparseRows) or names in (None, self._features.columns):
            return self._features
        return read_features(self._features, names, "contexts")

    def offers(self, policy: Any, rows: Integers | None = None) -> Iterator[tuple[Any, ...]]:
        """The arguments of `select` for each of `rows`, which are by default all.

        Features and arms are in the policy's order.
        """
        columns, contexts = self._columns_of(policy), self.features(policy)
        numbers = np.arange(len(self)) if rows is None else rows

        def offers_in(chunk: slice) -> Iterator[tuple[Any, ...]]:
            dense = dense_rows(contexts, numbers[chunk])
            if self.available is None:
                return zip(dense)
            return zip(dense, self.available[numbers[chunk]].take(columns, axis=1), strict=True)

        row_size = math.prod(contexts.shape[1:])
        return chain.from_iterable(map(offers_in, chunks(len(numbers), row_size)))

    def at_choices(self, table: Any) -> Any:
        """From an (n, K) table, the entry of the arm played in each row."""
        return table[np.arange(len(self)), self.played]

    def by_arm(self, name: str, values: Any) -> Floats:
        """Read an (n, K) table, and put labelled columns in the order of `arms`."""
        # Not matched, since a new frame's default index may look like that of a shuffled log.
        if align_rows(self._row_labels, **{name: values})[0] is not values:
            raise ValueError(
                f"the index of {name} is in another order than the log's: reorder it with .loc, "
                "or pass an array, which is read by position"
            )
        table, shape = read_by_arm(values, self.arms, name), (len(self), len(self.arms))
        if table.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, rows by arms, not {table.shape}")
        return check_finite(name, table)

    def _columns_of(self, policy: Any) -> Integers:
        arms = getattr(policy, "arms", None if self.shared else self.arms)
        if (arms is None) != self.shared:
            raise ValueError(
                "the policy and the log have different layouts: a per-arm policy needs contexts "
                "of shape (rows, features), and a shared one (rows, arms, features)"
            )
        if arms is None:
            return np.arange(len(self.arms))
        position = {arm: i for i, arm in enumerate(self.arms)}
        if unknown := [arm for arm in arms if arm not in position]:
            raise ValueError(
                f"the log says nothing about the policy's arm {unknown[0]!r}: remove it from the "
                "policy or, if the logging policy could have played it, list it in Log(arms=...)"
            )
        return np.array([position[arm] for arm in arms], dtype=np.int64)


def _checked_propensities(propensities: Any, rows: int) -> Floats:
    if propensities is None:
        raise ValueError(f"the log has no propensities. {_PROPENSITY_HELP}")
    given = read_numbers(propensities, "propensities")
    column = as_column("propensities", np.full(rows, given) if given.ndim == 0 else given, rows)
    check_rows(~np.isnan(column), "the propensity of row {row} is missing. " + _PROPENSITY_HELP)
    check_rows(
        (column > 0) & (column <= 1),
        "the propensity of row {row} is zero or out of range. " + _PROPENSITY_HELP,
    )
    return column


def _as_label(choice: Any) -> Any:
    """A column of choices may hold its whole numbers as Booleans or floats."""
    whole = isinstance(choice, bool | np.bool_ | float | np.floating) and choice % 1 == 0
    return int(choice) if whole else choice
