from collections.abc import Iterable, Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

ENTRY: Final[np.dtype[np.void]]
MAX_FIELDS: Final[int]
MAX_VALUES: Final[int]
LEVEL: Final[int]
NOTHING: Final[int]
BOOLEAN: Final[int]
CATEGORY: Final[int]
TAGS: Final[int]
DATE: Final[int]
TIME: Final[int]
BARE: Final[int]

class Name:
    key: int

class Table:
    n_rows: int
    n_entries: int
    def __init__(
        self, ignored: frozenset[str] = ..., categorical: frozenset[str] = ...
    ) -> None: ...
    @staticmethod
    def of_rows(rows: Sequence[NDArray[Any]]) -> Table: ...
    def clear(self, source: str, first_row: int) -> None: ...
    def name(self, name: object) -> Name: ...
    def names_by_key(self) -> dict[int, str | int]: ...
    def add_records(self, items: Iterable[Any]) -> None: ...
    def add_columns(
        self, names: Sequence[Any] | None, columns: list[list[Any]], n_rows: int
    ) -> None: ...
    def row(self, row: int) -> NDArray[Any]: ...
