"""The containers of pandas, Polars, Arrow and xarray, and others that np.asarray would misread.

None of these libraries is imported here: if there is such data, the user has imported it.
"""

import sys
from collections import UserList, deque
from collections.abc import Mapping, ValuesView
from typing import Any

import numpy as np

from banditcore._inputs.sparse import is_sparse


def _is(data: Any, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and any(isinstance(data, getattr(module, c)) for c in classes)


def is_pandas(data: Any) -> bool:
    """A frame or a series, of pandas or of a library that mirrors it, such as Modin."""
    return hasattr(data, "iloc")


def is_dict(data: Any) -> bool:
    return isinstance(data, Mapping) and not is_sparse(data)  # a DOK matrix is a dict


def is_scalar(kind: type) -> bool:
    return not hasattr(kind, "__len__") or issubclass(kind, str | bytes)


def has_containers(items: Any) -> bool:
    """Whether a column holds vectors or records, rather than single values."""
    if all(map(is_scalar, set(map(type, items)))):
        return False
    return any(not is_scalar(type(item)) and getattr(item, "ndim", 1) for item in items)


def from_xarray(data: Any) -> Any:
    """An array with coordinates as pandas data, or a list of frames. Other data as it is."""
    if not (_is(data, "xarray", "DataArray") and data.indexes):
        return data
    return data.to_pandas() if data.ndim <= 2 else [from_xarray(each) for each in data]


def _numpy_can_hold(dtype: Any) -> bool:
    """For a type of Polars. NumPy would lose the names of a struct's fields."""
    return (dtype.is_numeric() and "128" not in str(dtype)) or str(dtype) == "Boolean"


def _unwrap_pandas(data: Any) -> Any:
    if data.ndim == 2 and data.shape[1] != 1:
        return data
    column = data if data.ndim == 1 else data.iloc[:, 0]
    if column.dtype.kind in "OV" and has_containers(items := column.to_numpy(object)):
        return list(items)
    return data


def _unwrap_polars(column: Any) -> Any:
    leaf = column.dtype
    if leaf == sys.modules["polars"].Struct:
        return column.struct.unnest()
    while hasattr(leaf, "inner"):
        leaf = leaf.inner
    return column.to_numpy() if _numpy_can_hold(leaf) else column.to_list()


def _unwrap_arrow(column: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_struct(column.type):
        return arrow.table(column.flatten(), [field.name for field in column.type])
    # NumPy would get a category for a null, and integers for a list of dates.
    leaf = column.type
    while hasattr(leaf, "value_field"):
        leaf = leaf.value_type
    return np.asarray(column) if arrow.types.is_primitive(leaf) else column.to_pylist()


def unwrap(data: Any) -> Any:
    """The same data in a plainer form, with the names of its columns kept.

    A column of vectors or records becomes a list of them, and so does a table that has only such
    a column. A column of structs becomes a table, and any other of Polars or Arrow an array or a
    list. Other data is returned as it is.
    """
    if type(data) in (list, tuple, dict, float, int, str):
        return data
    if isinstance(data, np.ndarray):
        nested = data.dtype == object and data.ndim == 1 and has_containers(data)
        return list(data) if nested else data
    if is_pandas(data):
        return _unwrap_pandas(data)
    if isinstance(data, tuple) and hasattr(data, "_fields") and has_containers(data):
        return dict(zip(data._fields, data, strict=True))
    if _is(data, "pandas.api.extensions", "ExtensionArray"):
        return _unwrap_pandas(data)
    if isinstance(data, deque | UserList | ValuesView):
        return list(data)
    if _is(data, "pyarrow", "Scalar"):
        return data.as_py()
    if _is(data, "pyarrow", "Array", "ChunkedArray"):
        return unwrap(_unwrap_arrow(data))
    if _is(data, "polars", "Series"):
        return unwrap(_unwrap_polars(data))
    if _is(data, "polars", "DataFrame") and data.width == 1 and data.dtypes[0].is_nested():
        return unwrap(data.to_series())
    if _is(data, "pyarrow", "Table", "RecordBatch") and data.num_columns == 1:
        return unwrap(data.column(0)) if data.column(0).type.num_fields else data
    if _is(data, "polars", "LazyFrame"):
        raise TypeError("a LazyFrame holds no data yet: call collect() first")
    return from_xarray(data)


def columns_of(data: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a table that cannot be given to NumPy whole."""
    if _is(data, "pyarrow", "Table", "RecordBatch"):
        return list(zip(data.column_names, data.columns, strict=True))
    # Polars would cast dates to numbers, and numbers beside text to text.
    if _is(data, "polars", "DataFrame") and not all(map(_numpy_can_hold, set(data.dtypes))):
        return [(column.name, column) for column in data]
    return None
