"""Arms as the other libraries name them, translated to the core's labels and back."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The other libraries take these for the arms 0 and 1.
_BOOLEANS = (bool, np.bool_)


class ArmTable:
    """An ordered list of arms that may be floats or Booleans, which the core refuses as labels.

    Strings and integers are their own labels. While no other kind has been seen, whole arrays
    pass through untouched.
    """

    def __init__(self, arms: Iterable[Any]) -> None:
        self.arm_of: dict[int | str, Any] = {}
        # Removed arms stay here, so that a late reward can be told from a misspelt arm.
        self.label_of: dict[Any, int | str] = {}
        self._untranslated = True
        for arm in arms:
            self.add(arm)

    @cached_property
    def arms(self) -> list[Any]:
        return list(self.arm_of.values())

    @cached_property
    def public_arms(self) -> list[Any]:
        """A copy of `arms` that callers may read in a loop, and cannot spoil them through."""
        return self.arms.copy()

    @cached_property
    def _position_of(self) -> dict[Any, int]:
        return {arm: position for position, arm in enumerate(self.arm_of.values())}

    def _drop_caches(self) -> None:
        """They are rebuilt when next read, so that many changes in a row cost little."""
        for name in "arms", "public_arms", "_position_of":
            vars(self).pop(name, None)

    @property
    def labels(self) -> list[int | str]:
        return list(self.arm_of)

    def label_for(self, arm: Any) -> int | str:
        """Return the label that `arm` has, or would have if it were added."""
        if isinstance(arm, str):
            return str(arm)
        if isinstance(arm, int | np.integer) and not isinstance(arm, bool):
            return int(arm)
        return f"<{type(arm).__name__} {arm!r}>"

    def add(self, arm: Any) -> None:
        label = self.label_for(arm)
        if arm in self or label in self.arm_of:
            raise ValueError(f"the arm {arm!r} is listed twice")
        self._drop_caches()
        self.label_of[arm] = label
        self.arm_of[label] = arm
        self._untranslated &= bool(label == arm)

    def remove(self, arm: Any) -> None:
        self._drop_caches()
        del self.arm_of[self.label_of[arm]]

    def __contains__(self, arm: Any) -> bool:
        return self.label_of.get(arm) in self.arm_of

    def to_labels(self, arms: Any) -> Any:
        """Translate a sequence of arms. An unknown one is a KeyError, here or in the core."""
        if self._untranslated and not (len(arms) and type(arms[0]) in _BOOLEANS):
            return arms
        return list(map(self.label_of.__getitem__, arms))

    def to_arms(self, labels: NDArray[Any]) -> NDArray[Any]:
        """Translate an array of labels, of any shape."""
        if self._untranslated:
            return labels
        arms = np.fromiter(map(self.arm_of.__getitem__, labels.flat), object, labels.size)
        return arms.reshape(labels.shape)

    def positions(self, arms: NDArray[Any]) -> NDArray[np.intp]:
        """Return the place in the list of each of `arms`."""
        return np.fromiter(map(self._position_of.__getitem__, arms.tolist()), np.intp, len(arms))
