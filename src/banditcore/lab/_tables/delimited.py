"""CSV and its kin, with every cell as text.

Blocks are cut here, since Arrow's own streaming reader goes on reading after an error, in threads
that can abort the interpreter as it exits.
"""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.csv

from banditcore.lab._tables.files import File
from banditcore.lab._tables.names import find, matches, tidy

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 100
_LONGEST_ROW = 2**21  # characters


def find_header(file: File, wanted: Sequence[str]) -> tuple[str, int, list[str]]:
    """The first row that names the `wanted` columns: its separator, last line and names."""
    with file.text() as (text, _):
        head = text.read(_LONGEST_ROW)
    if not head.strip():
        raise ValueError("the file is empty")
    rows = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        try:
            for cells in itertools.islice(reader, _TITLE_ROWS):
                rows.append((separator, reader.line_num, [tidy(cell) for cell in cells]))
        except csv.Error:  # a cell too long, under the wrong separator
            continue

    def rank(row: tuple[str, int, list[str]]) -> tuple[int, ...]:
        _, line, names = row
        found = sum(bool(matches(name, names)) for name in wanted)
        return -found, sum(map(bool, names)) < 2, line, -len(names)

    if not rows:
        raise ValueError("the file is not a table of text")
    header = min(rows, key=rank)
    for name in wanted:
        find(name, header[2])
    return header


def pieces(
    file: File, separator: str, header_lines: int, names: list[str]
) -> Iterator[tuple[Any, float]]:
    rest = ""
    for block, done in file.blocks(skip=header_lines):
        table, rest = _parse(rest + block, separator, names)
        if len(rest) > _LONGEST_ROW:
            break
        yield table, done
    if rest:
        raise ValueError(f"a quotation mark is never closed: {rest!r:.200}")


def _parse(block: str, separator: str, names: list[str]) -> tuple[Any, str]:
    """The whole rows, and the text of a last one that ends inside quotation marks."""
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
        return "skip"

    # This has too many cells whether it starts inside a quotation or not. So it comes
    # back to us, after the row that swallowed it, if any.
    end = '\n""' + separator * len(names) + '"' + separator * len(names)
    places = [str(place) for place in range(len(names))]
    data = (block + end).encode()
    table = pa.csv.read_csv(
        pa.BufferReader(data),
        pa.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=places),
        pa.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
    )
    *faults, last = ragged
    for row in faults[:1]:
        raise ValueError(
            f"a row has {row.actual_columns} cells, where the header has {len(names)}: "
            f"{row.text!r:.200}"
        )
    return table.rename_columns(names), last.text[: -len(end)]
