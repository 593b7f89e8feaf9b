"""A layout while it is being made or extended."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from banditcore._core.layout import DTYPES, NONE, SAMPLE, VOTES, Layout
from banditcore._core.table import BARE, CATEGORY, DATE, TAGS, TIME
from banditcore._inputs.records import Name

Structs = NDArray[Any]

# The values from which a number gets its first scale, or leaves a constant one.
FIRST_SAMPLE = SAMPLE // 2


class Group(IntEnum):
    """Columns of one group share a prior variance, in a policy that learns one."""

    NUMBERS = 0
    LEVELS = 1
    RAMPS = 2
    WAVES = 3
    VECTORS = 4
    HASHED = 5
    LATE = 6  # of fields and ranges that came after the warm-up


def structs(name: str, count: int, /, **values: ArrayLike) -> Structs:
    """New members of one of a layout's arrays, zero where no value is given."""
    array = np.zeros(count, DTYPES[name])
    for member, value in values.items():
        array[member] = value
    return array


class Draft:
    """The arrays of a layout. Columns are only ever appended, so they keep their places."""

    def __init__(self, layout: Layout | None = None) -> None:
        arrays = {name: structs(name, 0) for name in DTYPES} | {
            "header": structs("header", 1),
            "votes": structs("votes", VOTES)[None],
        }
        if layout is not None:
            arrays = {name: array.copy() for name, array in layout.arrays.items()}
        self.names: list[Name] = [] if layout is None else list(layout.names)
        self.header, self.fields, self.slots = arrays["header"], arrays["fields"], arrays["slots"]
        self.scales, self.levels = arrays["scales"], arrays["levels"]
        self.votes, self.columns = arrays["votes"], arrays["columns"]

    def finish(self) -> Layout:
        return Layout({name: getattr(self, name) for name in DTYPES}, self.names)

    def add_fields(self, entries: Structs, names: dict[int, Name]) -> None:
        """One for each of these, in their order, and with no columns yet."""
        has_levels = np.isin(entries["kind"], (CATEGORY, TAGS, DATE, TIME))
        lengths = numbers_in(entries)
        fields = structs(
            "fields",
            len(entries),
            key=entries["field"],
            kind=entries["kind"],
            length=entries["length"],
            slot=len(self.slots) + np.cumsum(lengths) - lengths,
            ballot=has_levels * (len(self.votes) + np.cumsum(has_levels) - 1),
            missing=NONE,
            takes_levels=has_levels,
            since=self.header["rows"],
        )
        owners = np.repeat(len(self.fields) + np.arange(len(fields)), lengths)
        slots = structs("slots", len(owners), field=owners, need=FIRST_SAMPLE)
        ballots = np.zeros((has_levels.sum(), VOTES), DTYPES["votes"])
        self.names += [names[key] for key in entries["field"].tolist()]
        self.fields = np.concatenate([self.fields, fields])
        self.slots = np.concatenate([self.slots, slots])
        self.votes = np.concatenate([self.votes, ballots])

    def add_columns(self, groups: ArrayLike, fields: ArrayLike) -> NDArray[np.int64]:
        """One for each of the fields, which are NONE for columns that serve many."""
        first = len(self.columns)
        added = structs("columns", np.size(fields), group=groups, field=fields)
        self.columns = np.concatenate([self.columns, added])
        return np.arange(first, len(self.columns), dtype=np.int64)

    def add_block(self, name: str, group: Group, count: int) -> None:
        """The waves, the late waves or the hashed columns."""
        self.header[name], self.header[f"n_{name}"] = len(self.columns), count
        self.add_columns(group, np.full(count, NONE))

    def add_levels(self, levels: Structs) -> None:
        self.levels = np.concatenate([self.levels, levels])
        np.add.at(self.fields["n_levels"], levels["field"], 1)

    def add_scales(self, scales: Structs) -> None:
        self.scales = np.concatenate([self.scales, scales])
        varying = scales["slot"][scales["unit"] > 0]
        self.slots["varies"][varying] = True

    def owners(self, scales: Structs) -> NDArray[np.int64]:
        """The field of each."""
        return np.asarray(self.slots["field"][scales["slot"]])

    def give_linear_columns(
        self, scales: Structs, at: NDArray[Any], count: int, group: Any
    ) -> None:
        """If there are more scales `at` than columns, they share them, with opposite signs."""
        if count:
            owners = self.owners(scales[at])
            columns = self.add_columns(np.broadcast_to(group, len(at))[:count], owners[:count])
            turns, places = np.divmod(np.arange(len(at)), count)
            scales["linear"][at] = columns[places]
            flipped = (turns > 0) & (np.bitwise_count(turns * 0x9E37 + places * 0x79B9) % 2 == 1)
            scales["gain"][at] *= np.where(flipped, -1, 1) / np.sqrt(np.bincount(places)[places])

    def give_ramps(self, scales: Structs, group: Group) -> None:
        counts = scales["n_ramps"]
        firsts = len(self.columns) + np.cumsum(counts) - counts
        scales["ramps"] = np.where(counts > 0, firsts, NONE)
        self.add_columns(group, np.repeat(self.owners(scales), counts))


def numbers_in(fields: Structs) -> NDArray[np.int64]:
    """Of fields or of their entries. The marker of a bare vector has a length but no numbers."""
    return np.where(fields["kind"] == BARE, 0, fields["length"]).astype(np.int64)
