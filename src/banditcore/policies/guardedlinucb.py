"""LinUCB that tunes itself, with SupLinUCB's stages as a guard."""

import math
from typing import Any, Unpack

import numpy as np

from banditcore import _checks
from banditcore._inputs.numbers import Floats
from banditcore.features.arms import HINTS, Catalogue, read_catalogue
from banditcore.policies.catalogue import CataloguePolicy
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.staged import StagedPolicy, falling_thresholds, stage_parameters

# A stage this narrow would need about 1e12 rows for each coefficient.
_SMALLEST_THRESHOLD = 1e-6


class GuardedLinUCB(CataloguePolicy, StagedPolicy, rule=True):
    """The policy to start with. It has nothing to tune.

    A LinUCB *guide* chooses, and stages veto arms that are surely worse. The guide learns its prior
    from the data: each column's scale, how much the context matters, and what the arms have in
    common. It forgets when rewards drift, and holds back a freak reward until another confirms it.
    Its choices depend on neither the unit nor the origin of the rewards or of any column.

    The steps that `explain` reports are "eliminate"; "guide" and "spend", which play the guide's
    arm; "challenge", which plays an arm that the stage knows too little about; and "force", which
    does so with a chance of 1/16. If the guide's best arms tie, `explain` follows the first.

    Parameters
    ----------
    arm_features : dict or pandas frame, optional
        In place of `arms`: each arm's record or vector, by its label. An arm then starts from what
        arms like it have taught, and departs from that as its own rows come in. These first arms
        fix which features count. The hints `categorical`, `ignore` and `curved` apply to them too.
    half_life : float, optional
        The number of rows after which a row has half of its weight. By default, it forgets only
        when it finds drift. `math.inf` switches off all tracking of drift.
    ridge : float, optional
        A fixed penalty on the squared length of the coefficients of the features as given, in place
        of the learnt prior. That prior needs an intercept of its own for each arm, so with
        `intercept_ridge`, or with `arms` and `fit_intercept=False`, the default is 1.
    alpha : float, optional
        The guide's score becomes `mean + alpha * width`. By default, the bonus follows its errors.
    noise : float, optional
        The sub-Gaussian scale of the rewards' noise, for the stages. By default, half their range.
    theta_norm : float, optional
        A bound on the length of the true coefficients, for the stages: in standard units, unless
        `ridge` is given. By default, the length of the guide's.
    patience : float
        How many rows a stage lets pass without learning from them, before it forces some rounds.
    delta : float
        The chance that the stages' confidence bounds may fail.
    stage_ratio : float
        Each stage's threshold is this many times below the last one's.
    """

    __slots__ = ()

    _merges_a_copy = True

    def __init__(
        self,
        n_features: int | None = None,
        *,
        arms: Arms = None,
        arm_features: Any = None,
        seed: Seed = None,
        noise: float | None = None,
        theta_norm: float | None = None,
        alpha: float | None = None,
        patience: float = 100.0,
        delta: float = 0.05,
        stage_ratio: float = 3.0,
        ridge: float | None = None,
        half_life: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        catalogue = None
        if arm_features is not None:
            if arms is not None:
                raise TypeError("give arms or arm_features, not both: its labels are the arms")
            catalogue = arm_features  # as it is when a policy is loaded
            if not isinstance(catalogue, Catalogue):
                catalogue = read_catalogue(arm_features, options)
            arms = catalogue.labels
            for hint in HINTS if n_features is not None else ():  # they were only for the arms
                options.pop(hint, None)  # type: ignore[misc]
        no_intercept = arms is not None and options.get("fit_intercept") in (False, np.False_)
        if ridge is None and (no_intercept or options.get("intercept_ridge") is not None):
            ridge = 1.0
        if catalogue is not None and ridge is not None:
            raise TypeError(
                "arm_features works through the learnt prior, so it cannot go with ridge, "
                "intercept_ridge or fit_intercept=False"
            )
        ridge = None if ridge is None else _checks.ridge(ridge)
        if half_life != math.inf:
            half_life = _checks.optional_real(half_life, "half_life", closed=False)
        own = {
            "noise": _checks.optional_real(noise, "noise"),
            "theta_norm": _checks.optional_real(theta_norm, "theta_norm", closed=False),
            "alpha": _checks.optional_real(alpha, "alpha"),
            "patience": _checks.real(patience, "patience"),
            **stage_parameters(delta, stage_ratio),
            "ridge": ridge,
            "half_life": half_life and float(half_life),
        }
        super().__init__(n_features, arms, seed, own, ridge or 1.0, options, catalogue)

    @staticmethod
    def _thresholds(own: dict[str, Any], dimension: int) -> list[float]:
        ratio = own["stage_ratio"]
        n_stages = math.floor(-math.log(_SMALLEST_THRESHOLD) / math.log(ratio) + 1e-9)
        return falling_thresholds(ratio, max(1, n_stages))

    @property
    def memory(self) -> float:
        """How many rows it remembers: `n_updates`, less what has been forgotten."""
        with self._committed:
            return float(self._read("memory")[0] * self._read("next_factor")[0])

    @property
    def offset(self) -> float:
        """The level that all arms share: a mean is `offset + coef @ x + intercept`."""
        with self._committed:
            return float(self._read("level")[0] + self._common_intercept())

    def _noise(self) -> float:
        with self._committed:
            return math.sqrt(self._read("variance")[0]) or math.nan

    def _coefs(self) -> Floats:
        coefs = self._fitted_coefs()
        coefs[:, -1] -= self._common_intercept()
        return coefs if self._parameters["fit_intercept"] else coefs[:, :-1]

    def _common_intercept(self) -> float:
        has_own = self._per_arm or self._parameters["fit_intercept"]
        coefs = self._in_own_units(self._read("prior_mean")[None])
        return float((coefs if has_own else self._fitted_coefs())[0, -1])

    def _fitted_coefs(self) -> Floats:
        coefs = super()._coefs()
        untrained = self._rows(0) == 0
        coefs[untrained] = self._read("prior_mean")
        if self._arm_encoder is not None:
            features = self._arm_features()[untrained]
            effects = self._read("effects").reshape(features.shape[1] + 1, -1)
            coefs[untrained] += features @ effects[:-1, : coefs.shape[1]]
        return self._in_own_units(coefs)

    def _in_own_units(self, coefs: Floats) -> Floats:
        """From standard units to those of the features."""
        if self._parameters["ridge"] is None:
            coefs[:, :-1] *= self._read("scale")[:-1]
            coefs[:, -1] -= coefs[:, :-1] @ self._read("centre")[:-1]
        return coefs
