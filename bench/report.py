"""Run the benchmarks, or some parts of them, and rewrite what they measure in docs/speed.md and
bench/results.md. Each part has a process of its own, and is written as soon as it has passed."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import summary
from tables import provenance, read_cases, table

BENCH = Path(__file__).parent
PAGE, RESULTS = BENCH.parent / "docs" / "speed.md", BENCH / "results.md"

# Each part's heading, then its tests. Those that docs/speed.md draws on come first.
PARTS = {
    "linucb": ["A LinUCB round", "test_linucb"],
    "records": [
        "Records and dicts",
        "test_record_round",
        "test_record_table",
        "test_named_numbers",
    ],
    "guarded": ["GuardedLinUCB beside LinUCB", "test_guarded", "test_guarded_update_many"],
    "slowest": ["The slowest calls", "test_slowest"],
    "policies": ["Other policies", "test_other_policies"],
    "calls": [
        "Other calls",
        *("test_one_round", "test_many_rounds", "test_update_many", "test_reweighting"),
    ],
    "native": ["Beside the packaged libraries", "test_native"],
    "drop-ins": [
        "Through the drop-in modules",
        *("test_online_round", "test_bulk_fit", "test_batch_predict", "test_memory"),
    ],
    "catalogues": [
        "Catalogues",
        *("test_slate_round", "test_top_ten", "test_learning_a_catalogue"),
        *("test_candidates", "test_changing_arms"),
    ],
    "shapes": ["Other shapes and back ends", "test_other_shapes", "test_back_ends"],
    "rest": ["Calls with no baseline", "test_without_a_baseline", "test_staged"],
    "lab": ["The lab, for each round or row", "test_simulate", "test_evaluate"],
    "hardware": [
        "The hardware's limits, and two threads",
        *("test_arithmetic", "test_bandwidth", "test_two_threads"),
    ],
}


def rewrite(path, heading, change):
    """Replaces the text under a heading with change(text). A new heading goes at the end."""
    opening, *pieces = re.split(r"^## (.*)$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = dict(zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True))
    sections[heading] = change(sections.get(heading, ""))
    text = "".join(f"\n## {title}\n\n{body}".rstrip() + "\n" for title, body in sections.items())
    path.write_text(f"{opening.strip()}\n{text}", encoding="utf-8")


def write_table(path, heading, cases, run):
    rewrite(path, heading, lambda _: f"{table(cases)}\n\n{provenance(run)}")


def write(part, run):
    heading, *tests = PARTS[part]
    cases = read_cases(run, tests)
    write_table(PAGE if part == "slowest" else RESULTS, heading, cases, run)
    rewrite(PAGE, "Goals", lambda old: summary.goals(part, cases, old))
    if part == "linucb":
        summary.draw(cases, PAGE.parent / "images" / "speed.png")
        rewrite(PAGE, "Headline", lambda _: f"{summary.headline(cases)}\n\n{provenance(run)}")


def measure(part, options):
    tests = [
        f"{path}::{test}"
        for test in PARTS[part][1:]
        for path in sorted(BENCH.rglob("test_*.py"))
        if f"def {test}(" in path.read_text(encoding="utf-8")
    ]
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [sys.executable, "-m", "pytest", "-q", f"--benchmark-json={results}"]
        subprocess.run([*command, *tests, *options], check=True)
        return json.loads(results.read_text(encoding="utf-8"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--earlier", nargs="*", type=Path, default=[], help="the results of `make bench-obp`"
    )
    given, options = parser.parse_known_args()
    for path in given.earlier:
        run = json.loads(path.read_text(encoding="utf-8"))
        write_table(RESULTS, "Beside obp", read_cases(run, PARTS["drop-ins"][1:]), run)
    failed = []
    for part in given.parts:
        began = time.monotonic()
        try:
            write(part, measure(part, options))
        except Exception:  # the other parts are still worth having
            traceback.print_exc()
            failed.append(part)
        print(f"{part}: {time.monotonic() - began:.0f} s", flush=True)
    if failed:
        sys.exit(f"These parts failed, so their old figures may remain: {' '.join(failed)}")


if __name__ == "__main__":
    main()
