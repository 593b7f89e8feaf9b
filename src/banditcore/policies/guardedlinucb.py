"""LinUCB that tunes itself, with SupLinUCB's stages as a guard."""

import math
from typing import Any, Unpack

import numpy as np

from banditcore import _checks
from banditcore._inputs.numbers import Floats
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.scoring import ScoringPolicy
from banditcore.policies.staged import StagedPolicy, falling_thresholds, stage_parameters

# A stage this narrow would need about 1e12 rows for each coefficient.
_SMALLEST_THRESHOLD = 1e-6


class GuardedLinUCB(ScoringPolicy, StagedPolicy, rule=True):
    """As quick as LinUCB where that works, safe where it fails, and with nothing to tune.

    A LinUCB *guide* that learns from every row chooses, and its stages veto arms that are
    surely worse. It needs no horizon, and does not depend on the unit or the origin of the rewards.
    It cannot `forget` or `merge`, and takes no weights.

    The steps that `explain` reports are "eliminate"; "guide" and "spend", which play the guide's
    arm; "challenge", which plays an arm that the stage knows too little about; and "force", which
    does so with a chance of 1/16. If the guide's best arms tie, `explain` follows the first.

    Parameters
    ----------
    noise : float, optional
        The sub-Gaussian scale of the rewards' noise. By default, half their range so far.
    theta_norm : float, optional
        A bound on the length of the true coefficients. By default, the length of the guide's.
    alpha : float, optional
        Multiplies the width in the guide's score. By default, it follows the guide's errors.
    patience : float
        How many rows a stage lets pass without learning from them, before it forces some rounds.
    delta : float
        The chance that the stages' confidence bounds may fail.
    stage_ratio : float
        Each stage's threshold is this many times below the last one's.
    ridge : float
        The penalty on the coefficients' squared length.
    """

    __slots__ = ()

    def __init__(
        self,
        n_features: int | None = None,
        *,
        arms: Arms = None,
        seed: Seed = None,
        noise: float | None = None,
        theta_norm: float | None = None,
        alpha: float | None = None,
        patience: float = 24.0,
        delta: float = 0.05,
        stage_ratio: float = 2.0,
        ridge: float = 1.0,
        **options: Unpack[Options],
    ) -> None:
        ridge = _checks.ridge(ridge)
        own = {
            "noise": _checks.optional_real(noise, "noise"),
            "theta_norm": _checks.optional_real(theta_norm, "theta_norm", closed=False),
            "alpha": _checks.optional_real(alpha, "alpha"),
            "patience": _checks.real(patience, "patience"),
            **stage_parameters(delta, stage_ratio),
            "ridge": ridge,
        }
        super().__init__(n_features, arms, seed, own, ridge, options)

    @staticmethod
    def _thresholds(own: dict[str, Any], dimension: int) -> list[float]:
        ratio = own["stage_ratio"]
        n_stages = math.floor(-math.log(_SMALLEST_THRESHOLD) / math.log(ratio) + 1e-9)
        return falling_thresholds(ratio, max(1, n_stages))

    @property
    def offset(self) -> float:
        """The level that all arms share: a mean is `offset + coef @ x + intercept`."""
        with self._committed:
            return float(self._read("origin")[0] + self._read("offset")[0])

    def _noise(self) -> float:
        with self._committed:
            return math.sqrt(self._read("variance")[0]) if self.n_updates > 1 else math.nan

    def _coefs(self) -> Floats:
        theta, theta1 = np.hsplit(super()._coefs(), 2)
        return theta - self._read("offset") * theta1
