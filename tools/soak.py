"""Play the default policy on raw records for a long time, while arms and categories come and go.

It fails unless memory stays flat and the policy decides well to the end. Linux only. Run
`python tools/soak.py --help` for the options.
"""

import argparse
import resource
import sys
import time

import numpy as np
from numpy.typing import NDArray

import banditcore

N_ARMS, N_CAMPAIGNS = 4, 6  # at any one time
PLANS = np.array(["free", "pro", "team"], object)
BATCH, SINGLES = 1000, 10  # rounds in a step, and how many of those are played one by one
ARM_STEPS, CAMPAIGN_STEPS = 50, 20  # between arrivals
N_PARTS = 20

MIN_SHARE = 0.9
MAX_GROWTH_MB = 4

Floats = NDArray[np.float64]
Records = dict[str, NDArray[np.generic]]


class World:
    """Customers, and their true mean rewards. A newcomer takes the place of the oldest."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.arms = np.arange(N_ARMS)
        self.campaigns = np.array([f"campaign {i}" for i in range(N_CAMPAIGNS)], object)
        self.by_age = self.rng.standard_normal((2, N_ARMS))  # a slope, and a step at 60
        self.by_plan = self.rng.standard_normal((len(PLANS), N_ARMS))
        self.by_campaign = self.rng.standard_normal((N_CAMPAIGNS, N_ARMS))

    def replace_arm(self) -> tuple[int, int]:
        place = self.arms.argmin()
        old = int(self.arms[place])
        self.arms[place] += N_ARMS
        for effects in (self.by_age, self.by_plan, self.by_campaign):
            effects[:, place] = self.rng.standard_normal(len(effects))
        return old, old + N_ARMS

    def replace_campaign(self, number: int) -> None:
        self.campaigns[number % N_CAMPAIGNS] = f"campaign {number}"
        self.by_campaign[number % N_CAMPAIGNS] = self.rng.standard_normal(N_ARMS)

    def customers(self, n: int) -> tuple[Records, Floats]:
        """Their records, and each one's mean reward for the arm in each place."""
        age = self.rng.uniform(18, 80, n)
        plan, campaign = (
            self.rng.integers(len(PLANS), size=n),
            self.rng.integers(N_CAMPAIGNS, size=n),
        )
        means = np.column_stack([(age - 49) / 18, age > 60]) @ self.by_age
        means += self.by_plan[plan] + self.by_campaign[campaign]
        return {"age": age, "plan": PLANS[plan], "campaign": self.campaigns[campaign]}, means


def play_step(policy: banditcore.GuardedLinUCB, world: World) -> tuple[float, float]:
    """Return the mean reward gained over uniform play: by the policy, and by the best choices."""
    records, means = world.customers(BATCH)
    rewards = means + world.rng.standard_normal((BATCH, 1))
    arms = np.empty(BATCH, int)
    for t in range(SINGLES):
        record = {name: column[t] for name, column in records.items()}
        arms[t] = arm = policy.select(record)
        policy.update(record, rewards[t, arm % N_ARMS], arm)
    rest = {name: column[SINGLES:] for name, column in records.items()}
    arms[SINGLES:] = policy.select_many(rest)
    played = np.arange(BATCH), arms % N_ARMS
    policy.update_many(rest, rewards[played][SINGLES:], arms[SINGLES:])
    uniform = means.mean()
    return float(means[played].mean() - uniform), float(means.max(axis=1).mean() - uniform)


def play_part(policy: banditcore.GuardedLinUCB, world: World, steps: range) -> float:
    """Return the policy's share of the gain that there was to be had."""
    gains = np.zeros(2)
    for step in steps:
        gains += play_step(policy, world)
        if step % ARM_STEPS == 0:
            old, new = world.replace_arm()
            policy.remove_arm(old)
            policy.add_arm(new)
        if step % CAMPAIGN_STEPS == 0:
            world.replace_campaign(N_CAMPAIGNS - 1 + step // CAMPAIGN_STEPS)
    return float(gains[0] / gains[1])


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=100_000_000)
    parser.add_argument(
        "--max-features", type=int, default=128, help="512 takes five times as long"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    world = World(options.seed)
    policy = banditcore.GuardedLinUCB(
        arms=N_ARMS, max_features=options.max_features, seed=options.seed
    )
    length = max(1, options.rounds // BATCH // N_PARTS)
    shares, peaks = [], []
    for first in range(1, N_PARTS * length, length):
        shares.append(play_part(policy, world, range(first, first + length)))
        peaks.append(peak_megabytes())
        print(
            f"{policy.n_updates:>11,} rounds  {shares[-1]:.1%} of the best gain"
            f"  {policy.coef.shape[1]} columns  remembers {policy.memory:,.0f}"
            f"  peak {peaks[-1]:.1f} MB  {time.process_time():.0f} s of CPU",
            flush=True,
        )
    if not np.min(shares) >= MIN_SHARE:
        sys.exit(f"the policy fell below {MIN_SHARE:.0%} of the best gain")
    if peaks[-1] - peaks[N_PARTS // 4] > MAX_GROWTH_MB:
        sys.exit(f"memory grew by more than {MAX_GROWTH_MB} MB after the first quarter")


if __name__ == "__main__":
    main()
