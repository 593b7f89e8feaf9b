"""The containers of pandas, Polars, Arrow and xarray, and others that np.asarray would misread.

None of these libraries is imported here: if there is such data, the user has imported it.
"""

import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from banditcore._inputs.sparse import is_sparse


@lru_cache
def _is(kind: type, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and any(issubclass(kind, getattr(module, c)) for c in classes)


def is_pandas(data: Any) -> bool:
    """A frame or a series, of pandas or of a library that mirrors it, such as Modin."""
    return hasattr(data, "iloc")


def is_dict(data: Any) -> bool:
    # A sparse matrix in DOK form is a mapping too.
    return type(data) is dict or (isinstance(data, Mapping) and not is_sparse(data))


def is_scalar(kind: type) -> bool:
    return not hasattr(kind, "__len__") or issubclass(kind, str | bytes)


def has_containers(items: Any) -> bool:
    """Whether a column holds vectors or records, rather than single values."""
    if all(map(is_scalar, set(map(type, items)))):
        return False
    return any(not is_scalar(type(item)) and getattr(item, "ndim", 1) for item in items)


def from_xarray(data: Any) -> Any:
    """An array with coordinates as pandas data, or a list of frames. Other data as it is."""
    kind: type = type(data)
    if not (_is(kind, "xarray", "DataArray") and data.indexes):
        return data
    return data.to_pandas() if data.ndim <= 2 else [from_xarray(each) for each in data]


def _numpy_can_hold(dtype: Any) -> bool:
    """For a type of Polars. NumPy would lose the names of a struct's fields."""
    return (dtype.is_numeric() and "128" not in str(dtype)) or str(dtype) == "Boolean"


def _unwrap_array(array: Any) -> Any:
    nested = array.dtype.kind == "O" and array.ndim == 1 and has_containers(array)
    return list(array) if nested else array


def _unwrap_named_tuple(row: Any) -> Any:
    return dict(zip(row._fields, row, strict=True)) if has_containers(row) else row


def _unwrap_pandas(data: Any) -> Any:
    if data.ndim == 2 and data.shape[1] != 1:
        return data
    column = data if data.ndim == 1 else data.iloc[:, 0]
    if column.dtype.kind in "OV" and has_containers(items := column.to_numpy(object)):
        return list(items)
    return data


def _unwrap_polars_column(column: Any) -> Any:
    leaf = column.dtype
    if leaf == sys.modules["polars"].Struct:
        return unwrap(column.struct.unnest())
    while hasattr(leaf, "inner"):
        leaf = leaf.inner
    return unwrap(column.to_numpy()) if _numpy_can_hold(leaf) else column.to_list()


def _unwrap_polars_table(table: Any) -> Any:
    return unwrap(table.to_series()) if table.width == 1 and table.dtypes[0].is_nested() else table


def _refuse_lazy(_: Any) -> Any:
    raise TypeError("a LazyFrame holds no data yet: call collect() first")


def _unwrap_arrow_column(column: Any) -> Any:
    arrow, leaf = sys.modules["pyarrow"], column.type
    if arrow.types.is_struct(leaf):
        return unwrap(arrow.table(column.flatten(), [field.name for field in leaf]))
    while hasattr(leaf, "value_field"):
        leaf = leaf.value_type
    # In a dictionary, NumPy would get a category for a null.
    return unwrap(np.asarray(column)) if arrow.types.is_primitive(leaf) else column.to_pylist()


def _unwrap_arrow_table(table: Any) -> Any:
    nested = table.num_columns == 1 and table.column(0).type.num_fields
    return unwrap(table.column(0)) if nested else table


_UNWRAPPERS: dict[tuple[str, ...], Callable[[Any], Any]] = {
    ("numpy", "ndarray"): _unwrap_array,
    ("collections", "deque", "UserList"): list,
    ("collections.abc", "ValuesView"): list,
    ("pandas.api.extensions", "ExtensionArray"): _unwrap_pandas,
    ("polars", "Series"): _unwrap_polars_column,
    ("polars", "DataFrame"): _unwrap_polars_table,
    ("polars", "LazyFrame"): _refuse_lazy,
    ("pyarrow", "Scalar"): lambda scalar: scalar.as_py(),
    ("pyarrow", "Array", "ChunkedArray"): _unwrap_arrow_column,
    ("pyarrow", "Table", "RecordBatch"): _unwrap_arrow_table,
    ("xarray", "DataArray"): from_xarray,
    ("narwhals", "Series"): lambda wrapper: unwrap(wrapper.to_native()),
}


@lru_cache
def _unwrapper(kind: type) -> Callable[[Any], Any] | None:
    if is_pandas(kind):
        return _unwrap_pandas
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return _unwrap_named_tuple
    return next((found for classes, found in _UNWRAPPERS.items() if _is(kind, *classes)), None)


def unwrap(data: Any) -> Any:
    """The same data in a plainer form, with the names of its columns kept.

    A column of vectors or records becomes a list of them, and so does a table that has only such
    a column. A column of structs becomes a table, and any other of Polars or Arrow an array or a
    list. Other data is returned as it is.
    """
    kind: type = type(data)
    unwrapper = _unwrapper(kind)
    return data if unwrapper is None else unwrapper(data)


def columns_of(data: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a table that cannot be given to NumPy whole."""
    kind: type = type(data)
    if _is(kind, "pyarrow", "Table", "RecordBatch"):
        return list(zip(data.column_names, data.columns, strict=True))
    # Polars would cast dates to numbers, and numbers beside text to text.
    if _is(kind, "polars", "DataFrame") and not all(map(_numpy_can_hold, set(data.dtypes))):
        return [(column.name, column) for column in data]
    return None
