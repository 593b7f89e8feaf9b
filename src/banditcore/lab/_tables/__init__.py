"""The one reader of users' tables, on Arrow. docs/tables.md gives its rules."""

from banditcore.lab._tables.cells import MOST_LEVELS, Column
from banditcore.lab._tables.names import name_key
from banditcore.lab._tables.reader import Batch, TableReader, stack

__all__ = ["MOST_LEVELS", "Batch", "Column", "TableReader", "name_key", "stack"]
