"""The forms that a record, and a batch of records, can come in."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from numbers import Integral
from typing import Any

import numpy as np

from banditcore._inputs.columns import MAX_FEATURES
from banditcore._inputs.indexes import align_columns
from banditcore._inputs.sparse import is_sparse

# A slice of a batch has about this many values, once the size of its rows is known.
_ENTRIES = 2**17
_FIRST_ROWS, _MOST_ROWS = 128, 4096

Name = str | int
Fields = tuple[Sequence[Any], Sequence[Any]]


def as_name(name: Any) -> Name:
    if isinstance(name, str):
        return str.__str__(name)
    return int(name) if isinstance(name, Integral) else str(name)


def named_fields(record: Any) -> Fields | None:
    """The names and values of a record that has names."""
    if isinstance(record, Mapping):
        return list(record), list(record.values())
    if isinstance(record, tuple) and hasattr(record, "_fields"):
        index = type(record).__name__ == "Pandas" and record._fields[:1] == ("Index",)
        return record._fields[index:], record[index:]  # itertuples() adds the index as a field
    if dataclasses.is_dataclass(record) and not isinstance(record, type):
        names = [field.name for field in dataclasses.fields(record)]
        return names, [getattr(record, name) for name in names]
    if isinstance(record, np.void) and record.dtype.names:
        return record.dtype.names, [record[name] for name in record.dtype.names]
    return None


def fields_of(record: Any, place: str) -> tuple[Sequence[Any] | None, Sequence[Any]]:
    """The names and values of one record. A bare vector has no names."""
    if record is None:
        return (), ()
    if not is_sparse(record) and (fields := named_fields(record)) is not None:
        return fields
    if is_sparse(record) and record.shape[:-1] in ((), (1,)):
        record = _dense(record, place)
    if isinstance(record, np.ndarray):
        if record.dtype.names and record.size == 1:
            return fields_of(record.flat[0], place)
        if not record.dtype.names and record.ndim and record.shape[:-1] in ((), (1,)):
            return None, _as_list(record.ravel())
    elif (names := _column_names(record)) is not None:
        if len(record) == 1:
            return names, [_as_list(column)[0] for column in _columns(record)]
    elif hasattr(record, "keys"):  # a row of pandas or of sqlite3
        return list(record.keys()), list(record)
    elif isinstance(record, Sequence) and not isinstance(record, str | bytes):
        if len(record) == 1 and is_record(record[0]):
            return fields_of(record[0], place)
        if not is_batch(record):
            return None, record
    elif hasattr(record, "to_list") or hasattr(record, "to_pylist"):
        return None, _as_list(record)
    if is_batch(record):
        raise ValueError(f"{place} must be one record, not a batch of {len(Batch(record, place))}")
    raise TypeError(
        f"{place} must be a record, such as a dict, a named tuple, a dataclass or a frame's row, "
        f"not {record!r:.60}"
    )


def _column_names(data: Any) -> list[Any] | None:
    """Of a table of pandas, Polars or Arrow."""
    if len(getattr(data, "shape", ())) != 2:
        return None
    names = getattr(data, "column_names", getattr(data, "columns", None))
    return None if names is None else list(names)


def _columns(table: Any) -> Iterable[Any]:
    if hasattr(table, "iloc"):
        return (column for _, column in table.items())
    return list(table.columns if hasattr(table, "column_names") else table.iter_columns())


def _dense(matrix: Any, source: str) -> Any:
    if matrix.shape[-1] > MAX_FEATURES:
        raise ValueError(f"{source} has {matrix.shape[-1]:,} columns, past the limit for a record")
    return matrix.toarray()


def _by_rows(data: Any) -> Any:
    return getattr(data, "iloc", data)


def _as_list(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray):  # tolist() would turn fine times into integers
        plain = column.dtype.kind not in "mM" and column.ndim == 1
        return list(column.tolist() if plain else column)
    for method in ("to_list", "to_pylist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def is_record(item: Any) -> bool:
    """As opposed to a single value."""
    sized = isinstance(item, Sized) and not isinstance(item, str | bytes)
    return sized or dataclasses.is_dataclass(item)


def is_batch(data: Any) -> bool:
    """For a call that takes one record or many."""
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.ndim + bool(data.dtype.names) == 2
    if is_sparse(data):
        return bool(data.ndim == 2)
    if type(data) in (list, tuple, np.ndarray):
        return all(item is None or is_record(item) for item in data[:8]) and any(
            item is not None for item in data[:8]
        )
    return isinstance(data, Iterator) or _column_names(data) is not None


class Batch:
    """Many records, which are read a slice at a time. Tables are read by columns."""

    def __init__(self, data: Any, source: str) -> None:
        self.source, self._step = source, _FIRST_ROWS
        self._records: Any = None
        self._names: Sequence[Any] | None = None
        self._columns: Callable[[slice], Iterable[Any]] | None = None
        if (names := _column_names(data)) is not None:
            if len(set(names)) < len(names):
                raise ValueError(f"{source} has a column name twice: {names!r:.200}")
            self._names, self._length = names, len(data)
            self._columns = lambda rows: _columns(_by_rows(data)[rows])
        elif is_sparse(data) and data.ndim == 2:
            matrix, self._length = data.tocsr(), data.shape[0]
            self._columns = lambda rows: _dense(matrix[rows], source).T
        elif isinstance(data, np.ndarray) and data.ndim == 2:
            array = np.asarray(data) if isinstance(data, np.matrix) else data
            self._length, self._columns = len(array), lambda rows: array[rows].T
        elif isinstance(data, np.ndarray) and data.dtype.names:
            self._by_name({name: data[name] for name in data.dtype.names})
        elif isinstance(data, Mapping):
            self._by_name(data)
        elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
            sliceable = isinstance(data, list | tuple) or hasattr(data, "shape")
            self._records = data if sliceable else _as_list(data)
            self._length = len(self._records)
        else:
            raise TypeError(f"{source} must be a table or a list of records, not {data!r:.60}")

    def _by_name(self, data: Mapping[Any, Any]) -> None:
        columns = list(align_columns(data, self.source).values())
        lengths = {len(column) if is_record(column) else None for column in columns}
        if None in lengths or len(lengths) > 1 or any(isinstance(c, Mapping) for c in columns):
            raise ValueError(
                f"{self.source} must be a table or a list of records, "
                "but it is a dict whose values are not columns of one length"
            )
        self._names, self._length = list(data), max(filter(None, lengths), default=0)
        self._columns = lambda rows: (_by_rows(column)[rows] for column in columns)

    def __len__(self) -> int:
        return int(self._length)

    def as_dicts(self) -> list[dict[Any, Any]]:
        if self._columns is None:
            rows = _as_list(self._records)
            fields = (fields_of(row, f"{self.source}, row {i}") for i, row in enumerate(rows))
        else:
            columns = [_as_list(column) for column in self._columns(slice(None))]
            fields = ((self._names, [column[i] for column in columns]) for i in range(len(self)))
        return [dict(zip(names or range(len(row)), row, strict=True)) for names, row in fields]

    def read_some(self, table: Any, first: int, stop: int) -> int:
        """Fill a Table with rows from `first`: as many before `stop` as take little memory."""
        count = min(stop - first, self._step)
        table.clear(self.source, first)
        rows = slice(first, first + count)
        if self._columns is None:
            table.add_records(_as_list(_by_rows(self._records)[rows]))
        else:
            table.add_columns(self._names, [_as_list(c) for c in self._columns(rows)], count)
        size = max(table.n_entries // count, len(self._names or ()), 1)
        self._step = min(_MOST_ROWS, 1 + _ENTRIES // size)
        return count


def as_round(data: Any, source: str) -> Batch:
    """A round of the shared layout."""
    if isinstance(data, Mapping) and not all(map(is_record, data.values())):
        raise TypeError(
            f"{source} is one record, but a policy without arms= takes a list with one for each arm"
        )
    return Batch(data, source)


def as_rounds(data: Any) -> Sized:
    if not isinstance(data, Iterable) or isinstance(data, Mapping) or _column_names(data):
        raise TypeError(
            f"X must be a list of rounds, each with a record for each arm: {data!r:.60}"
        )
    return data if isinstance(data, list | tuple | np.ndarray) else list(data)


def is_batch_of_rounds(data: Any) -> bool:
    """For a call that takes one shared round or many."""
    return isinstance(data, list | tuple | np.ndarray) and any(map(is_batch, data[:1]))
