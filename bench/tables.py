"""pytest-benchmark's results as Markdown. A case has a result for each side that ran it."""

from collections import defaultdict

OURS = "banditcore"


def read_cases(run, tests):
    by_test = defaultdict(lambda: defaultdict(dict))
    for result in run["benchmarks"]:
        test = result["name"].partition("[")[0]
        by_test[test][result["group"]][result["extra_info"]["side"]] = result
    return {name: case for test in tests for name, case in by_test[test].items()}


def cost(result):
    """Bytes, or seconds for one round or call."""
    extra = result["extra_info"]
    seconds = result["stats"][extra.get("statistic", "median")] / extra.get("per", 1)
    return extra.get("bytes_per_model", extra.get("seconds", seconds))


def gain(case, side, ours=OURS):
    return cost(case[side]) / cost(case[ours])


def figure(number):
    return f"{number:,.0f}" if number >= 99.95 else f"{number:.3g}"


def microseconds(seconds):
    return f"{figure(seconds * 1e6)} µs"


def cell(case, column):
    if column not in case:
        spread = case[OURS]["extra_info"].get("spread", {})
        return microseconds(spread[column]) if column in spread else ""
    extra, value = case[column]["extra_info"], cost(case[column])
    text = f"{figure(value / 1000)} kB" if "bytes_per_model" in extra else microseconds(value)
    if column != OURS:
        text += f" (**{figure(gain(case, column))}×**)"
    return text + (f", {extra['peak_mb']:.0f} MB" if extra.get("peak_mb", 0) >= 1 else "")


def row(*cells):
    return f"| {' | '.join(cells)} |"


def table(cases):
    spreads = (name for c in cases.values() for name in c[OURS]["extra_info"].get("spread", ()))
    sides = (side for case in cases.values() for side in case)
    columns = list(dict.fromkeys([OURS, *spreads, *sides]))
    rows = [row(name, *(cell(case, column) for column in columns)) for name, case in cases.items()]
    heads = ["mean" if column == OURS and "median" in columns else column for column in columns]
    return "\n".join([row("", *heads), row("---", *["---:"] * len(columns)), *rows])


def provenance(run):
    machine = run["machine_info"]
    return (
        f"banditcore {machine['version']} on `{machine['backend']}`, "
        f"{machine['cpu']['brand_raw']} (family {machine['cpu'].get('family')}), "
        f"Python {machine['python_version']}, {', '.join(machine['blas'])}."
    )
