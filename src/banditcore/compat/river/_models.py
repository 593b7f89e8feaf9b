"""river's Bayesian regressions as ridge models, over dicts whose keys may grow.

With `ridge = alpha / beta`, river's score is `mean + sqrt((1 + width**2) / beta)`.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore import LinUCB
from banditcore.compat._common import TINY_RIDGE
from banditcore.inputs import MAX_FEATURES, read_features, read_plain_dict

Context = Mapping[Any, Any]
Row = NDArray[np.float64]

_NO_ARMS = "arm_ids is empty"


def _number(value: Any, name: str) -> float:
    if isinstance(value, float | int) and abs(value) < 1e50:
        return float(value)
    values = read_features([value], name=name).values
    if values.size != 1:
        raise TypeError(f"{name} must be one number, not {value!r:.60}")
    return float(values.item())


def _checked(context: Context) -> dict[Any, float]:
    if not isinstance(context, Mapping):
        raise TypeError(f"context must be a dict, not {context!r:.60}")
    return {key: _number(value, f"context[{key!r}]") for key, value in context.items()}


class _KeyedModel:
    """A `LinUCB` with a column for each key that it has learnt. Column 0 and the last are spare."""

    def __init__(self, arms: Any, alpha: float, ridge: float) -> None:
        self.policy = LinUCB(1, arms=arms, alpha=alpha, ridge=ridge, fit_intercept=False)
        self.column_of: dict[Any, int] = {}
        self.width = 1

    def split(self, values: dict[Any, float]) -> tuple[Row, dict[Any, float]]:
        """A row, and the values whose keys have no column."""
        row, unseen = read_plain_dict(values, self.column_of, self.width), {}
        if row is None:
            row = np.zeros(self.width)
            for key, value in values.items():
                if column := self.column_of.get(key):
                    row[column] = value
                else:
                    unseen[key] = value
        return row, unseen

    def add_keys(self, values: dict[Any, float]) -> list[Any]:
        """Return the new ones. Widening copies the model, so it leaves room for more."""
        new, first = [key for key in values if key not in self.column_of], 1 + len(self.column_of)
        needed = first + len(new)
        if needed > MAX_FEATURES:
            raise ValueError(f"the contexts have more than {MAX_FEATURES - 1:,} keys in all")
        if needed > self.width:
            width = min(MAX_FEATURES, max(needed, self.width + self.width // 8))
            self.policy, self.width = self.policy.widened(width), width
        self.column_of.update(zip(new, range(first, needed), strict=True))
        return new


class Models(_KeyedModel):
    """All arms in one `LinUCB`, whose search skips the arms that cannot win.

    Column 0 is always learnt as 0, so a value v there adds `v**2 / ridge` to each squared width.
    That supplies the 1 of river's score, and the widths of keys that no arm has learnt.
    """

    def __init__(self, ridge: float, beta: float) -> None:
        super().__init__([], beta**-0.5, ridge)
        self._root_ridge = math.sqrt(ridge)
        self._arms: list[Any] = []
        self._label_of: dict[Any, int] = {}
        # Most programs offer the same arms each time, so the last offer is kept with its mask.
        self._last_offer: tuple[Any, NDArray[np.bool_] | None] = None, None

    def best(self, arm_ids: Iterable[Any], context: Context) -> list[Any]:
        """The arms with the highest score, in the order of `arm_ids`."""
        offer, mask = self._last_offer
        if type(arm_ids) is not type(offer) or arm_ids != offer:
            offer, mask = self._last_offer = self._read_offer(arm_ids)
        row = read_plain_dict(context, self.column_of, self.width)
        if row is None:
            row, unseen = self.split(_checked(context))
            row[0] = math.hypot(self._root_ridge, *unseen.values())
        else:
            row[0] = self._root_ridge
        label, chance = self.policy.decide(row, mask)
        if chance == 1.0:
            return [self._arms[label]]
        tied = {self._arms[label] for label in np.flatnonzero(self.policy.probabilities(row, mask))}
        return [arm for arm in dict.fromkeys(offer) if arm in tied]

    def learn(self, arm: Any, context: Context, reward: Any) -> None:
        row = read_plain_dict(context, self.column_of, self.width)
        if row is None:
            values, reward = _checked(context), _number(reward, "reward")
            self.add_keys(values)
            row, _ = self.split(values)
        label = self._label_of.get(arm)
        self.policy.update(row, reward, self._add_arm(arm) if label is None else label)

    def _add_arm(self, arm: Any) -> int:
        label, self._last_offer = len(self._arms), (None, None)
        self.policy.add_arm(label)
        self._arms.append(arm)
        self._label_of[arm] = label
        return label

    def _read_offer(self, arm_ids: Any) -> tuple[Any, NDArray[np.bool_] | None]:
        offer = arm_ids if type(arm_ids) in (tuple, range) else list(arm_ids)
        if not offer:
            raise ValueError(_NO_ARMS)
        known = self._label_of
        labels = [known[arm] if arm in known else self._add_arm(arm) for arm in offer]
        mask = np.zeros(len(self._arms), bool)
        mask[labels] = True
        return offer, None if mask.all() else mask


class SmoothedModels:
    """A one-arm `LinUCB` for each arm, since an update fades that arm's rows alone.

    river fades the prior too, from when the arm first meets a key. So the prior is given as rows.
    """

    def __init__(self, ridge: float, beta: float, smoothing: float) -> None:
        self._ridge, self._beta, self._smoothing = ridge, beta, smoothing
        self._models: dict[Any, _KeyedModel] = {}
        self._blank = self._new_model()

    def _new_model(self) -> _KeyedModel:
        return _KeyedModel(1, 1.0, TINY_RIDGE * self._ridge)

    def best(self, arm_ids: Iterable[Any], context: Context) -> list[Any]:
        values = _checked(context)
        scores = {arm: self._score(self._models.get(arm, self._blank), values) for arm in arm_ids}
        if not scores:
            raise ValueError(_NO_ARMS)
        top = max(scores.values())
        return [arm for arm, score in scores.items() if math.isclose(score, top, rel_tol=1e-12)]

    def _score(self, model: _KeyedModel, values: dict[Any, float]) -> float:
        row, unseen = model.split(values)
        mean, width = model.policy.estimate(row)
        variance = 1 + width.item() ** 2 + math.hypot(*unseen.values()) ** 2 / self._ridge
        return float(mean.item() + math.sqrt(variance / self._beta))

    def learn(self, arm: Any, context: Context, reward: Any) -> None:
        values, reward = _checked(context), _number(reward, "reward")
        model = self._models[arm] = self._models.get(arm) or self._new_model()
        for key in model.add_keys(values):
            model.policy.update(model.split({key: 1.0})[0], 0.0, 0, weight=self._ridge)
        model.policy.forget(self._smoothing)
        model.policy.update(model.split(values)[0], reward, 0, weight=1 - self._smoothing)
