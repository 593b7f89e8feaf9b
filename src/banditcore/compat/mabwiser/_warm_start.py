"""Which trained arm a cold arm starts from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def find_sources(
    features: list[Any], cold: NDArray[np.bool_], trained: NDArray[np.bool_], quantile: float
) -> list[tuple[int, int]]:
    """Pair cold arms with their nearest trained arms by cosine distance, as pairs of positions.

    A pair is kept if it is no further apart than the given quantile of every arm's distance to its
    nearest neighbour. An arm whose features are all zero has no direction, so no neighbour.
    """
    # Slow to import, and seldom needed.
    from scipy.spatial.distance import cdist

    points = np.array(features, np.float64)
    if not np.isfinite(points).all():
        raise ValueError("arm features must be finite")
    if not (cold.any() and trained.any()):
        return []
    distances = cdist(points, points, "cosine")
    distances[np.isnan(distances)] = np.inf
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    if np.isinf(nearest).all():
        return []
    limit = np.quantile(nearest[np.isfinite(nearest)], quantile)
    distances[:, ~trained] = np.inf
    (targets,) = np.nonzero(cold & (distances.min(axis=1) <= limit))
    return list(zip(distances[targets].argmin(axis=1).tolist(), targets.tolist(), strict=True))
