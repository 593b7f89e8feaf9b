"""What more than one adapter needs."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import banditcore

# Stands for "no penalty", which the core refuses. It moves a score by about this much divided by
# the smallest eigenvalue of the arm's Gram matrix.
TINY_RIDGE = 1e-12


def blank_model(n_features: int, ridge: float = 1.0) -> banditcore.LinUCB:
    """Return an untrained one-arm model, for checking rows or finding their prior width."""
    return banditcore.LinUCB(
        n_features, arms=1, alpha=1.0, ridge=ridge, fit_intercept=False, seed=0
    )


def given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the settings that are None, so that the core's own defaults apply."""
    return {name: value for name, value in settings.items() if value is not None}


def check_row_order(**columns: Any) -> None:
    """Refuse pandas objects that have the same row labels in different orders.

    The other libraries go by position, and the core by label. Either may be what the program means.
    """
    indexes = [(name, part.index) for name, part in columns.items() if hasattr(part, "iloc")]
    for (name, index), (other, wanted) in combinations(indexes, 2):
        if len(index) == len(wanted) and not index.equals(wanted) and set(index) == set(wanted):
            raise ValueError(
                f"the index of {other} is in another order than that of {name}: match them with "
                ".loc, or pass arrays, which are read by position"
            )
