from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

class Handle:
    _arm_encoder: Any
    def __init__(
        self,
        rule: str,
        backend: str,
        n_features: int,
        arms: Sequence[str | int] | None,
        names: tuple[str | int, ...] | None,
        intercept: bool,
        ridge: float,
        intercept_ridge: float,
        thresholds: Sequence[float],
        bit_generator: np.random.PCG64,
        seeded: bool,
        first_wins: bool,
        encoder: Any,
        catalogue: Any,
    ) -> None: ...
    @property
    def _committed(self) -> AbstractContextManager[None, None]: ...
    @property
    def _lock(self) -> AbstractContextManager[None, None]: ...
    @property
    def _per_arm(self) -> bool: ...
    def _add_arms(self, given: list[Any], name: str, features: Any = None) -> None: ...
    def _change_arms(self, given: list[Any], name: str, features: Any) -> None: ...
    def _remove_arms(self, given: list[Any], name: str) -> None: ...
    def _copy_arm(self, source: str | int, target: str | int) -> None: ...
    def _widen(self, n_features: int) -> None: ...
    def _reset(self) -> None: ...
