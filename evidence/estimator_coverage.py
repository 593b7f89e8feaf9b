"""Bias and coverage of the estimators, on simulated logs whose answer is known."""

from functools import partial

import numpy as np
from _report import more, parse_seeds, print_header, print_row

from banditcore import GuardedLinUCB, LinGreedy, LinTS, LinUCB, lab

ROWS, ARMS, FEATURES, KINDS = 2000, 5, 4, 50
# Each row is one of a few kinds of context, so a policy's true value is a finite sum.
_instance = np.random.default_rng(0)
CONTEXTS = _instance.normal(size=(KINDS, FEATURES))
SIGNAL = np.tanh(CONTEXTS @ _instance.normal(size=(FEATURES, ARMS)) / 2)
TARGET = LinGreedy(FEATURES, arms=ARMS, epsilon=0.1, fit_intercept=False, seed=0)
for _arm in range(ARMS):
    TARGET.update_many(CONTEXTS, SIGNAL[:, _arm], [_arm] * KINDS)
TARGET_CHANCES = np.array([TARGET.probabilities(x) for x in CONTEXTS])

UNIFORM = np.full((KINDS, ARMS), 1 / ARMS)
CONTRARY = np.exp(-2 * SIGNAL) / np.exp(-2 * SIGNAL).sum(axis=1, keepdims=True)


LEARNERS = {
    "LinGreedy": LinGreedy,
    "LinUCB(alpha=0.1)": partial(LinUCB, alpha=0.1),
    "GuardedLinUCB": GuardedLinUCB,
}


def gaussian(rng, means):
    return rng.normal(means, 0.5)


def clicks(rng, means):
    return (rng.random(means.shape) < means).astype(float)


def log_of(chances, means, draw_rewards, seed):
    """A log of the policy with these chances in each kind of context, and each row's kind."""
    rng = np.random.default_rng([0, seed])
    kinds = rng.integers(KINDS, size=ROWS)
    choices = rng.multinomial(1, chances[kinds]).argmax(axis=1)
    rewards = draw_rewards(rng, means[kinds, choices])
    return lab.Log(CONTEXTS[kinds], choices, rewards, chances[kinds, choices], arms=ARMS), kinds


def thompson_log(means, draw_rewards, seed):
    """The same for Thompson sampling, which learns as it logs and estimates its chances."""
    rng = np.random.default_rng([0, seed])
    kinds = rng.integers(KINDS, size=ROWS)
    logger, rows = LinTS(FEATURES, arms=ARMS, probability_draws=500, seed=seed), []
    for x, rewards in zip(CONTEXTS[kinds], draw_rewards(rng, means[kinds]), strict=True):
        arm, chance = logger.decide(x)
        logger.update(x, rewards[arm], arm)
        rows.append((arm, rewards[arm], chance))
    return lab.Log(CONTEXTS[kinds], *zip(*rows, strict=True), arms=ARMS), kinds


SETTINGS = {
    "uniform log, Gaussian rewards": (partial(log_of, UNIFORM), 1 + SIGNAL, gaussian),
    "log that avoids the target's arms": (partial(log_of, CONTRARY), 1 + SIGNAL, gaussian),
    "uniform log, rare clicks": (partial(log_of, UNIFORM), 0.01 * (1 + SIGNAL), clicks),
    "LinTS's log, Gaussian rewards": (thompson_log, 1 + SIGNAL, gaussian),
}


class Live:
    """The same contexts and rewards, as a problem to play live."""

    n_features, arms = FEATURES, ARMS

    def __init__(self, means, draw_rewards):
        self.means, self.draw_rewards = means, draw_rewards

    def generate(self, rounds, rng):
        kinds = rng.integers(KINDS, size=rounds)
        means = self.means[kinds]
        yield lab.Rounds(CONTEXTS[kinds], means, self.draw_rewards(rng, means))


def summary(values, truth):
    mean, low, high, size = np.transpose(values)
    return (
        f"{truth:.4f}",
        f"{mean.mean() - truth:+.4f} ± {1.96 * mean.std() / np.sqrt(len(mean)):.4f}",
        f"{mean.std():.4f}",
        f"{np.mean(high - low) / 2:.4f}",
        f"{np.mean((low <= truth) & (truth <= high)):.1%}",
        f"{size.mean():.0f}",
    )


def print_fixed_policies(seeds):
    estimators = {"IPS": lab.ips, "SNIPS": lab.snips, "doubly robust": lab.doubly_robust}
    print_header("log", "estimator", "truth", "bias", "s.d.", "half-width", "coverage", "ESS")
    for setting, (make_log, means, draw_rewards) in SETTINGS.items():
        own_seeds = seeds if make_log is thompson_log else more(seeds, 5)
        logs = [make_log(means, draw_rewards, seed) for seed in own_seeds]
        targets = {"": TARGET_CHANCES}
        if make_log is thompson_log:
            targets[", uniform target"] = UNIFORM
        for note, target in targets.items():
            truth = (target * means).sum(axis=1).mean()
            for i, (name, estimator) in enumerate(estimators.items()):
                values = [estimator(target[kinds], log) for log, kinds in logs]
                print_row("" if i else setting + note, name, *summary(values, truth))


def print_learners(seeds):
    print_header("log", "learner", "truth", "bias", "s.d.", "half-width", "coverage", "rounds")
    for setting, (make_log, means, draw_rewards) in SETTINGS.items():
        if make_log is thompson_log:  # it has no one length of run to compare with
            continue
        logs = [make_log(means, draw_rewards, seed)[0] for seed in seeds]
        for i, (name, learner) in enumerate(LEARNERS.items()):
            values = [
                lab.replay(learner(FEATURES, arms=ARMS, seed=seed), log, seed=seed)[:4]
                for seed, log in zip(seeds, logs, strict=True)
            ]
            rounds = round(np.mean([value[-1] for value in values]))
            live = lab.simulate(
                Live(means, draw_rewards), learner, rounds=rounds, seeds=more(seeds, 10)
            )
            truth = live.reward[:, -1].mean() / rounds
            print_row("" if i else setting, name, *summary(values, truth))


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=200)
    print_fixed_policies(seeds)
    print_learners(seeds)
