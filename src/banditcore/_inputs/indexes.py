"""Row labels: putting series in the order of the frame that they go with."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._inputs.frames import from_xarray, is_dict, is_pandas, unwrap


def _is_labelled_row(row: Any) -> bool:
    return is_pandas(row) and row.ndim == 1 and row.name is not None


def index_of(data: Any) -> Any:
    """The pandas index of a frame, a series, a dict of series or a list of a frame's rows."""
    data = unwrap(data) if isinstance(data, tuple) else from_xarray(data)  # named tuples to dicts
    if is_pandas(data):
        return data.index
    if is_dict(data):
        return next((part.index for part in data.values() if is_pandas(part)), None)
    if isinstance(data, list | tuple) and data and all(map(_is_labelled_row, data)):
        return sys.modules["pandas"].Index([row.name for row in data])
    return None


def _is_default(index: Any) -> bool:
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))


def _mismatch(name: str, other: str, reason: str) -> ValueError:
    return ValueError(
        f"the index of {name} does not match that of {other}: {reason}; "
        "an array would be read by position"
    )


def _row_order(index: Any, wanted: Any, name: str, other: str) -> NDArray[np.intp] | None:
    """Where each wanted label is in an index of the same length, or None to go by position."""
    if index.equals(wanted):
        return None
    absent = wanted[~wanted.to_flat_index().isin(index.to_flat_index())]
    if len(absent):
        if _is_default(index):  # as from Series(array), which has no labels of its own
            return None
        raise _mismatch(name, other, f"it lacks {absent[:5].tolist()!r:.200}")
    if not (index.is_unique and wanted.is_unique):
        raise _mismatch(name, other, "with a repeated label, the order cannot be restored")
    return np.asarray(index.to_flat_index().get_indexer(wanted.to_flat_index()))


def in_order_of(wanted: Any, column: Any, name: str, other: str = "X") -> Any:
    """A wrong length is left for the caller, who knows the shape that it needs."""
    if wanted is None or not is_pandas(column) or len(column) != len(wanted):
        return column
    order = _row_order(column.index, wanted, name, other)
    return column if order is None else column.iloc[order]


def _check_same_order(columns: Mapping[str, Any]) -> None:
    """For series beside unlabelled rows, where nothing says which of two orders is the rows'."""
    indexes = [(name, column.index) for name, column in columns.items() if is_pandas(column)]
    indexes.sort(key=lambda item: _is_default(item[1]))
    for name, index in indexes[1:]:
        other, wanted = indexes[0]
        if len(index) == len(wanted) and _row_order(index, wanted, name, other) is not None:
            raise _mismatch(name, other, "the order differs, and the other rows have no labels")


def align_columns(columns: Mapping[Any, Any], name: str, wanted: Any = None) -> Mapping[Any, Any]:
    """A dict of columns, with its series in the order of `wanted` or else of its own index."""
    series = {f"{name}, column {key!r},": part for key, part in columns.items() if is_pandas(part)}
    if not series:
        return columns
    if len({tuple(part.columns) for part in series.values() if part.ndim == 2}) > 1:
        raise ValueError(f"{name} holds frames whose columns differ, or are in different orders")
    if wanted is None and len(series) < len(columns):
        _check_same_order(series)
    wanted, other = (index_of(columns), "the other columns") if wanted is None else (wanted, "X")
    return {
        key: in_order_of(wanted, part, f"{name}, column {key!r},", other)
        for key, part in columns.items()
    }


def align_rows(X: Any, /, **columns: Any) -> tuple[Any, ...]:
    """Return the columns, with pandas series and frames in the order of the index of `X`.

    Raises
    ------
    ValueError
        If labels cannot be matched. A default index that cannot be matched goes by position.
    """
    wanted = index_of(X)
    columns = {name: from_xarray(column) for name, column in columns.items()}
    if wanted is None:
        _check_same_order(columns)
    return tuple(in_order_of(wanted, column, name) for name, column in columns.items())
