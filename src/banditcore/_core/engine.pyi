from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._core.learner import Learner

_Floats = NDArray[np.float64]

class Engine(Learner):
    def select(self, X: Any, available: Any = None) -> Any:
        """Choose an arm.

        Parameters
        ----------
        X : array_like
            Shape (arms, n_features) or, with a model for each arm, (n_features,).
        available : Candidates, set, list of str or array_like of bool, optional
            The arms that may be chosen: their labels, or a mask over the arms.

        Returns
        -------
        int or str
            The index of a row of `X`, or an arm's label.
        """
    def _select_many(self, X: Any, available: Any) -> NDArray[Any]: ...
    def _rank(self, X: Any, k: int, available: Any) -> NDArray[Any]: ...
    def _rank_many(self, X: Any, k: int, available: Any) -> NDArray[Any]: ...
    def _means(self, X: Any, candidates: Any) -> _Floats: ...
    def _scores(self, X: Any, candidates: Any) -> _Floats: ...
    def _estimate(self, X: Any, candidates: Any) -> tuple[_Floats, _Floats]: ...
    def _probabilities(self, X: Any, available: Any, k: int, draws: int) -> _Floats: ...
    def _decide(self, X: Any, available: Any, k: int | None, draws: int) -> tuple[Any, Any]: ...
    def _explain(self, X: Any, available: Any) -> list[tuple[Any, ...]]: ...
    def _draw_coefs(self) -> _Floats: ...
