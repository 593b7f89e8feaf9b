"""A log's choices, rewards and propensities, as tables with a column for each slot."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from banditcore.inputs import is_missing, read_lists, read_numbers
from banditcore.lab._support import (
    Floats,
    Integers,
    Mask,
    as_column,
    as_labels,
    check_finite,
    check_rows,
)

_PROPENSITY_HELP = (
    "Each row needs the chance, above 0 and at most 1, that the logging policy had of making its "
    "choice: log the probability that `decide` returns, or pass 1 / K if it chose uniformly "
    "among K arms"
)


class Outcomes(NamedTuple):
    """A slot that was not shown has no label, a reward of 0 and a propensity of 1."""

    shown: Mask
    labels: list[Any]  # row by row
    rewards: Floats
    propensities: Floats


def read_outcomes(choices: Any, rewards: Any, propensities: Any, n_rows: int) -> Outcomes:
    slates = read_lists(choices)
    if slates is None:
        shown, labels = np.ones((n_rows, 1), np.bool_), as_labels("choices", choices, n_rows)
    else:
        shown, labels = _read_slates(slates, n_rows)
    earned = _by_slot("rewards", rewards, shown)
    check_rows(shown | (np.nan_to_num(earned) == 0), "row {row} has a reward for an empty slot")
    earned = check_finite("rewards", np.where(shown, earned, 0))

    if propensities is None:
        raise ValueError(f"the log has no propensities. {_PROPENSITY_HELP}")
    if not hasattr(propensities, "__len__") or getattr(propensities, "ndim", 1) == 0:
        propensities = np.where(shown, read_numbers(propensities, "propensities"), 1)
    chances = np.where(shown, _by_slot("propensities", propensities, shown), 1)
    check_rows(~np.isnan(chances), "the propensity of row {row} is missing. " + _PROPENSITY_HELP)
    check_rows(
        (chances > 0) & (chances <= 1),
        "the propensity of row {row} is zero or out of range. " + _PROPENSITY_HELP,
    )
    return Outcomes(shown, labels, earned, chances)


def read_slots(slots: Any, n_rows: int) -> Integers:
    column = as_column("slots", read_numbers(slots, "slots"), n_rows)
    whole = (column >= 0) & (column < 2**31) & (column == np.floor(column))
    check_rows(whole, "the slot of row {row} is not a whole number from 0")
    if column.min() > 0:
        raise ValueError("slots are counted from 0, but no row has that one")
    return column.astype(np.int64)


def _filled(lists: list[list[Any]], width: int) -> Mask:
    return np.arange(width) < np.array([len(each) for each in lists])[:, None]


def _read_slates(slates: list[list[Any]], n_rows: int) -> tuple[Mask, list[Any]]:
    if len(slates) != n_rows:
        raise ValueError(f"choices must have a slate for each of {n_rows} rows, not {len(slates)}")
    items = list(chain.from_iterable(slates))
    shown = _filled(slates, max(map(len, slates)))
    shown[shown.copy()] = [not is_missing(item) for item in items]
    check_rows(np.asarray(shown.any(axis=1)), "choices has no arm in row {row}")
    return shown, [item for item in items if not is_missing(item)]


def _by_slot(name: str, values: Any, shown: Mask) -> Floats:
    n_rows, width = shown.shape
    if width == 1:
        return as_column(name, read_numbers(values, name), n_rows)[:, None]
    lists = read_lists(values)
    if lists is None or len(lists) != n_rows or max(map(len, lists)) > width:
        raise ValueError(f"{name} must have a value for each slot of each slate: {shown.shape}")
    table = np.full(shown.shape, np.nan)
    table[_filled(lists, width)] = read_numbers(list(chain.from_iterable(lists)), name)
    return table
