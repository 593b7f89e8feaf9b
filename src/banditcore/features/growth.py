"""Columns for what comes after a layout was planned.

Each new column is zero for the rows before it, but for the few that earned it, so a model is
extended without being refitted. A field may take a column only while it holds under half as many
as are free: however many fields are greedy, some are left for the next. After that, its new levels
take over the columns of those that have stopped coming.
"""

import numpy as np

from banditcore._core.layout import MAX_RAMPS, MISSES, NONE, SAMPLE, WAVES, Layout
from banditcore._core.table import LEVEL, MAX_FIELDS, MAX_VALUES, Table
from banditcore.features.draft import Draft, Group, Structs, numbers_in, structs
from banditcore.features.planning import LONG_VECTOR
from banditcore.features.scales import fit_ramps, fit_scales

_SPARSE = 1 / 8  # fields that fewer rows have count as one, like the words of a text
_LATE_WAVE = 0.7  # radians for each standard deviation of a late field
_NEVER = 2**40  # values that a slot needs


def count_row(
    layout: Layout, table: Table, row: int, budget: int, curved: bool
) -> tuple[Layout, list[int]]:
    """A new layout that has counted the row, with the fields and columns that it has earned.

    Also the columns that have passed to another level.
    """
    winners = layout.winners(table, row)
    strangers = winners[~np.isin(winners["field"], layout.arrays["fields"]["key"])]
    layout = (
        with_fields(layout, strangers, table.names_by_key()) if len(strangers) else layout.copy()
    )
    winners = layout.winners(table, row)
    layout.count_rows(table, row, row + 1)
    if not layout.arrays["header"]["grows"]:
        return layout, []
    growth = _Growth(layout, budget, curved)
    growth.add_missing_flags()
    growth.add_numbers()
    growth.add_winners(winners[winners["element"] == LEVEL])
    return growth.finish(), growth.vacated


def with_fields(layout: Layout, entries: Structs, names: dict[int, str | int]) -> Layout:
    draft = Draft(layout)
    entries = np.sort(entries, order="field")[: MAX_FIELDS - len(draft.fields)]
    draft.add_fields(
        entries[np.cumsum(numbers_in(entries)) <= MAX_VALUES - len(draft.slots)], names
    )
    draft.votes[0][np.isin(draft.votes[0]["key"], entries["field"])] = 0
    return draft.finish()


class _Growth(Draft):
    def __init__(self, layout: Layout, budget: int, curved: bool) -> None:
        super().__init__(layout)
        self.budget, self.curved, self.rows = budget, curved, layout.rows
        self.idle_level = layout.idle_level
        self.vacated: list[int] = []
        self.arrivals = 0  # the numbers that get a scale now
        self.sparse = self.fields["count"] < _SPARSE * (self.rows - self.fields["since"])

    @property
    def free(self) -> int:
        return self.budget - len(self.columns)

    def allowance(self, field: int) -> int:
        """The columns that the field may take now."""
        owners = self.columns["field"][self.columns["field"] != NONE]
        held = np.count_nonzero(self.sparse[owners] if self.sparse[field] else owners == field)
        return max(0, int(-((2 * held - self.free) // 3)))

    def is_late(self, field: int) -> bool:
        return bool(field >= self.header["n_planned"][0])

    def late_wave(self, field: int) -> float:
        """The weight of a late field in the late waves, which are added for the first one."""
        if not self.curved or not self.is_late(field) or self.sparse[field]:
            return 0.0
        if not self.header["n_late_waves"]:
            self.add_block("late_waves", Group.WAVES, min(WAVES // 2, self.free // 4))
        together = np.count_nonzero(self.fields["since"] == self.fields["since"][field])
        return float(_LATE_WAVE / np.sqrt(together * max(1, self.fields["length"][field])))

    def add_missing_flags(self) -> None:
        misses = self.rows - self.fields["since"] - self.fields["count"]
        for field in np.flatnonzero(
            (self.fields["needs_missing"] > 0) & (misses >= MISSES)
        ).tolist():
            self.fields["needs_missing"][field] = False
            if self.allowance(field):
                (self.fields["missing"][field],) = self.add_columns(Group.LEVELS, field)

    def add_winners(self, entries: Structs) -> None:
        for entry in np.sort(entries, order="level"):
            for field in np.flatnonzero(self.fields["key"] == entry["field"]).tolist():
                self.add_winner(field, entry["level"])

    def add_winner(self, field: int, key: int) -> None:
        level = structs("levels", 1, key=key, field=field, count=1, last=self.rows, late=True)
        self.fields["takes_levels"][field] &= self.allowance(field) > 0
        if self.fields["takes_levels"][field]:
            group = Group.LATE if self.is_late(field) else Group.LEVELS
            level["column"], level["wave"] = self.add_columns(group, field), self.late_wave(field)
            self.add_levels(level)
        else:
            idle = self.idle_level(field)
            columns: list[int] = self.levels["column"].tolist()
            if idle == NONE or columns[idle] in self.vacated:
                return  # it keeps its votes
            self.vacated.append(columns[idle])
            level["column"], level["wave"] = columns[idle], self.late_wave(field)
            self.levels[idle] = level[0]
        place: int = self.fields["ballot"][field]
        ballot: Structs = self.votes[place]
        ballot[ballot["key"] == key] = 0

    def add_numbers(self) -> None:
        due = np.flatnonzero(self.slots["n_pending"] >= self.slots["need"])
        owners = self.slots["field"][due]
        self.arrivals = len(due)
        for field in np.unique(owners):
            self.add_field_scales(field, due[owners == field])

    def add_field_scales(self, field: int, due: Structs) -> None:
        slots = self.slots[due]
        sizes = np.minimum(slots["need"], SAMPLE)
        samples = np.where(np.arange(SAMPLE)[:, None] < sizes, slots["pending"].T, np.nan)
        scales, samples = fit_scales(samples, due)
        first = ~np.isin(due, self.scales["slot"])
        # Each further scale takes four times the values, so a counter gets only a few.
        factors: Structs = np.where(first, 2, 4)
        needs: Structs = factors * slots["need"]
        capped: Structs = np.minimum(needs, _NEVER)
        self.slots["need"][due] = capped
        self.slots["n_pending"][due] = self.slots["credit"][due] = self.slots["pending"][due] = 0
        room, embedding = self.allowance(field), self.fields["length"][field] > LONG_VECTOR
        if not room or (embedding and slots["varies"].all()):
            self.slots["need"][due] = _NEVER
            return

        varying = np.flatnonzero(scales["unit"])
        # Fields that come together need one flag between them far less than a column each.
        if room > min(len(varying), 1) and (self.arrivals <= LONG_VECTOR or not len(varying)):
            (scales["flag"][0],) = self.add_columns(Group.LATE, field)
            room -= 1
        self.give_linear_columns(scales, varying, min(room, len(varying)), Group.LATE)
        scales["gain"] /= np.sqrt(self.arrivals)
        if self.curved and self.arrivals <= LONG_VECTOR and not embedding and len(varying):
            most = min(MAX_RAMPS, (room - len(varying)) // len(varying), self.free // self.arrivals)
            for i in varying if most > 1 else ():
                fit_ramps(scales[i], samples[:, i], most)
            self.give_ramps(scales, Group.LATE)
        scales["late"] = True
        scales["wave"] = (first & (scales["unit"] > 0)) * self.late_wave(field)
        self.add_scales(scales)
