from typing import Any, Literal

from banditcore._core.store import Store

class Learner(Store):
    def update(
        self,
        x: Any,
        reward: Any,
        arm: Any = None,
        *,
        weight: float | None = None,
        unknown: Literal["raise", "skip"] = "raise",
    ) -> None:
        """Learn from one reward.

        It needs nothing from `select`, so rewards may come late, in any order, or from the log of
        another policy.

        Parameters
        ----------
        x : array_like of shape (n_features,)
            The played arm's features or, with a model for each arm, the context.
        reward : float
        arm : str or int
            The played arm, with a model for each arm.
        weight : float, optional
            How many rows this one counts as. `SupLinUCB` takes none.
        unknown : {"raise", "skip"}
            What to do with an arm that the policy does not have.
        """
    def _update_many(self, X: Any, rewards: Any, arms: Any, weights: Any, unknown: str) -> None: ...
    def _forget(self, factor: float) -> None: ...
    def _merge(self, other: Learner, unknown: str) -> None: ...
