"""Policies with stages."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from banditcore import _checks
from banditcore._inputs.numbers import Floats

if TYPE_CHECKING:  # whatever has the mixin is a Policy
    from banditcore.policies.base import Policy as _Host
else:
    _Host = object

MAX_STAGES = 1024


class Stage(NamedTuple):
    """One step of a decision.

    Attributes
    ----------
    stage : int
        Counted from 1.
    survivors : ndarray
        The arms that reached this stage.
    mean, width : ndarray
        For each survivor, by this stage's model.
    threshold : float
        An arm is wide if its width exceeds it.
    step : str
        What the policy did here. Each policy lists its steps.
    """

    stage: int
    survivors: NDArray[Any]
    mean: Floats
    width: Floats
    threshold: float
    step: str


def stage_parameters(delta: float, stage_ratio: float) -> dict[str, float]:
    return {
        "delta": _checks.real(delta, "delta", 0, 1, closed=False),
        "stage_ratio": _checks.real(stage_ratio, "stage_ratio", 1, closed=False),
    }


def falling_thresholds(stage_ratio: float, n_stages: int) -> list[float]:
    if n_stages > MAX_STAGES:
        raise ValueError(
            f"stage_ratio {stage_ratio} needs {n_stages:,} stages, past the limit of {MAX_STAGES:,}"
        )
    return [stage_ratio**-stage for stage in range(1, n_stages + 1)]


class StagedPolicy(_Host):
    """A mixin for the policies that have stages: `SupLinUCB` and `GuardedLinUCB`."""

    __slots__ = ()

    @property
    def n_stages(self) -> int:
        """The number of stages, which is fixed when the policy is built."""
        with self._committed:
            return len(self._stage_models())

    @property
    def stage_counts(self) -> NDArray[np.int64]:
        """The rows stored in each stage."""
        with self._committed:
            return np.array([self._rows(model).sum() for model in self._stage_models()], np.int64)

    def _stage_models(self) -> range:
        return range(self._n_models() - len(self._stage_thresholds()), self._n_models())

    def explain(self, X: Any, available: Any = None) -> list[Stage]:
        """Return the steps that `select` would take, stage by stage, but for `explore`."""
        return [Stage._make(step) for step in self._explain(X, available)]


def read_thresholds(saved: Any, cls: type) -> list[float]:
    """Those that a policy of this class was saved with."""
    low, high = (1, MAX_STAGES) if issubclass(cls, StagedPolicy) else (0, 0)
    _checks.whole(len(saved), "its number of stages", low, high)
    return [_checks.real(value, "a stage's threshold", 0, 1) for value in saved]
