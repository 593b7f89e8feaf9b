"""Small pieces that more than one adapter needs."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import banditcore

# Stands for "no penalty", which the core refuses. It moves a score by about this much divided by
# the smallest eigenvalue of the arm's Gram matrix.
TINY_RIDGE = 1e-12


def blank_model(n_features: int, ridge: float = 1.0) -> banditcore.LinUCB:
    """Return a one-arm model that is never trained: it checks rows, and knows the prior width."""
    return banditcore.LinUCB(
        n_features, arms=1, alpha=1.0, ridge=ridge, fit_intercept=False, seed=0
    )


def given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the settings that are None, so that the core's own defaults apply."""
    return {name: value for name, value in settings.items() if value is not None}


def check_number(
    name: str, value: Any, low: float, high: float = float("inf"), *, above: bool = False
) -> None:
    """Require a finite number from `low` (or, with `above`, more than `low`) to `high`."""
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    number = float(value)
    if not low <= number <= high or number == float("inf") or (above and number == low):
        interval = f"{'(' if above else '['}{low}, {high}{')' if high == float('inf') else ']'}"
        raise ValueError(f"{name} must be in {interval}, not {value}")


def check_integer(name: str, value: Any, low: float, high: float = float("inf")) -> None:
    """Require an integer from `low` to `high`."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    check_number(name, value, low, high)
