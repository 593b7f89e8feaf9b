"""The drop-in `LinUCBDisjoint`."""

import random
from collections.abc import Iterable, Mapping
from typing import Any

from river.bandit.base import ContextualPolicy

from banditcore.compat.river._models import Models, SmoothedModels
from banditcore.inputs import check_real


class LinUCBDisjoint(ContextualPolicy):
    """LinUCB with a Bayesian linear regression for each arm, as in `river.bandit`.

    It plays the arm whose predictive distribution has the largest mean plus standard deviation.
    Arms and keys of the context may be new at any time, and a missing key counts as 0.

    Parameters
    ----------
    alpha : float
        The precision of the prior.
    beta : float
        The precision of the noise.
    smoothing : float, optional
        The share of an arm's model that is kept at each of its updates.
    reward_obj : optional
        One of river's statistics, metrics or distributions, for `ranking`.
    burn_in : int
        How often each arm is pulled before the models choose.
    seed : int, optional
        For ties.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 1.0,
        smoothing: float | None = None,
        reward_obj: Any = None,
        burn_in: int = 0,
        seed: int | None = None,
    ) -> None:
        super().__init__(reward_obj=reward_obj, burn_in=burn_in)
        self.alpha, self.beta, self.smoothing, self.seed = alpha, beta, smoothing, seed
        self._rng = random.Random(seed)
        noise = check_real(beta, "beta", closed=False)
        ridge = check_real(alpha, "alpha", closed=False) / noise
        self._models: Models | SmoothedModels = (
            Models(ridge, noise)
            if smoothing is None
            else SmoothedModels(ridge, noise, check_real(smoothing, "smoothing", 0, 1))
        )

    def _pull(self, arm_ids: Iterable[Any], context: Mapping[Any, Any] | None = None) -> Any:
        if context is None:
            raise TypeError("LinUCBDisjoint requires a context")
        best = self._models.best(arm_ids, context)
        return best[0] if len(best) == 1 else self._rng.choice(best)

    def update(
        self, arm_id: Any, context: Mapping[Any, Any] | None, *reward_args: Any, **kwargs: Any
    ) -> None:
        """Learn the first of `reward_args`. `reward_obj` gets them all."""
        if context is None:
            raise TypeError("LinUCBDisjoint requires a context")
        if not reward_args:
            raise TypeError("update needs a reward after the context")
        self._models.learn(arm_id, context, reward_args[0])
        super().update(arm_id, context, *reward_args, **kwargs)  # type: ignore[arg-type]
