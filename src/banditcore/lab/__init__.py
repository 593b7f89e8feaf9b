"""Find out which policy to use: simulate, compare, evaluate on logs, and plot."""

from banditcore.lab.estimators import Value, difference, doubly_robust, ips, snips
from banditcore.lab.evaluation import Evaluation, evaluate
from banditcore.lab.labelled import Labelled, digits
from banditcore.lab.log import Log
from banditcore.lab.plots import plot_epsilon, plot_regret, plot_stages
from banditcore.lab.problems import Clicks, Drift, FixedArms, Late, Linear, Misspecified, Trap
from banditcore.lab.protocols import Learner, Problem, Rounds, batches
from banditcore.lab.rejection import Replay, replay
from banditcore.lab.results import Comparison, Interval, Result
from banditcore.lab.simulation import compare, grid, simulate

__all__ = [
    "Clicks",
    "Comparison",
    "Drift",
    "Evaluation",
    "FixedArms",
    "Interval",
    "Labelled",
    "Late",
    "Learner",
    "Linear",
    "Log",
    "Misspecified",
    "Problem",
    "Replay",
    "Result",
    "Rounds",
    "Trap",
    "Value",
    "batches",
    "compare",
    "difference",
    "digits",
    "doubly_robust",
    "evaluate",
    "grid",
    "ips",
    "plot_epsilon",
    "plot_regret",
    "plot_stages",
    "replay",
    "simulate",
    "snips",
]
