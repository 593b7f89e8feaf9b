"""How often `evaluate` claims a gain, on simulated logs with none to be had and with some."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from _report import parse_seeds, print_header, print_row

from banditcore import GuardedLinUCB, lab


def customers(rng, n):
    return {
        "age": rng.integers(18, 80, n).astype(float),
        "spent": rng.lognormal(4, 1, n),
        "visits": rng.poisson(3, n).astype(float),
        "plan": rng.choice(["free", "pro", "team"], n),
    }


def clicks(rng, means):
    return (rng.random(means.shape) < means).astype(float)


def spend(rng, means):
    return clicks(rng, means) * rng.lognormal(-1.125, 1.5, means.shape)  # a factor of mean 1


def at_random(chances_of):
    def play(rng, context, rewards):
        chances = np.broadcast_to(chances_of(context, rewards.shape[1]), rewards.shape)
        played = rng.multinomial(1, chances).argmax(axis=1)
        return played, chances[range(len(played)), played]

    return play


uniform = at_random(lambda context, arms: 1 / arms)
by_age = at_random(
    lambda context, _: np.where(context["age"][:, None] < 40, [0.9, 0.1], [0.2, 0.8])
)


def adaptive(rng, context, rewards):
    logger = GuardedLinUCB(arms=rewards.shape[1], explore=0.1, seed=int(rng.integers(2**32)))
    columns, decisions = (column.tolist() for column in context.values()), []
    for values, paid in zip(zip(*columns, strict=True), rewards, strict=True):
        record = dict(zip(context, values, strict=True))
        arm, chance = logger.decide(record)
        logger.update(record, paid[arm], arm)
        decisions.append((arm, chance))
    return map(np.array, zip(*decisions, strict=True))


class Trial(NamedTuple):
    """Arm 0 gets `edge` more, and `lift` more for the young. Arm 1 gets `lift` more for the old."""

    rows: int = 2000
    arms: int = 2
    rate: float = 0.2
    edge: float = 0.0
    lift: float = 0.0
    logger: Callable = uniform
    draw: Callable = clicks

    def means(self, context):
        level = self.rate * np.where(context["plan"] == "free", 0.5, 1.25)
        means, young = np.tile(level[:, None], self.arms), context["age"] < 49
        means[:, 0] += self.edge + self.lift * young
        means[:, 1] += self.lift * ~young
        return means

    def evaluate(self, seed):
        rng = np.random.default_rng(seed)
        context = customers(rng, self.rows)
        rewards = self.draw(rng, self.means(context))
        played, chances = self.logger(rng, context, rewards)
        log = context | {"arm": played, "reward": rewards[range(self.rows), played], "p": chances}
        return lab.evaluate(log, arm="arm", reward="reward", propensity="p", progress=False)

    def true_gain(self, policy):
        context = customers(np.random.default_rng(0), 5000)
        means = self.means(context)
        return (
            means[range(5000), policy.means(pa.table(context)).argmax(axis=1)].mean()
            - means.mean(0).max()
        )


NO_GAIN = {
    "2 arms alike": Trial(),
    "3 arms, one better by 0.02": Trial(arms=3, edge=0.02),
    "20 arms alike": Trial(arms=20),
    "clicks of 0.5%": Trial(rows=4000, rate=0.005),
    "heavy-tailed spend": Trial(draw=spend),
    "propensities of 0.1 to 0.9, by age": Trial(logger=by_age),
    "logged by GuardedLinUCB(explore=0.1)": Trial(logger=adaptive),
}
SOME_GAIN = {
    "2 arms": Trial(lift=0.1),
    "2 arms, a longer log": Trial(rows=8000, lift=0.1),
    "2 arms, a larger gain": Trial(lift=0.2),
    "10 arms": Trial(rows=8000, arms=10, lift=0.2),
    "logged by GuardedLinUCB(explore=0.1)": Trial(rows=8000, lift=0.2, logger=adaptive),
}


def count(results, test):
    return f"{sum(map(test, results))} of {len(results)}"


def print_false_claims(seeds):
    print_header("log", "rows", "claims a gain", "interval holds 0", "drops a sound column")
    for name, trial in NO_GAIN.items():
        results = [trial.evaluate(seed) for seed in seeds]
        claims = count(results, lambda result: result.gain_over_best_arm.low > 0)
        # Where one arm is better, the policy's true gain is below 0.
        holds = "-" if trial.edge else count(results, lambda result: result.outcome == "unclear")
        drops = count(results, lambda result: bool(result.left_out))
        print_row(name, f"{trial.rows:,}", claims, holds, drops)


def print_power(seeds):
    print_header("log", "rows", "gain to be had", "saved policy's", "estimate", "claims a gain")
    for name, trial in SOME_GAIN.items():
        results = [trial.evaluate(seed) for seed in seeds]
        saved = np.mean([trial.true_gain(result.policy) for result in results])
        estimate = np.mean([result.gain_over_best_arm.mean for result in results])
        gains = (f"{gain:.3f}" for gain in (trial.lift / 2, saved, estimate))
        print_row(name, f"{trial.rows:,}", *gains, count(results, lambda r: r.outcome == "gain"))


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=200)
    print_false_claims(seeds)
    print_power(seeds[: max(1, len(seeds) // 5)])
