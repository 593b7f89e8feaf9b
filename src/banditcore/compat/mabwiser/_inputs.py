"""The forms of input that mabwiser accepts. The core checks the values."""

import copy
import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.inputs import Features, read_features


def check_arm(arm: Any) -> None:
    if arm is None or (isinstance(arm, float | np.floating) and not math.isfinite(arm)):
        raise ValueError(f"an arm cannot be {arm}")


def check_arms(arms: Any) -> None:
    if not isinstance(arms, list):
        raise TypeError(f"arms must be a list, not {type(arms).__name__}")
    for arm in arms:
        check_arm(arm)


def as_column(values: Any, name: str) -> Any:
    """Return decisions or rewards as a list or an array."""
    if isinstance(values, list):
        return values
    if isinstance(values, np.ndarray):
        return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
    if _is_series(values):
        return values.to_numpy()
    raise TypeError(f"{name} must be a list, an array or a Series, not {type(values).__name__}")


def as_rows(contexts: Any, series_is_one_row: bool) -> Any:
    """Return contexts as a two-dimensional array, or a table with named columns."""
    rows = contexts
    if isinstance(contexts, list):
        rows = np.array(contexts) if set(map(type, contexts)) <= {list, np.ndarray} else None
        if rows is None or rows.dtype.kind not in "biuf":  # named rows, or a value at fault
            rows = read_features(contexts, name="contexts")
    elif _is_series(contexts):
        rows = contexts.to_frame().T if series_is_one_row else contexts.to_numpy()[:, None]
    if len(getattr(rows, "shape", ())) != 2:
        raise TypeError("contexts must be a 2-D list, a 2-D array, a Series or a DataFrame")
    return rows


def as_features(rows: Any, policy: banditcore.Policy) -> Features:
    """Check two-dimensional rows, and put their columns in the policy's order."""
    if rows.shape[1] != policy.n_features:
        raise ValueError(f"expected {policy.n_features} features, got {rows.shape[1]}")
    return read_features(rows, policy.feature_names)


def _is_series(values: Any) -> bool:
    return hasattr(values, "to_frame") and hasattr(values, "to_numpy")


def has_missing(rewards: Any) -> bool:
    try:
        return not np.isfinite(np.asarray(rewards, np.float64)).all()
    except TypeError, ValueError:
        return True


class Scaler:
    """Standardises features by their means and standard deviations in some rows.

    A column that is constant there has an infinite deviation, and so counts for nothing.
    """

    def __init__(self, values: NDArray[np.float64]) -> None:
        steps = values - values[0]  # so that summing a constant column adds no rounding
        self._mean = values[0] + steps.mean(axis=0)
        self._deviation = self._beyond_rounding(steps.std(axis=0))

    def __call__(self, rows: Features) -> Features:
        return Features((rows.values - self._mean) / self._deviation, rows.columns)

    def extended(self, values: NDArray[np.float64]) -> Self:
        """Return a scaler in which a column that first varies here is scaled by its largest step.

        Such a column was 0 in every row so far, and stays so: what has been learnt still holds.
        """
        constant = np.isinf(self._deviation)
        if not constant.any():
            return self
        steps = self._beyond_rounding(np.abs(values - self._mean).max(axis=0))
        scaler = copy.copy(self)
        scaler._deviation = np.where(constant, steps, self._deviation)
        return scaler

    def _beyond_rounding(self, spread: NDArray[np.float64]) -> NDArray[np.float64]:
        # The absolute tolerance is mabwiser's. Large numbers round by more than that.
        return np.where(spread > np.maximum(1e-6, 1e-13 * np.abs(self._mean)), spread, np.inf)
