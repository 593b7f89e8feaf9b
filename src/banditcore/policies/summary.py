"""What a policy has read and learnt, by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from banditcore import _checks
from banditcore._core.table import BARE
from banditcore._inputs.numbers import Floats
from banditcore._inputs.values import KINDS
from banditcore.features.encoder import Encoder
from banditcore.features.importance import effects

if TYPE_CHECKING:
    from banditcore.policies.base import Policy

_PRINTED_ROWS = 30


class FieldSummary(NamedTuple):
    """One field of the records or, with `n_features`, one column.

    Attributes
    ----------
    name : str or int
    kind : str
        "number", "boolean", "category", "tags", "vector", "date", "time" or "duration".
    count : int
        The learnt rows in which it was not missing.
    columns : int
        Those that it has to itself.
    effect : float
        How much it matters, in the rewards' unit: the spread that it causes in the gaps between
        the arms' expected rewards or, with one model, in the expected reward. With `n_features`,
        it is that of a change of 1 in the column. NaN for `SupLinUCB`, which has no one model.
    """

    name: str | int
    kind: str
    count: int  # type: ignore[assignment]
    columns: int
    effect: float


class ArmSummary(NamedTuple):
    """An arm, its count in `arm_counts`, and the weighted mean of its rewards (NaN if it has none).

    The shared layout has one, whose label is None.
    """

    label: str | int | None
    rows: int
    mean: float


@dataclass(frozen=True, repr=False)
class Summary:
    """The answer of `Policy.summary`. It prints as two tables.

    Attributes
    ----------
    policy : str
        The name of its class.
    n_updates : int
    fields : list of FieldSummary
        From the one that matters most.
    arms : list of ArmSummary
    """

    policy: str
    n_updates: int
    fields: list[FieldSummary]
    arms: list[ArmSummary]

    def __repr__(self) -> str:
        fields = _table(("field", *FieldSummary._fields[1:]), self.fields, n_left=2)
        arms = _table(("arm", *ArmSummary._fields[1:]), self.arms, n_left=1)
        return f"{self.policy} has learnt {self.n_updates:,} rows.\n\n{fields}\n\n{arms}"

    def to_frame(self, table: Literal["fields", "arms"] = "fields") -> Any:
        """Return one of the tables as a pandas frame, indexed by name. Needs pandas."""
        of_fields = _checks.one_of(table, "table", ("fields", "arms")) == "fields"
        names = FieldSummary._fields if of_fields else ArmSummary._fields
        frame = import_module("pandas").DataFrame(getattr(self, table), columns=names)
        return frame.set_index(names[0])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "-" if np.isnan(value) else f"{value:.3g}"
    if isinstance(value, str):
        return value if value.isprintable() else ascii(value)
    return "(shared)" if value is None else str(value)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], n_left: int) -> str:
    cells = [list(header), *([_cell(value) for value in row] for row in rows[:_PRINTED_ROWS])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(f"{cell:{'<' if i < n_left else '>'}{widths[i]}}" for i, cell in enumerate(row))
        for row in cells
    ]
    if len(rows) > _PRINTED_ROWS:
        lines.append(f"... and {len(rows) - _PRINTED_ROWS:,} more")
    return "\n".join(lines)


def summarise(policy: Policy) -> Summary:
    with policy._committed:
        encoder, labels, n_updates = policy._encoder(), policy.arms, policy.n_updates
        encoder, names = encoder and encoder.copy(), policy.feature_names
        coef, counts = getattr(policy, "coef", None), policy.arm_counts
        weights, sums = (policy._read_blocks(name, 0)[:, 0] for name in ("arm_weight", "arm_sum"))
    means = np.divide(sums, weights, out=np.full(len(sums), np.nan), where=weights > 0)
    rows = zip([None] if labels is None else labels, counts.tolist(), means.tolist(), strict=True)

    if coef is not None:  # what all arms have in common does not sway a choice
        coef = np.atleast_2d(coef)
        coef = coef - coef.mean(axis=0) if len(coef) > 1 else coef if len(coef) else None
    if encoder is None:
        fields = _columns(names or range(policy.n_features or 0), n_updates, coef)
    else:
        fields = _fields(encoder, coef)
    fields.sort(key=lambda field: (-np.nan_to_num(field.effect), str(field.name)))
    return Summary(type(policy).__name__, n_updates, fields, list(map(ArmSummary._make, rows)))


def _columns(names: Sequence[str | int], count: int, coef: Floats | None) -> list[FieldSummary]:
    sizes = np.full(len(names), np.nan) if coef is None else np.sqrt(np.mean(coef**2, axis=0))
    return [
        FieldSummary(name, "number", count, 1, size)
        for name, size in zip(names, sizes.tolist(), strict=True)
    ]


def _fields(encoder: Encoder, coef: Floats | None) -> list[FieldSummary]:
    layout = encoder.layout
    fields, owners = layout.arrays["fields"], layout.arrays["columns"]["field"]
    sizes = np.full(len(fields), np.nan) if coef is None else effects(layout, coef)
    held = np.bincount(owners[owners >= 0], minlength=len(fields))
    return [
        FieldSummary(name, KINDS[field["kind"]], int(field["count"]), int(columns), float(size))
        for name, field, columns, size in zip(layout.names, fields, held, sizes, strict=True)
        if field["kind"] != BARE
    ]
