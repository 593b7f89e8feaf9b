"""Beta priors and smoothing: two ways to score arms that have few rewards."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore.compat.contextualbandits._inputs import ArgumentError, require


class ArmParameters:
    """A row of numbers for each arm, given once for all arms or arm by arm."""

    def __init__(self, name: str, rows: NDArray[np.float64], n_arms: int) -> None:
        self._name = name
        self._shared = rows if rows.ndim == 1 else None
        require(rows.ndim == 1 or len(rows) == n_arms, f"{name} needs {n_arms} entries, or one")
        self.rows = np.broadcast_to(rows, (n_arms, rows.shape[-1]))

    @property
    def by_arm(self) -> bool:
        """Whether they were given arm by arm."""
        return self._shared is None

    def row_for_new_arm(self, given: NDArray[np.float64] | None) -> NDArray[np.float64]:
        row = self._shared if given is None else given
        if row is None or row.ndim != 1:
            raise ValueError(f"the new arm needs one {self._name} of its own")
        return row

    def append(self, row: NDArray[np.float64]) -> None:
        self.rows = np.vstack([self.rows, row])

    def delete(self, position: int) -> None:
        self.rows = np.delete(self.rows, position, axis=0)


def automatic_prior(strength: float, n_arms: int) -> tuple[tuple[float, float], int]:
    """Return what `beta_prior="auto"` means: draws that shrink as the arms grow in number."""
    return (strength / math.log2(n_arms), 4.0), 2


def parse_prior(prior: Any) -> NDArray[np.float64]:
    """Turn `((a, b), n)` into the row `[a, b, n]`, and a list of those into a matrix."""
    try:
        single = np.isscalar(prior[-1])
        rows = np.array([(a, b, n) for (a, b), n in ([prior] if single else prior)], np.float64)
    except TypeError, ValueError, IndexError:
        raise ArgumentError(
            f"beta_prior must be 'auto', ((a, b), n) or a list of those, not {prior!r}"
        ) from None
    valid = np.isfinite(rows).all() and (rows[:, :2] > 0).all() and (rows[:, 2] >= 0).all()
    require(valid, "beta_prior needs a > 0, b > 0 and n >= 0")
    return rows[0] if single else rows


def parse_smoothing(smoothing: Any) -> NDArray[np.float64]:
    """Turn `(a, b)` into a row, and a list of pairs or a (2, arms) array into a matrix."""
    rows = np.array(smoothing.T if isinstance(smoothing, np.ndarray) else smoothing, np.float64)
    if rows.ndim not in (1, 2) or rows.shape[-1] != 2:
        raise ValueError("smoothing must be (a, b), a list of such pairs or a (2, arms) array")
    a, b = rows.T
    valid = np.isfinite(rows).all() and np.all(b > 0) and np.all(b >= a)
    require(valid, "smoothing needs b > 0 and b >= a")
    return rows


def draw_from_priors(
    scores: NDArray[np.float64],
    priors: NDArray[np.float64],
    outcomes: NDArray[np.float64],
    rng: np.random.Generator,
) -> None:
    """Replace the scores of arms that are still under their prior by draws from its posterior."""
    young = under_prior(priors, outcomes)
    a, b = (priors[young, :2] + outcomes[young]).T
    scores[:, young] = rng.beta(a, b, (len(scores), len(a)))


def under_prior(priors: NDArray[np.float64], outcomes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the arms that lack more than n rows with a reward and more than n without."""
    n = priors[:, 2]
    young: NDArray[np.bool_] = (n > 0) & (outcomes.min(axis=1) <= n)
    return young


def smooth(scores: NDArray[np.float64], smoothing: NDArray[np.float64], n: Any) -> None:
    """Replace each score by `(score * n + a) / (n + b)`, where the arm has had n rows."""
    scores *= n
    scores += smoothing[:, 0]
    scores /= n + smoothing[:, 1]
