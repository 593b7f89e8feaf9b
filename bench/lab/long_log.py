"""Time `banditcore evaluate` on a long CSV log, and find its peak memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

BLOCK = 100_000


def block(rng):
    age, played = rng.integers(18, 80, BLOCK), rng.integers(3, size=BLOCK)
    return pa.table(
        {
            "age": age,
            "spent": rng.lognormal(4, 1, BLOCK).round(2),
            "visits": rng.poisson(3, BLOCK),
            "months": rng.integers(1, 13, BLOCK),
            "new": rng.integers(2, size=BLOCK),
            "plan": rng.choice(["free", "pro", "team"], BLOCK),
            "channel": rng.choice(["web", "phone", "shop"], BLOCK),
            "region": rng.choice([f"region {i}" for i in range(12)], BLOCK),
            "offer": np.array(["call", "mail", "none"])[played],
            "bought": (rng.random(BLOCK) < 0.1 + 0.03 * (played == (age < 49))).astype(int),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="default: %(default)s")
    rows, rng = parser.parse_args().rows, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        with pa.csv.CSVWriter(path, block(rng).schema) as writer:
            for _ in range(rows // BLOCK):
                writer.write(block(rng))
        roles = "--arm=offer", "--reward=bought", "--propensity=uniform"
        began = time.perf_counter()
        command = subprocess.Popen([sys.executable, "-m", "banditcore", "evaluate", path, *roles])
        _, status, usage = os.wait4(command.pid, 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"\n{path.stat().st_size / 1e6:,.0f} MB in {time.perf_counter() - began:.1f} s "
            f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {peak / 1e6:,.0f} MB at the peak"
        )
    sys.exit(os.waitstatus_to_exitcode(status))
