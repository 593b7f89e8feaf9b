"""Upper confidence bounds."""

from typing import Unpack

from banditcore import _checks
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.unstaged import UnstagedPolicy


class LinUCB(UnstagedPolicy, rule=True):
    """Plays the arm with the largest `mean + alpha * width` (Li et al., 2010).

    Parameters
    ----------
    alpha : float, optional
        How much to explore, in the rewards' unit. By default it follows their spread, and the
        score also makes up for the ridge's pull towards zero.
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
        alpha: float | None = None,
        ridge: float = 1.0,
        **options: Unpack[Options],
    ) -> None:
        ridge = _checks.ridge(ridge)
        own = {"alpha": _checks.optional_real(alpha, "alpha"), "ridge": ridge}
        super().__init__(n_features, arms, seed, own, ridge, options)

    @property
    def alpha(self) -> float:
        """What multiplies the width now. Set a number to fix it, or None to follow the rewards."""
        with self._committed:
            return self._alpha()

    @alpha.setter
    def alpha(self, value: float | None) -> None:
        self._set(alpha=_checks.optional_real(value, "alpha"))
