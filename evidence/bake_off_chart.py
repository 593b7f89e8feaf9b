"""Draw results/bake_off.md: our error on each table, as a multiple of Vowpal Wabbit's."""

import pandas as pd
from _report import IMAGES, RESULTS
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

MARKERS = {
    "VW untuned": {"label": "against untuned", "color": "#0072b2", "marker": "o"},
    "VW tuned": {"label": "against tuned for the table", "color": "#d55e00", "marker": "D"},
}
OVERALL = "geometric mean"


def read_ratios(text):
    first_table = text.strip().split("\n\n")[0]
    names, _, *rows = (line[2:-2].split(" | ") for line in first_table.splitlines())
    cells = pd.DataFrame(rows, columns=names).set_index("table")
    errors = cells[[*MARKERS, "GuardedLinUCB"]].astype(float)
    return errors[list(MARKERS)].rdiv(errors["GuardedLinUCB"], axis=0)


def draw(ratios):
    ratios = pd.concat([ratios.loc[[OVERALL]], ratios.drop(OVERALL).sort_values("VW tuned")])
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    ax = figure.subplots()
    ax.axvspan(-0.6, 0.5, color="#f0f0f0", zorder=0)
    ax.axhline(1, color="grey", linewidth=1, zorder=1)
    ax.vlines(ratios.index, ratios.min(axis=1), ratios.max(axis=1), color="#cccccc", zorder=1)
    for rival, style in MARKERS.items():
        ax.scatter(ratios.index, ratios[rival], s=30, **style)
    ax.set(yscale="log", ylabel="ours / theirs: lower is better", xlim=(-0.6, len(ratios)))
    ticks = [0.125, 0.25, 0.5, 1, 2]
    ax.set_yticks(ticks, map(str, ticks))
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_xticks(ratios.index, ratios.index, rotation=55, ha="right", rotation_mode="anchor")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title("GuardedLinUCB's mistakes as a multiple of Vowpal Wabbit's", loc="left")
    ax.legend(loc="upper left", bbox_to_anchor=(0.04, 1), ncols=len(MARKERS), frameon=False)
    return figure


if __name__ == "__main__":
    results = (RESULTS / "bake_off.md").read_text(encoding="utf-8")
    draw(read_ratios(results)).savefig(IMAGES / "bake-off.png", dpi=120)
