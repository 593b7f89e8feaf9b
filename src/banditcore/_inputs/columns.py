"""Named columns: finding the names, and putting the columns in the order first seen."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from banditcore._inputs.frames import is_dict, is_pandas, unwrap
from banditcore._inputs.indexes import align_columns
from banditcore._inputs.numbers import Floats, as_floats, has_special_items, stack, stack_columns
from banditcore._inputs.sparse import is_sparse

MAX_FEATURES = 8192

Names = tuple[str | int, ...]


def as_names(names: Iterable[Any]) -> Names:
    return tuple(
        name if type(name) is str else int(name) if isinstance(name, Integral) else str(name)
        for name in names
    )


def names_of(data: Any) -> Names | None:
    """The names along the last axis of unwrapped data, if it has any."""
    if type(data) in (list, tuple):
        return None
    if is_dict(data):
        return as_names(data)
    if isinstance(data, np.ndarray | np.void):
        return data.dtype.names
    if is_pandas(data):
        return as_names(data.axes[-1].tolist())
    for attribute in ("_fields", "column_names", "columns"):  # named tuples, Arrow, Polars
        if hasattr(data, attribute):
            return as_names(getattr(data, attribute))
    is_database_row = hasattr(data, "keys") and not is_sparse(data)
    return as_names(data.keys()) if is_database_row else None


def fields_of(data: Any, name: str) -> list[tuple[Any, Any]] | None:
    """The named parts of a dict or of a structured array."""
    if is_dict(data):
        return list(align_columns(data, name).items())
    if isinstance(data, np.ndarray | np.void) and data.dtype.names:
        return [(field, data[field]) for field in data.dtype.names]
    return None


def are_default(names: Names) -> bool:
    """Whether they are what pandas or Polars calls columns that have no names."""
    numbered = range(len(names))
    return names == tuple(numbered) or names == tuple(f"column_{i}" for i in numbered)


def positions(names: Names, wanted: Names) -> list[int] | None:
    """Where each wanted name is, if the names are the same ones, each once."""
    found = {name: position for position, name in enumerate(names)}
    if len(found) == len(names) == len(wanted) and found.keys() == set(wanted):
        return [found[name] for name in wanted]
    return None


def _mismatch(name: str, names: Names, known: Names) -> ValueError:
    had, has = set(known), set(names)
    missing = [column for column in known if column not in has]
    extra = [column for column in names if column not in had]
    detail = f"missing {missing!r:.200}, unexpected {extra!r:.200}"
    return ValueError(
        f"{name} has other column names than the policy has seen: "
        + (detail if missing or extra else "with a repeated name, the order cannot be restored")
    )


def _read_plain_row(row: dict[Any, float], name: str) -> Floats:
    try:
        return np.fromiter(row.values(), np.float64, len(row))
    except OverflowError:  # reported with its column
        return stack_columns(row.items(), name, 0)


def check_width(data: Any, name: str) -> None:
    if (width := data.shape[-1]) > MAX_FEATURES:
        raise ValueError(f"{name} has {width:,} columns, past the limit of {MAX_FEATURES:,}")


def read_features(
    data: Any, known: Names | None, name: str, first_row: int = 0
) -> tuple[Floats, Names | None]:
    """The features in the order of the `known` names, and the names to remember from now on."""
    data = unwrap(data)
    if is_sparse(data):
        check_width(data, name)  # before it is made dense
        return as_floats(data, name, first_row), known
    names = names_of(data)
    if names is None:
        if isinstance(data, list | tuple) and has_special_items(data):
            return _read_each(data, known, name, first_row)
        return as_floats(data, name, first_row), known

    if type(data) is dict and set(map(type, data.values())) <= {float, int, bool}:
        values = _read_plain_row(data, name)
    elif (fields := fields_of(data, name)) is None:
        values = as_floats(data, name, first_row)
    else:
        values = stack_columns(fields, name, first_row)
    if known is None or names == known or not names:
        return values, names or known
    if (order := positions(names, known)) is not None:
        return values[..., order], known
    if are_default(names):
        return values, known
    if are_default(known):
        return values, names
    raise _mismatch(name, names, known)


def read_table(data: Any, name: str) -> tuple[Floats, Names | None]:
    """Any number of columns, in their own order."""
    return (as_floats(data, name), None) if is_sparse(data) else read_features(data, None, name)


def _read_each(
    items: Iterable[Any], known: Names | None, name: str, first_row: int
) -> tuple[Floats, Names | None]:
    parts = []
    for row, item in enumerate(items, first_row):
        part, known = read_features(item, known, f"{name}, row {row}")
        parts.append(part)
    return stack(parts, name, first_row), known


def common_names(own: Names | None, other: Names | None) -> Names | None:
    """The names of two policies' merged models, whose columns must be in the same order."""
    if own == other or other is None:
        return own
    if own is None:
        return other
    if positions(own, other) is None and (are_default(own) or are_default(other)):
        return other if are_default(own) else own
    raise ValueError(
        f"other has the column names {other!r:.200}, and this policy {own!r:.200}; "
        "give both the same feature_names"
    )
