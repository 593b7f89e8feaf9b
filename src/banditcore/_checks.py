"""Checks for the numbers and switches that policies are built with."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal

import numpy as np

from banditcore._inputs.labels import Label, as_labels
from banditcore._inputs.numbers import as_number

MAX_PARAMETER = 1e50
MAX_ARMS = 2**24
MAX_MODEL_SIZE = 2**31  # numbers in the factors of one model: 16 GiB


def real(
    value: Any,
    name: str,
    low: float = 0.0,
    high: float = MAX_PARAMETER,
    *,
    closed: bool | Literal["high"] = True,
) -> float:
    """Return `value` as a float from `low` to `high`, or raise TypeError or ValueError.

    `closed` says which ends are allowed: both, neither, or only "high".
    """
    if value is None or isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    number = as_number(value, name)
    if closed == "high":
        valid, span = low < number <= high, f"above {low:g} and at most {high:g}"
    elif closed:
        valid, span = low <= number <= high, f"from {low:g} to {high:g}"
    else:
        valid, span = low < number < high, f"above {low:g} and below {high:g}"
    if not valid:
        raise ValueError(f"{name} must be {span}, not {number!r}")
    return number


def optional_real(value: Any, name: str, *, closed: bool = True) -> float | None:
    return None if value is None else real(value, name, closed=closed)


def ridge(value: Any, name: str = "ridge") -> float:
    return real(value, name, 1 / MAX_PARAMETER)


def whole(value: Any, name: str, low: float = 1, high: float = math.inf) -> int:
    """Return `value` as an int from `low` to `high`, or raise TypeError or ValueError."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < low:
        raise ValueError(f"{name} must be at least {low}, not {value}")
    if int(value) > high:
        raise ValueError(f"{name} is {int(value):,}, past the limit of {high:,}")
    return int(value)


def switch(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(value: Any, name: str, options: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return str(value)


def check_size(n_arms: int, dim: int, in_catalogue: bool = False) -> None:
    """Few of a catalogue's arms ever need a factor, so each counts as two rows."""
    if n_arms > MAX_ARMS:
        raise ValueError(f"arms: {n_arms:,} is past the limit of {MAX_ARMS:,} arms")
    if n_arms * dim * (4 if in_catalogue else dim + 1) // 2 > MAX_MODEL_SIZE:
        raise ValueError(
            f"arms and n_features: {n_arms:,} models of {dim:,} coefficients are past the limit "
            f"of {MAX_MODEL_SIZE:,} stored numbers; for records, lower max_features"
        )


def arms(value: Any, dim: int, in_catalogue: bool = False) -> Sequence[Label]:
    """A count or labels, for models of `dim` coefficients."""
    if isinstance(value, Integral):
        value = range(whole(value, "arms", 0, MAX_ARMS))
    if hasattr(value, "__len__"):  # before a long range is spelled out
        check_size(len(value), dim, in_catalogue)
    labels = value if isinstance(value, range) else as_labels(value)
    check_size(len(labels), dim, in_catalogue)
    return labels


def bit_generator(seed: Any) -> np.random.PCG64:
    """A stream of the policy's own, even when the seed is a generator that others draw from."""
    try:
        source = np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise type(error)(f"seed {seed!r:.60} cannot seed a generator: {error}") from None
    return np.random.PCG64(source.integers(2**63, size=4))
