"""Policies with one model over all rounds, which can therefore score and rank arms."""

import copy
import math
import sys
from typing import Any, ClassVar, Literal, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtpsv

from banditcore import _checks
from banditcore._inputs.columns import MAX_FEATURES
from banditcore._inputs.numbers import Floats
from banditcore.policies import persistence
from banditcore.policies.base import Decision, Policy


class Estimate(NamedTuple):
    """Each arm's expected reward, and its width: `sqrt(x' V^-1 x)`, which has no unit."""

    mean: Floats
    width: Floats


class Slate(NamedTuple):
    """Distinct arms, and the chance that each slot had of holding its arm."""

    arms: NDArray[Any]
    probabilities: Floats


def _places(k: int) -> int:
    return k if type(k) is int and 0 < k < 1000 else min(_checks.whole(k, "k"), sys.maxsize)


class ScoringPolicy(Policy):
    """The base of every policy but `SupLinUCB`."""

    __slots__ = ()

    _merges_a_copy: ClassVar[bool] = False  # its rule rewrites the other policy to match

    def estimate(self, X: Any, candidates: Any = None) -> Estimate:
        """Return each arm's mean and width, for one round or a batch.

        For one round, `candidates` lists the arms that are wanted, and the others cost nothing.
        """
        return Estimate._make(self._estimate(X, candidates))

    def means(self, X: Any, candidates: Any = None) -> Floats:
        """Return the means of `estimate` alone, which takes far less time."""
        return self._means(X, candidates)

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
        _, columns = np.tril_indices(dim)
        n_fitted = coefs.size - (factors**2 @ ridge[columns]).sum()
        freedom = weights.sum() - n_fitted
        return math.sqrt(max(residual, 0) / freedom) if complete and freedom >= 1 else math.nan

    def scores(self, X: Any, candidates: Any = None) -> Floats:
        """Return what the policy ranks arms by. The arguments are those of `estimate`.

        For `LinTS` that is a fresh draw for each round, which advances the random state.
        """
        return self._scores(X, candidates)

    @overload
    def decide(self, X: Any, available: Any = None, *, k: None = None) -> Decision: ...
    @overload
    def decide(self, X: Any, available: Any = None, *, k: int) -> Slate: ...
    def decide(self, X: Any, available: Any = None, *, k: int | None = None) -> Decision | Slate:
        """Make the choice of `select` and return it with its chance, for logging.

        With `k`, draw the slate of `rank`, and return it with the chance that each slot had of
        holding its arm. Both come from the same state of the policy, whatever other threads do.
        """
        if k is None:
            return Decision._make(self._decide(X, available, None, self._draws))
        return Slate._make(self._decide(X, available, _places(k), self._draws))

    def probabilities(self, X: Any, available: Any = None, *, k: int | None = None) -> Floats:
        """Return the chance that `select` would choose each arm now. Later choices are the same.

        With `k`, there is a row of chances for each slot that `rank` would fill. With `Candidates`,
        there is a chance for each of those, in their order.
        """
        if k is None:
            return super().probabilities(X, available)
        return self._probabilities(X, available, _places(k), self._draws)

    def rank(self, X: Any, k: int, available: Any = None) -> NDArray[Any]:
        """Return k distinct arms: the choice of `select`, then the others by their scores.

        There are fewer if fewer are available. In the share `explore` of rounds, all are uniform.
        """
        return self._rank(X, _places(k), available)

    def rank_many(self, Xs: Any, k: int, available: Any = None) -> NDArray[Any]:
        """Return a row of `rank` for each of many rounds, with `available` as in `select_many`.

        Rows are as long as the longest. If some are shorter, the array holds objects, and those
        rows end in None.
        """
        return self._rank_many(Xs, _places(k), available)

    def forget(self, factor: float) -> None:
        """Multiply the weight of every past row by a factor from 0 to 1. The ridge stays whole.

        It takes O(n_features^3) for each arm, so call it once a batch rather than once a round.
        """
        factor = _checks.real(factor, "factor", 0, 1)
        if factor < 1:
            self._forget(factor)

    def merge(self, other: Self, *, unknown: Literal["add", "skip", "raise"] = "add") -> None:
        """Add the rows of a policy that was trained on other data. The ridge counts once.

        The two must agree in class, layout, features and ridge. Arms are matched by label.
        `other` does not change.

        Parameters
        ----------
        other : policy
        unknown : {"add", "skip", "raise"}
            What to do with arms that only `other` has. "skip" keeps out an arm that was removed.
        """
        choice = _checks.one_of(unknown, "unknown", ("add", "skip", "raise"))
        if not isinstance(other, ScoringPolicy) or other._rule != self._rule:
            raise TypeError(f"other must be a {self._rule}, not a {type(other).__name__}")
        if other is self:
            raise ValueError("other is the policy itself, whose rows would count twice")
        theirs = other._model_terms()
        for name, own in self._model_terms().items():
            if theirs[name] != own:
                raise ValueError(f"other has {name} {theirs[name]}, but this policy has {own}")
        if self._merges_a_copy or other.backend != self.backend:  # each has its own layout
            other = persistence.copy_to(other, self.backend)
        self._merge(other, choice)

    def _model_terms(self) -> dict[str, object]:
        return {
            "layout": "per-arm" if self._per_arm else "shared",
            "n_features": self.n_features,
            "fit_intercept": self._parameters["fit_intercept"],
            "ridge": self._parameters["ridge"],
            "intercept_ridge": self._ridges[1],
        }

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
        """A row for each block, ending in any intercept. The caller holds the lock."""
        return self._read_blocks("coefs", 0)

    def _split(self, coefs: Floats) -> tuple[Floats, float | Floats]:
        width = coefs.shape[1] - self._parameters["fit_intercept"]
        coef, intercept = coefs[:, :width].copy(), coefs[:, width:].sum(axis=1)
        return (coef, intercept) if self._per_arm else (coef[0], float(intercept[0]))
