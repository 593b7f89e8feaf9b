"""Every default policy, and LinUCB(alpha=1), on problems that each favour a different one."""

import numpy as np
from _cases import PER_ARM, Case, rescaled, trap
from _report import IMAGES, TEXTBOOK_LINUCB, ForgetfulLinUCB, parse_seeds, print_header, print_row
from matplotlib.figure import Figure

from banditcore import GuardedLinUCB, LinGreedy, LinTS, LinUCB, SquareCB, SupLinUCB, lab

CASES = [
    trap("misspecified, contexts shift (the trap)", lab.Trap()),
    Case("per-arm, rewards + 4", rescaled(PER_ARM, plus=4), 20_000),
    Case("handwritten digits", lab.digits(), 20_000),
    Case("rare clicks", lab.Clicks(), 20_000),
    Case("per-arm, linear", PER_ARM, 20_000),
    Case("per-arm, rewards 1,000 rounds late", lab.Late(PER_ARM), 20_000),
    Case("shared, linear, noise 1", lab.Linear(noise=1), 20_000),
    Case("shared, linear, noise 0.1", lab.Linear(noise=0.1), 20_000),
    Case("misspecified, steady contexts", lab.Misspecified(), 20_000),
    Case("100 fixed arms", lab.FixedArms(), 20_000),
    Case("drifting theta", lab.Drift(period=20_000), 20_000),
]
LEAST_RATIO, GREATEST_RATIO = 0.01, 100


DEFAULTS = {p.__name__: p for p in (GuardedLinUCB, LinUCB, SupLinUCB, LinTS, LinGreedy, SquareCB)}
DEFAULTS["LinUCB"] = TEXTBOOK_LINUCB
OTHER_ALPHAS = lab.grid(TEXTBOOK_LINUCB, alpha=[0.1, 0.3, 3, 10])
MARKERS = {
    "GuardedLinUCB": {"marker": "o", "color": "#0072b2", "s": 90, "zorder": 3},
    "SupLinUCB": {"marker": "s", "color": "#d55e00", "s": 36},
    "LinTS": {"marker": "^", "color": "#009e73", "s": 42},
    "LinUCB, best alpha": {"marker": "|", "color": "black", "s": 200, "zorder": 4},
    "LinUCB, forgetting": {"marker": "x", "color": "#999999", "s": 36},
}


def mean_regrets(case, seeds):
    policies = DEFAULTS | {"LinUCB, forgetting": ForgetfulLinUCB} | OTHER_ALPHAS
    results = lab.compare(case.problem, policies, rounds=case.rounds, seeds=seeds)
    regrets = {name: result.final().mean for name, result in results.items()}
    regrets["LinUCB, best alpha"] = min(regrets["LinUCB"], *map(regrets.pop, OTHER_ALPHAS))
    return regrets


def draw(table):
    figure = Figure(figsize=(9, 5.2), layout="constrained")
    ax = figure.subplots()
    for name, style in MARKERS.items():
        ratios = [regrets[name] / regrets["LinUCB"] for regrets in table.values()]
        shown = np.clip(ratios, LEAST_RATIO, GREATEST_RATIO)
        ax.scatter(shown, list(table), label=name, **style)
    ax.axvline(1, color="grey", linewidth=1, zorder=1)
    ax.set(xscale="log", xlabel="regret as a multiple of LinUCB(alpha=1)'s: left is better")
    ticks = [LEAST_RATIO, 0.1, 1, 10, GREATEST_RATIO]
    ax.set_xticks(ticks, [f"≤ {LEAST_RATIO}", "0.1", "1", "10", f"≥ {GREATEST_RATIO}"])
    ax.invert_yaxis()
    ax.grid(axis="y", color="#e8e8e8")
    ax.set_axisbelow(True)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(MARKERS), frameon=False)
    figure.savefig(IMAGES / "which-policy.png", dpi=130)


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=10)
    table = {case.name: mean_regrets(case, seeds) for case in CASES}
    print_header("problem", *table[CASES[0].name])
    for name, regrets in table.items():
        least = min(regrets.values())
        print_row(name, *(f"**{r:,.0f}**" if r == least else f"{r:,.0f}" for r in regrets.values()))
    draw(table)
