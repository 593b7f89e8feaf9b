"""Synthetic problems. Each seed draws a new instance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from banditcore.inputs import check_integer, check_real
from banditcore.lab._support import Floats, Integers, check_round
from banditcore.lab.protocols import Problem, Rounds, batches

type MeanReward = Callable[[Floats, Integers], Floats]


def unit_vectors(rng: Generator, *shape: int) -> Floats:
    """Points drawn uniformly from the unit sphere, along the last axis."""
    vectors = rng.standard_normal(shape)
    vectors /= np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors


def _add_noise(rng: Generator, means: Floats, noise: float) -> Floats:
    # One draw serves all arms of a round, so policies that choose differently share their luck.
    return means + noise * rng.standard_normal((len(means), 1))


@dataclass(frozen=True, kw_only=True)
class Linear:
    """Mean rewards that are exactly linear, with Gaussian noise.

    To make a variant, subclass it and override `draw_model`, `draw_contexts` or `draw_rewards`.

    Parameters
    ----------
    n_features, n_arms : int
    noise : float
        The standard deviation of a reward.
    per_arm : bool
        If false, each round offers `n_arms` new unit vectors, and one unit vector theta gives
        their means. If true, each arm has its own theta, and a round's context is a unit vector
        of ``n_features - 1`` numbers followed by a constant 1.
    """

    n_features: int = 10
    n_arms: int = 20
    noise: float = 0.1
    per_arm: bool = False

    def __post_init__(self) -> None:
        check_round(self.n_features, self.n_arms)
        check_real(self.noise, "noise")
        if self.per_arm not in (True, False):
            raise TypeError(f"per_arm must be true or false, not {self.per_arm!r}")

    @property
    def arms(self) -> int | None:
        return self.n_arms if self.per_arm else None

    def generate(self, rounds: int, rng: Generator) -> Iterator[Rounds]:
        mean_reward = self.draw_model(rng)
        size = self.n_features + self.n_arms if self.per_arm else self.n_features * self.n_arms
        for times in batches(rounds, size):
            contexts = self.draw_contexts(rng, times)
            means = mean_reward(contexts, times)
            yield Rounds(contexts, means, self.draw_rewards(rng, means))

    def draw_model(self, rng: Generator) -> MeanReward:
        """Draw an instance: a function from contexts and their round numbers to (n, K) means."""
        theta = self._draw_theta(rng)
        return lambda contexts, times: contexts @ theta.T

    def draw_contexts(self, rng: Generator, times: Integers) -> Floats:
        """Draw the contexts of the rounds numbered `times`."""
        if not self.per_arm:
            return unit_vectors(rng, len(times), self.n_arms, self.n_features)
        varying = unit_vectors(rng, len(times), self.n_features - 1)
        return np.column_stack([varying, np.ones(len(times))])

    def draw_rewards(self, rng: Generator, means: Floats) -> Floats:
        """Draw (n, K) rewards around `means`."""
        return _add_noise(rng, means, self.noise)

    def _draw_theta(self, rng: Generator) -> Floats:
        if self.per_arm:
            return unit_vectors(rng, self.n_arms, self.n_features)
        return unit_vectors(rng, self.n_features)


@dataclass(frozen=True, kw_only=True)
class Misspecified(Linear):
    """`Linear`, with every mean off by exactly `epsilon`.

    The error is ``epsilon * sign(u.x) * sign(v.x)`` for random u and v: a chequerboard, which
    more data cannot average away. A seed gives the same instance at every `epsilon`.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_real(self.epsilon, "epsilon")

    def draw_model(self, rng: Generator) -> MeanReward:
        theta, u, v = (self._draw_theta(rng).T for _ in range(3))
        return lambda x, times: x @ theta + self.epsilon * np.sign((x @ u) * (x @ v))


@dataclass(frozen=True, kw_only=True)
class Drift(Linear):
    """`Linear`, with a theta that swings to its opposite and back every `period` rounds.

    It is ``cos(a) * u + sin(a) * v`` for random unit vectors u and v and a steadily growing a.
    """

    period: int = 50_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer(self.period, "period")

    def draw_model(self, rng: Generator) -> MeanReward:
        u, v = super().draw_model(rng), super().draw_model(rng)

        def mean_reward(contexts: Floats, times: Integers) -> Floats:
            angle: Floats = 2 * np.pi * times[:, None] / self.period
            return np.cos(angle) * u(contexts, times) + np.sin(angle) * v(contexts, times)

        return mean_reward


@dataclass(frozen=True, kw_only=True)
class Clicks(Linear):
    """Rewards of 0 or 1. The chance of a 1 is ``rate + spread * theta.x``, clipped to [0, 1]."""

    n_features: int = 8
    n_arms: int = 10
    noise: float = field(default=0.5, init=False, repr=False)  # holds for any reward in [0, 1]
    per_arm: bool = True
    rate: float = 0.03
    spread: float = 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        check_real(self.spread, "spread")
        check_real(self.rate, "rate", 0, 1)

    def draw_model(self, rng: Generator) -> MeanReward:
        linear = super().draw_model(rng)
        return lambda x, times: np.clip(self.rate + self.spread * linear(x, times), 0, 1)

    def draw_rewards(self, rng: Generator, means: Floats) -> Floats:
        return (rng.random((len(means), 1)) < means).astype(np.float64)


@dataclass(frozen=True, kw_only=True)
class FixedArms:
    """The same `n_arms` unit vectors every round, each with a mean of ``theta.x +- epsilon``."""

    n_features: int = 16
    n_arms: int = 100
    noise: float = 1.0
    epsilon: float = 0.0
    arms = None

    def __post_init__(self) -> None:
        check_round(self.n_features, self.n_arms)
        check_real(self.noise, "noise")
        check_real(self.epsilon, "epsilon")

    def generate(self, rounds: int, rng: Generator) -> Iterator[Rounds]:
        vectors = unit_vectors(rng, self.n_arms, self.n_features)
        errors = self.epsilon * rng.choice([-1.0, 1.0], self.n_arms)
        arm_means = vectors @ unit_vectors(rng, self.n_features) + errors
        for times in batches(rounds, self.n_arms):
            contexts = np.broadcast_to(vectors, (len(times), *vectors.shape))
            means = np.broadcast_to(arm_means, (len(times), self.n_arms))
            yield Rounds(contexts, means, _add_noise(rng, means, self.noise))


@dataclass(frozen=True, kw_only=True)
class Trap:
    """A small misspecification that can cost LinUCB 1/2 a round for ever.

    After Lattimore, Szepesvari and Weisz (2020). With theta = (1/2, -1/2) and e = `epsilon`, the
    first half of the rounds offers in turn only (e, 0), with mean -e/2, and only (0, e), with
    mean e/2. Each is off by e, and together they teach the opposite of theta. The second half
    offers (0, 0), with mean 0, against (1, 0), with mean 1/2. Features past the second are zero.

    A larger `alpha` escapes a run of a given length, and is caught by a longer one.
    """

    epsilon: float = 0.05
    n_features: int = 2
    noise: float = 0.1
    arms = None

    def __post_init__(self) -> None:
        check_real(self.epsilon, "epsilon")
        check_integer(self.n_features, "n_features", low=2)
        check_round(self.n_features, 2)
        check_real(self.noise, "noise")

    def generate(self, rounds: int, rng: Generator) -> Iterator[Rounds]:
        axes = np.eye(2, self.n_features)
        bait = self.epsilon * axes[:, None], self.epsilon * np.array([[-0.5], [0.5]])
        choice = np.array([[0 * axes[0], axes[0]]]), np.array([[0.0, 0.5]])
        for (offers, offer_means), length in (bait, rounds // 2), (choice, rounds - rounds // 2):
            for times in batches(length, 2 * self.n_features):
                turn = times % len(offers)
                means = offer_means[turn]
                yield Rounds(offers[turn], means, _add_noise(rng, means, self.noise))


@dataclass(frozen=True)
class Late:
    """Any `problem`, with each reward held back until `delay` more choices have been made."""

    problem: Problem
    delay: int = 1000

    def __post_init__(self) -> None:
        check_integer(self.delay, "delay", low=0)

    @property
    def n_features(self) -> int | None:
        return self.problem.n_features

    @property
    def arms(self) -> int | None:
        return self.problem.arms

    @property
    def noise(self) -> float | None:
        return getattr(self.problem, "noise", None)

    def generate(self, rounds: int, rng: Generator) -> Iterator[Rounds]:
        for batch in self.problem.generate(rounds, rng):
            yield batch._replace(delay=batch.delay + self.delay)
