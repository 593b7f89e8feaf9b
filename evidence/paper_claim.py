"""How SupLinUCB's regret grows with the horizon T, the dimension d and the misspecification."""

import numpy as np
from _cases import with_means
from _report import (
    RESULTS,
    TEXTBOOK_LINUCB,
    more,
    parse_seeds,
    print_header,
    print_row,
    with_margin,
)
from matplotlib.figure import Figure
from scipy.stats import linregress

from banditcore import SupLinUCB, lab

HORIZONS = [4_000, 16_000, 64_000, 256_000, 1_024_000]
DIMENSIONS = [2, 4, 8, 16, 32]
EPSILONS = [0.0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6]
USUAL = {"n_features": 4, "n_arms": 10, "noise": 0.5}
USUAL_HORIZON = 64_000
# A bound on regret is about the worst instance, and that has a weaker signal the longer the run.
SIGNALS = [1, 1 / 4, 1 / 16]


def weakened(problem, signal):
    return with_means(problem, lambda means, t: signal * means)


def exponent(x, y):
    fit = linregress(np.log(x), np.log(y))
    return f"{fit.slope:.2f} (s.e. {fit.stderr:.2f})"


def report(label, ax, x, intervals):
    means = [interval.mean for interval in intervals]
    print_row(label, *map(with_margin, intervals), exponent(x, means))
    ax.loglog(x, means, marker="o", label=label)


def finish(ax, xlabel, x, top):
    ax.loglog(x, top * np.sqrt(np.divide(x, x[-1])), ":", color="grey", label="slope 1/2")
    ax.set(xlabel=xlabel, ylabel="final regret")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)


def sweep_horizon(ax, seeds):
    print_header("T", *(f"{rounds:,}" for rounds in HORIZONS), "exponent")
    by_signal = [
        [
            lab.simulate(
                weakened(lab.Linear(**USUAL), signal), SupLinUCB, rounds=rounds, seeds=seeds
            ).final()
            for rounds in HORIZONS
        ]
        for signal in SIGNALS
    ]
    for signal, intervals in zip(SIGNALS, by_signal, strict=True):
        report(f"θ of length {signal:g}", ax, HORIZONS, intervals)
    worst = list(map(max, *by_signal, strict=True))
    print_row(
        "the worst of them", *map(with_margin, worst), exponent(HORIZONS, [w[0] for w in worst])
    )
    finish(ax, "horizon T", HORIZONS, 2 * worst[-1].mean)


def sweep_dimension(ax, seeds):
    print_header("d", *DIMENSIONS, "exponent")
    problems = [lab.Linear(**USUAL | {"n_features": d}) for d in DIMENSIONS]
    intervals = [
        lab.simulate(problem, SupLinUCB, rounds=USUAL_HORIZON, seeds=seeds).final()
        for problem in problems
    ]
    report("SupLinUCB", ax, DIMENSIONS, intervals)
    finish(ax, "dimension d", DIMENSIONS, 3 * intervals[-1].mean)
    ax.set_ylim(100, 10_000)
    ax.set_xticks(DIMENSIONS, DIMENSIONS)
    ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)


def sweep_epsilon(ax, seeds):
    seeds = more(seeds, 3)  # these instances differ more
    sweep = {
        epsilon: lab.compare(
            lab.Misspecified(epsilon=epsilon, **USUAL),
            {"SupLinUCB": SupLinUCB, "LinUCB": TEXTBOOK_LINUCB},
            rounds=USUAL_HORIZON,
            seeds=seeds,
        )
        for epsilon in EPSILONS
    }
    print_header("ε", *EPSILONS, "exponent")
    for name in sweep[0]:
        intervals = [comparison[name].final() for comparison in sweep.values()]
        excess = np.array([interval.mean - intervals[0].mean for interval in intervals[1:]])
        shares = excess / EPSILONS[1:] / USUAL_HORIZON
        print_row(name, *map(with_margin, intervals), exponent(EPSILONS[1:], excess))
        print_row("its excess / εT", "", *(f"{share:.2f}" for share in shares), "")
    lab.plot_epsilon(sweep, ax)


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=5)
    figure = Figure(figsize=(12, 3.7), layout="constrained")
    sweeps = sweep_horizon, sweep_dimension, sweep_epsilon
    for sweep, ax in zip(sweeps, figure.subplots(1, 3), strict=True):
        sweep(ax, seeds)
    figure.savefig(RESULTS / "paper_claim.png", dpi=110)
