"""A log's contexts: numbers for a policy with `n_features`, and records for one without."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore.inputs import (
    Features,
    SparseRows,
    holds_rounds,
    is_sparse,
    read_features,
    read_records,
)
from banditcore.lab._support import Integers, dense_rows, read_numbers_or_none

Rows = Features | SparseRows | NDArray[Any]

_RECORD_SIZE = 128  # about the numbers that one is encoded as


class Contexts:
    def __init__(self, given: Any, records: bool | None) -> None:
        self.given, self.numbers = given, read_numbers_or_none(given, "contexts", records)
        if self.numbers is None:
            self.shared, shape = holds_rounds(given), self.records.shape
            self.round_sizes = np.array([len(each) for each in self.records if self.shared])
            self.row_size = _RECORD_SIZE * int(self.round_sizes.max(initial=1))
        else:
            shape = self.numbers.shape
            self.shared, self.round_sizes = len(shape) == 3, np.array(shape[1:-1])
            self.row_size = math.prod(shape[1:])
        if 0 in shape or (self.numbers is not None and len(shape) not in (2, 3)):
            raise ValueError(
                f"contexts must have shape (rows, features) or (rows, arms, features), not {shape}"
            )
        self.n_rows, self.ragged = shape[0], len(set(self.round_sizes)) > 1

    @cached_property
    def records(self) -> NDArray[Any]:
        """A dict for each row or, in the shared layout, a round."""
        if not holds_rounds(self.given):
            return np.fromiter(read_records(self.given, "contexts"), object)
        rounds = (
            each if isinstance(each, np.ndarray) else read_records(each, f"contexts, row {row}")
            for row, each in enumerate(self.given)
        )
        return np.fromiter(rounds, object)

    def for_policy(self, policy: Any) -> Rows:
        reads_records = getattr(policy, "n_features", 0) is None
        named = isinstance(self.numbers, Features) and bool(self.numbers.columns)
        if self.numbers is None or (reads_records and named):
            return self.records
        names = None if reads_records else getattr(policy, "feature_names", None)
        if isinstance(self.numbers, SparseRows) or names in (None, self.numbers.columns):
            return self.numbers
        return read_features(self.numbers, names, "contexts")

    def as_kept(self) -> Any:
        if self.numbers is None:
            return self.records
        return self.given if is_sparse(self.given) else np.asarray(self.numbers)


def take(contexts: Rows, rows: slice | Integers) -> NDArray[Any]:
    return contexts[rows] if isinstance(contexts, np.ndarray) else dense_rows(contexts, rows)
