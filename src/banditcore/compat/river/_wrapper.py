"""Any per-arm policy of ours, as one of river's."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from river.bandit.base import ContextualPolicy

from banditcore import Policy
from banditcore.compat._offers import having_arms, label_for


class RiverPolicy(ContextualPolicy):
    """Lets river pull and update a banditcore policy.

    Arms are added as they first appear. The context goes to the policy as it is, so a policy
    without `n_features` takes raw records, or no context at all.

    Parameters
    ----------
    policy : Policy
        With a model for each arm, such as `GuardedLinUCB(arms=[])`. It is trained in place.
    reward_obj : optional
        One of river's statistics, metrics or distributions, for `ranking`.
    burn_in : int
        How often each arm is pulled before the policy chooses.
    """

    def __init__(self, policy: Policy, reward_obj: Any = None, burn_in: int = 0) -> None:
        if not isinstance(policy, Policy):
            raise TypeError(f"policy must be a banditcore policy, not {policy!r:.60}")
        if policy.arms is None:
            raise ValueError("river's arms have no features: build the policy with arms=[]")
        super().__init__(reward_obj=reward_obj, burn_in=burn_in)
        self.policy = policy
        self._as_given = copy.deepcopy(policy)

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """Return a wrapper around a copy of the policy as it was when it was wrapped."""
        policy = copy.deepcopy(self.policy if include_attributes else self._as_given)
        return super().clone({"policy": policy} | (new_params or {}), include_attributes)

    def _pull(self, arm_ids: Iterable[Any], context: Any = None) -> Any:
        arm_of: dict[int | str, Any] = {}
        for arm in arm_ids:
            if arm_of.setdefault(label := label_for(arm), arm) != arm:
                raise ValueError(f"two different arms both print as {label}")
        if tuple(arm_of) == self.policy.arms:
            return arm_of[self.policy.select(context)]
        with having_arms(self.policy, arm_of):
            return arm_of[self.policy.select(context, set(arm_of))]

    def update(self, arm_id: Any, context: Any, *reward_args: Any, **kwargs: Any) -> None:
        """Learn the first of `reward_args`. `update(arm_id, reward)` stands for no context."""
        if not reward_args:  # as river's `evaluate` calls it
            context, reward_args = None, (context,)
        label = label_for(arm_id)
        with having_arms(self.policy, [label]):
            self.policy.update(context, reward_args[0], label)
        super().update(arm_id, context, *reward_args, **kwargs)
