"""Each format as a series of Arrow tables, with the share of the whole that has been read."""

import itertools
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from banditcore.lab._tables import delimited
from banditcore.lab._tables.files import File
from banditcore.lab._tables.names import matches

_BLOCK_CELLS = 2**19
_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+")|NaN')

FAULTS = b"banditcore.faults"

Pieces = Iterator[tuple[Any, float]]


class Source(NamedTuple):
    pieces: Callable[[], Pieces]
    separator: str | None = None  # of a text file, whose cells have no types of their own


def open_file(file: File, wanted: Sequence[str], table: str | None, cleanup: ExitStack) -> Source:
    if table is not None or file.suffix in (".db", ".sqlite", ".sqlite3"):
        return _sqlite(file, table, cleanup)
    if file.suffix in (".parquet", ".pq"):
        return Source(partial(_parquet, file))
    if file.suffix in (".jsonl", ".ndjson", ".json"):
        return Source(partial(_json_lines, file))
    if file.suffix in (".xlsx", ".xls", ".ods"):
        raise ValueError("a workbook cannot be read: save its sheet as CSV")
    separator, lines, names = delimited.find_header(file, wanted)
    return Source(partial(delimited.pieces, file, separator, lines, names), separator)


def open_frame(frame: Any) -> Source:
    if isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
        names = dict.fromkeys(itertools.chain.from_iterable(frame))
        frame = {name: [row.get(name) for row in frame] for name in names}
    if hasattr(frame, "iloc") and frame.ndim == 2:
        return Source(partial(_slices, frame.iloc, *frame.shape))
    if isinstance(frame, Mapping):
        frame = _from_columns(frame.items())
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(f"expected a path, a data frame or a list of dicts, not {frame!r:.60}")
    rows = frame if hasattr(frame, "slice") else pa.table(frame)
    return Source(partial(_slices, rows, *rows.shape))


def parse_json(text: str) -> Any:
    """A table of the objects in `text`, one on each line."""
    if "NaN" in text:  # which Python writes, though it is not JSON
        text = _STRING_OR_NAN.sub(lambda found: found[1] or "null", text)
    data = text.encode()
    options = pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    read = partial(pa.json.read_json, read_options=options)
    try:
        table = read(pa.BufferReader(data))
    except pa.ArrowInvalid as error:
        raise ValueError(_json_fault(text, error)) from None
    # Arrow takes some strings for times, but a policy that is served this JSON will get strings.
    schema = pa.schema(_without_times(pa.struct(table.schema)))
    if schema != table.schema:
        table = read(pa.BufferReader(data), parse_options=pa.json.ParseOptions(schema))
    return table


def _json_fault(text: str, error: Exception) -> str:
    """Arrow names no line, or counts from the start of the block."""
    cause = re.sub(r"^JSON parse error: | in row \d+$", "", str(error))
    if "Column(/" in cause:
        return f"each key must keep one type, with null for a missing value: {cause}"
    for line in filter(str.strip, text.split("\n")):
        try:
            parse = json.JSONDecoder(parse_constant=int).decode  # which refuses Infinity
            if not isinstance(parse(line), dict):
                raise ValueError
        except ValueError:
            return f"each row must be one JSON object, not {line!r:.200}"
    return cause


def _without_times(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _json_lines(file: File) -> Pieces:
    return ((parse_json(block), done) for block, done in file.blocks() if not block.isspace())


def _parquet(file: File) -> Pieces:
    with pa.OSFile(bytes(file.unpacked())) as raw:
        parquet = pa.parquet.ParquetFile(raw, pre_buffer=False, buffer_size=2**16)
        schema, done = parquet.schema_arrow, 0
        # pandas stores an index as a column, though it is none of the frame's.
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        for piece in parquet.iter_batches(_block_rows(len(names)), use_threads=False):
            done += len(piece)
            yield pa.table(piece).select(names), done / parquet.metadata.num_rows


def _sqlite(file: File, table: str | None, cleanup: ExitStack) -> Source:
    uri = file.unpacked().resolve().as_uri() + "?mode=ro"
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
    cleanup.enter_context(closing(connection))
    connection.execute("BEGIN")  # so that every pass sees the same rows, while others write
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
    tables = [name for (name,) in connection.execute(listing) if not name.startswith("sqlite_")]
    found = tables if table is None else matches(table, tables)
    if len(found) != 1:
        raise ValueError(f"--table must be one of {tables!r:.600}")
    quoted = '"{}"'.format(found[0].replace('"', '""'))
    (total,) = connection.execute(f"SELECT count(*) FROM {quoted}").fetchone()

    def pieces() -> Pieces:
        cursor, done = connection.execute(f"SELECT * FROM {quoted}"), 0
        names = [column[0] for column in cursor.description]
        while rows := cursor.fetchmany(_block_rows(8 * len(names))):  # a cell may be a record
            done += len(rows)
            yield _from_columns(zip(names, zip(*rows, strict=True), strict=True)), done / total

    return Source(pieces)


def _slices(rows: Any, length: int, width: int) -> Pieces:
    step = _block_rows(width)
    for start in range(0, length, step):
        piece = rows[start : start + step]
        table = _from_columns(piece.items()) if hasattr(piece, "iloc") else pa.table(piece)
        yield table, min(1, (start + step) / length)


def _from_columns(columns: Any) -> Any:
    """A column that Arrow cannot hold has its fault in the metadata, in case it is not needed."""
    names, arrays, faults = [], [], {}
    for name, values in columns:
        names.append(str(name))
        try:
            arrays.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError) as error:
            arrays.append(pa.repeat(True, len(values)))
            faults[str(name)] = f"the column {name!r} must hold one type of value: {error}"
    return pa.table(arrays, names, metadata={FAULTS: json.dumps(faults)})


def _block_rows(width: int) -> int:
    return 1 + _BLOCK_CELLS // max(width, 8)
