"""What a simulation returns: plain arrays, and intervals over seeds."""

from __future__ import annotations  # for inspect.signature, as some types are never imported

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from banditcore.inputs import check_real
from banditcore.lab._support import Floats, Integers, require

if TYPE_CHECKING:
    import pandas as pd


class Interval(NamedTuple):
    """A mean and its confidence interval: three floats, or three arrays along a curve."""

    mean: Any
    low: Any
    high: Any


def mean_interval(samples: Floats, level: float) -> Interval:
    """Student's interval for the mean along the first axis. One sample gives NaN ends."""
    check_real(level, "level", 0, 1, closed=False)
    n, mean = len(samples), samples.mean(axis=0)
    spread = samples.std(axis=0, ddof=1) if n > 1 else np.nan
    margin = stdtrit(n - 1, (1 + level) / 2) * spread / np.sqrt(n)
    ends = mean, mean - margin, mean + margin
    return Interval(*(map(float, ends) if samples.ndim == 1 else ends))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One policy on one problem, with a row for each seed.

    Attributes
    ----------
    rounds : ndarray, (checkpoints,)
        The number of rounds played at each checkpoint.
    seeds : tuple of int
    regret : ndarray, (seeds, checkpoints)
        The sum so far of the best mean on offer less the mean of the arm played.
    reward : ndarray, (seeds, checkpoints)
        The sum so far of the rewards paid.
    seconds : ndarray, (seeds,)
        Time in the loop that calls `select` and `update`, without generating the problem.
    stage_counts : ndarray, (seeds, stages)
        Rows stored in each stage at the end. It has no columns for an unstaged policy.
    """

    rounds: Integers
    seeds: tuple[int, ...]
    regret: Floats
    reward: Floats
    seconds: Floats
    stage_counts: Integers

    @property
    def seconds_per_round(self) -> float:
        """The median over seeds."""
        return float(np.median(self.seconds) / self.rounds[-1])

    def final(self, level: float = 0.95) -> Interval:
        """Mean regret after the last round. With one seed, the interval's ends are NaN."""
        return mean_interval(self.regret[:, -1], level)

    def curve(self, level: float = 0.95) -> Interval:
        """Mean regret at each checkpoint, with a pointwise interval."""
        return mean_interval(self.regret, level)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with the columns seed, round, regret and reward."""
        frame: pd.DataFrame = require("pandas", "frames").DataFrame(
            {
                "seed": np.repeat(self.seeds, len(self.rounds)),
                "round": np.tile(self.rounds, len(self.seeds)),
                "regret": self.regret.ravel(),
                "reward": self.reward.ravel(),
            }
        )
        return frame

    def __repr__(self) -> str:
        size = f"{self.rounds[-1]} rounds, {len(self.seeds)} seeds"
        return f"Result(regret {self.final().mean:.6g}, {size})"


class Comparison(Mapping[str, Result]):
    """A `Result` for each policy, by name. Printing it gives a table."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._results = dict(results)

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def best(self) -> str:
        """The name of the policy with the least mean regret."""
        return min(self, key=lambda name: self[name].final().mean)

    def difference(self, first: str, second: str, level: float = 0.95) -> Interval:
        """Final regret of `first` less that of `second`, paired by seed.

        Pairing cancels the luck that both had, so this can separate two policies whose own
        intervals overlap.
        """
        return mean_interval(self[first].regret[:, -1] - self[second].regret[:, -1], level)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with the columns policy, seed, round, regret and reward."""
        frames = {name: result.to_frame() for name, result in self.items()}
        stacked: pd.DataFrame = require("pandas", "frames").concat(frames, names=["policy", None])
        return stacked.reset_index(level="policy").reset_index(drop=True)

    def __repr__(self) -> str:
        rows = [("policy", "regret", "95% interval", "us/round")]
        for name, result in self.items():
            mean, low, high = result.final()
            interval = "-" if np.isnan(low) else f"{low:,.1f} to {high:,.1f}"
            speed = f"{result.seconds_per_round * 1e6:,.2f}"
            rows.append((str(name), f"{mean:,.1f}", interval, speed))
        name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(
            "   ".join([name.ljust(name_width), *map(str.rjust, figures, widths, strict=True)])
            for name, *figures in rows
        )
