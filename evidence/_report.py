"""Seeds and Markdown output, shared by the scripts."""

import argparse
from functools import partial
from pathlib import Path

from banditcore import GuardedLinUCB, LinUCB, lab

IMAGES = Path(__file__).parents[1] / "docs" / "images"
RESULTS = Path(__file__).parent / "results"
FIRST_SEED = 9000  # no default of any policy was chosen on seeds from here up
TEXTBOOK_LINUCB = partial(LinUCB, alpha=1, fit_intercept=False)


class ForgetfulLinUCB:
    """LinUCB, with the weight of the past halved every `half_life` updates, in `steps` steps."""

    def __init__(self, n_features, arms, seed, alpha=1, half_life=200, steps=1):
        self.policy = TEXTBOOK_LINUCB(n_features, arms=arms, seed=seed, alpha=alpha)
        self.select, self.updates = self.policy.select, 0
        self.period, self.factor = half_life // steps, 0.5 ** (1 / steps)

    def update(self, *feedback):
        self.policy.update(*feedback)
        self.updates += 1
        if self.updates % self.period == 0:
            self.policy.forget(self.factor)


def parse_seeds(description, default):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=default, help="default: %(default)s")
    return range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)


def more(seeds, factor):
    return range(seeds.start, seeds.start + factor * len(seeds))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print_row("---", *["---:"] * (len(names) - 1))


def with_margin(interval):
    mean, _, high = interval
    digits = 1 if abs(mean) < 100 else 0
    return f"{mean:,.{digits}f} ± {high - mean:,.{digits}f}"


def pass_mark(linucb_regret, is_trap):
    """The most that GuardedLinUCB may lose, given what LinUCB loses."""
    if is_trap:
        return 0.1 * linucb_regret
    return linucb_regret + 15 if linucb_regret < 50 else 1.2 * linucb_regret


def print_duels(cases, seeds):
    """Print GuardedLinUCB against LinUCB on each case, and how many meet their mark."""
    print_header(
        "problem",
        "LinUCB",
        "GuardedLinUCB",
        "paired difference",
        "ratio",
        "worst seeds",
        "mark",
        "met",
    )
    passed = 0
    for case in cases:
        own_seeds = more(seeds, case.seed_factor)
        results = lab.compare(
            case.problem,
            {"LinUCB": TEXTBOOK_LINUCB, "GuardedLinUCB": GuardedLinUCB},
            rounds=case.rounds,
            seeds=own_seeds,
        )
        plain, guarded = (result.final() for result in results.values())
        mark = pass_mark(plain.mean, case.is_trap)
        passed += guarded.mean <= mark
        print_row(
            case.name + (f" ({len(own_seeds)} seeds)" if own_seeds != seeds else ""),
            f"{plain.mean:,.1f}",
            f"{guarded.mean:,.1f}",
            with_margin(results.difference("GuardedLinUCB", "LinUCB")),
            f"{guarded.mean / plain.mean:.2f}" if plain.mean else "-",
            ", ".join(f"{result.regret[:, -1].max():,.0f}" for result in results.values()),
            f"{mark:,.1f}",
            "yes" if guarded.mean <= mark else "**no**",
        )
    print(f"\n{passed} of {len(cases)} meet the mark.")
