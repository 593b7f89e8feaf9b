"""The personalised policy, as the evaluation fits it."""

from collections.abc import Collection
from typing import Any

import numpy as np

from banditcore import GuardedLinUCB
from banditcore.lab._evaluation.rows import Rows
from banditcore.lab._support import Floats
from banditcore.lab._tables import name_key


class Model:
    """`GuardedLinUCB` on some of the fields.

    A policy's random features depend on the fields' names. So that a header's case changes no
    figure, the model has them in lower case, unless it is `to_serve`.
    """

    def __init__(
        self,
        arms: list[Any],
        fields: Collection[str],
        categorical: Collection[str],
        ignore: Collection[str],
        seed: int,
        to_serve: bool = False,
    ) -> None:
        self.names = {name: name.lower().replace(" ", "_") for name in sorted(fields, key=name_key)}
        if to_serve or len(set(self.names.values())) < len(fields):
            self.names = {name: name for name in self.names}
        self._arms = np.array(arms, dtype=object)
        self._least, self._most = np.inf, -np.inf
        self.policy = GuardedLinUCB(
            arms=arms,
            seed=seed,
            categorical=[self.names[name] for name in categorical if name in fields],
            ignore=sorted(set(ignore) - set(self.names.values())),
        )

    def learn(self, rows: Rows) -> None:
        self.policy.update_many(self._records(rows.fields), rows.rewards, self._arms[rows.played])
        self._least = rows.rewards.min(initial=self._least)
        self._most = rows.rewards.max(initial=self._most)

    def means(self, fields: Any) -> Floats:
        """By row and arm."""
        return self.policy.means(self._records(fields))

    def clip(self, means: Floats) -> Floats:
        return means.clip(self._least, self._most)

    def _records(self, fields: Any) -> Any:
        in_batch = set(fields.column_names)
        present = [name for name in self.names if name in in_batch]
        if not present:
            return [{}] * len(fields)
        return fields.select(present).rename_columns([self.names[name] for name in present])
