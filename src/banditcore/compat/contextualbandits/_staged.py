"""The staged policies in the style of contextualbandits."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import banditcore
from banditcore.compat._common import given
from banditcore.compat.contextualbandits._base import OnlinePolicy, ScoringOnlinePolicy
from banditcore.compat.contextualbandits._inputs import as_rows, on_dense


class SupLinUCB(OnlinePolicy[banditcore.SupLinUCB]):
    """`banditcore.SupLinUCB`, with its settings and their defaults. `lambda_` is the ridge.

    It has no single score for an arm, so no `decision_function`, `topN` or options to `predict`.
    Once it is fitted, `policy.explain(x)` shows how it chooses.
    """

    def __init__(
        self,
        nchoices: Any,
        *,
        lambda_: float | None = None,
        fit_intercept: bool = True,
        assume_unique_reward: bool = False,
        random_state: Any = None,
        njobs: int | None = 1,
        **settings: Any,
    ) -> None:
        super().__init__(nchoices, assume_unique_reward, random_state, njobs)
        self._arguments = dict(
            **given({"ridge": lambda_, "fit_intercept": fit_intercept}), **settings
        )
        self._build(1, arms=1, ties="first", seed=0)  # the core checks the settings now

    def _build(self, n_features: int, **layout: Any) -> banditcore.SupLinUCB:
        return banditcore.SupLinUCB(n_features, **self._arguments, **layout)

    def predict(self, X: Any) -> NDArray[Any]:
        """Choose an arm for each row: at random before the first fit."""
        return self._choose(as_rows(X))


class GuardedLinUCB(ScoringOnlinePolicy[banditcore.GuardedLinUCB]):
    """`banditcore.GuardedLinUCB`, with its settings and their defaults. `lambda_` is the ridge.

    Scores are those of the guide. The stages may overrule it, so the arm that `predict` and `topN`
    put first does not always have the highest score.
    """

    def __init__(
        self,
        nchoices: Any,
        alpha: float | None = None,
        lambda_: float | None = None,
        fit_intercept: bool = True,
        *,
        assume_unique_reward: bool = False,
        random_state: Any = None,
        njobs: int | None = 1,
        **settings: Any,
    ) -> None:
        super().__init__(nchoices, assume_unique_reward, random_state, njobs)
        positional = {"alpha": alpha, "ridge": lambda_, "fit_intercept": fit_intercept}
        self._arguments = dict(**given(positional), **settings)
        self._build(1, arms=1, ties="first", seed=0)  # the core checks the settings now

    def _build(self, n_features: int, **layout: Any) -> banditcore.GuardedLinUCB:
        return banditcore.GuardedLinUCB(n_features, **self._arguments, **layout)

    def _choose_with_scores(
        self, policy: banditcore.GuardedLinUCB, X: Any
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        return self._table.positions(self._choose(X)), self._scores(policy, X)

    def _rank(self, X: Any, n: int) -> NDArray[Any]:
        if self.policy is None:
            return super()._rank(X, n)
        return self._names_of(on_dense(partial(self.policy.rank_many, k=n), X))
