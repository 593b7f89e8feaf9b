"""Policies whose arms may have features."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from banditcore._inputs.frames import is_pandas
from banditcore._inputs.labels import Label
from banditcore._inputs.numbers import Floats
from banditcore.features.arms import read_items
from banditcore.policies.scoring import ScoringPolicy


class CataloguePolicy(ScoringPolicy):
    """The methods that go with `arm_features`."""

    __slots__ = ()

    def add_arm(self, label: Label, features: Any = None) -> None:
        """Add an arm, after the others.

        With `arm_features`, it needs its record or vector, and starts from what arms like it have
        taught. Give `{}` if nothing is known about it.
        """
        if features is None and self._arm_encoder is None:
            super().add_arm(label)
        elif features is None:
            raise TypeError(f"arm {label!r:.60} needs features; give {{}} if none are known")
        else:
            self._add_arms([label], "label", self._encode_arms([features], "features"))

    def add_arms(self, labels: Any) -> None:
        """Add arms, in order: all of them or none.

        With `arm_features`, give them in the same form as that.
        """
        is_frame = is_pandas(labels) and labels.ndim == 2
        if self._arm_encoder is None and not (is_frame or isinstance(labels, Mapping)):
            super().add_arms(labels)
        else:
            labels, records = read_items(labels, "the new arms")
            self._add_arms(labels, "labels", self._encode_arms(records, "the new arms"))

    def change_arm(self, label: Label, features: Any) -> None:
        """Replace an arm's features. Its rows stay, as if it had always had the new ones."""
        self._change_arms([label], "label", self._encode_arms([features], "features"))

    def change_arms(self, arm_features: Any) -> None:
        """Replace the features of the arms in a dict or a frame: all of them or none."""
        labels, records = read_items(arm_features, "arm_features")
        self._change_arms(labels, "arm_features", self._encode_arms(records, "arm_features"))

    def _encode_arms(self, records: Any, source: str) -> Floats:
        if self._arm_encoder is None:
            raise TypeError("this policy's arms have no features: build it with arm_features=")
        with self._lock:  # a layout has scratch memory
            features: Floats = self._arm_encoder.encode(records, source)
        return features

    def merge(self, other: Self, *, unknown: Literal["add", "skip", "raise"] = "add") -> None:
        """Add the rows of a policy that was trained on other data. The prior counts once.

        The two must agree in class, layout, features and ridge, and have been built with the same
        `arm_features`, if any. Arms are matched by label, and keep the features that they have
        here. `other` does not change.

        Parameters
        ----------
        other : policy
        unknown : {"add", "skip", "raise"}
            What to do with arms that only `other` has. "skip" keeps out an arm that was removed.
        """
        if isinstance(other, CataloguePolicy):
            own, theirs = self._arm_encoder, other._arm_encoder
            if own is not theirs and not (own and theirs and own.agrees_with(theirs)):
                raise ValueError("other was not built with the same arm_features as this policy")
        super().merge(other, unknown=unknown)
