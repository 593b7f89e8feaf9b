"""Policies whose whole state is one ridge model."""

from banditcore.policies.scoring import ScoringPolicy


class UnstagedPolicy(ScoringPolicy):
    """The base of `LinUCB`, `LinTS`, `LinGreedy` and `SquareCB`."""

    __slots__ = ()
