"""Policies with one model over all rounds, which can therefore score and rank arms."""

import copy
import math
import sys
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtpsv

from banditcore import _checks
from banditcore._inputs.columns import MAX_FEATURES
from banditcore._inputs.numbers import Floats
from banditcore.policies.base import Policy


class Estimate(NamedTuple):
    """Each arm's expected reward, and its width: `sqrt(x' V^-1 x)`, which has no unit."""

    mean: Floats
    width: Floats


def _places(k: int) -> int:
    return k if type(k) is int and 0 < k < 1000 else min(_checks.whole(k, "k"), sys.maxsize)


class ScoringPolicy(Policy):
    """The base of every policy but `SupLinUCB`."""

    __slots__ = ()

    def estimate(self, X: Any) -> Estimate:
        """Return each arm's mean and width, for one round or a batch."""
        return Estimate._make(self._estimate(X))

    def means(self, X: Any) -> Floats:
        """Return the means of `estimate` alone, which takes far less time."""
        return self._means(X)

    def standard_errors(self, X: Any) -> Floats:
        """Return the standard error of each of `means`, in the rewards' unit.

        It is the width times the noise that the rows so far suggest, which is NaN until there are
        enough of them. The noise is estimated in each call, so give many rounds at once.
        """
        return self.estimate(X).width * self._noise()

    def _noise(self) -> float:
        """The root of the residuals' sum of squares over their degrees of freedom."""
        with self._committed:
            trained = np.flatnonzero(self._rows(0))
            coefs, factors, weights, squares = (
                self._read_blocks(name, 0, trained)
                for name in ("coefs", "factors", "arm_weight", "arm_squares")
            )
            # A policy from format 1 has learnt rows that are not in the sums.
            complete = self._read("reward_weight")[0] >= 0.999999 * self._read("weight")[0]
        dim = coefs.shape[1]
        ridge = np.append(np.full(dim - 1, self._ridges[0]), self._ridges[1])
        explained = sum(np.sum(dtpsv(dim, u, c) ** 2) for u, c in zip(factors, coefs, strict=True))
        residual = squares.sum() - explained - np.sum(coefs**2 @ ridge)
        n_fitted = coefs.size - np.sum(factors**2 @ ridge[np.tril_indices(dim)[1]])
        freedom = weights.sum() - n_fitted
        return math.sqrt(max(residual, 0) / freedom) if complete and freedom >= 1 else math.nan

    def scores(self, X: Any) -> Floats:
        """Return what the policy ranks arms by, for one round or a batch.

        For `LinTS` that is a fresh draw for each round, which advances the random state.
        """
        return self._scores(X)

    def rank(self, X: Any, k: int, available: Any = None) -> NDArray[Any]:
        """Return k distinct arms: the choice of `select`, then the others by their scores.

        There are fewer if fewer are available.
        """
        return self._rank(X, _places(k), available)

    def rank_many(self, Xs: Any, k: int, available: Any = None) -> NDArray[Any]:
        """Return a row of `rank` for each of many rounds, with `available` as in `select_many`.

        Rows are as long as the longest. If some are shorter, the array holds objects, and those
        rows end in None.
        """
        return self._rank_many(Xs, _places(k), available)

    def widened(self, n_features: int) -> Self:
        """Return a copy for longer rows, whose new columns come last and were 0 in all past rows.

        It is for columns without names. A policy that reads records takes new fields by itself.
        """
        twin = copy.copy(self)
        if twin.n_features is None or twin.feature_names is not None:
            raise TypeError("only a policy with n_features and no column names can be widened")
        n_features = _checks.whole(n_features, "n_features", twin.n_features, MAX_FEATURES)
        twin._widen(n_features)
        twin._set(n_features=n_features)
        return twin

    @property
    def coef(self) -> Floats:
        """A copy of the coefficients, of shape (n_features,) or (arms, n_features)."""
        with self._committed:
            return self._split(self._coefs())[0]

    @property
    def intercept(self) -> float | Floats:
        """The intercept, or each arm's. Zero without `fit_intercept`."""
        with self._committed:
            return self._split(self._coefs())[1]

    def _coefs(self) -> Floats:
        """A row for each block. The caller holds the lock."""
        return self._read_blocks("coefs", 0)

    def _split(self, coefs: Floats) -> tuple[Floats, float | Floats]:
        width = coefs.shape[1] - self._parameters["fit_intercept"]
        coef, intercept = coefs[:, :width].copy(), coefs[:, width:].sum(axis=1)
        return (coef, intercept) if self._per_arm else (coef[0], float(intercept[0]))
