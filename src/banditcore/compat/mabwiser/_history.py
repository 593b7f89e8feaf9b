"""What a young model with `scale=True` has been told, so that it can learn it on better scales."""

import copy
from typing import Any

import numpy as np

import banditcore
from banditcore.compat.mabwiser._inputs import Scaler
from banditcore.inputs import Features

# Scales that rest on this many rows are final, and the history is let go.
FINAL_ROWS = 1000


class History:
    """A policy's first arms, and each call that has changed it since, with the rows unscaled."""

    def __init__(self, arms: list[int | str]) -> None:
        self.arms = arms
        self.n_rows = 0
        self._n_scaled = 0  # the rows that the scales rest on
        self._calls: list[tuple[Any, ...]] = []

    def is_outgrown_by(self, rows: Features) -> bool:
        """True each time the rows double, which keeps the cost of relearning in proportion."""
        return self.n_rows + len(rows) >= min(2 * self._n_scaled, FINAL_ROWS)

    def add_call(self, method: str, *labels: int | str) -> None:
        self._calls.append((method, *labels))

    def add_rows(self, rows: Features, rewards: Any, labels: Any) -> None:
        if self.is_outgrown_by(rows):
            self._n_scaled = self.n_rows + len(rows)
        self.n_rows += len(rows)
        self._calls.append(("update_many", *copy.deepcopy((rows, rewards, labels))))

    def repeat(self, policy: banditcore.Policy, next_rows: Features) -> Scaler:
        """Repeat the calls on a new policy, on scales that count `next_rows`, and return those."""
        batches = [call[1].values for call in self._calls if call[0] == "update_many"]
        scaler = Scaler(np.concatenate([*batches, next_rows.values]))
        for method, *arguments in self._calls:
            if method == "update_many":
                rows, rewards, labels = arguments
                policy.update_many(scaler(rows), rewards, labels, unknown="skip")
            else:
                getattr(policy, method)(*arguments)
        return scaler
