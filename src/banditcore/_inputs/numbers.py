"""Numbers of any kind as float64. NumPy converts; this refuses what it would convert wrongly."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._inputs.frames import columns_of, is_pandas, is_scalar, unwrap
from banditcore._inputs.sparse import is_sparse

Floats = NDArray[np.float64]

_REAL_KINDS = "biuf"
_REAL_TYPES = (Real, Decimal, np.bool_)
_OTHER_KINDS = {"c": "complex numbers", "M": "dates", "m": "durations", "V": "records"}


def _is_real(kind: type) -> bool:
    return issubclass(kind, _REAL_TYPES) and not issubclass(kind, np.timedelta64)


def is_missing(value: object) -> bool:
    """Whether it is None, NaN, NaT, `pandas.NA` or a masked entry."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    if isinstance(value, Decimal):
        return value.is_nan()
    return value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType")


def _real(value: Any, name: str) -> float:
    """Missing values become NaN, which the core refuses with its place."""
    if not _is_real(type(value)):
        value = unwrap(value)
    if is_missing(value):
        return math.nan
    if not _is_real(type(value)):
        what = "text" if isinstance(value, str | bytes) else f"of type {type(value).__name__}"
        raise TypeError(f"{name} must be a real number, but {value!r:.60} is {what}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def _from_objects(array: NDArray[Any], name: str, first_row: int) -> Floats:
    if all(_is_real(kind) and kind is not int for kind in set(map(type, array.flat))):
        return array.astype(np.float64)
    floats = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        try:
            floats[index] = _real(value, "")
        except (TypeError, ValueError) as error:
            raise type(error)(f"{place(name, index, first_row)}{error}") from None
    return floats


def place(name: str, index: tuple[int, ...], first_row: int = 0) -> str:
    if not index:
        return name
    axes = ("row",) if len(index) == 1 and name not in ("x", "X") else ("round", "row", "column")
    numbered = zip(axes[-len(index) :], (index[0] + first_row, *index[1:]), strict=False)
    return f"{name}, " + "".join(f"{axis} {number}, " for axis, number in numbered).rstrip()


def has_special_items(data: Sequence[Any]) -> bool:
    """Whether nested lists hold items, such as named rows, that np.asarray would flatten."""
    while kinds := set(map(type, data)):
        if not all(kind in (list, tuple, np.ndarray) or is_scalar(kind) for kind in kinds):
            return True
        if kinds == {np.ndarray}:
            return any(dtype.kind in "OV" for dtype in {array.dtype for array in data})
        if not kinds <= {list, tuple}:
            if kinds.isdisjoint((list, tuple)):
                break
            data = [item for item in data if type(item) in (list, tuple)]
        data = list(chain.from_iterable(data))
    return False


def stack(parts: Sequence[Any], name: str, first_row: int | None = 0) -> NDArray[Any]:
    """`first_row` is None if the parts are columns."""
    try:
        return np.asarray(parts)
    except ValueError:
        detail = "its columns differ in length"
        if first_row is not None:
            detail = _odd_row(parts, first_row)
        raise ValueError(f"{name} has no regular shape: {detail}") from None


def _odd_row(rows: Sequence[Any], first_row: int) -> str:
    lengths = [(len(row),) if isinstance(row, list | tuple) else np.shape(row)[:1] for row in rows]
    for number, (row, length) in enumerate(zip(rows, lengths, strict=True), first_row):
        if not length and is_missing(np.asarray(row).item()):
            return f"row {number} is missing"
        if length != lengths[0]:
            return f"rows {first_row} and {number} differ in length"
    return "its rows differ in length"


def stack_columns(columns: Iterable[tuple[Any, Any]], name: str, first_row: int) -> Floats:
    """Named columns, side by side along the last axis."""
    parts = [as_floats(part, f"{name}, column {key!r}", first_row) for key, part in columns]
    return np.moveaxis(stack(parts, name, None), 0, -1)


def _from_list(items: Sequence[Any], name: str, first_row: int) -> NDArray[Any]:
    if has_special_items(items):
        items = [as_floats(item, f"{name}, row {i}") for i, item in enumerate(items, first_row)]
    array = stack(items, name, first_row)
    # NumPy turns every number beside a string into a string, which would hide the culprit.
    return np.asarray(items, dtype=object) if array.dtype.kind in "SUc" else array


def _as_array(data: Any, name: str, first_row: int) -> NDArray[Any]:
    data = unwrap(data)
    if isinstance(data, list | tuple):
        return _from_list(data, name, first_row)
    if is_sparse(data):
        return np.asarray(data.toarray())
    if isinstance(data, np.ma.MaskedArray):
        real = data.dtype.kind in _REAL_KINDS
        return np.ma.filled(data.astype(np.float64 if real else object), np.nan)
    if is_pandas(data):
        dtypes = data.dtypes if data.ndim == 2 else [data.dtype]
        if all(dtype.kind in _REAL_KINDS for dtype in dtypes):
            return np.asarray(data.to_numpy(dtype=np.float64, na_value=np.nan))
    elif (columns := columns_of(data)) is not None:
        return stack_columns(columns, name, first_row)
    return np.asarray(data)


def as_floats(data: Any, name: str, first_row: int = 0) -> Floats:
    """`first_row` is where `data` starts in what the user passed."""
    array = _as_array(data, name, first_row)
    kind = array.dtype.kind
    if kind in _REAL_KINDS or array.size == 0:
        with np.errstate(over="ignore"):  # a long double becomes infinite, and is refused as such
            return array.astype(np.float64, copy=False)
    if kind in _OTHER_KINDS:
        index = np.unravel_index(np.argmax(array.imag != 0) if kind == "c" else 0, array.shape)
        where = place(name, tuple(map(int, index)), first_row)
        raise TypeError(f"{where} must be a real number, but {name} holds {_OTHER_KINDS[kind]}")
    return _from_objects(array.astype(object, copy=False), name, first_row)


def as_number(value: Any, name: str) -> float:
    if is_scalar(type(value)):
        return _real(value, name)
    array = as_floats(value, name)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(array.item())
