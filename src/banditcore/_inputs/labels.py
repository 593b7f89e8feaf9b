"""Arm labels, which are plain strings or plain integers once they are read."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._inputs.frames import columns_of, has_containers, is_pandas, unwrap
from banditcore._inputs.numbers import is_missing

Label = str | int


def as_label(label: object, name: str) -> Label:
    if isinstance(label, str):
        return str.__str__(label)  # the value of an enum, not its name
    if isinstance(label, Integral) and not isinstance(label, bool | np.timedelta64):
        return int(label)
    raise TypeError(f"{name} must be a string or an integer, not {label!r:.60}")


def as_existing_label(label: object, name: str) -> Label:
    """Also takes whole floats, since a table of mixed columns turns integer labels into them."""
    label = unwrap(label)
    if isinstance(label, np.ndarray) and label.size == 1 and label is not np.ma.masked:
        label = label.item()
    if is_missing(label):
        raise ValueError(f"{name} is a missing value, where an arm's label is needed")
    if isinstance(label, float | np.floating):
        exact_below = 2.0 ** (np.finfo(type(label)).nmant + 1)
        if abs(float(label)) < exact_below and float(label).is_integer():
            return int(label)
    return as_label(label, name)


def as_labels(arms: Iterable[Any]) -> list[Label]:
    """The labels for a new policy, or of arms that are to be added or removed."""
    arms = unwrap(arms)
    # Iterating over a frame gives the names of its columns.
    if isinstance(arms, str | bytes) or not isinstance(arms, Iterable) or hasattr(arms, "columns"):
        raise TypeError(f"arms must be a number of arms or a list of labels, not {arms!r:.60}")
    labels = [as_label(unwrap(label), "each of arms") for label in arms]
    if isinstance(arms, set | frozenset):  # whose order differs from run to run
        labels.sort(key=lambda label: (isinstance(label, str), label))
    seen: set[Label] = set()
    for label in labels:
        if label in seen:
            raise ValueError(f"arms has the label {label!r} twice")
        seen.add(label)
    return labels


def as_list(column: Any) -> list[Any]:
    """The items of a column as they are: through NumPy, [0, "0"] would be two strings."""
    if columns := columns_of(column):
        column = columns[0][1]
    column = unwrap(column)
    if isinstance(column, list):
        return list(column)
    if is_pandas(column) and column.ndim == 1 and column.dtype.kind != "f":
        return list(column.to_list())
    array = np.asanyarray(column).reshape(-1)
    # As Python floats, narrow ones would no longer show how many of their digits can be trusted.
    return list(array) if array.dtype.kind in "fmM" else list(array.tolist())


def as_rows(table: Any) -> list[list[Any]] | None:
    """The items in each row of a table or a column of lists. None for a single column."""
    table = unwrap(table)
    if isinstance(table, list | tuple):
        if not has_containers(table):
            return None
        return [list(row) if isinstance(row, tuple) else as_list(row) for row in table]
    shape: tuple[int, ...] = getattr(table, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    columns = table.items() if is_pandas(table) else columns_of(table)
    parts = (column for _, column in columns) if columns else np.asanyarray(table).T
    return list(map(list, zip(*map(as_list, parts), strict=True)))


def as_plain(given: Any, name: str) -> Any:
    """An int64 vector as it is, and other labels as a list of strings and integers."""
    if isinstance(given, np.ndarray):
        return given
    return [x if type(x) in (str, int) else as_existing_label(x, name) for x in given]


def pad_with_none(ranks: NDArray[Any], filled: NDArray[np.bool_]) -> NDArray[Any]:
    """Rows of ranked arms, as long as the longest. No arm is None, whereas one may be -1."""
    used = filled.any(axis=0)
    ranks, filled = ranks[:, used], filled[:, used]
    return ranks if filled.all() else np.where(filled, ranks.astype(object), np.array(None))
