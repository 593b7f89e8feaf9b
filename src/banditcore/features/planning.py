"""A layout from a sample of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._core.layout import (
    MAX_RAMPS,
    MISSES,
    NONE,
    WAVES,
    Layout,
    votes_for_field,
    votes_for_level,
)
from banditcore._core.table import BARE, DATE, LEVEL, MAX_FIELDS, MAX_VALUES, TAGS, Table
from banditcore._inputs.numbers import Floats
from banditcore._inputs.records import Name
from banditcore.features.draft import FIRST_SAMPLE, Draft, Group, Structs, numbers_in, structs
from banditcore.features.scales import fit_ramps, fit_scales

LONG_VECTOR = 32  # numbers, past which a vector is taken for an embedding
_RAMPS = 150  # columns at most
_KEPT_FREE = 1 / 8  # of the budget, for what comes later
_HASHED = 32  # columns at most
_FEW_ROWS = 16  # up to which one sighting earns a level a column
_BANDWIDTH = 1.2  # the deviation, in radians, of the gap between two typical rows' phases
_MOST_RANKED = 150  # numbers, past which none gets ramps or a rank


def plan(
    rows: Sequence[Structs], names: dict[int, Name], budget: int, curved: bool, grows: bool
) -> Layout:
    """It has counted no row. Unless it `grows`, it has hashed columns for what comes later."""
    draft, entries = Draft(), np.concatenate(rows)
    counts = _choose_fields(draft, entries, names, len(rows))
    bare = draft.finish()
    scales, numbers = _fit_numbers(bare.gather(Table.of_rows(rows)))
    levels = _choose_levels(draft, entries, len(rows))
    if not grows:
        _leave_out_ids(draft, levels, counts)

    n_waves = min(WAVES, budget // 4) if curved else 0
    room = budget - n_waves - int(_KEPT_FREE * budget)
    levels = _share_columns(draft, scales, levels, counts, len(rows), room)
    if curved:
        _add_ramps(draft, scales, numbers, min(_RAMPS, room - len(draft.columns)))
    if n_waves and _weigh_waves(draft, scales, numbers, levels, len(rows)):
        draft.add_block("waves", Group.WAVES, n_waves)
    if not grows:
        draft.add_block("hashed", Group.HASHED, min(_HASHED, budget - len(draft.columns)))

    _set_gains(draft, scales, levels, len(rows))
    levels["count"] = 0
    draft.add_scales(scales)
    draft.add_levels(levels)
    draft.slots["need"][draft.slots["varies"] > 0] = 2 * FIRST_SAMPLE
    draft.header["n_planned"] = len(draft.fields)
    return draft.finish()


def _ranks(groups: NDArray[Any]) -> NDArray[np.intp]:
    """Each item's place within its group. The groups ascend."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _choose_fields(
    draft: Draft, entries: Structs, names: dict[int, Name], n_rows: int
) -> NDArray[np.int64]:
    """Adds them in an order that does not depend on the records' own. Returns their counts."""
    entries = entries[entries["first"] > 0]
    keys, firsts, counts = np.unique(entries["field"], return_index=True, return_counts=True)
    order = np.lexsort((keys, -counts))[:MAX_FIELDS]
    need = np.minimum(list(map(votes_for_field, range(len(order)))), n_rows / 4)
    order = order[counts[order] >= need]
    sizes = numbers_in(entries[firsts[order]])
    order = order[sizes.cumsum() <= MAX_VALUES]
    draft.add_fields(entries[firsts[order]], names)
    return np.asarray(counts[order])


def _fit_numbers(numbers: Floats) -> tuple[Structs, Floats]:
    """A number with too few values gets its scale when it has more."""
    counts = np.count_nonzero(~np.isnan(numbers), axis=0)
    slots = np.flatnonzero(counts >= min(FIRST_SAMPLE / 2, len(numbers) / 8))
    return fit_scales(numbers[:, slots], slots)


def _choose_levels(draft: Draft, entries: Structs, n_rows: int) -> Structs:
    """By field, and then from the most frequent."""
    entries = entries[
        (entries["element"] == LEVEL) & np.isin(entries["field"], draft.fields["key"])
    ]
    keys, firsts, counts = np.unique(entries["level"], return_index=True, return_counts=True)
    known, owners = draft.fields["key"], entries["field"][firsts]
    by_key = np.argsort(known)
    places = np.searchsorted(known, owners, sorter=by_key)
    fields = by_key[places]
    levels = structs("levels", len(keys), key=keys, field=fields, count=counts, column=NONE)
    levels = levels[np.lexsort((keys, -counts, fields))]
    need = np.array(list(map(votes_for_level, _ranks(levels["field"])))) - (n_rows <= _FEW_ROWS)
    takes = draft.fields["takes_levels"][levels["field"]] > 0
    return np.compress(takes & (levels["count"] >= np.minimum(need, max(1, n_rows / 4))), levels)


def _leave_out_ids(draft: Draft, levels: Structs, counts: NDArray[np.int64]) -> None:
    """A field whose values seldom recur would only fill the hashed columns with noise."""
    recurring = np.bincount(levels["field"], levels["count"], len(counts))
    draft.fields["takes_levels"][recurring < counts / 2] = False


def _share_columns(
    draft: Draft, scales: Structs, levels: Structs, counts: NDArray[Any], n_rows: int, room: int
) -> Structs:
    """Gives columns to numbers, levels and flags, and returns the levels that have a place.

    When they do not all fit, the fields take turns, so a greedy one cannot crowd out the others.
    """
    fields, owners = draft.fields, draft.owners(scales)
    dense, embedding = counts >= n_rows / 2, fields["length"] > LONG_VECTOR
    is_first = _ranks(owners) == 0

    # What every row has needs no column, and nor does one of two values.
    n_levels = np.bincount(levels["field"], minlength=len(fields))
    covered = np.bincount(levels["field"], levels["count"], len(fields)) == n_rows
    implied = (covered & (n_levels <= 2) & (fields["kind"] != TAGS))[levels["field"]]
    implied = implied & (_ranks(levels["field"]) == 0) | (levels["count"] == n_rows)

    has_baseline = np.isin(np.arange(len(fields)), [*owners, *levels["field"][implied]])
    fields["needs_missing"] = dense & has_baseline & (fields["kind"] != BARE)
    wants_missing = np.flatnonzero((fields["needs_missing"] > 0) & (n_rows - counts >= MISSES))
    wants_flag = np.flatnonzero(is_first & ~dense[owners])
    wants_linear = np.flatnonzero(scales["unit"])
    wants_level = np.flatnonzero(~implied)

    turns = [
        _ranks(owners[wants_linear]) + ~dense[owners[wants_linear]] * np.arange(len(wants_linear)),
        _ranks(levels["field"][wants_level]) + 0.25,
        np.full(len(wants_missing), 1.5),
        np.arange(len(wants_flag)) + 0.5,  # the sparse fields take one turn among them
    ]
    granted = np.concatenate(turns).argsort(kind="stable").argsort() < room
    linear, level, missing, flag = np.split(granted, np.cumsum([len(turn) for turn in turns])[:-1])

    scalars = ~embedding[owners[wants_linear]]
    for group, chosen in [(Group.NUMBERS, scalars)] + [
        (Group.VECTORS, owners[wants_linear] == field) for field in np.flatnonzero(embedding)
    ]:
        draft.give_linear_columns(scales, wants_linear[chosen], linear[chosen].sum(), group)
    at = wants_missing[missing]
    fields["missing"][at] = draft.add_columns(Group.LEVELS, at)
    fields["needs_missing"][wants_missing] = False
    scales["flag"][wants_flag[flag]] = draft.add_columns(Group.LEVELS, owners[wants_flag[flag]])
    at = wants_level[level]
    levels["column"][at] = draft.add_columns(Group.LEVELS, levels["field"][at])
    return np.compress(implied | (levels["column"] != NONE), levels)


def _add_ramps(draft: Draft, scales: Structs, numbers: Floats, room: int) -> None:
    short = draft.fields["length"][draft.owners(scales)] <= LONG_VECTOR
    steps = np.diff(np.sort(numbers, axis=0), axis=0) > 0
    curves = np.flatnonzero(short & (steps.sum(axis=0) > 1))
    most = min(MAX_RAMPS, room // max(1, len(curves)))
    for i in curves if len(curves) <= _MOST_RANKED else ():
        fit_ramps(scales[i], numbers[:, i], most if most > 1 else MAX_RAMPS)
    if most > 1:
        draft.give_ramps(scales, Group.RAMPS)


def _weigh_waves(
    draft: Draft, scales: Structs, numbers: Floats, levels: Structs, n_rows: int
) -> bool:
    """Sets the bandwidth to the typical distance between two rows. False if there is none."""
    fields = draft.fields[draft.owners(scales)]
    # A date or a counter never comes back, and would carry every wave away with it.
    climbs = (n_rows >= _FEW_ROWS) & np.all(np.diff(numbers, axis=0) > 0, axis=0)
    weights = (scales["unit"] > 0) & ~climbs & (fields["kind"] != DATE)
    # An embedding counts as a few numbers, or it would drown the other fields.
    counted = np.where(fields["length"] > LONG_VECTOR, 8 / fields["length"], 1)
    weights = weights * np.sqrt(counted)
    z = (numbers - scales["center"]) * scales["unit"]
    z = np.nan_to_num(z.clip(-3, 3))
    shares = levels["count"] / n_rows
    variance = weights**2 @ z.var(axis=0) + shares @ (1 - shares)
    if variance > 0:
        scales["wave"] = _BANDWIDTH * weights / np.sqrt(2 * variance)
        levels["wave"] = _BANDWIDTH * (shares < 1) / np.sqrt(2 * variance)
    return bool(variance > 0)


def _set_gains(draft: Draft, scales: Structs, levels: Structs, n_rows: int) -> None:
    """Each group gets a total variance of about 1, which is what a fixed ridge expects."""
    sizes = np.bincount(draft.columns["group"], minlength=len(Group))
    linear = scales["linear"] != NONE
    columns = scales["linear"][linear]
    groups = draft.columns["group"][columns]
    scales["gain"][linear] /= np.sqrt(sizes)[groups]
    shares = levels["count"] / n_rows
    draft.header["level_gain"] = 1 / np.sqrt(max(1, shares @ (1 - shares)))
    draft.header["ramp_gain"] = 1 / np.sqrt(max(1, sizes[Group.RAMPS] / 6))
    draft.header["wave_gain"] = np.sqrt(4 / WAVES)
