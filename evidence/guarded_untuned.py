"""What GuardedLinUCB does by itself, each beside a rival that was tuned or spared the trouble."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from _cases import PER_ARM, Altered, with_means, with_outlier, with_rewards
from _report import ForgetfulLinUCB, parse_seeds, print_header, print_row

from banditcore import GuardedLinUCB, LinUCB, lab

ROUNDS = 30_000


@dataclass(frozen=True, kw_only=True)
class Alike(lab.Linear):
    """Each arm's theta is a common one, plus a tenth as much of its own."""

    n_features: int = 6
    n_arms: int = 300
    noise: float = 0.3
    per_arm: bool = True

    def draw_model(self, rng):
        own, common = super().draw_model(rng), super().draw_model(rng)
        return lambda x, times: common(x, times)[:, :1] + 0.1 * own(x, times)


class Batched:
    """GuardedLinUCB, taught 500 rounds at a time, with the highest rewards first."""

    def __init__(self, n_features, arms, seed):
        self.policy, self.rows = GuardedLinUCB(n_features, arms=arms, seed=seed), []
        self.select = self.policy.select

    def update(self, x, reward, arm):
        self.rows.append((x.copy(), reward, arm))
        if len(self.rows) == 500:
            self.policy.update_many(*zip(*sorted(self.rows, key=lambda row: -row[1]), strict=True))
            self.rows.clear()


def in_wild_units(batch, t, rng):
    d = batch.contexts.shape[-1]
    return batch._replace(contexts=(batch.contexts + 10 * np.arange(d)) * np.logspace(-4, 4, d))


def with_level(level):
    return with_rewards(PER_ARM, lambda rewards, t, rng: rewards + level(t))


SWAP = with_means(PER_ARM, lambda m, t: np.where(t < ROUNDS // 2, m, m[:, ::-1]))
SEASON = with_level(lambda t: 3 * np.sin(t / 800))
ZEROS_FIRST = with_rewards(PER_ARM, lambda rewards, t, rng: rewards * (t >= 20))
DEFAULTS = {"its defaults": GuardedLinUCB}
NO_TRACKING = {"half_life=inf": partial(GuardedLinUCB, half_life=math.inf)}
TUNED = lab.grid(
    partial(LinUCB, fit_intercept=False), alpha=[0.03, 0.1, 0.3, 1], ridge=[0.1, 1, 10]
)
FORGETFUL = lab.grid(
    partial(ForgetfulLinUCB, steps=4), alpha=[0.3, 1], half_life=[40, 100, 400, 1600, 6400]
)

# A name, the problem, the rivals, the problem that they play, and the mark for the ratio.
TRIALS = [
    (
        "columns times 1e-4 to 1e4, shifted",
        Altered(PER_ARM, in_wild_units),
        DEFAULTS,
        PER_ARM,
        1.001,
    ),
    ("300 alike arms", Alike(), TUNED, None, 1.2),
    ("theta drifts", lab.Drift(), FORGETFUL, None, 2),
    ("the arms swap thetas", SWAP, FORGETFUL, None, 2),
    ("the same, rewards 1,000 rounds late", lab.Late(SWAP), FORGETFUL, None, 2),
    ("all rewards rise by 5", with_level(lambda t: 5 * (t >= ROUNDS // 2)), DEFAULTS, PER_ARM, 2),
    (
        "all rewards rise by 1,000",
        with_level(lambda t: 1e3 * (t >= ROUNDS // 2)),
        DEFAULTS,
        PER_ARM,
        2,
    ),
    ("a season of height 3", SEASON, DEFAULTS, PER_ARM, 2),
    ("the same, rewards 1,000 rounds late", lab.Late(SEASON), DEFAULTS, lab.Late(PER_ARM), 2),
    ("1e6 as the first reward", with_outlier(PER_ARM, 1e6, 1), DEFAULTS, PER_ARM, 1.5),
    ("1e6 after twenty zeros", with_outlier(ZEROS_FIRST, 1e6, 21), DEFAULTS, ZEROS_FIRST, 1.5),
    ("-1e6 in round 1,000", with_outlier(PER_ARM, -1e6, 1000), DEFAULTS, PER_ARM, 1.5),
    ("steady, per-arm", PER_ARM, NO_TRACKING, None, 1.05),
    ("steady, shared", lab.Linear(noise=1), NO_TRACKING, None, 1.05),
    ("steady, clicks", lab.Clicks(), NO_TRACKING, None, 1.05),
    ("steady, digits", lab.digits(), NO_TRACKING, None, 1.05),
]
BATCHED_TRIALS = [
    ("the arms swap; sorted batches of 500", SWAP, FORGETFUL, lab.Late(SWAP, 250), 2),
    ("a season; sorted batches of 500", SEASON, {"the same batches": Batched}, PER_ARM, 2),
]


def regrets(problem, policies, seeds):
    results = lab.compare(problem, policies, rounds=ROUNDS, seeds=seeds)
    return {name: result.regret[:, -1] for name, result in results.items()}


def print_trial(policy, seeds, name, problem, rivals, their_problem, mark):
    (own,) = regrets(problem, [policy], seeds).values()
    theirs = regrets(their_problem or problem, rivals, seeds)
    best = min(theirs, key=lambda rival: theirs[rival].mean())
    ratio = own.mean() / theirs[best].mean()
    rival = "without it" if their_problem and len(rivals) == 1 else f"`{best}`"
    cells = f"{own.mean():,.0f}", f"{own.max():,.0f}", rival, f"{theirs[best].mean():,.0f}"
    print_row(name, *cells, f"{ratio:.2f}", round(mark, 2), "yes" if ratio <= mark else "**no**")


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=10)
    print_header("problem", "regret", "worst seed", "rival", "its regret", "ratio", "mark", "met")
    for policy, trials in (GuardedLinUCB, TRIALS), (Batched, BATCHED_TRIALS):
        for trial in trials:
            print_trial(policy, seeds, *trial)
