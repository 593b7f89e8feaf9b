"""Play policies through one seed of a problem."""

import inspect
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from banditcore.inputs import read_numbers
from banditcore.lab._support import Floats, Integers, Mask, check_rows
from banditcore.lab.protocols import Learner, LearnerFactory, Problem, Rounds


class Run(NamedTuple):
    """One policy on one seed. `regret` and `reward` are cumulative, at the checkpoints."""

    regret: Floats
    reward: Floats
    seconds: float
    stage_counts: list[int]


def play(
    problem: Problem,
    factories: Sequence[LearnerFactory],
    checkpoints: Integers,
    seed: int,
    advance: Callable[[int], object] = lambda rounds: None,
) -> list[Run]:
    """Generate the rounds once, and let a new policy from each factory play them."""
    rounds = int(checkpoints[-1])
    problem_seed, policy_seed = np.random.SeedSequence(seed).spawn(2)
    players = [
        _Player(_build(factory, problem, rounds, policy_seed), checkpoints) for factory in factories
    ]
    played = 0
    for raw in problem.generate(rounds, np.random.default_rng(problem_seed)):
        batch = _checked(raw, problem)
        offered = True if batch.available is None else batch.available
        best = batch.means.max(axis=1, where=offered, initial=-np.inf)
        start, played = played, played + len(best)
        if played > rounds:
            break
        for player in players:
            player.play(batch, best, start)
        advance(len(best) * len(players))
    if played != rounds:
        raise ValueError(f"the problem was asked for {rounds} rounds and generated {played}")
    return [player.run() for player in players]


def name_of(factory: LearnerFactory) -> str:
    if not isinstance(factory, partial):
        return str(getattr(factory, "__name__", type(factory).__name__))
    settings = ", ".join(f"{key}={value}" for key, value in factory.keywords.items())
    return f"{name_of(factory.func)}({settings})" if settings else name_of(factory.func)


def _build(
    factory: LearnerFactory, problem: Problem, rounds: int, seed: np.random.SeedSequence
) -> Learner:
    # A policy is told the horizon or the noise only if it has no default for them.
    facts = {"horizon": rounds, "noise": getattr(problem, "noise", None)}
    needed = {
        name: facts[name]
        for name, parameter in inspect.signature(factory).parameters.items()
        if name in facts and parameter.default is parameter.empty
    }
    if None in needed.values():
        raise ValueError(
            f"{name_of(factory)} needs `noise`: give the problem an attribute of that name, "
            "or fix it with functools.partial(policy, noise=...)"
        )
    own_seed = int(seed.generate_state(1)[0])
    try:
        return factory(problem.n_features, arms=problem.arms, seed=own_seed, **needed)
    except ValueError as error:
        raise ValueError(f"{name_of(factory)}: {error}") from error


def _checked(batch: Rounds, problem: Problem) -> Rounds:
    contexts = np.asarray(batch.contexts).view()
    contexts.flags.writeable = False  # the next policy must see the same numbers
    means, rewards = read_numbers(batch.means, "means"), read_numbers(batch.rewards, "rewards")
    n, k = len(contexts), problem.arms or means.shape[-1]
    available = None if batch.available is None else np.asarray(batch.available, dtype=bool)
    layout: tuple[int, ...] = (n, k) if problem.arms is None else (n,)
    layout += () if problem.n_features is None else (problem.n_features,)
    for name, array, shape in (
        ("contexts", contexts, layout),
        ("means", means, (n, k)),
        ("rewards", rewards, (n, k)),
        ("available", available, (n, k)),
    ):
        if array is not None and array.shape != shape:
            raise ValueError(f"the problem's {name} must have shape {shape}, not {array.shape}")
    check_rows(np.isfinite(means), "the problem's means are not finite in row {row} of a batch")
    delay = np.broadcast_to(batch.delay, n)
    if delay.dtype.kind not in "iu" or (delay < 0).any():
        raise ValueError("the problem's delay must be a whole number of rounds, at least 0")
    return Rounds(contexts, means, rewards, available, delay)


class _Player:
    """One policy, the rewards that it still waits for, and its score so far."""

    def __init__(self, policy: Learner, checkpoints: Integers) -> None:
        self._policy = policy
        self._checkpoints = checkpoints
        self._due: defaultdict[int, list[tuple[Any, ...]]] = defaultdict(list)
        self._regret_by_span = np.zeros(len(checkpoints))
        self._reward_by_span = np.zeros(len(checkpoints))
        self._seconds = 0.0

    def play(self, batch: Rounds, best: Floats, start: int) -> None:
        began = time.perf_counter()
        choices = self._choose(batch, start)
        self._seconds += time.perf_counter() - began

        rows, arms = np.arange(len(best)), np.array(choices, dtype=np.int64)
        if (arms < 0).any() or not (batch.available is None or batch.available[rows, arms].all()):
            raise ValueError(f"{type(self._policy).__name__} chose an arm that was not on offer")
        spans = np.searchsorted(self._checkpoints, start + rows, side="right")
        np.add.at(self._regret_by_span, spans, best - batch.means[rows, arms])
        np.add.at(self._reward_by_span, spans, batch.rewards[rows, arms])

    def run(self) -> Run:
        stage_counts = [int(count) for count in getattr(self._policy, "stage_counts", ())]
        regret, reward = self._regret_by_span.cumsum(), self._reward_by_span.cumsum()
        return Run(regret, reward, self._seconds, stage_counts)

    def _choose(self, batch: Rounds, start: int) -> list[int]:
        # This loop costs about as much as a small policy, so it calls no helper.
        select, update, due = self._policy.select, self._policy.update, self._due
        shared, payoff = (
            batch.contexts.ndim + (batch.contexts.dtype == object) == 3,
            batch.rewards.item,
        )
        masks: Iterable[Mask | None] = (
            itertools.repeat(None) if batch.available is None else batch.available
        )
        delays = np.asarray(batch.delay).tolist()
        choices = []
        for row, context, mask, delay in zip(itertools.count(), batch.contexts, masks, delays):
            arm = select(context) if mask is None else select(context, mask)
            choices.append(arm)
            reward = payoff(row, arm)
            feedback = (context[arm], reward) if shared else (context, reward, arm)
            if due:
                for arrived in due.pop(start + row, ()):
                    update(*arrived)
            if delay:  # the copy lets the batch be freed
                due[start + row + delay].append((feedback[0].copy(), *feedback[1:]))
            else:
                update(*feedback)
        return choices
