"""The forms of input that contextualbandits accepts. The core checks the values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore.inputs import MAX_ARMS, check_real, chunks, is_sparse


class ArgumentError(AssertionError, ValueError):
    """A mistake that contextualbandits reports with a failed assertion."""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ArgumentError(message)


def non_negative(name: str, value: Any) -> float:
    try:
        return check_real(value, name)
    except (TypeError, ValueError) as error:
        raise ArgumentError(*error.args) from None


def as_names(nchoices: Any) -> tuple[int, NDArray[Any] | None]:
    """Return the number of arms, and their names if they have any."""
    if isinstance(nchoices, int | np.integer):
        count, names = int(nchoices), None
    elif isinstance(nchoices, list) or hasattr(nchoices, "__array__"):
        names = np.array(nchoices).ravel()
        count = len(names)
    else:
        raise ValueError("nchoices must be an integer, or a list, array or Series of names")
    require(count >= 2, f"nchoices must give at least 2 arms, not {count}")
    require(count <= MAX_ARMS, f"nchoices: {count:,} is past the limit of {MAX_ARMS:,} arms")
    return count, names


def as_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = int.from_bytes(random_state.bytes(16))
    elif isinstance(random_state, float) and random_state.is_integer():
        random_state = int(random_state)
    return np.random.default_rng(random_state)


def as_rows(X: Any) -> Any:
    """Return `X` as a two-dimensional array, a data frame or a CSR matrix."""
    if is_sparse(X):
        return X.reshape(1, -1).tocsr() if X.ndim == 1 else X.tocsr()
    if isinstance(X, np.ndarray) and X.ndim in (1, 2):
        return np.atleast_2d(X)
    if hasattr(X, "columns"):
        return X
    raise ValueError("X must be a 1-D or 2-D NumPy array, a DataFrame or a sparse matrix")


def as_column(values: Any, name: str) -> NDArray[Any]:
    if not (hasattr(values, "__array__") and np.ndim(values) > 0):
        raise ValueError(f"{name} must be a NumPy array or a Series, not {type(values).__name__}")
    column: NDArray[Any] = np.asanyarray(values)
    if column.size != len(column):
        raise ValueError(f"{name} must have one value for each row, not the shape {column.shape}")
    return column.reshape(-1)


def on_dense(function: Callable[[Any], NDArray[Any]], X: Any) -> NDArray[Any]:
    """Apply `function` to the rows of `X`, never making a large sparse matrix dense at once."""
    if not is_sparse(X):
        return function(X)
    return np.concatenate([function(X[chunk].toarray()) for chunk in chunks(*X.shape)])
