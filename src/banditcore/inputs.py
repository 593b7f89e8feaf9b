"""Read data exactly as the policies do, for code that stands in front of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore import _checks
from banditcore._checks import MAX_ARMS
from banditcore._checks import real as check_real
from banditcore._checks import whole as check_integer
from banditcore._core import MAX_MAGNITUDE, read_plain_dict
from banditcore._inputs import batches, columns, faults, labels, masks, numbers, records
from banditcore._inputs.columns import MAX_FEATURES, Names
from banditcore._inputs.indexes import align_rows
from banditcore._inputs.labels import Label
from banditcore._inputs.numbers import Floats, is_missing
from banditcore._inputs.sparse import SparseRows, chunks, is_sparse

__all__ = [
    "MAX_ARMS",
    "MAX_FEATURES",
    "Features",
    "SparseRows",
    "align_rows",
    "check_integer",
    "check_real",
    "chunks",
    "holds_rounds",
    "is_missing",
    "is_sparse",
    "read_arms",
    "read_by_arm",
    "read_candidates",
    "read_column",
    "read_features",
    "read_lists",
    "read_masks",
    "read_numbers",
    "read_plain_dict",
    "read_records",
    "read_sparse",
]


@dataclass(frozen=True)
class Features:
    """Float64 features with their column names, if any. Policies read it as they would a frame."""

    values: Floats
    columns: Names = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Features:
        return Features(self.values[rows], self.columns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.values, dtype, copy=copy)


def read_features(X: Any, names: Sequence[str | int] | None = None, name: str = "X") -> Features:
    """Check features of any form and shape, and put named columns in the order of `names`.

    Here and below, `name` is what error messages call the data.
    """
    wanted = columns.as_names(names) if names is not None and len(names) else None
    values, found = columns.read_features(X, wanted, name)
    if values.size and not -MAX_MAGNITUDE <= values.min() <= values.max() <= MAX_MAGNITUDE:
        index = tuple(np.argwhere(~(np.abs(values) <= MAX_MAGNITUDE))[0].tolist())
        raise faults.bad_number(numbers.place(name, index), values[index], MAX_MAGNITUDE)
    return Features(np.asarray(values, order="C"), found or ())


def read_sparse(X: Any, name: str = "X") -> SparseRows:
    """Check sparse features as `read_features` would, without making them dense."""
    columns.check_width(X, name)
    rows = SparseRows(X)
    entries = rows.matrix.tocoo()
    values = numbers.as_floats(entries.data, name)
    for entry in np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE))[:1]:
        index = entries.row[entry], *np.unravel_index(entries.col[entry], rows.shape[1:])
        raise faults.bad_number(numbers.place(name, index), values[entry], MAX_MAGNITUDE)
    return rows


def read_column(values: Any, name: str, n_rows: int) -> list[Any]:
    """The items of a column with a value for each row, such as the arms played, as they are."""
    return labels.as_list(batches.as_column(values, name, n_rows)[:n_rows])


def read_numbers(values: Any, name: str) -> Floats:
    """Convert to C-contiguous float64, with NaN for whatever is missing."""
    return np.asarray(numbers.as_floats(values, name), order="C")


def read_arms(arms: Any) -> tuple[Label, ...]:
    """The labels that a policy built with these `arms` would have."""
    return tuple(_checks.arms(arms, dim=1))


def read_by_arm(table: Any, arms: Sequence[Label], name: str) -> Floats:
    """Read numbers with a column for each arm, and put labelled columns in the order of `arms`."""
    values, names = columns.read_table(table, name)
    return masks.in_order_of_arms(values, names, tuple(arms), name)


def read_masks(
    available: Any, arms: Sequence[Label], n_rounds: int, X: Any = None
) -> NDArray[np.bool_]:
    """Read `available` as `select_many` does, into a read-only mask of shape (rounds, arms).

    `X` is the rounds as the user gave them, whose index the masks are matched to.
    """
    position = {arm: i for i, arm in enumerate(arms)}

    def position_of(arm: Any) -> int:
        if (label := labels.as_existing_label(arm, "available")) not in position:
            raise faults.unknown_arm("available", label)
        return position[label]

    shared = len(batches.shape_of(X)) == 3
    labelled_rows = shared and any(index is not None for index in masks.arm_indexes(X))
    names = None if labelled_rows else tuple(arms)
    offers = masks.read_offers(available, n_rounds, X)
    mask = masks.as_mask(offers, n_rounds, len(arms), names, position_of, X)
    return np.broadcast_to(mask, (n_rounds, len(arms)))


def read_candidates(
    available: Any, n_rounds: int, X: Any = None, n_rows: int | None = None
) -> list[Any] | None:
    """Read `available` into the labels of each round, or into one list of them for all.

    None if it needs `read_masks`. `n_rows` is the size of a round in the shared layout.
    """
    lists = masks.as_lists(masks.read_offers(available, n_rounds, X), n_rounds, n_rows, X)
    return None if lists is None else [labels.as_plain(each, "available") for each in lists]


def read_lists(values: Any) -> list[list[Any]] | None:
    """The rows of a table, or of a column of lists, as they are. None for a single column."""
    return labels.as_rows(values)


def holds_rounds(X: Any) -> bool:
    """Whether raw records come as a list of rounds, for the shared layout."""
    return records.is_batch_of_rounds(X)


def read_records(X: Any, name: str = "X") -> list[dict[Any, Any]]:
    """Return a table, or a list of records in any form, as dicts. The values stay as they are."""
    return records.Batch(X, name).as_dicts()
