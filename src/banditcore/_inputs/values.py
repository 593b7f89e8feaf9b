"""What a field's value is. The compiled reader handles plain numbers and strings by itself."""

import datetime as dt
import enum
import math
import uuid
from collections.abc import Collection, Set
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from banditcore._inputs.numbers import as_floats, is_missing
from banditcore._inputs.records import named_fields

# In the order of the codes in _core/table.pxd.
KINDS = ("number", "boolean", "category", "tags", "vector", "date", "time", "duration", "bare")

_EPOCH = dt.datetime(1970, 1, 1)
_WEEKDAYS, _MONTHS = 100, 200  # added to their numbers, to keep them apart from the hours

Reading = tuple[str | None, Any]


def read(value: Any, categorical: bool) -> Reading:
    """A kind and its content. The kind is "record" for nested fields, and None if missing."""
    value = _plain(value)
    if value is None:
        return None, None
    if isinstance(value, str | bytes | uuid.UUID):
        return "category", _text(value)
    if isinstance(value, Real | Decimal):
        if categorical:
            return "category", _text(value)
        return ("boolean" if isinstance(value, bool) else "number"), _float(value)
    if isinstance(value, dt.date | dt.time | dt.timedelta):
        return ("category", _text(value)) if categorical else _read_time(value)
    if (fields := named_fields(value)) is not None:
        return "record", zip(*fields, strict=True)
    if isinstance(value, Collection):
        return _read_collection(value, categorical)
    raise TypeError(f"holds a {type(value).__name__}, which is no kind that a field can have")


def _plain(value: Any) -> Any:
    """As one of Python's own types, and None if it is missing."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value, str | int) else value.name
    if isinstance(value, np.ndarray) and not value.ndim and value is not np.ma.masked:
        value = value[()]
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, np.generic) and not isinstance(value, np.void):
        value = value.item()
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    return None if is_missing(value) or (isinstance(value, float) and math.isnan(value)) else value


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        raise ValueError("is too large for a float") from None


def _number_text(number: Any) -> str:
    return str(int(number)) if _float(number).is_integer() else repr(float(number))


def _text(value: Any) -> str:
    """7, 7.0 and "7" are one category, since files and frames turn each into the others."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Real | Decimal) and not isinstance(value, int):
        return _number_text(value)
    if isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    if isinstance(value, int | uuid.UUID | dt.datetime | dt.time):
        return str(value)
    if isinstance(value, dt.timedelta):
        return repr(value.total_seconds())
    raise TypeError(f"has a {type(value).__name__} among its tags")


def _read_time(value: dt.date | dt.time | dt.timedelta) -> Reading:
    """By the clock on the wall, whatever the zone: that is the one that people's habits follow."""
    if isinstance(value, dt.timedelta):
        return "duration", dt.timedelta.total_seconds(value)
    hour, seconds = 0, 0.0
    if isinstance(value, dt.datetime | dt.time):
        hour = value.hour
        seconds = 3600 * hour + 60 * value.minute + value.second + 1e-6 * value.microsecond
    if isinstance(value, dt.time):
        return "time", (seconds, [hour])
    seconds += 86400 * (value.toordinal() - _EPOCH.toordinal())
    return "date", (seconds, [hour, _WEEKDAYS + value.weekday(), _MONTHS + value.month])


def _read_collection(items: Any, categorical: bool) -> Reading:
    categorical = categorical or isinstance(items, Set)
    if not categorical:
        if isinstance(items, np.ndarray) and items.dtype.kind in "biuf":
            return "vector", as_floats(items.ravel(), "it")
        if set(map(type, items)) <= {float, int}:
            return "vector", as_floats(list(items), "it")
    items = [_plain(item) for item in items]
    present = [item for item in items if item is not None]
    numeric = [isinstance(item, Real | Decimal) for item in present]
    if categorical or not any(numeric):
        return "tags", sorted(set(map(_text, present)))
    if not all(numeric):
        raise TypeError("mixes numbers with tags: if all are tags, name the field in categorical=")
    return "vector", as_floats(items, "it")
