"""A table of any format, as batches of named columns and fields."""

import json
import lzma
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from banditcore.lab._tables.cells import Column, decimal_mark, plain, tidy_all
from banditcore.lab._tables.files import File
from banditcore.lab._tables.formats import FAULTS, open_file, open_frame, parse_json
from banditcore.lab._tables.names import find, matches

MAX_COLUMNS = 4096

_FILE_FAULTS = (
    pa.ArrowException,
    OSError,
    EOFError,
    sqlite3.Error,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
)


class Batch(NamedTuple):
    """Some rows. A field that none of them has may be absent from `fields`."""

    named: dict[str, Any]  # Arrow arrays, by the names that the caller gave
    fields: Any  # an Arrow table
    first_row: int
    rows: int
    done: float  # the share of the table that has been read


class TableReader:
    """Reads a file or a frame in batches, as often as it is iterated. Use it in a ``with``.

    Parameters
    ----------
    source : path, data frame, dict of columns or list of dicts
    labels, numbers : names
        Columns that must be there, to be read as labels or as numbers. The rest are fields.
    keep, ignore, categorical : names
        The only fields to read; fields not to read; and those whose numbers are categories.
    table : str
        The table or view, in a SQLite file that has several.
    encoding, decimal : str
        Of a text file. The decimal mark is needed only if no number shows it.

    Attributes
    ----------
    named, fields : dict of Column
        As far as they have been read.
    skipped : set
        The names of the columns that were not read.
    """

    def __init__(
        self,
        source: Any,
        *,
        labels: Collection[str] = (),
        numbers: Collection[str] = (),
        keep: Collection[str] | None = None,
        ignore: Collection[str] = (),
        categorical: Collection[str] = (),
        table: str | None = None,
        encoding: str = "utf-8",
        decimal: str | None = None,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        if len({*labels, *numbers}) < len(labels) + len(numbers):
            raise ValueError(f"a column is named for two purposes: {[*labels, *numbers]}")
        self._path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._keep, self._ignore, self._categorical = keep, ignore, categorical
        self._encoding, self._decimal = encoding, decimal
        with self._explained(), ExitStack() as cleanup:
            if self._path is None:
                self._source = open_frame(source)
            else:
                file = File(self._path, encoding, cleanup)
                self._source = open_file(file, [*labels, *numbers], table, cleanup)
            self._cleanup = cleanup.pop_all()
        kinds = dict.fromkeys(labels, "label") | dict.fromkeys(numbers, "number")
        self.named = {
            n: Column(n, kind, self._source.separator, decimal) for n, kind in kinds.items()
        }
        self.fields: dict[str, Column] = {}
        self.skipped: set[str] = set()
        self._holds_json: dict[str, bool] = {}
        self._is_record: dict[str, bool] = {}
        self._seen: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def is_text(self) -> bool:
        """Whether the cells came with no types, as in CSV."""
        return self._source.separator is not None

    def __iter__(self) -> Iterator[Batch]:
        for column in *self.named.values(), *self.fields.values():
            column.count = 0
        rows = 0
        pieces: Any = self._source.pieces()
        with self._explained(), closing(pieces):
            for piece, done in pieces:
                self._check_faults(piece)
                piece = _without_blank_rows(piece)
                if len(piece):
                    yield Batch(*self._convert(piece, rows), rows, len(piece), done)
                    rows += len(piece)
            if not rows:
                raise ValueError("there are no rows")
            for name in *(self._keep or ()), *self._ignore, *self._categorical:
                find(name, sorted(self._seen))

    def _check_faults(self, piece: Any) -> None:
        for name, fault in json.loads((piece.schema.metadata or {}).get(FAULTS, "{}")).items():
            if _among([name], self.named) or self._is_read((name,)):
                raise ValueError(fault)

    def _convert(self, piece: Any, first_row: int) -> tuple[dict[str, Any], Any]:
        # A column with no name is an index, or what a separator at the end of each row leaves.
        names = [name for name in piece.column_names if name]
        if len(set(names)) < len(names):
            raise ValueError(f"a column name is repeated: {names!r:.600}")
        cells = {name: plain(piece[name]) for name in names}
        usual_decimal = cache(partial(_usual_decimal, list(cells.values())))

        named = {}
        for name, column in self.named.items():
            if first_row and not matches(name, cells):  # as JSON leaves out what is missing
                named[name] = pa.nulls(len(piece))
                continue
            column.name = find(name, names)
            if column.name not in cells:
                raise ValueError(f"the column {column.name!r} is named for two purposes")
            named[name] = column.read(cells.pop(column.name), first_row, usual_decimal)
        self._seen.update(names)

        fields = {}
        for aliases, values, separator in self._leaves(cells):
            name = aliases[0]
            self._seen.update(aliases)
            if not self._is_read(aliases):
                self.skipped.add(name)
                continue
            if name in fields:
                raise ValueError(f"a column and a key of an object are both named {name!r}")
            if name not in self.fields:
                if len(self.fields) == MAX_COLUMNS:
                    raise ValueError(f"there are more than {MAX_COLUMNS:,} fields: use --context")
                kind = "category" if _among(aliases, self._categorical) else None
                self.fields[name] = Column(name, kind, separator, self._decimal)
            fields[name] = self.fields[name].read(values, first_row, usual_decimal)
        # Even with no fields, the table must have the batch's length.
        return named, pa.table({"": pa.nulls(len(piece))} | fields).select(list(fields))

    def _leaves(self, cells: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any, str | None]]:
        """Each field's name and those of the objects around it, its cells, and their separator."""
        for name, values in cells.items():
            if not _among([name], self._ignore):
                values = self._parsed(name, values)
            if pa.types.is_struct(values.type):
                # A record in a column of its own is the context, not a part of it.
                alone = len(cells) == 1 or _among([name], ["context"])
                is_record = self._is_record.setdefault(name, alone)
                for aliases, leaf in _flatten("" if is_record else f"{name}.", values):
                    yield (*aliases, name), leaf, None
            elif not self._holds_json.get(name):
                yield (name,), values, self._source.separator

    def _parsed(self, name: str, values: Any) -> Any:
        """JSON objects as a struct, and anything else as it is."""
        if not pa.types.is_string(values.type) or self._holds_json.get(name) is False:
            return values
        texts = pc.ascii_trim_whitespace(values).fill_null("")
        texts = pc.if_else(pc.is_in(texts, pa.array(["", "null"])), None, texts)
        if texts.null_count == len(texts):
            return values
        is_json = pc.all(pc.match_substring_regex(texts.drop_null()[:10], r'^\{\s*["}]')).as_py()
        if not self._holds_json.setdefault(name, is_json):
            return values
        try:
            table = parse_json("\n".join(texts.fill_null("{}").to_pylist()))
            if len(table) != len(values) and table.num_columns:
                raise ValueError("each cell must be one JSON object")
        except ValueError as error:
            raise ValueError(f"in the column {name!r}, {error}") from None
        return plain(table.to_struct_array()) if table.num_columns else pa.nulls(len(values))

    def _is_read(self, aliases: tuple[str, ...]) -> bool:
        kept = self._keep is None or _among(aliases, self._keep)
        return kept and not _among(aliases, self._ignore)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Every library's complaint about the data, as a ValueError that names the file."""
        place = f"{self._path}: " if self._path else ""
        try:
            yield
        except UnicodeError:
            raise ValueError(
                f"{place}the text is not {self._encoding}: save it as UTF-8, or name its "
                "encoding, as in --encoding cp1252 or --encoding utf-16"
            ) from None
        except (ValueError, *_FILE_FAULTS) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise ValueError(f"{place}{error}") from None


def stack(tables: Iterable[Any]) -> Any:
    """Tables whose columns may differ, as one."""
    return pa.concat_tables(tables, promote_options="permissive")


def _among(aliases: Collection[str], names: Collection[str]) -> bool:
    return any(matches(name, aliases) for name in names)


def _flatten(prefix: str, struct: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Nested keys get the names that a policy gives them, such as "user.age"."""
    for field, values in zip(struct.type, struct.flatten(), strict=True):
        name, values = prefix + field.name, plain(values)
        if pa.types.is_struct(field.type):
            yield from (((*names, name), leaf) for names, leaf in _flatten(f"{name}.", values))
        else:
            yield (name,), values


def _without_blank_rows(piece: Any) -> Any:
    blank = pa.repeat(True, len(piece))
    for cells in map(plain, piece.columns):
        if pa.types.is_string(cells.type):
            empty = pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True)
        else:
            empty = cells.is_null(nan_is_null=True)
        blank = pc.and_(blank, empty)
        if not blank.true_count:
            return piece
    return pa.table([plain(c) for c in piece.columns], piece.column_names).filter(pc.invert(blank))


def _usual_decimal(columns: list[Any]) -> str | None:
    texts = (tidy_all(cells.unique()) for cells in columns if pa.types.is_string(cells.type))
    marks = set(map(decimal_mark, texts)) - {None}
    return marks.pop() if len(marks) == 1 else None
