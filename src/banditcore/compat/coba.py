"""Any of our policies as a learner of coba's. This module does not import coba."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from banditcore import GuardedLinUCB, Policy
from banditcore.compat._common import given
from banditcore.compat._offers import Label, having_arms, label_for

__all__ = ["CobaLearner"]


class CobaLearner:
    """Lets coba predict, score and learn with a banditcore policy.

    With a model for each arm, actions are labels, and are added as they first appear. With a shared
    model, each action's row holds its features, the context's, and their products.

    Parameters
    ----------
    policy : Policy or its class
        A class is built at the first call: with a model for each arm if the actions are names,
        numbers or one-hot, and shared if they have features. An instance is trained in place.
    **settings
        The arguments for a class, such as `seed`.

    Attributes
    ----------
    policy : Policy or None
        None until a class has been built.
    """

    def __init__(
        self, policy: Policy | Callable[..., Policy] = GuardedLinUCB, **settings: Any
    ) -> None:
        self.policy: Policy | None
        if isinstance(policy, Policy):
            if settings:
                raise TypeError(f"{min(settings)} is for a class, but the policy is built already")
            self.policy = example = policy
            settings = given(policy.parameters)
        else:
            example = policy(**settings)  # so that mistakes show now, and not in coba's log
            self.policy = None if example.arms is None else example
            self._build = partial(policy, **settings)
        self._params = {"family": f"banditcore.{type(example).__name__}"} | settings

    @property
    def params(self) -> dict[str, Any]:
        """What coba's results show of the learner."""
        return dict(self._params)

    def predict(self, context: Any, actions: Sequence[Any]) -> tuple[Any, float]:
        """Return one of `actions` itself, and the chance that it had."""
        policy = self._policy_for(context, actions)
        if policy.arms is None:
            index, chance = policy.decide(_rows(policy, context, actions))
            return actions[index], chance
        action_of = {_label(action): action for action in actions}
        with having_arms(policy, action_of):
            offer = None if len(action_of) == len(policy.arms) else set(action_of)
            label, chance = policy.decide(_context(context), offer)
        return action_of[label], chance

    def score(self, context: Any, actions: Sequence[Any], action: Any) -> float:
        """Return the chance that `predict` would return this action."""
        policy = self._policy_for(context, actions)
        if policy.arms is None:
            chances = policy.probabilities(_rows(policy, context, actions))
            return float(chances[[np.array_equal(a, action) for a in actions]].sum())
        labels = list(map(_label, actions))
        with having_arms(policy, labels):
            chances = policy.probabilities(_context(context), set(labels))
        return float(dict(zip(policy.arms, chances, strict=True)).get(_label(action), 0))

    def learn(
        self, context: Any, action: Any, reward: float, probability: Any = None, **kwargs: Any
    ) -> None:
        """Learn one reward. A regression on the played action has no use for `probability`."""
        policy = self._policy_for(context, [action])
        if policy.arms is None:
            policy.update(_rows(policy, context, [action])[0], reward)
            return
        with having_arms(policy, [label := _label(action)]):
            policy.update(_context(context), reward, label)

    def _policy_for(self, context: Any, actions: Sequence[Any] | None) -> Policy:
        if hasattr(context, "is_batch") or hasattr(actions, "is_batch"):
            raise TypeError("one round at a time")  # at which coba splits its batch
        if actions is None or not len(actions):
            raise ValueError("there must be a list of actions: they cannot be continuous")
        if self.policy is None:
            named = all(_name(action) is not None for action in actions)
            self.policy = self._build(arms=[] if named else None)
        return self.policy


def _plain(value: Any) -> Any:
    """coba has lazy sequences and mappings of its own."""
    if type(value) in (list, tuple, dict):
        return value
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "items"):
        return dict(value.items())
    if hasattr(value, "__len__") and not isinstance(value, str | bytes | tuple):
        return list(value)
    return value


def _context(context: Any) -> Any:
    context = _plain(context)
    return context if context is None or isinstance(context, dict | list | tuple) else [context]


def _name(action: Any) -> Label | None:
    """The label of an action that has no features. coba gives a category as a one-hot tuple."""
    action = _plain(action)
    if isinstance(action, dict):
        return label_for(*action) if list(action.values()) == [1] else None
    if isinstance(action, tuple) and action.count(1) == 1 == len(action) - action.count(0):
        return action.index(1)
    return None if isinstance(action, list | tuple) else label_for(action)


def _label(action: Any) -> Label:
    if (name := _name(action)) is not None:
        return name
    action = _plain(action)
    return label_for(sorted(action.items(), key=repr) if isinstance(action, dict) else list(action))


def _rows(policy: Policy, context: Any, actions: Sequence[Any]) -> list[dict[str, float]]:
    """The context alone would lift all actions alike, so each row also has their products."""
    x = _terms(context, "x")
    rows = []
    for action in actions:
        a = _terms(action, "a")
        products = [u * v for u in x.values() for v in a.values()]
        row = a | dict(zip(_product_names(tuple(x), tuple(a)), products, strict=True))
        if policy.n_features is not None and len(row) != policy.n_features:
            raise ValueError(
                f"an action's features and their products with the context's number {len(row)}, "
                f"but the policy has n_features={policy.n_features}"
            )
        rows.append(x | row if policy.n_features is None else row)
    return rows


@lru_cache(maxsize=64)
def _product_names(left: tuple[str, ...], right: tuple[str, ...]) -> list[str]:
    return [f"{i}*{j}" for i in left for j in right]


def _terms(features: Any, prefix: str) -> dict[str, float]:
    """Numbers by name. Text is a term of its own with the value 1, as in coba's learners."""
    features = _context(features) or ()
    terms = {}
    for key, value in features.items() if isinstance(features, dict) else enumerate(features):
        if isinstance(value, str):
            terms[f"{prefix}{key}={value}"] = 1.0
        elif isinstance(value, list | tuple | dict):
            terms |= _terms(value, f"{prefix}{key}.")
        else:
            terms[f"{prefix}{key}"] = math.nan if value is None else value
    return terms
