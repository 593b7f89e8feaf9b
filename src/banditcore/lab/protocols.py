"""What the lab asks of a problem and of a policy."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from banditcore.lab._support import Floats, Integers, Mask

# A megabyte of float64: long enough to hide NumPy's overhead, short enough to stay in cache.
_BATCH_NUMBERS = 2**17


class Rounds(NamedTuple):
    """A batch of n consecutive rounds with K arms. In the shared layout, K may differ by batch.

    Attributes
    ----------
    contexts : ndarray
        (n, K, d) in the shared layout, (n, d) in the per-arm layout. Raw records are dicts in an
        array of objects, without the last axis.
    means : ndarray
        (n, K): the expected reward of each arm. Regret is measured on these.
    rewards : ndarray
        (n, K): what each arm would pay. A policy sees only the one that it plays.
    available : ndarray, optional
        (n, K), Boolean: the arms on offer. All of them by default.
    delay : int or ndarray
        The number of later choices made before a round's reward arrives: one for all, or (n,).
    """

    contexts: Floats
    means: Floats
    rewards: Floats
    available: Mask | None = None
    delay: int | Integers = 0


class Problem(Protocol):
    """A source of rounds. Any object with these members will do.

    A problem may also have ``noise``, the sub-Gaussian scale of its rewards, which is passed
    to policies that cannot do without it.
    """

    @property
    def n_features(self) -> int | None:
        """The length d of a context, or None if contexts are raw records."""

    @property
    def arms(self) -> int | None:
        """The number of arms in the per-arm layout, or None for the shared layout."""

    def generate(self, rounds: int, rng: np.random.Generator) -> Iterable[Rounds]:
        """Yield exactly `rounds` rounds in batches, taking all randomness from `rng`."""


class Learner(Protocol):
    """A policy, as the lab sees it. Arms are the integers from 0 in both layouts."""

    @property
    def select(self) -> Callable[..., Any]:
        """``select(X)``, or ``select(X, available)`` if the round has a mask."""

    @property
    def update(self) -> Callable[..., object]:
        """``update(x, reward)`` in the shared layout, ``update(x, reward, arm)`` per-arm."""


type LearnerFactory = Callable[..., Learner]


def batches(rounds: int, numbers_per_round: int) -> Iterator[Integers]:
    """Split ``range(rounds)`` into arrays of round numbers, each about a megabyte of rounds."""
    size = max(1, _BATCH_NUMBERS // numbers_per_round)
    for start in range(0, rounds, size):
        yield np.arange(start, min(start + size, rounds), dtype=np.int64)
