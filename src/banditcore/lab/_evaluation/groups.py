"""Rows grouped by a field's value."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from banditcore.lab._support import Integers


class Groups(NamedTuple):
    """Row ``rows[i]`` is in the group ``labels[codes[i]]``. With tags, a row may be in several."""

    labels: list[str]
    rows: Integers
    codes: Integers


def group(values: Any, count: int) -> Groups:
    """About `count` ranges or common values, and a last group for the rows that have none."""
    values = values.combine_chunks()
    missing = np.flatnonzero(values.is_null())
    if pa.types.is_list(values.type):
        rows, values = pc.list_parent_indices(values).to_numpy(), values.flatten()
        if pa.types.is_floating(values.type):  # a vector counts by its mean
            sums, sizes = np.bincount(rows, np.asarray(values)), np.bincount(rows)
            rows = np.flatnonzero(sizes)
            values = pa.array(sums[rows] / sizes[rows], from_pandas=True)
    else:
        rows = np.arange(len(values))
    rows, values = rows[np.asarray(values.is_valid())], values.drop_null()
    ordered = pa.types.is_floating(values.type) or pa.types.is_temporal(values.type)
    labels, codes = (_ranges if ordered and len(values) else _common_values)(values, count)
    if not np.diff(rows).all():  # a row counts once in a group, however many tags put it there
        rows, codes = np.divmod(np.unique(rows * len(labels) + codes), len(labels))
    return Groups(
        [*labels, "(missing)"],
        np.concatenate([rows, missing]),
        np.concatenate([codes, np.full(len(missing), len(labels))]),
    )


def _ranges(values: Any, count: int) -> tuple[list[str], Integers]:
    distinct, first, ranks, sizes = np.unique(
        np.asarray(values), return_index=True, return_inverse=True, return_counts=True
    )
    starts = np.arange(len(distinct))
    if len(distinct) > count:
        quantiles = np.searchsorted(sizes.cumsum(), np.arange(count) / count * len(values), "right")
        # A value that fills a range, such as a spend of 0, has it to itself.
        heavy = np.flatnonzero(sizes * count >= len(values))
        starts = np.intersect1d(starts, np.concatenate([quantiles, heavy, heavy + 1]))
    ends = np.append(starts[1:], len(distinct)) - 1
    lows, highs = (map(_text, values.take(first[at]).to_pylist()) for at in (starts, ends))
    labels = [a if a == b else f"{a} to {b}" for a, b in zip(lows, highs, strict=True)]
    return labels, np.searchsorted(starts, ranks, "right") - 1


def _common_values(values: Any, count: int) -> tuple[list[str], Integers]:
    if not len(values):
        return [], np.zeros(0, np.int64)
    counted = pc.value_counts(values)
    common = counted.take(pc.sort_indices(counted.field("counts"), [("", "descending")]))
    kept = common.field("values")[:count].sort()
    codes = pc.index_in(values, kept).fill_null(len(kept)).to_numpy().astype(np.int64)
    return [*map(_text, kept.to_pylist()), "(other)"], codes


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value).removesuffix(" 00:00:00") if not isinstance(value, str) else value
