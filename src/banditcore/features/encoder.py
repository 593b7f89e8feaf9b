"""The encoder: what a policy knows about its records."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from banditcore import _checks
from banditcore._core.layout import Layout
from banditcore._core.table import BARE, Table
from banditcore._inputs.columns import MAX_FEATURES
from banditcore._inputs.records import Batch, Name, as_name
from banditcore.features.draft import Draft, Structs
from banditcore.features.growth import count_row
from banditcore.features.planning import plan
from banditcore.features.shards import same_columns, with_counts_of_both, without_counts
from banditcore.features.warm_up import WarmUp

DEFAULT_BUDGET = 512
WARM_UP = 256  # learnt rows

# The counts of learnt rows at which the layout is planned afresh.
_PLANS = (1, 2, 3, 4, 6, 8, 16, 32, 64, 128, WARM_UP)
_SAMPLE_ENTRIES = 2**21  # of a user's sample, past which only every other row is kept
_STEP = 8  # columns that a model grows by, since each time it has to be copied


def _read_names(names: Iterable[Name] | None, argument: str) -> list[Name]:
    if isinstance(names, str) or not isinstance(names, Iterable | None):
        raise TypeError(f"{argument} must be a list of field names, not {names!r:.60}")
    return sorted(set(map(as_name, () if names is None else names)), key=str)


class Change(NamedTuple):
    """What a model must do to follow its encoder, besides gaining columns.

    Attributes
    ----------
    replanned : bool
        Forget everything and learn the kept rows again, and then call `release`.
    vacated : list of int
        Erase these columns from the rows so far.
    """

    replanned: bool
    vacated: list[int]


class Encoder:
    """Turns records into vectors, and learns how from the rows that its policy learns.

    During the warm-up it keeps those rows, and plans its layout afresh as they double; the policy
    must then learn them again. After it, columns are only appended, or passed from a category that
    has gone to a new one. With a `sample` there is no warm-up, and the columns never change.

    Attributes
    ----------
    layout : Layout
    kept : WarmUp or None
        The learnt rows, until the warm-up is over.
    """

    layout: Layout

    def __init__(
        self,
        categorical: Iterable[Name] | None = None,
        ignore: Iterable[Name] | None = None,
        curved: bool = True,
        max_features: int = DEFAULT_BUDGET,
        sample: Any = None,
    ) -> None:
        self.categorical = _read_names(categorical, "categorical")
        self.ignore = _read_names(ignore, "ignore")
        self.curved = _checks.switch(curved, "curved")
        self.max_features = _checks.whole(max_features, "max_features", 8, MAX_FEATURES)
        self.kept: WarmUp | None = WarmUp()
        self.reset()
        if sample is not None:
            self._plan_from(Batch(sample, "sample"))

    @property
    def parameters(self) -> dict[str, Any]:
        names = ("categorical", "ignore", "curved", "max_features")
        return {name: copy.copy(getattr(self, name)) for name in names}

    @property
    def field_names(self) -> tuple[Name, ...] | None:
        named = self.layout.arrays["fields"]["kind"] != BARE
        return tuple(itertools.compress(self.layout.names, named)) or None

    @property
    def n_columns(self) -> int:
        """That the model needs. Those past the layout's own are zero."""
        return min(self.max_features, max(1, -(-self.layout.width // _STEP)) * _STEP)

    @property
    def groups(self) -> NDArray[np.uint8]:
        """The group of each column that there can be."""
        groups = np.zeros(self.max_features, np.uint8)
        groups[: self.layout.width] = self.layout.arrays["columns"]["group"]
        return groups

    @property
    def is_fixed(self) -> bool:
        """Whether a sample has fixed the columns."""
        return self.kept is None and not self.layout.arrays["header"]["grows"]

    def new_table(self) -> Table:
        return Table(frozenset(map(str, self.ignore)), frozenset(map(str, self.categorical)))

    def tables(self, batch: Batch) -> Iterator[Table]:
        """One table, filled with each slice of the batch in turn."""
        table, first = self.new_table(), 0
        while first < len(batch):
            first += batch.read_some(table, first, len(batch))
            yield table

    def _plan_from(self, sample: Batch) -> None:
        rows: list[Structs] = []
        names: dict[int, Name] = {}
        first, step = 0, 1
        for table in self.tables(sample):
            rows += map(table.row, range(-first % step, table.n_rows, step))
            names |= table.names_by_key()
            first += table.n_rows
            if sum(map(len, rows)) > _SAMPLE_ENTRIES:
                rows, step = rows[::2], 2 * step
        if not rows:
            raise ValueError("sample has no rows")
        self.layout, self.kept = plan(rows, names, self.max_features, self.curved, False), None
        for table in self.tables(sample):
            self.layout.encode(table)  # to refuse a field of two kinds

    def copy(self) -> Self:
        """One that learns apart from this one."""
        twin = copy.copy(self)
        twin.layout = self.layout.copy()
        twin.kept = None if self.kept is None else self.kept.copy()
        return twin

    def learn_row(self, table: Table, row: int) -> Change:
        """Count a row for which the layout said that a new one is due.

        During the warm-up, the row is already the last of those kept.
        """
        if self.kept is not None:
            keys = set(self.kept.rows[-1]["field"].tolist())
            self.kept.names |= {k: name for k, name in table.names_by_key().items() if k in keys}
            if len(self.kept.rows) in _PLANS:
                self._plan_afresh(self.kept)
                return Change(True, [])
        self.layout, vacated = count_row(self.layout, table, row, self.max_features, self.curved)
        return Change(False, vacated)

    def _plan_afresh(self, kept: WarmUp) -> None:
        n_rows = len(kept.rows)
        self.layout = plan(kept.rows, kept.names, self.max_features, self.curved, grows=True)
        header = self.layout.arrays["header"]
        header["next_plan"] = min((n for n in _PLANS if n > n_rows), default=0)
        header["grows"] = n_rows == WARM_UP
        self.layout.count_rows(Table.of_rows(kept.rows), 0, n_rows)

    def release(self) -> None:
        """Drop the kept rows, if the warm-up is over."""
        if self.layout.rows == WARM_UP:
            self.kept = None

    def reset(self) -> None:
        """Forget every row. What a sample has fixed stays."""
        if self.is_fixed:
            self.layout = without_counts(self.layout)
        else:
            self.layout, self.kept = Draft().finish(), WarmUp()
            self.layout.arrays["header"]["next_plan"] = 1

    def merge(self, other: Self) -> None:
        """Add the counts of an encoder that has the same columns."""
        if not (self.is_fixed and other.is_fixed):
            raise ValueError(
                "policies that read records have columns of their own, and cannot be merged "
                "unless each is built with the same sample="
            )
        if self.parameters != other.parameters or not same_columns(self.layout, other.layout):
            raise ValueError("other was built with another sample, or other hints about its fields")
        self.layout = with_counts_of_both(self.layout, other.layout)
