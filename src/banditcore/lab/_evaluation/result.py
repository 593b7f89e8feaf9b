"""What an evaluation returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from banditcore import GuardedLinUCB
from banditcore.lab._evaluation import report, wording
from banditcore.lab.estimators import Value
from banditcore.lab.results import Interval


class Arm(NamedTuple):
    label: str | int
    rows: int  # of the log
    value: Value  # of playing it in every row
    share: float  # of the personalised policy's choices
    seldom_tried: bool  # in some kinds of row, so that its interval was widened


class ColumnUse(NamedTuple):
    name: str
    role: str
    kind: str
    missing: int | None
    remark: str


class Segment(NamedTuple):
    label: str
    size: float  # as a share of the rows
    shares: tuple[float, ...]  # of each arm, among the personalised policy's choices


class Influence(NamedTuple):
    name: str
    changes: float  # the share of the choices that change when the field is shuffled
    effect: float  # on the gaps between arms, as in the policy's summary
    segments: tuple[Segment, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`. Printing it gives what the command prints.

    Attributes
    ----------
    gain_over_best_arm, gain_over_logging : Interval
        The personalised policy's mean reward less the other's, paired by row. The first allows for
        the best arm having been picked from the same rows.
    personalised, logging : Value
    arms : tuple
        Each arm's `label`, its `rows` in the log, the `value` of always playing it, its `share` of
        the personalised policy's choices, and whether it was `seldom_tried`.
    columns : tuple
        Each column's `name`, `role`, `kind`, count of `missing` values, and any `remark`.
    left_out : tuple of str
        The columns that predict the arm.
    foresaw_the_arms : bool
        Whether the other columns predict it together, which voids the figures.
    fields : tuple
        For up to 20 fields: the `name`, the share of choices that shuffling it `changes`, its
        `effect` on the gaps between arms, and the arms' shares in `segments` of its values.
    rows, fitted_rows, judged_rows : int
        Every value is a mean over the judged rows.
    """

    rows: int
    fitted_rows: int
    judged_rows: int
    level: float
    reward: str
    arms: tuple[Arm, ...]
    logging: Value
    personalised: Value
    gain_over_best_arm: Interval
    gain_over_logging: Interval
    columns: tuple[ColumnUse, ...]
    left_out: tuple[str, ...]
    foresaw_the_arms: bool
    fields: tuple[Influence, ...]
    _policy: Callable[[], GuardedLinUCB]

    @cached_property
    def policy(self) -> GuardedLinUCB:
        """Fitted on `fitted_rows` rows, and ready to serve records with the context's fields."""
        return self._policy()

    @property
    def best_arm(self) -> str | int:
        """The label of the single arm with the highest value."""
        return max(self.arms, key=lambda arm: arm.value.mean).label

    @property
    def outcome(self) -> Literal["gain", "loss", "unclear", "invalid"]:
        """The verdict in one word."""
        if self.foresaw_the_arms:
            return "invalid"
        _, low, high = self.gain_over_best_arm
        return "gain" if low > 0 else "loss" if high < 0 else "unclear"

    @property
    def verdict(self) -> str:
        """The verdict in plain words."""
        return " ".join(wording.verdict(self))

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints, with None for an end that is not known."""
        names = "outcome", "verdict", "best_arm", *self.__dataclass_fields__
        found = {name: _plain(getattr(self, name)) for name in names if name != "_policy"}
        return found | {"notes": wording.notes(self)}

    def to_html(self) -> str:
        """One self-contained page."""
        return report.page(self)

    def __repr__(self) -> str:
        return wording.text(self)


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and math.isnan(value) else value
