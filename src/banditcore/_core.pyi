from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int64]

MAX_ARMS: Final[int]
MAX_MAGNITUDE: Final[float]
MAX_MODEL_SIZE: Final[int]
MAX_THREADS: Final[int]
TALLY_UPDATES: Final[int]
TALLY_WEIGHT: Final[int]
TALLY_ORIGIN: Final[int]
TALLY_OFFSET: Final[int]

def usable_backends() -> tuple[str, ...]: ...
def thread_limit() -> int: ...
def set_thread_limit(limit: int) -> None: ...
def check_size(n_arms: int, dim: int) -> None: ...

class Store:
    _names: tuple[str | int, ...] | None
    def __init__(
        self,
        rule: str,
        backend: str,
        n_features: int,
        arms: Sequence[str | int] | None,
        intercept: bool,
        ridge: float,
        intercept_ridge: float,
        thresholds: Sequence[float],
        bit_generator: np.random.PCG64,
        first_wins: bool,
    ) -> None: ...
    @property
    def _bit_generator(self) -> np.random.PCG64: ...
    @property
    def _lock(self) -> AbstractContextManager[None, None]: ...
    @property
    def _per_arm(self) -> bool: ...
    def _add_arm(self, label: str | int) -> None: ...
    def _remove_arm(self, label: str | int) -> None: ...
    def _copy_arm(self, source: str | int, target: str | int) -> None: ...
    def _reset(self) -> None: ...
    def _backend(self) -> str: ...
    def _labels(self) -> tuple[str | int, ...] | None: ...
    def _configure(self, settings: Mapping[str, float]) -> None: ...
    def _alpha(self) -> float: ...
    def _tally(self) -> _Floats: ...
    def _set_tally(self, tally: _Floats) -> None: ...
    def _model_shapes(self) -> list[tuple[int, int]]: ...
    def _rows(self, index: int) -> _Ints: ...
    def _read_coefs(self, index: int, blocks: _Ints) -> _Floats: ...
    def _read_factors(self, index: int, blocks: _Ints) -> _Floats: ...
    def _write_blocks(
        self, index: int, blocks: _Ints, rows: _Ints, coefs: _Floats, factors: _Floats
    ) -> None: ...

class Learner(Store):
    def update(
        self,
        x: Any,
        reward: Any,
        arm: Any = None,
        *,
        weight: float | None = None,
        unknown: Literal["raise", "skip"] = "raise",
    ) -> None:
        """Learn from one reward.

        It needs nothing from `select`, so rewards may come late, in any order, or from the log of
        another policy.

        Parameters
        ----------
        x : array_like of shape (n_features,)
            The played arm's features or, with a model for each arm, the context.
        reward : float
        arm : str or int
            The played arm, with a model for each arm.
        weight : float, optional
            How many rows this one counts as. Staged policies take none.
        unknown : {"raise", "skip"}
            What to do with an arm that the policy does not have.
        """
    def _update_many(self, X: Any, rewards: Any, arms: Any, weights: Any, unknown: str) -> None: ...
    def _forget(self, factor: float) -> None: ...
    def _merge(self, other: Learner) -> None: ...

class Engine(Learner):
    def select(self, X: Any, available: Any = None) -> Any:
        """Choose an arm.

        Parameters
        ----------
        X : array_like
            Shape (arms, n_features) or, with a model for each arm, (n_features,).
        available : array_like of bool or set, optional
            The arms that may be chosen: a mask over the arms, or a set of their labels.

        Returns
        -------
        int or str
            The index of a row of `X`, or an arm's label.
        """
    def _select_many(self, X: Any, available: Any) -> NDArray[Any]: ...
    def _rank(self, X: Any, k: int, available: Any) -> NDArray[Any]: ...
    def _rank_many(self, X: Any, k: int) -> NDArray[Any]: ...
    def _means(self, X: Any) -> _Floats: ...
    def _scores(self, X: Any) -> _Floats: ...
    def _estimate(self, X: Any) -> tuple[_Floats, _Floats]: ...
    def _probabilities(self, X: Any, available: Any, draws: int) -> _Floats: ...
    def _decide(self, X: Any, available: Any, draws: int) -> tuple[Any, float]: ...
    def _explain(self, X: Any, available: Any) -> list[tuple[Any, ...]]: ...
    def _draw_coefs(self) -> _Floats: ...
