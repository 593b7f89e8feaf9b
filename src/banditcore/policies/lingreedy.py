"""Epsilon-greedy."""

from typing import Unpack

from banditcore import _checks
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.unstaged import UnstagedPolicy


class LinGreedy(UnstagedPolicy, rule=True):
    """Plays any available arm with chance `epsilon`, and otherwise the one with the best mean.

    Parameters
    ----------
    epsilon : float
        From 0 to 1.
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
        epsilon: float = 0.1,
        ridge: float = 1.0,
        **options: Unpack[Options],
    ) -> None:
        ridge = _checks.ridge(ridge)
        own = {"epsilon": _checks.real(epsilon, "epsilon", 0, 1), "ridge": ridge}
        super().__init__(n_features, arms, seed, own, ridge, options)

    @property
    def epsilon(self) -> float:
        """The chance of a uniform choice. It can be set."""
        return float(self._parameters["epsilon"])

    @epsilon.setter
    def epsilon(self, value: float) -> None:
        self._set(epsilon=_checks.real(value, "epsilon", 0, 1))
