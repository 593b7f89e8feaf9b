"""Errors that say which input is at fault, and why."""

import math

import numpy as np
from numpy.typing import NDArray


def wrong_shape(name: str, wanted: object, shape: tuple[int, ...]) -> ValueError:
    return ValueError(f"{name} must have shape {wanted}, not {shape}")


def wrong_arm_count(n_arms: int, per_arm: bool, limit: int) -> ValueError:
    if n_arms:
        return ValueError(f"X offers {n_arms:,} arms, past the limit of {limit:,}")
    if per_arm:
        return ValueError("the policy has no arms to choose from: call add_arm first")
    return ValueError("X has no rows, so there are no arms to choose from")


def unknown_arm(name: str, label: object, place: str = "an arm of this policy") -> KeyError:
    return KeyError(f"{name} names {label!r}, which is not {place}")


def _what_it_is(value: float, limit: float) -> str:
    if math.isnan(value):
        return "NaN (a missing value)"
    if math.isinf(value):
        return "infinite"
    if abs(value) <= limit:
        return f"negative ({value:g})"
    return f"too large ({value:g}): past the limit of {limit:g}, the model could overflow"


def bad_number(name: str, value: float, limit: float) -> ValueError:
    return ValueError(f"{name} is {_what_it_is(value, limit)}")


def bad_features(name: str, x: NDArray[np.float64], limit: float) -> ValueError:
    """For one row that was refused, or a matrix with such a row in it."""
    with np.errstate(all="ignore"):
        if x.ndim == 2:
            row = int(np.argmax(~(np.linalg.norm(x, axis=1) < limit)))
            name, x = f"{name.removesuffix(',')}, row {row},", x[row]
        beyond = np.flatnonzero(~(np.abs(x) <= limit))
    if len(beyond):
        return bad_number(f"{name.removesuffix(',')}, column {beyond[0]},", x[beyond[0]], limit)
    return ValueError(f"{name} is too large: past a length of {limit:g}, the model could overflow")
