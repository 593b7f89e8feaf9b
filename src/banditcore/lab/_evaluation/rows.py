"""A log's rows, checked, and split at random into a sample that fits in memory and the rest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banditcore.lab._support import Floats, Integers, Mask
from banditcore.lab._tables import MOST_LEVELS, Batch, TableReader, stack

SCHEMES = "uniform", "shares"  # that stand in for a column of propensities

_SAMPLE_BYTES = 2**27
_FEWEST_ROWS = 10
_LARGEST = 1e50  # a policy takes no larger reward
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+)?")


@dataclass(frozen=True)
class Rows:
    """Decisions. `played` holds positions among the arms."""

    fields: Any  # an Arrow table
    played: Integers
    rewards: Floats
    propensities: Floats

    def __len__(self) -> int:
        return len(self.played)

    def __getitem__(self, rows: slice) -> Self:
        parts: Any = self.fields, self.played, self.rewards, self.propensities
        return type(self)(*(part[rows] for part in parts))


class LogRows:
    """Call `sample`, which reads the whole log, and then `rest`, which reads it again.

    Attributes
    ----------
    arms : list
        The labels, sorted.
    counts : ndarray
        The rows of each arm.
    filled : int
        The missing rewards that were given a value.
    """

    def __init__(
        self,
        reader: TableReader,
        arm: str,
        reward: str,
        propensity: str,
        missing_reward: float | None,
        seed: int,
    ) -> None:
        self.reader, self.seed, self.missing_reward = reader, seed, missing_reward
        self.arm, self.reward, self.propensity = arm, reward, propensity
        self._cutoff = 1.0  # each row draws a number, and is in the sample if that is below this

    def __len__(self) -> int:
        return int(self.counts.sum())

    def sample(self, most: int, on_progress: Callable[[float], object]) -> Rows:
        """Up to `most` rows, in a random order."""
        counts = Counter[Any]()
        kept: list[tuple[Any, Any]] = []
        lowest, highest, least_chance = np.inf, -np.inf, 1.0
        for batch, named in self._batches():
            for entry in pc.value_counts(named["arm"]).to_pylist():
                counts[entry["values"]] += entry["counts"]
            if len(counts) > MOST_LEVELS:
                raise ValueError(f"the column {self.arm!r} has more than {MOST_LEVELS:,} arms")
            lowest = min(lowest, pc.min(named["reward"]).as_py())
            highest = max(highest, pc.max(named["reward"]).as_py())
            least_chance = min(least_chance, pc.min(named["propensity"]).as_py())
            chosen = pc.less(named["draw"], self._cutoff)
            kept.append((named.filter(chosen), batch.fields.filter(chosen)))
            if sum(len(n) / most + f.nbytes / _SAMPLE_BYTES for n, f in kept) > 2.5:
                kept = [self._thin(kept, most)]
            on_progress(batch.done)

        self._read_arms(counts)
        self.filled = len(self) - self.reader.named[self.reward].count
        if len(self) < _FEWEST_ROWS:
            raise ValueError(f"the log has only {len(self)} rows")
        if lowest == highest:
            raise ValueError(f"every reward in the column {self.reward!r} is {lowest:g}")
        if least_chance == 1 and self.propensity not in SCHEMES:
            raise ValueError(
                "every propensity is 1, so the log says nothing of the arms that were not played: "
                "log with a policy that gives every arm a chance"
            )
        return self._as_rows(*self._thin(kept, most))

    def rest(self, on_progress: Callable[[float], object]) -> Iterator[Rows]:
        """The rows that are not in the sample."""
        if self._cutoff == 1:
            return
        for batch, named in self._batches():
            chosen = pc.greater_equal(named["draw"], self._cutoff).to_numpy()
            chosen &= batch.first_row + np.arange(batch.rows) < len(self)  # a file may have grown
            if chosen.any():
                yield self._as_rows(named.filter(chosen), batch.fields.filter(chosen))
            on_progress(batch.done)

    def _batches(self) -> Iterator[tuple[Batch, Any]]:
        """Each with a table of its arms, rewards, propensities and random numbers."""
        rng = np.random.default_rng([self.seed, 0x5A3F1E])  # not a stream that made the log
        batches = iter(self.reader)
        with ThreadPoolExecutor(1) as pool:  # Arrow reads the next one meanwhile
            coming = pool.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = pool.submit(next, batches, None)
                if not batch.fields.num_columns:  # filtering would lose count of the rows
                    batch = batch._replace(fields=pa.table({"": pa.nulls(batch.rows)}))
                yield batch, pa.table(self._checked(batch) | {"draw": rng.random(batch.rows)})

    def _checked(self, batch: Batch) -> dict[str, Any]:
        def check(valid: Mask, name: str, fault: str) -> None:
            if not valid.all():
                row = batch.first_row + int(valid.argmin()) + 1
                raise ValueError(f"row {row:,}, column {self.reader.named[name].name!r}: {fault}")

        def numbers(name: str) -> Floats:
            return np.asarray(batch.named[name].cast(pa.float64()))

        arms, rewards = batch.named[self.arm], numbers(self.reward)
        check(np.asarray(arms.is_valid()), self.arm, "the arm is missing")
        if self.missing_reward is not None:
            rewards = np.where(np.isnan(rewards), self.missing_reward, rewards)
        fault = "the reward is missing; if that means none, pass --missing-reward 0"
        check(~np.isnan(rewards), self.reward, fault)
        check(np.abs(rewards) <= _LARGEST, self.reward, f"the reward is beyond {_LARGEST:g}")
        chances = np.ones(batch.rows)
        if self.propensity not in SCHEMES:
            chances = numbers(self.propensity)
            fault = "the propensity must be the chance of the arm played, above 0 and at most 1"
            check((chances > 1 / _LARGEST) & (chances <= 1), self.propensity, fault)
        return {"arm": arms, "reward": rewards, "propensity": chances}

    def _thin(self, kept: list[tuple[Any, Any]], most: int) -> tuple[Any, Any]:
        """The rows with the lowest draws, in their order."""
        named, fields = map(stack, zip(*kept, strict=True))
        most = min(most, max(_FEWEST_ROWS, _SAMPLE_BYTES * len(named) // max(fields.nbytes, 1)))
        draws = named["draw"].to_numpy()
        order = np.argsort(draws)
        if len(order) > most:
            self._cutoff, order = draws[order[most]], order[:most]
        return named.take(order), fields.take(order)

    def _read_arms(self, counts: Counter[Any]) -> None:
        column = self.reader.named[self.arm]
        if twins := column.twins():
            raise ValueError(
                f"the column {column.name!r} has both {twins[0]!r:.60} and {twins[1]!r:.60}: "
                "spell each arm in one way"
            )
        labels = list(counts)
        if self.reader.is_text and all(map(_WHOLE_NUMBER.fullmatch, labels)):
            labels = [int(label.partition(".")[0]) for label in labels]
        elif any(isinstance(label, float) for label in labels):  # such as prices
            labels = [repr(label).removesuffix(".0") for label in labels]
        self.arms: list[Any] = sorted(set(labels))
        if len(self.arms) < 2:
            raise ValueError(f"the column {column.name!r} has only the arm {self.arms[0]!r:.60}")
        self._as_logged = pa.array(list(counts))
        self._positions = np.array([self.arms.index(label) for label in labels])
        self.counts: Integers = np.bincount(self._positions, list(counts.values())).astype(np.int64)

    def _as_rows(self, named: Any, fields: Any) -> Rows:
        found = pc.index_in(named["arm"].cast(self._as_logged.type), self._as_logged)
        if found.null_count:
            raise ValueError("the log changed while it was being read")
        played = self._positions[found.to_numpy()]
        chances = named["propensity"].to_numpy()
        if self.propensity in SCHEMES:
            shares = self.counts if self.propensity == "shares" else np.ones(len(self.arms))
            chances = (shares / shares.sum())[played]
        return Rows(fields, played, named["reward"].to_numpy(), chances)
