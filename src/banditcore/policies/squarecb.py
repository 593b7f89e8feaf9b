"""Inverse-gap weighting."""

from typing import Unpack

from banditcore import _checks
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.unstaged import UnstagedPolicy


class SquareCB(UnstagedPolicy, rule=True):
    """Explores in inverse proportion to an arm's gap (Foster and Rakhlin, 2020).

    Of K available arms, one whose mean is `gap` below the best has the chance
    `1 / (K + gamma * gap)`, and the best share the rest. Every arm keeps some chance, so its logs
    suit off-policy evaluation.

    Parameters
    ----------
    gamma : float, optional
        By default it grows with the rows learnt, follows the rewards' unit, and stays low for an
        arm that the rows say little about.
    gamma_scale : float, optional
        Without `gamma`, sets it to `gamma_scale * sqrt(K * t)` for every arm, where t is the total
        weight of the rows learnt.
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
        gamma: float | None = None,
        gamma_scale: float | None = None,
        ridge: float = 1.0,
        **options: Unpack[Options],
    ) -> None:
        ridge = _checks.ridge(ridge)
        own = {
            "gamma": _checks.optional_real(gamma, "gamma"),
            "gamma_scale": _checks.optional_real(gamma_scale, "gamma_scale"),
            "ridge": ridge,
        }
        super().__init__(n_features, arms, seed, own, ridge, options)

    @property
    def gamma(self) -> float | None:
        """The fixed gamma, or None for the schedule. It can be set."""
        return self._parameters.get("gamma")

    @gamma.setter
    def gamma(self, value: float | None) -> None:
        self._set(gamma=_checks.optional_real(value, "gamma"))
