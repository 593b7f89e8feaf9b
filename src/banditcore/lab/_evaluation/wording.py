"""An evaluation in words and in tables of text."""

import math
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from banditcore.lab.estimators import Value

if TYPE_CHECKING:
    from banditcore.lab._evaluation.result import Evaluation

_LONGEST = 80  # characters of a user's text
_DIRECTION_MARKS = "LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"
_FEW_ROWS = 30  # effective ones, below which an interval is rough


def shown(label: object) -> str:
    """A user's text, with nothing in it that a terminal would obey or that turns a line round."""
    text = "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in _DIRECTION_MARKS
        else letter
        for letter in str(label)
    )
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 23]}...{text[-20:]}"


def number_format(result: Evaluation) -> Callable[..., str]:
    """With as many decimals as the values' intervals call for."""
    _, low, high, _ = result.logging
    scale = high - low if high > low else abs(result.logging.mean) or 1
    decimals = max(0, 1 - math.floor(math.log10(scale)))
    style = f",.{decimals}f" if 1e-8 < scale < 1e12 else ".3g"
    return lambda number, sign="": "?" if math.isnan(number) else format(number, f"{sign}z{style}")


def verdict(result: Evaluation) -> tuple[str, str]:
    """A headline, and its grounds."""
    number, best = number_format(result), f'"{shown(result.best_arm)}"'
    mean, low, high = result.gain_over_best_arm
    interval = f"{100 * result.level:g}% interval {number(low, '+')} to {number(high, '+')}"
    figure = f"{number(mean, '+')} a row ({interval})"
    if result.outcome == "invalid":
        return "This log cannot give a verdict.", (
            "The context predicts the arm better than the propensities allow, so either they are "
            "wrong or some columns were measured afterwards. Name the sound ones in --context."
        )
    if result.outcome == "gain":
        base = max(arm.value.mean for arm in result.arms)
        relative = f" That is {mean / base:.1%} more." if base > mean / 10 else ""
        return "Personalising beats the best single arm.", (
            f"Against always playing {best}, it gains {figure}.{relative}"
        )
    if result.outcome == "loss":
        return "The best single arm beats personalising.", (
            f"Against always playing {best}, the personalised policy makes {figure}. "
            "With more rows or better fields it may catch up."
        )
    return "This log shows no gain from personalising.", (
        f"Against always playing {best}, the best single arm, it makes {figure}."
        + (f" A gain of up to {number(high)} is not ruled out." if high > 0 else "")
    )


def notes(result: Evaluation) -> list[str]:
    """What the reader should know before trusting the verdict."""
    found = []
    if result.left_out:
        found.append(
            f"Left out for predicting the arm: {_listed(result.left_out)}. Nothing known before "
            "the choice could do that, so this was measured afterwards and would fake a gain. "
            "If it was known before, the propensities are wrong, and so are these figures."
        )
    if any(column.role == "context" for column in result.columns):
        found.append(
            "Every context column must have been known when the arm was chosen. "
            "Leave out any other with --ignore, or list the right ones with --context."
        )
    else:
        found.append("No column is left for the context, so there is nothing to personalise on.")
    if untried := [arm.label for arm in result.arms if arm.seldom_tried]:
        found.append(
            f"In some kinds of row the log may seldom or never try {_listed(untried)}. "
            "The intervals allow for any reward there."
        )
    if thin := [arm.label for arm in result.arms if arm.value.effective_sample_size < _FEW_ROWS]:
        found.append(f"The log is worth fewer than {_FEW_ROWS} rows for {_listed(thin)}.")
    return found


def method(result: Evaluation) -> str:
    fitted = "all of them"
    if result.fitted_rows < result.rows:
        fitted = f"a random sample of {result.fitted_rows:,} (--fit-rows)"
    return (
        f"The log has {result.rows:,} rows. The personalised policy was fitted on {fitted}. "
        f"Every value is a doubly robust mean over {result.judged_rows:,} random rows, none of "
        "which the policy had learnt when it chose for them."
    )


def values(result: Evaluation) -> list[tuple[str, Value]]:
    """The two policies, and then the arms from the best down."""
    arms = sorted(result.arms, key=lambda arm: -arm.value.mean)
    singles = [(f'always "{shown(arm.label)}"', arm.value) for arm in arms]
    return [("personalised", result.personalised), ("as logged", result.logging), *singles]


def column_rows(result: Evaluation) -> list[Sequence[str]]:
    rows = [
        (shown(name), role, kind, f"{missing:,}" if missing else "", remark)
        for name, role, kind, missing, remark in result.columns
    ]
    return [("column", "use", "read as", "missing", "remark"), *rows]


def text(result: Evaluation) -> str:
    number = number_format(result)
    shares = [f"{arm.share:.0%}" for arm in sorted(result.arms, key=lambda arm: -arm.value.mean)]
    interval = f"{100 * result.level:g}% interval"
    figures = [("policy", f"mean {shown(result.reward)}", interval, "personalised plays it")] + [
        (name, number(value.mean), f"{number(value.low)} to {number(value.high)}", share)
        for (name, value), share in zip(values(result), ["", "", *shares], strict=True)
    ]
    paragraphs = *notes(result), method(result)
    return "\n\n".join(
        [
            _table(column_rows(result), "<<<><"),
            *map(_wrapped, paragraphs),
            _table(figures, "<>>>"),
            "\n".join(map(_wrapped, verdict(result))),
        ]
    )


def _listed(labels: Sequence[Any]) -> str:
    more = f" and {len(labels) - 8:,} more" if len(labels) > 8 else ""
    return ", ".join(f'"{shown(label)}"' for label in labels[:8]) + more


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, 100, break_on_hyphens=False)


def _table(rows: Iterable[Sequence[str]], sides: str) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "   ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(layout.format(*row).rstrip() for row in rows)
