"""Policies whose whole state is one ridge model, which can be reweighted and added up."""

from typing import Literal, Self

from banditcore import _checks
from banditcore.policies import persistence
from banditcore.policies.scoring import ScoringPolicy


class UnstagedPolicy(ScoringPolicy):
    """The base of `LinUCB`, `LinTS`, `LinGreedy` and `SquareCB`."""

    __slots__ = ()

    def forget(self, factor: float) -> None:
        """Multiply the weight of every past row by a factor from 0 to 1. The ridge stays whole.

        It takes O(n_features^3) for each arm, so call it once a batch rather than once a round.
        """
        factor = _checks.real(factor, "factor", 0, 1)
        if factor < 1:
            self._forget(factor)

    def merge(self, other: Self, *, unknown: Literal["add", "skip", "raise"] = "add") -> None:
        """Add the rows of a policy that was trained on other data. The ridge counts once.

        The two must agree in class, layout, features and ridge. Arms are matched by label.
        `other` does not change.

        Parameters
        ----------
        other : policy
        unknown : {"add", "skip", "raise"}
            What to do with arms that only `other` has. "skip" keeps out an arm that was removed.
        """
        choice = _checks.one_of(unknown, "unknown", ("add", "skip", "raise"))
        if not isinstance(other, UnstagedPolicy) or other._rule != self._rule:
            raise TypeError(f"other must be a {self._rule}, not a {type(other).__name__}")
        if other is self:
            raise ValueError("other is the policy itself, whose rows would count twice")
        theirs = other._model_terms()
        for name, own in self._model_terms().items():
            if theirs[name] != own:
                raise ValueError(f"other has {name} {theirs[name]}, but this policy has {own}")
        if other.backend != self.backend:  # each has its own layout in memory
            other = persistence.copy_to(other, self.backend)
        self._merge(other, choice)

    def _model_terms(self) -> dict[str, object]:
        return {
            "layout": "per-arm" if self._per_arm else "shared",
            "n_features": self.n_features,
            "fit_intercept": self._parameters["fit_intercept"],
            "ridge": self._ridges[0],
            "intercept_ridge": self._ridges[1],
        }
