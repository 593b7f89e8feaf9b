"""What docs/speed.md says of the tables: the headline, its chart, and each goal's row."""

from statistics import geometric_mean

from matplotlib.figure import Figure
from tables import OURS, cost, figure, gain, microseconds, row

STAGES = ("cold", "warm", "trained")
REAL = ("skewed", "one-hot", "digits")


def having(cases, *words):
    return [case for name, case in cases.items() if any(word in name for word in words)]


def headline(cases):
    def mean(chosen):
        return f"{geometric_mean(gain(case, 'NumPy') for case in chosen):.1f}"

    real = having(cases, *REAL)
    isotropic = [case for case in cases.values() if case not in real]
    by_stage = ", ".join(f"{mean(having(cases, stage))} {stage}" for stage in STAGES)
    return (
        f"A LinUCB round is **{mean(cases.values())} times** as fast as tuned NumPy, as a "
        f"geometric mean over the chart. The goal is 20. It is {mean(isotropic)} on isotropic "
        f"features and {mean(real)} on the other half of the shapes; and {by_stage}.\n\n"
        "![A LinUCB round against tuned NumPy](images/speed.png)"
    )


def draw(cases, path):
    shapes = list(dict.fromkeys(name.rpartition(", ")[0] for name in cases))
    chart = Figure(figsize=(7, 7.5), layout="constrained")
    axes = chart.subplots()
    for shift, stage in zip((-0.28, 0, 0.28), STAGES, strict=True):
        lengths = [gain(cases[f"{shape}, {stage}"], "NumPy") for shape in shapes]
        bars = axes.barh([i + shift for i in range(len(shapes))], lengths, 0.28, label=stage)
        axes.bar_label(bars, fmt=" {:.0f}×", fontsize=7)
    axes.set_yticks(range(len(shapes)), shapes)
    axes.set_ylim(len(shapes) - 0.4, -0.6)
    axes.set_xlabel("a LinUCB round, times faster than tuned NumPy")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    chart.savefig(path, dpi=110)


def span(ratios):
    ratios = sorted(ratios)
    return " to ".join(dict.fromkeys([figure(ratios[0]), figure(ratios[-1])])) + " times"


def faster(*words, than=(), ours=OURS):
    """How many times as fast we are as those sides, or as all, in cases with any of the words."""
    return lambda cases: span(
        gain(case, side, ours)
        for case in having(cases, *words)
        for side in case
        if (side in than if than else side != ours)
    )


def slower(*words, than):
    return lambda cases: span(1 / gain(case, than) for case in having(cases, *words))


def hundred_dicts(cases):
    return microseconds(cost(having(cases, "100 dicts")[0][OURS]))


def million_items(cases):
    return f"{cost(having(cases, 'memory of an item, 1,000,000')[0][OURS]) / 1000:.1f} GB"


def slowest_select(cases):
    spreads = (case[OURS]["extra_info"]["spread"] for case in having(cases, ".select"))
    return span(spread["most"] / spread["median"] for spread in spreads)


def behind_numpy(cases):
    gains = [gain(case, "NumPy") for case in cases.values()]
    return (
        f"{sum(g < 1 for g in gains)} of {len(gains)}; the worst is {min(gains):.2f} times as fast"
    )


VW = ["Vowpal Wabbit"]

# Each row's title, its goal, and the part and function that give its figure.
GOALS = [
    (
        "Speed on raw records, over Vowpal Wabbit's",
        "2 or more",
        "records",
        faster("numbers,", than=VW),
    ),
    (
        "The same with `curved=False`",
        "8 or more",
        "records",
        faster("numbers,", than=VW, ours="curved=False"),
    ),
    (
        "Speed of a LinUCB round, over mabwiser's and contextualbandits'",
        "",
        "native",
        faster("online"),
    ),
    (
        "The same through the drop-in imports",
        "",
        "drop-ins",
        faster("mabwiser: online", "contextualbandits: online"),
    ),
    (
        "LinUCB's speed on skewed, one-hot and digits features, over NumPy's",
        "8 or more",
        "linucb",
        faster(*REAL, than=["NumPy"]),
    ),
    ("SupLinUCB's speed, over NumPy's", "8 or more", "policies", faster("SupLinUCB")),
    (
        "Time of a trained GuardedLinUCB round, over LinUCB's with an intercept",
        "2 or less",
        "guarded",
        slower("trained", than="our LinUCB"),
    ),
    (
        "Time of its `update_many`, over LinUCB's",
        "4 or less",
        "guarded",
        slower("update_many", than="our LinUCB"),
    ),
    (
        "Time of a round on a dict of 32 numbers, over an array's",
        "2 or less",
        "records",
        slower("a dict,", than="as arrays"),
    ),
    ("Time of a shared round of 100 such dicts", "150 µs or less", "records", hundred_dicts),
    (
        "Speed of a slate of 5 and its updates, over Vowpal Wabbit's",
        "20 or more",
        "catalogues",
        faster("top 5"),
    ),
    (
        "Speed of the top 10 of a million items, over NumPy's",
        "3 or more",
        "catalogues",
        faster("top 10 of 1,000,000"),
    ),
    ("Memory of a million items with 3 rows each", "2 GB or less", "catalogues", million_items),
    ("The slowest `select`, over the median", "20 or less", "slowest", slowest_select),
    ("Other calls that are slower than NumPy", "none", "calls", behind_numpy),
]


def goals(part, cases, old):
    """The table `old`, with this part's rows measured afresh."""
    rows = {line.split(" | ")[0].removeprefix("| "): line for line in old.splitlines()}
    for title, goal, source, measure in GOALS:
        if source == part:
            rows[title] = row(title, measure(cases), goal)
    head = [row("", "measured", "goal"), row("---", "---:", "---:")]
    return "\n".join(head + [rows[title] for title, *_ in GOALS if title in rows])
