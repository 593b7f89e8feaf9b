"""Linear contextual bandits on a C core."""

from banditcore import inputs, serving
from banditcore._inputs.masks import Candidates
from banditcore._runtime import (
    available_backends,
    backend,
    get_num_threads,
    set_num_threads,
    use_backend,
)
from banditcore.policies.base import Decision, Policy
from banditcore.policies.guardedlinucb import GuardedLinUCB
from banditcore.policies.lingreedy import LinGreedy
from banditcore.policies.lints import LinTS
from banditcore.policies.linucb import LinUCB
from banditcore.policies.options import Options
from banditcore.policies.persistence import load
from banditcore.policies.scoring import Estimate, ScoringPolicy, Slate
from banditcore.policies.squarecb import SquareCB
from banditcore.policies.staged import Stage, StagedPolicy
from banditcore.policies.summary import ArmSummary, FieldSummary, Summary
from banditcore.policies.suplinucb import SupLinUCB
from banditcore.policies.unstaged import UnstagedPolicy

__version__ = "0.2.0"

__all__ = [
    "ArmSummary",
    "Candidates",
    "Decision",
    "Estimate",
    "FieldSummary",
    "GuardedLinUCB",
    "LinGreedy",
    "LinTS",
    "LinUCB",
    "Options",
    "Policy",
    "ScoringPolicy",
    "Slate",
    "SquareCB",
    "Stage",
    "StagedPolicy",
    "Summary",
    "SupLinUCB",
    "UnstagedPolicy",
    "available_backends",
    "backend",
    "get_num_threads",
    "inputs",
    "load",
    "serving",
    "set_num_threads",
    "use_backend",
]
