"""Run the benchmarks, or some parts of them, and rewrite those parts of docs/speed.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

BENCH = Path(__file__).parent
DOCS = BENCH.parent / "docs"
MARKER = "<!-- bench/report.py writes everything below. -->"
OURS = "banditcore"
STAGES = ("cold", "warm", "trained")

# Each part's heading, then its tests.
PARTS = {
    "linucb": ["A LinUCB round", "test_linucb"],
    "shapes": ["Other shapes and features", "test_other_shapes"],
    "policies": ["Other policies", "test_other_policies"],
    "guarded": ["GuardedLinUCB beside LinUCB", "test_guarded", "test_guarded_update_many"],
    "slowest": ["The slowest calls", "test_slowest"],
    "native": ["Beside the packaged libraries", "test_native"],
    "drop-ins": [
        "Through the drop-in modules",
        "test_online_round",
        "test_bulk_fit",
        "test_batch_predict",
    ],
    "memory": ["Memory through the drop-in modules", "test_memory"],
    "records": [
        "Records and dicts",
        "test_record_round",
        "test_record_table",
        "test_named_numbers",
    ],
    "one": ["Calls on one round", "test_one_round"],
    "many": ["Calls on many rounds", "test_many_rounds"],
    "bulk": ["Learning in bulk", "test_update_many", "test_reweighting"],
    "rest": ["Calls with no baseline", "test_without_a_baseline", "test_staged", "test_catalogue"],
    "catalogues": ["Catalogues", "test_candidates", "test_changing_arms"],
    "lab": ["The lab, for each round or row", "test_simulate", "test_evaluate"],
    "hardware": ["The hardware's limits", "test_arithmetic", "test_bandwidth"],
    "threads": ["Two threads", "test_two_threads"],
}


def cost(result):
    """Bytes, or seconds for one round or call."""
    extra = result["extra_info"]
    seconds = result["stats"][extra.get("statistic", "median")] / extra.get("per", 1)
    return extra.get("bytes_per_model", seconds)


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def cell(result, ours):
    extra, value = result["extra_info"], cost(result)
    if "microseconds" in extra:
        return " / ".join(map(figure, extra["microseconds"])) + " µs"
    text = (
        f"{figure(value / 1000)} kB" if "bytes_per_model" in extra else f"{figure(value * 1e6)} µs"
    )
    if result is not ours:
        text += f" (**{figure(value / cost(ours))}×**)"
    return text + (f", {extra['peak_mb']:.0f} MB" if extra.get("peak_mb", 0) >= 1 else "")


def table(cases):
    sides = list(dict.fromkeys([OURS, *(side for case in cases.values() for side in case)]))
    rows = [["", *sides], ["---", *["---:"] * len(sides)]]
    for name, case in cases.items():
        rows.append([name, *(cell(case[s], case[OURS]) if s in case else "" for s in sides)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def gains(cases, side=OURS):
    return {name: cost(case["NumPy"]) / cost(case[side]) for name, case in cases.items()}


def mean_gain(cases, side, stage=""):
    return geometric_mean(gain for name, gain in gains(cases, side).items() if name.endswith(stage))


def draw(cases):
    gain = gains(cases)
    shapes = list(dict.fromkeys(name.rpartition(", ")[0] for name in gain))
    chart = Figure(figsize=(7, 5.6), layout="constrained")
    axes = chart.subplots()
    for shift, stage in zip((-0.28, 0, 0.28), STAGES, strict=True):
        lengths = [gain[f"{shape}, {stage}"] for shape in shapes]
        bars = axes.barh([i + shift for i in range(len(shapes))], lengths, 0.28, label=stage)
        axes.bar_label(bars, fmt=" {:.0f}×", fontsize=8)
    axes.set_yticks(range(len(shapes)), shapes)
    axes.invert_yaxis()
    axes.set_xlabel("a LinUCB round, times faster than tuned NumPy")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    chart.savefig(DOCS / "images" / "speed.png", dpi=110)


def summary(machine, rounds):
    means = ", ".join(
        f"**{mean_gain(rounds, side):.1f}×** on `{machine['backend'] if side == OURS else side}`"
        for side in next(iter(rounds.values()))
        if side != "NumPy"
    )
    by_stage = ", ".join(f"{mean_gain(rounds, OURS, stage):.1f}× {stage}" for stage in STAGES)
    cpu = machine["cpu"]
    return (
        f"Measured on {cpu['brand_raw']} (family {cpu.get('family')}), with Python "
        f"{machine['python_version']} and {', '.join(machine['blas'])}. Over the first table, the "
        f"geometric mean against tuned NumPy is {means}. "
        f"On the default back end it is {by_stage}.\n\n"
        "![A LinUCB round against tuned NumPy](images/speed.png)"
    )


def run(parts, timing):
    chosen = " or ".join(f"{test}[" for part in parts for test in PARTS[part][1:])
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        options = ["-k", chosen, f"--benchmark-json={results}", *timing]
        subprocess.run([sys.executable, "-m", "pytest", BENCH, *options], check=True)
        return json.loads(results.read_text(encoding="utf-8"))


def rewrite(parts, runs):
    by_test = defaultdict(lambda: defaultdict(dict))
    for result in (result for run in runs for result in run["benchmarks"]):
        test = result["name"].partition("[")[0]
        by_test[test][result["group"]][result["extra_info"]["side"]] = result

    page = DOCS / "speed.md"
    method, _, results = page.read_text(encoding="utf-8").partition(MARKER)
    opening, *sections = results.strip().split("\n\n### ")
    tables = dict(section.split("\n\n", 1) for section in sections)
    for title, *tests in map(PARTS.get, parts):
        tables[title] = table(
            {name: case for test in tests for name, case in by_test[test].items()}
        )
    if "linucb" in parts:
        draw(by_test["test_linucb"])
        opening = "## Results\n\n" + summary(runs[-1]["machine_info"], by_test["test_linucb"])
    sections = [
        f"### {title}\n\n{tables[title]}" for title, *_ in PARTS.values() if title in tables
    ]
    page.write_text(method + "\n\n".join([MARKER, opening, *sections]) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--earlier", nargs="*", type=Path, default=[], help="results to include")
    given, timing = parser.parse_known_args()
    earlier = [json.loads(path.read_text(encoding="utf-8")) for path in given.earlier]
    rewrite(given.parts, [*earlier, run(given.parts, timing)])


if __name__ == "__main__":
    main()
