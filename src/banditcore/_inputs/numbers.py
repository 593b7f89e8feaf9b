"""Numbers of any kind as float64. NumPy converts; this refuses what it would convert wrongly."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        if not kinds <= {list, tuple}:
            break
        data = list(chain.from_iterable(data))
    return False


def is_scalar(kind: type) -> bool:
    return not hasattr(kind, "__len__") or issubclass(kind, str | bytes)


def stack(parts: Sequence[Any], name: str) -> NDArray[Any]:
    try:
        return np.asarray(parts)
    except ValueError:
        raise ValueError(f"{name} has no regular shape: its rows differ in length") from None


def _as_array(data: Any, name: str, first_row: int) -> NDArray[Any]:
    if hasattr(data, "toarray"):
        return np.asarray(data.toarray())
    if isinstance(data, np.ma.MaskedArray):
        real = data.dtype.kind in _REAL_KINDS
        return np.ma.filled(data.astype(np.float64 if real else object), np.nan)
    if hasattr(data, "iloc"):
        dtypes = data.dtypes if data.ndim == 2 else [data.dtype]
        if all(dtype.kind in _REAL_KINDS for dtype in dtypes):
            return np.asarray(data.to_numpy(dtype=np.float64, na_value=np.nan))
    elif hasattr(data, "collect_schema"):  # Polars would cast its dates to numbers
        for column, dtype in data.collect_schema().items():
            if dtype.is_temporal():
                raise TypeError(f"{name}, column {column!r}, must hold real numbers, not {dtype}")
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    if has_special_items(data):
        data = [as_floats(item, f"{name}, row {first_row + i}") for i, item in enumerate(data)]
    array = stack(data, name)
    # NumPy turns every number beside a string into a string, which would hide the culprit.
    return array if array.dtype.kind in _REAL_KINDS else np.asarray(data, dtype=object)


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
