"""Layouts that a sample has fixed. Those of one sample differ only in what they have counted."""

import numpy as np

from banditcore._core.layout import Layout
from banditcore._core.table import BOOLEAN, ENTRY
from banditcore.features.draft import Draft
from banditcore.features.growth import with_fields


def without_counts(layout: Layout) -> Layout:
    """As it was planned."""
    draft = Draft(layout)
    n_fields = int(draft.header["n_planned"][0])
    draft.fields, draft.names = draft.fields[:n_fields], draft.names[:n_fields]
    draft.slots = draft.slots[draft.slots["field"] < n_fields]
    draft.votes = np.zeros_like(draft.votes[: 1 + draft.fields["ballot"].max(initial=0)])
    draft.header["rows"] = draft.fields["count"] = draft.levels["count"] = 0
    draft.levels["last"] = 0
    return draft.finish()


def same_columns(own: Layout, other: Layout) -> bool:
    """Up to rounding, since the shards' machines may sum the sample in different orders."""
    first, second = without_counts(own).arrays, without_counts(other).arrays
    for arrays in (first, second):  # a Boolean field may have become a numeric one in either
        arrays["fields"]["kind"] = np.maximum(arrays["fields"]["kind"], BOOLEAN)
    for name, array in first.items():
        for member in array.dtype.names or ():
            a, b = array[member], second[name][member]
            rounding = 1e-9 * (a.dtype.kind == "f")
            if a.shape != b.shape or np.any(np.abs(a - b) > rounding * np.abs(a)):
                return False
    return True


def with_counts_of_both(own: Layout, other: Layout) -> Layout:
    theirs = other.arrays["fields"]
    entries = np.zeros(len(theirs), ENTRY)
    entries["field"], entries["kind"] = theirs["key"], theirs["kind"]
    entries["length"] = theirs["length"]
    new = ~np.isin(theirs["key"], own.arrays["fields"]["key"])
    names = dict(zip(theirs["key"].tolist(), other.names, strict=True))
    layout = with_fields(own, entries[new], names)
    layout.check_kinds(entries, "other")

    fields = layout.arrays["fields"]
    _, here, there = np.intersect1d(fields["key"], theirs["key"], return_indices=True)
    fields["count"][here] += theirs["count"][there]
    fields["since"][here] += theirs["since"][there]
    layout.arrays["levels"]["count"] += other.arrays["levels"]["count"]
    layout.arrays["header"]["rows"] += other.rows
    return layout
