"""A number's centre, unit, range and ramps, from a sample of its values."""

import numpy as np
from numpy.typing import NDArray

from banditcore._core.layout import NONE
from banditcore._inputs.numbers import Floats
from banditcore.features.draft import Structs, structs

_TRIMMED = 0.01  # of the values at each end, so that a freak one cannot set the scale
_MARGIN = 0.25  # a scale covers its sample's range, and this share of it on each side
_ROUNDING = 1e-13  # values that differ by this share are one value, as 0.3 and 0.1 + 0.2 are
_TINY = 1e-100


def fit_scales(numbers: Floats, slots: NDArray[np.int64]) -> tuple[Structs, Floats]:
    """One scale for each column of `numbers`, and the numbers with their extremes drawn in.

    Every column has a value that is not NaN. A constant one gets the unit 0.
    """
    ordered, columns = np.sort(numbers, axis=0), np.arange(numbers.shape[1])
    last = np.count_nonzero(~np.isnan(numbers), axis=0) - 1
    trimmed = np.where(last < 12, 0, 1 + (_TRIMMED * last).astype(int))
    slack = _ROUNDING * np.abs(ordered[last // 2, columns]) + _TINY
    trimmed[ordered[last - trimmed, columns] - ordered[trimmed, columns] <= slack] = 0
    low, high = ordered[trimmed, columns], ordered[last - trimmed, columns]
    numbers = np.clip(numbers, low, high)
    varies = high - low > slack
    scales = structs(
        "scales",
        len(slots),
        slot=slots,
        flag=NONE,
        linear=NONE,
        ramps=NONE,
        low=low - _MARGIN * (high - low) - slack,
        high=high + _MARGIN * (high - low) + slack,
        center=np.nanmean(numbers, axis=0),
        unit=varies / np.where(varies, np.nanstd(numbers, axis=0), 1),
        gain=1,
    )
    return scales, numbers


def fit_ramps(scale: np.void, numbers: Floats, most: int) -> None:
    """Ramps from one quantile to the next. A number with two values needs none."""
    numbers = numbers[~np.isnan(numbers)]
    values, counts = np.unique(numbers, return_counts=True)
    # A value that most rows have, such as 0 in an amount, would take every quantile.
    ranks = np.cumsum(np.minimum(counts, len(numbers) / most))
    cuts = np.searchsorted(ranks, np.linspace(0, ranks[-1], most + 1)[:-1])
    knots = np.unique(np.append(values[cuts], values[-1]))
    knots = knots[np.diff(knots, prepend=-np.inf) > _ROUNDING * np.abs(knots) + _TINY]
    count = len(knots) - 1
    if count > 1:
        slopes = 1 / np.diff(knots)
        scale["n_ramps"] = count
        scale["knots"][:count], scale["slopes"][:count] = knots[:-1], slopes
        scale["means"][:count] = np.clip((numbers[:, None] - knots[:-1]) * slopes, 0, 1).mean(
            axis=0
        )
