"""Array types, argument checks, optional imports and the progress bar."""

import importlib
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from banditcore.inputs import (
    MAX_FEATURES,
    Features,
    SparseRows,
    check_integer,
    is_missing,
    is_sparse,
    read_column,
    read_features,
    read_sparse,
)

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Mask = NDArray[np.bool_]

_MAX_ROUND_SIZE = 2**27  # numbers: 1 GiB


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}: it comes with banditcore's {extra!r} extra "
            f'(in a clone, pip install ".[{extra}]")'
        ) from error


def progress_bar(rounds: int, shown: bool) -> tqdm[NoReturn]:
    """A bar that appears only on a terminal, and only after a second."""
    disable = None if shown else True
    return tqdm(
        total=rounds, unit=" rounds", unit_scale=True, delay=1, leave=False, disable=disable
    )


def check_round(n_features: int, n_arms: int) -> None:
    check_integer(n_features, "n_features")
    check_integer(n_arms, "n_arms")
    if n_features > MAX_FEATURES or int(n_features) * int(n_arms) > _MAX_ROUND_SIZE:
        raise ValueError(
            f"n_features = {n_features:,} with n_arms = {n_arms:,} is past the limit of "
            f"{MAX_FEATURES:,} features, or of {_MAX_ROUND_SIZE:,} for their product"
        )


def check_rows(valid: Mask, message: str, first_row: int = 0) -> None:
    """Raise `message`, with the first row that holds a False in place of ``{row}``."""
    if not valid.all():
        row = first_row + np.argwhere(np.atleast_1d(~valid))[0, 0]
        raise ValueError(message.replace("{row}", str(row)))


def check_finite(name: str, array: Floats) -> Floats:
    check_rows(np.isfinite(array), name + " has a missing or infinite value in row {row}")
    return array


def as_column(name: str, array: NDArray[Any], rows: int) -> NDArray[Any]:
    if array.shape not in {(rows,), (rows, 1)}:
        raise ValueError(f"{name} must have shape ({rows},), one for each row, not {array.shape}")
    return array.reshape(rows)


def as_labels(name: str, values: Any, rows: int) -> list[Any]:
    column = read_column(values, name, rows)
    if set(map(type, column)) <= {int, str}:
        return list(column)
    present = np.array([not is_missing(label) for label in column])
    check_rows(present, name + " has a missing value in row {row}")
    return [label.item() if isinstance(label, np.floating) else label for label in column]


def read_contexts(X: Any, name: str) -> Features | SparseRows:
    """Check features of any form. Sparse ones stay sparse."""
    return read_sparse(X, name) if is_sparse(X) else read_features(X, name=name)


def read_numbers_or_none(X: Any, name: str, records: bool | None) -> Features | SparseRows | None:
    """None for raw records, which by default are tables or lists that are not all numbers."""
    if records:
        return None
    try:
        return read_contexts(X, name)
    except TypeError, ValueError:
        if records is not None or isinstance(X, np.ndarray) or is_sparse(X):
            raise
        return None


def dense_rows(contexts: Features | SparseRows, rows: slice | Integers) -> Floats:
    dense = contexts.values[rows] if isinstance(contexts, Features) else contexts[rows]
    return dense.astype(np.float64, copy=False)
