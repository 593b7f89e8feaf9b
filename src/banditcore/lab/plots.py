"""Pictures of results. They need matplotlib, from the ``plot`` extra."""

from __future__ import annotations  # for inspect.signature, as some types are never imported

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from banditcore.lab._support import require
from banditcore.lab.results import Comparison, Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Dashes tell apart curves that overlap, and those of readers who cannot tell the colours.
_DASHES = ("-", "--", "-.", ":")


def plot_regret(comparison: Comparison, ax: Axes | None = None, level: float = 0.95) -> Axes:
    """Draw each policy's mean regret over the rounds, with its confidence band."""
    curves = {name: (result.rounds, result.curve(level)) for name, result in comparison.items()}
    return _draw_bands(_axes(ax, "round", "cumulative regret"), curves, marker="")


def plot_epsilon(
    sweep: Mapping[float, Comparison], ax: Axes | None = None, level: float = 0.95
) -> Axes:
    """Draw final regret against misspecification, from a comparison for each epsilon."""
    if not sweep:
        raise ValueError("sweep is empty")
    epsilons = sorted(sweep)
    curves = {
        name: (epsilons, Interval(*np.transpose([sweep[e][name].final(level) for e in epsilons])))
        for name in sweep[epsilons[0]]
    }
    return _draw_bands(_axes(ax, "misspecification ε", "final regret"), curves, marker="o")


def plot_stages(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Draw the mean number of rows that each staged policy stored in each stage."""
    staged = {
        name: np.trim_zeros(result.stage_counts.mean(axis=0), "b")
        for name, result in comparison.items()
        if result.stage_counts.any()
    }
    if not staged:
        raise ValueError("no policy in the comparison has rows in stages")
    ax = _axes(ax, "stage", "rows stored")
    width = 0.8 / len(staged)
    bars = [
        ax.bar(np.arange(len(rows)) + 0.6 + (i + 0.5) * width, rows, width, log=True)
        for i, rows in enumerate(staged.values())
    ]
    ax.set_ylim(bottom=0.5)  # so that a single row shows
    ax.set_xticks(range(1, max(map(len, staged.values())) + 1))
    _legend(ax, bars, staged)
    return ax


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _draw_bands(ax: Axes, curves: Mapping[str, tuple[ArrayLike, Interval]], marker: str) -> Axes:
    lines = []
    for i, (x, (mean, low, high)) in enumerate(curves.values()):
        (line,) = ax.plot(x, mean, linestyle=_DASHES[i % len(_DASHES)], marker=marker)
        ax.fill_between(x, np.maximum(low, 0), high, color=line.get_color(), alpha=0.15, lw=0)
        lines.append(line)
    ax.locator_params(axis="x", nbins=5)
    _legend(ax, lines, curves)
    return ax


def _legend(ax: Axes, handles: Sequence[Any], names: Iterable[str]) -> None:
    # Set afterwards, or matplotlib would hide a name that starts with _ and typeset one with $.
    legend = ax.legend(handles, [""] * len(handles), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
