"""How much each field matters to a fitted model.

No record is kept, so records are made up from what a layout knows of each field, with the fields
independent. A field's effect is how far the model's answers move when that field alone is drawn
again: the root of its total effect in Sobol's sense, which counts curves and interactions too.
"""

import numpy as np
from numpy.typing import NDArray

from banditcore._core.layout import Layout
from banditcore._core.table import CATEGORY, ENTRY, LEVEL, Table
from banditcore._inputs.numbers import Floats
from banditcore.features.draft import Structs

_ENTRIES = 2**24  # that are encoded in all, roughly
_FEWEST_ROWS, _MOST_ROWS = 8, 512


def effects(layout: Layout, coef: Floats) -> Floats:
    """One for each field, over the models that have these rows of coefficients."""
    fields = layout.arrays["fields"]
    if not len(fields):
        return np.zeros(0)
    size = len(fields) * (len(layout.arrays["slots"]) + len(layout.arrays["levels"]) + 1)
    n_rows = int(np.clip(_ENTRIES // size, _FEWEST_ROWS, _MOST_ROWS))
    rng = np.random.default_rng(0)
    draws = [_draw(layout, field, n_rows, rng) for field in range(len(fields))]
    entries, present = (np.concatenate(parts, axis=1) for parts in zip(*draws, strict=True))

    def answers() -> Floats:
        rows = [row[at] for row, at in zip(entries, present, strict=True)]
        means: Floats = layout.encode(Table.of_rows(rows)) @ coef[:, : layout.width].T
        return means

    usual, result = answers(), np.zeros(len(fields))
    for field, key in enumerate(fields["key"]):
        own = entries["field"][0] == key
        if not own.any():
            continue
        kept = entries[:, own], present[:, own]
        entries[:, own], present[:, own] = (np.roll(part, 1, axis=0) for part in kept)
        result[field] = np.sqrt(np.mean((answers() - usual) ** 2) / 2)
        entries[:, own], present[:, own] = kept
    return result


def _draw(
    layout: Layout, index: int, n_rows: int, rng: np.random.Generator
) -> tuple[Structs, NDArray[np.bool_]]:
    """Every entry that the field can have, for each row, and whether the row has it."""
    field = layout.arrays["fields"][index]
    scales, levels = layout.arrays["scales"], layout.arrays["levels"]
    owners = layout.arrays["slots"]["field"][scales["slot"]]
    scales = scales[owners == index]
    levels = levels[levels["field"] == index]
    slots = np.unique(scales["slot"])

    entries = np.zeros((n_rows, len(slots) + len(levels)), ENTRY)
    entries["field"], entries["kind"], entries["length"] = field[["key", "kind", "length"]].item()
    entries["element"] = np.concatenate([slots - field["slot"], np.full(len(levels), LEVEL)])
    entries["level"][:, len(slots) :] = levels["key"]
    for column, slot in enumerate(slots):
        choices = [_values(scale, n_rows, rng) for scale in scales[scales["slot"] == slot]]
        entries["number"][:, column] = rng.choice(np.concatenate(choices), n_rows, replace=False)

    shares = levels["count"] / max(1, field["count"])
    if field["kind"] == CATEGORY:
        has_level = np.searchsorted(np.cumsum(shares), rng.random((n_rows, 1))) == np.arange(
            len(levels)
        )
    else:
        has_level = rng.random((n_rows, len(levels))) < shares
    has_field = rng.random((n_rows, 1)) * (layout.rows - field["since"]) < field["count"]
    return entries, np.hstack([np.ones((n_rows, len(slots)), bool), has_level]) & has_field


def _values(scale: np.void, count: int, rng: np.random.Generator) -> Floats:
    if scale["n_ramps"]:  # they lie between quantiles
        ramp = rng.integers(scale["n_ramps"], size=count)
        return np.asarray(scale["knots"][ramp] + rng.random(count) / scale["slopes"][ramp])
    spread = 1 / scale["unit"] if scale["unit"] else 0.0
    values = scale["center"] + spread * rng.standard_normal(count)
    return np.asarray(np.clip(values, scale["low"], scale["high"]))
