"""The linear policies of `mabwiser.mab`, on the banditcore core."""

from banditcore.compat.mabwiser._mab import MAB
from banditcore.compat.mabwiser._policies import (
    LearningPolicy,
    LearningPolicyType,
    NeighborhoodPolicy,
    NeighborhoodPolicyType,
)

__all__ = [
    "MAB",
    "LearningPolicy",
    "LearningPolicyType",
    "NeighborhoodPolicy",
    "NeighborhoodPolicyType",
]
