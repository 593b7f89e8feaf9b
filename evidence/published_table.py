"""Our policies on instances like that of Zhang, He, Fan and Gu (arXiv:2303.09390)."""

import numpy as np
from _report import TEXTBOOK_LINUCB, parse_seeds, print_header, print_row

from banditcore import GuardedLinUCB, LinTS, LinUCB, SupLinUCB, lab

ROUNDS = 10_000
TUNING_SEEDS = range(12)
GRIDS = {
    LinUCB: {"alpha": [1, 2, 3, 5], "ridge": [1, 3, 10]},
    SupLinUCB: {"alpha": [0.3, 0.6, 1, 2], "ridge": [3, 10, 30, 100], "stage_ratio": [2, 4]},
    GuardedLinUCB: {"alpha": [1, 2, 3, 5], "ridge": [1, 3, 10]},
    LinTS: {"alpha": [0.3, 0.5, 1], "ridge": [1, 3, 10, 30]},
}


class GapNearPublished(lab.FixedArms):
    """Draws instances until the best arm leads the next by 0.17 to 0.19."""

    def generate(self, rounds, rng):
        while True:
            batches = super().generate(rounds, rng)
            first = next(batches)
            runner_up, best = np.sort(first.means[0])[-2:]
            if 0.17 <= best - runner_up <= 0.19:
                yield first
                yield from batches
                return


def summary(result):
    regret = result.regret[:, -1]
    return f"{regret.mean():,.0f} ± {regret.std(ddof=1):,.0f}", f"{np.median(regret):,.0f}"


if __name__ == "__main__":
    seeds = parse_seeds(__doc__, default=40)
    problem = GapNearPublished(n_features=16, n_arms=100, noise=1, epsilon=0.02)
    print_header("policy", "default", "median", "tuned", "median", "tuned setting")
    for policy, values in GRIDS.items():
        candidates = lab.grid(policy, **values)
        best = lab.compare(problem, candidates, rounds=ROUNDS, seeds=TUNING_SEEDS).best
        untuned = TEXTBOOK_LINUCB if policy is LinUCB else policy
        default, tuned = lab.compare(
            problem, {"default": untuned, "tuned": candidates[best]}, rounds=ROUNDS, seeds=seeds
        ).values()
        setting = best.removeprefix(policy.__name__).strip("()")
        print_row(policy.__name__, *summary(default), *summary(tuned), f"`{setting}`")
