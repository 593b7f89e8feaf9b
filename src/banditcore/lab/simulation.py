"""Run policies on a problem, over seeds, in this process or on an executor."""

import itertools
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from banditcore.inputs import check_integer
from banditcore.lab._player import Run, name_of, play
from banditcore.lab._support import Integers, progress_bar
from banditcore.lab.protocols import LearnerFactory, Problem
from banditcore.lab.results import Comparison, Result

# A round can cost more to generate than to play, so this many policies share a task's rounds.
_TASK_SIZE = 8


def compare(
    problem: Problem,
    policies: Mapping[str, LearnerFactory] | Iterable[LearnerFactory],
    *,
    rounds: int = 10_000,
    seeds: int | Iterable[int] = 10,
    checkpoints: int = 200,
    executor: Executor | None = None,
    progress: bool = True,
) -> Comparison:
    """Play each policy on each seed of a problem.

    For a given seed, every policy meets the same instance, contexts and noise. A policy's
    numbers do not depend on the other policies, the other seeds or the executor.

    Parameters
    ----------
    problem : Problem
    policies : list or dict
        Policy classes, `functools.partial` objects or other factories; a dict names them. Each
        is called as ``factory(n_features, arms=..., seed=...)``, and is also given ``horizon``
        and ``noise`` if it takes them and has no default for them.
    rounds : int
    seeds : int or iterable of int
        The seeds, or a number n for ``range(n)``.
    checkpoints : int
        The number of evenly spaced rounds at which regret is recorded, the last included.
    executor : concurrent.futures.Executor, optional
        Receives one task for each seed and each eight policies.
    progress : bool
        Show a bar if standard error is a terminal and the run lasts over a second.
    """
    check_integer(rounds, "rounds")
    check_integer(checkpoints, "checkpoints")
    named, seed_list = _named(policies), _seed_list(seeds)
    count = min(checkpoints, rounds)
    marks = np.arange(1, count + 1, dtype=np.int64) * rounds // count
    factories = list(named.values())

    runs: list[Run] = []
    with progress_bar(rounds * len(seed_list) * len(named), progress) as bar:
        if executor is None:
            for seed in seed_list:
                runs += play(problem, factories, marks, seed, bar.update)
        else:
            futures = [
                executor.submit(partial(play, problem, factories[i : i + _TASK_SIZE], marks, seed))
                for seed in seed_list
                for i in range(0, len(factories), _TASK_SIZE)
            ]
            try:
                for future in futures:
                    finished = future.result()
                    runs += finished
                    bar.update(rounds * len(finished))
            finally:
                for future in futures:
                    future.cancel()
    return Comparison(
        {name: _stack(runs[i :: len(named)], marks, seed_list) for i, name in enumerate(named)}
    )


def simulate(
    problem: Problem,
    policy: LearnerFactory,
    *,
    rounds: int = 10_000,
    seeds: int | Iterable[int] = 10,
    checkpoints: int = 200,
    executor: Executor | None = None,
    progress: bool = True,
) -> Result:
    """Play one policy on each seed of a problem. The arguments are those of `compare`."""
    (result,) = compare(
        problem,
        [policy],
        rounds=rounds,
        seeds=seeds,
        checkpoints=checkpoints,
        executor=executor,
        progress=progress,
    ).values()
    return result


def grid(policy: LearnerFactory, **values: Iterable[Any]) -> dict[str, LearnerFactory]:
    """Name a factory for every combination of parameters, as in ``grid(LinUCB, alpha=[1, 3])``."""
    for parameter, options in values.items():
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise TypeError(f"{parameter} must be a list of values to try, not {options!r}")
    return _named(
        partial(policy, **dict(zip(values, combination, strict=True)))
        for combination in itertools.product(*values.values())
    )


def _named(
    policies: Mapping[str, LearnerFactory] | Iterable[LearnerFactory],
) -> dict[str, LearnerFactory]:
    if not isinstance(policies, Iterable):
        raise TypeError(f"policies must be a list or a dict, not {policies!r}")
    pairs = (
        policies.items() if isinstance(policies, Mapping) else ((name_of(p), p) for p in policies)
    )
    named: dict[str, LearnerFactory] = {}
    for name, factory in pairs:
        if not callable(factory):
            raise TypeError(
                "each seed needs a new policy, so pass a class or a factory such as "
                f"functools.partial(LinUCB, alpha=0.5), not {factory!r}"
            )
        if isinstance(factory, partial) and factory.keywords.keys() & {"arms", "seed"}:
            raise ValueError(f"{name} sets arms or seed, which come from the problem and `seeds`")
        if name in named:
            raise ValueError(f"two policies are called {name!r}: name them in a dict")
        named[name] = factory
    if not named:
        raise ValueError("policies is empty")
    return named


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        check_integer(seeds, "seeds")
        return list(range(seeds))
    listed = list(seeds)
    for seed in listed:
        check_integer(seed, "a seed", low=0)
    if not listed or len(set(listed)) < len(listed):
        raise ValueError("seeds must hold at least one seed, and none twice")
    return listed


def _stack(runs: list[Run], marks: Integers, seeds: list[int]) -> Result:
    regret, reward, seconds, stage_counts = zip(*runs, strict=True)
    stages = max(map(len, stage_counts))
    padded = [counts + [0] * (stages - len(counts)) for counts in stage_counts]
    return Result(
        rounds=marks,
        seeds=tuple(seeds),
        regret=np.array(regret),
        reward=np.array(reward),
        seconds=np.array(seconds),
        stage_counts=np.array(padded, dtype=np.int64),
    )
