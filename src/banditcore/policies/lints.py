"""Thompson sampling."""

from typing import Unpack

from banditcore import _checks
from banditcore._inputs.numbers import Floats
from banditcore.policies.options import Arms, Options, Seed
from banditcore.policies.unstaged import UnstagedPolicy


class LinTS(UnstagedPolicy, rule=True):
    """Plays the best arm for coefficients drawn from `N(coef, alpha**2 * V^-1)`.

    A shared model is drawn once a round. With a model for each arm, each is drawn on its own.

    Its chances have no closed form, so `probabilities` and `decide` estimate them from draws that
    leave the random state alone. `decide` counts the real draw too, so it never reports 0, and the
    inverse of what it reports is very nearly unbiased.

    Parameters
    ----------
    alpha : float, optional
        How much to explore, in the rewards' unit. By default it follows their spread, and the
        draws also make up for the ridge's pull towards zero.
    probability_draws : int
        An estimated chance has a standard error of at most `0.5 / sqrt(probability_draws)`.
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
        probability_draws: int = 10_000,
        ridge: float = 1.0,
        **options: Unpack[Options],
    ) -> None:
        ridge = _checks.ridge(ridge)
        own = {
            "alpha": _checks.optional_real(alpha, "alpha"),
            "probability_draws": _checks.whole(probability_draws, "probability_draws", high=10**9),
            "ridge": ridge,
        }
        super().__init__(n_features, arms, seed, own, ridge, options)

    @property
    def alpha(self) -> float:
        """The scale of the draws now. Set a number to fix it, or None to follow the rewards."""
        with self._committed:
            return self._alpha()

    @alpha.setter
    def alpha(self, value: float | None) -> None:
        self._set(alpha=_checks.optional_real(value, "alpha"))

    @property
    def _draws(self) -> int:
        return int(self._parameters["probability_draws"])

    def draw_coef(self) -> tuple[Floats, float | Floats]:
        """Return one draw of `coef` and `intercept`. It advances the random state."""
        return self._split(self._draw_coefs())
