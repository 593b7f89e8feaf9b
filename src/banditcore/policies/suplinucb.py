"""The policy of Takemura et al. (AISTATS 2021)."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from banditcore import _checks
from banditcore.policies.base import Policy
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.staged import StagedPolicy, falling_thresholds, stage_parameters


class SupLinUCB(StagedPolicy, Policy, rule=True):
    """Keeps its regret bound when rewards are not quite linear, without being told how far off.

    It is safe, and slow to learn. The steps that `explain` reports are "exploit" (every width is
    under the floor), "eliminate" and "explore".

    Parameters
    ----------
    horizon : int
        The number of rounds planned for. It must exceed the number of coefficients over all arms.
        Records are taken to have `max_features` each, up to a quarter of the horizon.
        The policy goes on working after it.
    noise : float
        The sub-Gaussian scale of the rewards' noise: 0.5 for rewards from 0 to 1.
    theta_norm : float
        A bound on the length of the true coefficients, over all arms.
    delta : float
        The chance that the confidence bounds may fail.
    stage_ratio : float
        Each stage's threshold is this many times below the last one's.
    ridge : float, optional
        By default `(noise / theta_norm)**2`.
    alpha : float, optional
        Multiplies the width. By default, the value that the proof needs.
    """

    __slots__ = ("_reads_records",)

    def __init__(
        self,
        n_features: int | None = None,
        *,
        arms: Arms = None,
        seed: Seed = None,
        horizon: float,
        noise: float,
        theta_norm: float = 1.0,
        delta: float = 0.05,
        stage_ratio: float = 2.0,
        ridge: float | None = None,
        alpha: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        if isinstance(horizon, float) and horizon.is_integer():  # as in 1e6
            horizon = int(horizon)
        own: dict[str, Any] = {
            "horizon": _checks.whole(horizon, "horizon", high=2**63),
            "noise": _checks.real(noise, "noise"),
            "theta_norm": _checks.real(theta_norm, "theta_norm", closed=False),
            **stage_parameters(delta, stage_ratio),
            "ridge": None if ridge is None else _checks.ridge(ridge),
            "alpha": _checks.optional_real(alpha, "alpha"),
        }
        ratio = own["noise"] / own["theta_norm"]
        ridge = own["ridge"] or _checks.ridge(
            ratio * ratio, "ridge, which is (noise / theta_norm)**2 unless it is given,"
        )
        self._reads_records = n_features is None
        super().__init__(n_features, arms, seed, own, ridge, options)

    def _thresholds(self, own: dict[str, Any], dimension: int) -> list[float]:
        horizon, ratio = own["horizon"], own["stage_ratio"]
        if dimension == 0:
            raise ValueError("arms is empty, but SupLinUCB sizes its stages by its first arms")
        if self._reads_records:  # the dimension is then only a budget, and may never be reached
            dimension = min(dimension, max(1, horizon // 4))
        if horizon <= dimension:
            raise ValueError(
                f"horizon must exceed the {dimension:,} coefficients over all arms, "
                f"not be {horizon:,}"
            )
        # Less a hair, so that rounding cannot add a stage when the quotient is whole.
        n_stages = max(1, math.ceil(math.log(horizon / dimension) / (2 * math.log(ratio)) - 1e-12))
        return [*falling_thresholds(ratio, n_stages)[:-1], math.sqrt(dimension / horizon)]

    @property
    def floor(self) -> float:
        """The last stage's threshold: `sqrt(coefficients / horizon)`, with the first arms."""
        with self._committed:
            return self._stage_thresholds()[-1]

    @property
    def arm_counts(self) -> NDArray[np.int64]:
        """The rows of each arm that the stages have stored."""
        with self._committed:
            return np.asarray(sum(self._rows(model) for model in self._stage_models()))
