"""An evaluation as one HTML page.

The page is built as a tree, so users' text can only ever be text. The plots are boxes placed by
CSS, whose labels wrap, and can be searched and read aloud.
"""

import math
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from banditcore.lab._evaluation import wording

if TYPE_CHECKING:
    from banditcore.lab._evaluation.result import Evaluation

# Okabe and Ito's colours, which stay apart for colour-blind readers. The last is for other arms.
_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"
_PROFILES = 4  # fields whose segments are drawn


def page(result: Evaluation) -> str:
    headline, grounds = wording.verdict(result)
    number, best = wording.number_format(result), wording.shown(result.best_arm)
    gains = [
        (f'over the best arm, "{best}"', result.gain_over_best_arm),
        ("over the logging policy", result.gain_over_logging),
    ]
    policy = {"http-equiv": "Content-Security-Policy"}
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", content="default-src 'none'; style-src 'unsafe-inline'", **policy),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", headline),
        _tag("style", files(__package__).joinpath("report.css").read_text("utf-8")),
    )
    body = _tag(
        "body",
        _tag("header", _tag("h1", headline), _tag("p", grounds), class_=result.outcome),
        _tag("ul", *(_tag("li", note) for note in wording.notes(result))),
        _tag("h2", "What personalising gains"),
        _intervals(gains, lambda value: number(value, "+"), highlighted=2, zero=True),
        _tag("h2", f'Mean of "{wording.shown(result.reward)}" under each policy'),
        _note(
            f"Lines are {100 * result.level:g}% intervals. They can overlap though the gain is "
            "clear, since the gain compares the policies row by row."
        ),
        _intervals(wording.values(result), number, highlighted=1, zero=False),
        *_who_gets_what(result),
        *_fields(result, number),
        _tag("h2", "How the log was read"),
        _note(wording.method(result)),
        _table(wording.column_rows(result)),
    )
    root = _tag("html", head, body, lang="en")
    return "<!DOCTYPE html>\n" + tostring(root, "unicode", method="html")


def _intervals(
    rows: Sequence[tuple[str, Any]], number: Callable[[float], str], highlighted: int, zero: bool
) -> Element:
    ends = [end for _, row in rows for end in row[:3] if not math.isnan(end)] + [0] * zero
    ticks = _ticks(min(ends), max(ends))

    def place(value: float) -> float:
        return 100 * (value - ticks[0]) / (ticks[-1] - ticks[0])

    def at(value: float, kind: str, *content: str) -> Element:
        return _tag("span", *content, class_=kind, style=f"left:{place(value):.2f}%")

    cells = []
    for position, (name, (mean, low, high, *_)) in enumerate(rows):
        marks = [at(tick, "zero" if zero and not tick else "grid") for tick in ticks]
        if low <= high:
            span = f"left:{place(low):.2f}%;width:{place(high) - place(low):.2f}%"
            marks.append(_tag("span", class_="range", style=span))
        kind = "track ours" if position < highlighted else "track"
        figure = _tag("b", number(mean)), _tag("small", f" {number(low)} to {number(high)}")
        cells += _plot_row(name, _tag("div", *marks, at(mean, "dot"), class_=kind), *figure)
    axis = _tag("div", *(at(tick, "tick", f"{tick:z.6g}") for tick in ticks), class_="track")
    return _tag("div", *cells, *_plot_row("", axis), class_="plot")


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    rough = (high - low or abs(high) or 1) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10, 20) if factor * unit >= rough)
    first = math.floor(low / step)
    return [step * i for i in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _who_gets_what(result: Evaluation) -> list[Element]:
    order = np.argsort([-arm.share for arm in result.arms], kind="stable")
    named, others = np.split(order, [len(_COLOURS) - 1])
    labels = [wording.shown(result.arms[arm].label) for arm in named]
    labels += [f"{len(others):,} other arms"] * bool(len(others))

    def bar(by_arm: Sequence[float]) -> Element:
        shares = [*np.take(by_arm, named), np.take(by_arm, others).sum()]
        parts = [
            _tag(
                "span",
                f"{share:.0%}" if share >= 0.08 else "",
                style=f"width:{share:.2%};background:{colour}",
                title=f"{label}: {share:.1%}",
                class_="dark" if colour == _COLOURS[0] else "",
            )
            for label, share, colour in zip(labels, shares, _COLOURS, strict=False)
            if share
        ]
        return _tag("div", *parts, class_="bar")

    keys = [
        _tag("span", _tag("i", style=f"background:{colour}"), _tag("bdi", label))
        for label, colour in zip(labels, _COLOURS, strict=False)
    ]
    cells = _plot_row("everyone", bar([arm.share for arm in result.arms]))
    for field in result.fields[:_PROFILES]:
        if field.changes:
            cells.append(_tag("h3", "By ", _tag("bdi", wording.shown(field.name))))
            for label, size, shares in field.segments:
                note = _tag("small", f"{size:.0%} of rows")
                cells += _plot_row(wording.shown(label), bar(shares), note)
    caution = "" if result.outcome == "gain" else " With no gain shown, a pattern may be chance."
    return [
        _tag("h2", "Who gets which arm"),
        _note("The personalised policy's choices." + caution),
        _tag("div", *keys, class_="legend"),
        _tag("div", *cells, class_="plot"),
    ]


def _fields(result: Evaluation, number: Callable[[float], str]) -> list[Element]:
    if not result.fields:
        return []
    longest, cells = result.fields[0].changes or 1, []
    for name, changes, effect, _ in result.fields:
        fill = _tag("span", style=f"width:{changes / longest:.2%};background:{_COLOURS[-1]}")
        figure = _tag("b", f"{changes:.0%}"), _tag("small", f" effect {number(effect)}")
        cells += _plot_row(wording.shown(name), _tag("div", fill, class_="bar"), *figure)
    return [
        _tag("h2", "Which fields matter"),
        _note(
            "The share of choices that change when the field is shuffled. The effect is how far "
            "it moves the gaps between the arms' predicted rewards."
        ),
        _tag("div", *cells, class_="plot"),
    ]


def _plot_row(label: str, drawing: Element, *figure: Element) -> list[Element]:
    return [_tag("div", _tag("bdi", label), class_="label"), drawing, _tag("div", *figure)]


def _table(rows: Sequence[Sequence[str]]) -> Element:
    lines = (
        _tag("tr", *(_tag("td" if position else "th", cell) for cell in row))
        for position, row in enumerate(rows)
    )
    return _tag("table", *lines)


def _note(text: str) -> Element:
    return _tag("p", text, class_="note")


def _tag(tag: str, /, *content: Element | str, **attributes: str) -> Element:
    """Any text comes before the children."""
    element = Element(tag, {name.rstrip("_"): text for name, text in attributes.items() if text})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend([part for part in content if not isinstance(part, str)])
    return element
