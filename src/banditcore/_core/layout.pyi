from collections.abc import Iterable
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from banditcore._core.table import Table

DTYPES: Final[dict[str, np.dtype[np.void]]]
NONE: Final[int]
WAVES: Final[int]
MAX_RAMPS: Final[int]
SAMPLE: Final[int]
MISSES: Final[int]
VOTES: Final[int]

def votes_for_level(n_levels: int) -> int: ...
def votes_for_field(n_fields: int) -> int: ...

class Layout:
    arrays: dict[str, NDArray[Any]]
    names: tuple[str | int, ...]
    width: int
    rows: int
    def __init__(self, arrays: dict[str, NDArray[Any]], names: Iterable[str | int]) -> None: ...
    def copy(self) -> Layout: ...
    def encode(self, table: Table) -> NDArray[np.float64]: ...
    def gather(self, table: Table) -> NDArray[np.float64]: ...
    def check_kinds(self, entries: NDArray[Any], source: str) -> None: ...
    def count_rows(self, table: Table, first: int, stop: int) -> None: ...
    def winners(self, table: Table, row: int) -> NDArray[Any]: ...
