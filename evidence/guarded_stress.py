"""GuardedLinUCB against LinUCB(alpha=1) on problems built to break it."""

from dataclasses import dataclass

import numpy as np
from _cases import (
    PER_ARM,
    Altered,
    Case,
    Repeated,
    log_normal,
    per_arm,
    trap,
    with_contexts_scaled,
    with_means,
    with_noise,
    with_outlier,
    with_rewards,
)
from _report import parse_seeds, print_duels
from sklearn.datasets import load_breast_cancer, load_wine

from banditcore import lab

HALF_TIME = 25_000


@dataclass(frozen=True, kw_only=True)
class Shifting(lab.Misspecified):
    """Per-arm, with the varying part of each context replaced by ``move(part, round numbers)``."""

    move: object
    n_features: int = 8
    n_arms: int = 10
    noise: float = 0.3
    per_arm: bool = True
    epsilon: float = 0.0

    def draw_contexts(self, rng, times):
        contexts = super().draw_contexts(rng, times)
        contexts[:, :-1] = self.move(contexts[:, :-1], times[:, None])
        return contexts


def five_clusters(x, t):
    return 0.3 * x + (np.arange(x.shape[1]) == t // 10_000)


def circling(x, t):
    return 0.2 * x + 0.5 * np.sin(t / 20_000 * np.arange(1, x.shape[1] + 1))


def tiny_at_first(x, t):
    return np.where(t < HALF_TIME, 0.05 * x, x)


def new_features(x, t):
    return np.where((t < HALF_TIME) & (np.arange(x.shape[1]) >= 3), 0, x)


def with_mask(problem, mask):
    return Altered(problem, lambda batch, t, rng: batch._replace(available=mask(t, rng)))


def new_arms(t, rng):
    return (t >= HALF_TIME) | (np.arange(10) < 5)


def three_arms(t, rng):
    return rng.permuted(np.tile(np.arange(10) < 3, (len(t), 1)), axis=1)


@dataclass(frozen=True)
class PerArmTrap:
    """Arm 0 has the trap's theta, and is alone in the first half. The others always pay 0."""

    arms: int
    n_features = 2

    def generate(self, rounds, rng):
        first = np.arange(self.arms) == 0
        for batch in lab.Trap().generate(rounds, rng):
            means, noise = batch.means[:, -1:] * first, (batch.rewards - batch.means)[:, :1]
            available = np.tile(first | (batch.means.shape[1] > 1), (len(means), 1))
            yield lab.Rounds(batch.contexts[:, -1], means, means + noise, available)


def with_both_signs(trap):
    """Bait of either sign leaves no direction untried, so the guide has no reason to explore."""

    def flip(batch, t, rng):
        sign = rng.choice([-1, 1], t.shape) if batch.means.shape[1] == 1 else np.ones(t.shape)
        means = sign * batch.means
        rewards = batch.rewards - batch.means + means
        return lab.Rounds(sign[..., None] * batch.contexts, means, rewards)

    return Altered(trap, flip)


def jackpot(rewards, t, rng):
    return np.where(np.arange(10) == 0, 30.0 * (rng.random(t.shape) < 0.02), rewards)


FOUR_ARMS = Repeated([1], [0.2, 0.4, 0.5, 0.8], noise=0.3)


def best_arm_fails(means, t):
    return np.where((t >= HALF_TIME) & (means == means.max()), 0, means)


def spikes(rng, shape):
    return rng.normal(0, 0.3, shape) + rng.choice([-100, 0, 100], shape, p=[5e-4, 0.999, 5e-4])


def basket_sizes(rewards, t, rng):
    return rewards * rng.lognormal(-0.5, 1, t.shape)


# These were run while the policy was being designed, on other seeds.
CASES = [
    Case("contexts visit five clusters in turn", Shifting(move=five_clusters)),
    Case("contexts x 0.05 until half time", Shifting(move=tiny_at_first)),
    Case("four features are zero until half time", Shifting(move=new_features)),
    Case("five arms join at half time", with_mask(PER_ARM, new_arms)),
    Case(
        "all rewards rise by 5 at half time",
        with_means(PER_ARM, lambda m, t: m + 5 * (t >= HALF_TIME)),
    ),
    Case(
        "rewards x 0.001 for the first 5,000 rounds",
        with_rewards(PER_ARM, lambda r, t, rng: np.where(t < 5000, r / 1000, r)),
    ),
    Case("30 arms, d = 3, noise 0.2", per_arm(n_arms=30, n_features=3, noise=0.2)),
    Case("no context, 10 arms", Repeated([1], np.linspace(0, 1, 10).tolist(), noise=0.3)),
    Case("500,000 rounds", PER_ARM, 500_000),
    Case("contexts x 5", with_contexts_scaled(PER_ARM, 5)),
    Case("noise 3", per_arm(noise=3)),
    Case("noise 0.03", per_arm(noise=0.03)),
    Case("only 1,000 rounds", PER_ARM, 1000),
    Case("log-normal noise, skewed down", with_noise(PER_ARM, lambda rng, n: -log_normal(rng, n))),
    Case(
        "Student noise, 2 degrees of freedom",
        with_noise(PER_ARM, lambda rng, n: 0.3 * rng.standard_t(2, n)),
    ),
    Case("one reward in 1,000 is off by 100", with_noise(PER_ARM, spikes)),
    Case("the first reward is 1,000", with_outlier(PER_ARM, 1000, in_round=1)),
    Case("the first reward is 1,000,000", with_outlier(PER_ARM, 1e6, in_round=1)),
    Case("reward -10,000 in round 1,000", with_outlier(PER_ARM, -1e4, in_round=1000)),
    Case("clicks with chance near 0.003", lab.Clicks(rate=0.003, spread=0.002)),
    Case("clicks, 5,000 rounds late", lab.Late(lab.Clicks(), 5000)),
    Case("clicks times a log-normal price", with_rewards(lab.Clicks(), basket_sizes)),
    Case(
        "no context; the best arm pays 30 one time in 50",
        with_rewards(Repeated([1], [0.6] + [0.3] * 9), jackpot),
    ),
    Case("shared, no noise", lab.Linear(noise=0)),
    Case("shared, 200 arms, d = 5, 10,000 rounds", lab.Linear(n_arms=200, n_features=5), 10_000),
    Case("shared, ε = 0.1", lab.Misspecified()),
    Case("100 fixed arms, noise 0.3", lab.FixedArms(noise=0.3)),
    trap("the trap, ε = 0.02", lab.Trap(epsilon=0.02)),
    trap("the trap, ε = 0.1", lab.Trap(epsilon=0.1)),
    trap("the trap, noise 0.3", lab.Trap(noise=0.3)),
    trap("the trap, reward 100 in round 1,000", with_outlier(lab.Trap(), 100, in_round=1000)),
    trap("the trap, first reward 100", with_outlier(lab.Trap(), 100, in_round=1)),
    trap("the trap, rewards 1,000 rounds late", lab.Late(lab.Trap())),
    trap("the trap, per-arm, 2 arms", PerArmTrap(2)),
    trap("the trap, per-arm, 10 arms", PerArmTrap(10)),
    Case("contexts circle slowly", Shifting(move=circling)),
    Case("the same, ε = 0.2", Shifting(move=circling, epsilon=0.2)),
    Case(
        "five clusters, means bent by tanh(3m)",
        with_means(Shifting(move=five_clusters), lambda m, t: np.tanh(3 * m)),
    ),
    Case("theta drifts", lab.Drift(n_features=8, n_arms=10, noise=0.3, per_arm=True)),
    Case(
        "the arms swap thetas at half time",
        with_means(PER_ARM, lambda m, t: np.where(t < HALF_TIME, m, m[:, ::-1])),
    ),
    Case(
        "all rewards follow a season of height 3",
        with_means(PER_ARM, lambda m, t: m + 3 * np.sin(t / 800)),
    ),
    Case("three random arms on offer", with_mask(PER_ARM, three_arms)),
    Case("wine, raw features, 5,000 rounds", lab.Labelled(*load_wine(return_X_y=True)), 5000),
    Case(
        "breast cancer, raw features, 5,000 rounds",
        lab.Labelled(*load_breast_cancer(return_X_y=True)),
        5000,
    ),
    trap("the trap, noise 1", lab.Trap(noise=1)),
    trap("the trap, 20,000 rounds", lab.Trap(), 20_000),
    trap("the trap, bait of both signs", with_both_signs(lab.Trap())),
    trap("the same, 20,000 rounds", with_both_signs(lab.Trap()), 20_000),
    Case("no context; the best arm stops paying", with_means(FOUR_ARMS, best_arm_fails)),
]

if __name__ == "__main__":
    print_duels(CASES, parse_seeds(__doc__, default=20))
