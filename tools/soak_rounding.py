"""Play a long run, and check that memory stays flat and that rounding errors do not build up.

Linux only. Run `python tools/soak_rounding.py --help` for the options.
"""

import argparse
import resource
import sys

import numpy as np

import banditcore

CHUNK = 10_000
MAX_ERROR = 1e-9
MAX_GROWTH_MB = 4


class FreshSolve:
    """The sums that define each arm's model, in extended precision."""

    def __init__(self, n_blocks: int, d: int) -> None:
        self.gram = np.tile(np.eye(d, dtype=np.longdouble), (n_blocks, 1, 1))
        self.moment = np.zeros((n_blocks, d), dtype=np.longdouble)

    def add(self, X: np.ndarray, rewards: np.ndarray, blocks: np.ndarray) -> None:
        for block in range(len(self.gram)):
            mine = blocks == block
            self.gram[block] += X[mine].T @ X[mine]
            self.moment[block] += X[mine].T @ rewards[mine]

    def error(self, policy: banditcore.LinUCB, probes: np.ndarray) -> float:
        """Return the worst absolute error of a mean or relative error of a width."""
        directions = np.linalg.solve(self.gram.astype(float), probes.T[None])
        mean = np.einsum("bd,bdn->nb", self.moment.astype(float), directions)
        width = np.sqrt(np.einsum("nd,bdn->nb", probes, directions))
        found_mean, found_width = (part.reshape(mean.shape) for part in policy.estimate(probes))
        return float(max(abs(found_mean - mean).max(), abs(found_width / width - 1).max()))


def play_chunk(policy: banditcore.LinUCB, solve: FreshSolve, rng: np.random.Generator) -> None:
    d, per_arm = policy.n_features, policy.arms is not None
    n_blocks = len(solve.gram)
    theta = np.cos(np.outer(np.arange(1, n_blocks + 1), np.arange(1, d + 1))) / np.sqrt(d)
    pool = rng.standard_normal((CHUNK + 16, d))
    rewards = pool @ theta.T + rng.standard_normal((len(pool), 1))
    rows, blocks = np.arange(CHUNK), np.zeros(CHUNK, dtype=int)
    for t in range(CHUNK):
        if per_arm:
            blocks[t] = arm = policy.select(x := pool[t])
            policy.update(x, rewards[t, arm], arm)
        else:
            rows[t] = row = t + policy.select(pool[t : t + 16])
            policy.update(pool[row], rewards[row, 0])
    solve.add(pool[rows], rewards[rows, blocks], blocks)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--updates", type=int, default=100_000_000)
    parser.add_argument("--features", type=int, default=16)
    parser.add_argument("--arms", type=int, help="one model per arm (default: a shared model)")
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    policy = banditcore.LinUCB(options.features, arms=options.arms, seed=0)
    solve = FreshSolve(options.arms or 1, options.features)
    probes = rng.standard_normal((50, options.features))
    errors, peaks = [], []
    for tenth in range(1, 11):
        while policy.n_updates < options.updates * tenth / 10:
            play_chunk(policy, solve, rng)
        errors.append(solve.error(policy, probes))
        peaks.append(peak_megabytes())
        line = f"{policy.n_updates:>13,} updates  error {errors[-1]:.1e}  peak {peaks[-1]:.1f} MB"
        print(line, flush=True)
    if not np.max(errors) < MAX_ERROR:
        sys.exit(f"the error passed {MAX_ERROR}")
    if peaks[-1] - peaks[0] > MAX_GROWTH_MB:
        sys.exit(f"memory grew by more than {MAX_GROWTH_MB} MB")


if __name__ == "__main__":
    main()
