"""Batches that can be sliced by rows, so that long ones are converted a chunk at a time."""

import math
import sys
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from banditcore._inputs.columns import MAX_FEATURES, check_width
from banditcore._inputs.frames import is_dict, is_pandas, is_scalar, unwrap
from banditcore._inputs.indexes import align_columns
from banditcore._inputs.numbers import as_floats
from banditcore._inputs.sparse import CHUNK_SIZE, SparseRows, is_sparse

_LONG_BATCH = 256


def _by_rows(data: Any) -> Any:
    """The same data, such that [a:b] gives rows by position."""
    if is_sparse(data):
        return SparseRows(data)
    if is_dict(data):
        return _NamedColumns(data)
    if is_pandas(data):
        return data.iloc
    return data if hasattr(data, "shape") or hasattr(data, "slice") else _as_sequence(data)


def _as_sequence(items: Any) -> list[Any] | tuple[Any, ...]:
    return items if isinstance(items, list | tuple) else list(items)


class _NamedColumns:
    """A dict of columns that is sliced by rows."""

    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._columns = {key: _by_rows(part) for key, part in align_columns(columns, "X").items()}

    def __getitem__(self, rows: slice) -> dict[Any, Any]:
        return {key: column[rows] for key, column in self._columns.items()}


def _length(data: Any) -> int:
    """0 if it cannot be sliced by rows."""
    if is_dict(data):
        lengths = {0 if is_dict(part) else _length(part) for part in data.values()}
        return lengths.pop() if len(lengths) == 1 else 0
    if is_sparse(data):
        return int(data.shape[0])
    sliceable = hasattr(data, "__getitem__") and not isinstance(data, memoryview)
    if not sliceable or is_scalar(type(data)) or hasattr(data, "_fields"):
        return 0
    return len(data) if getattr(data, "ndim", 1) else 0


def shape_of(data: Any) -> tuple[int, ...]:
    """The shape that data will have as numbers, judged by its first items."""
    data = unwrap(data)
    if is_dict(data):
        return (*shape_of(next(iter(data.values()), None)), len(data))
    if isinstance(data, list | tuple):
        return (len(data), *shape_of(next(iter(data), None)))
    if not hasattr(data, "shape"):
        return () if is_scalar(type(data)) else (len(data),)
    fields = getattr(getattr(data, "dtype", None), "names", None)
    return (*data.shape, len(fields)) if fields else tuple(data.shape)


def long_batch(data: Any, ndim: int) -> tuple[Any, int]:
    """A sliceable form and the length of a batch that is worth converting in chunks, or None."""
    count = _length(data)
    # Few items are cheap to convert at once, unless each is a round of many rows.
    if count <= (_LONG_BATCH if ndim == 2 else 1):
        return None, 0
    if is_sparse(data):
        check_width(data, "X")
        if data.ndim != ndim:
            return None, 0
    rows = _by_rows(data)
    shape = shape_of(rows[:1])
    if len(shape) != ndim or (count <= _LONG_BATCH and count * math.prod(shape) <= CHUNK_SIZE):
        return None, 0
    return rows, count


def refuse_large_sparse(data: Any, name: str) -> None:
    """For data about to be converted whole. Had it the right shape, it would come in chunks."""
    first = data[0] if type(data) is list and data else data
    if is_sparse(first) and math.prod(first.shape) > _LONG_BATCH * MAX_FEATURES:
        check_width(first, name)
        shape = first.shape if first is data else (len(data), *first.shape)
        raise ValueError(f"{name} has the shape {shape}, which is more rows than this call takes")


def _is_large_sparse(data: Any) -> bool:
    return is_sparse(data) and data.ndim in (2, 3) and math.prod(data.shape[-2:]) > CHUNK_SIZE


def large_sparse_rounds(data: Any) -> tuple[Any, tuple[int, ...]] | None:
    """If data is shared rounds that are too large to make dense, all their rows and their shape.

    The rows are a float64 CSR array of their own, with no entry twice.
    """
    if is_pandas(data) and data.ndim == 1:
        data = unwrap(data)
    listed = isinstance(data, list | tuple)
    parts = data if listed else [data]
    if not (parts and _is_large_sparse(parts[0])):
        return None
    check_width(parts[0], "X")
    shape = (len(parts), *parts[0].shape) if listed else data.shape
    if len(shape) > 3 or any(getattr(part, "shape", None) != parts[0].shape for part in parts):
        raise ValueError("X has no regular shape: its rounds must be matrices of one shape")
    sparse = sys.modules["scipy.sparse"]
    matrices = [
        sparse.csr_array(part.reshape((-1, shape[-1])) if is_sparse(part) else as_floats(part, "X"))
        for part in parts
    ]
    rows = sparse.vstack(matrices, format="csr")
    rows.check_format()  # C indexes by it
    rows.sum_duplicates()
    rows.data = np.ascontiguousarray(as_floats(rows.data, "X"))
    return rows, shape


def as_column(values: Any, name: str, count: int) -> Any:
    """One value for each of `count` rows, in a form that can be sliced."""
    single = is_scalar(type(values)) and not is_sparse(values)
    if single or is_dict(values) or isinstance(values, Set):
        raise TypeError(f"{name} must have a value for each row of X, not be {values!r:.60}")
    shape = tuple(values.shape) if hasattr(values, "shape") else (len(values),)
    if shape not in ((count,), (count, 1)):
        raise ValueError(f"{name} must have shape ({count},), one for each row of X, not {shape}")
    return list(values) if isinstance(values, tuple) else _by_rows(values)
