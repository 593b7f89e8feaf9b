"""Tables in every format, and as spreadsheets save them."""

import bz2
import datetime as dt
import gzip
import json
import lzma
import re
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from banditcore.lab._tables import TableReader, files, formats, stack

ROWS = [
    {"arm": "big café", "won": 1.0, "age": 34.5, "plan": "pro", "new": True},
    {"arm": "none", "won": 0.0, "age": None, "plan": "NA", "new": False},
    {"arm": "big café", "won": 0.25, "age": 1234.5, "plan": None, "new": None},
]
CLEAN = "arm,won,age,plan,new\nbig café,1,34.5,pro,true\nnone,0,,NA,false\nbig café,0.25,1234.5,,\n"
SEMICOLONS = CLEAN.replace(",", ";")


def read(source, **options):
    with TableReader(source, labels=["arm"], numbers=["won"], **options) as reader:
        batches = list(reader)
    named = stack(pa.table(batch.named) for batch in batches).to_pylist()
    fields = stack(batch.fields for batch in batches).to_pylist()
    return [
        one | {name.lower(): value for name, value in other.items()}
        for one, other in zip(named, fields, strict=True)
    ]


@pytest.fixture
def file(tmp_path):
    def write(content, name="log.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def column(file, *cells, **options):
    text = "arm\twon\tx\n" + "".join(f"a\t1\t{cell}\n" for cell in cells)
    return [row["x"] for row in read(file(text), **options)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,,\n  \n,\n"),
        CLEAN.replace("big ", " big\u00a0", 1).replace("é", "e\u0301", 1),
        CLEAN.replace("0,,", "0,n/a,"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("true", "TRUE"),
        CLEAN.replace("arm,won,age", "ARM,Won ,Age"),
        CLEAN.replace("café,1,", "café,True,"),
        "\ufeff" + CLEAN,
        "Spring trial, final\n\n" + CLEAN,
        "Spring trial\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    ],
)
def test_text_as_spreadsheets_save_it(file, text):
    assert read(file(text)) == ROWS


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("packing", ["", ".gz", ".bz2", ".xz", ".zst", ".zip"])
def test_every_format_packed_or_not(file, tmp_path, suffix, packing):
    content = {
        ".csv": CLEAN.encode(),
        ".jsonl": "\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"),
        ".parquet": pd.DataFrame(ROWS, index=[5, 1, 2]).to_parquet(),
    }[suffix]
    packers = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
    packers[".zst"] = lambda data: pa.compress(data, "zstd", asbytes=True)
    path = file(packers.get(packing, bytes)(content), f"LOG{suffix}{packing}".upper())
    if packing == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("log" + suffix, content)
    assert read(path) == ROWS
    if packing:
        with pytest.raises(ValueError, match="LOG"):
            read(file(path.read_bytes()[:-20], path.name))


@pytest.mark.parametrize("form", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_every_frame(form):
    assert read(form(ROWS)) == ROWS


def test_the_ways_that_polars_stores_values(monkeypatch):
    monkeypatch.setattr(formats, "_BLOCK_CELLS", 8)
    rows = [row | {"tags": tags} for row, tags in zip(ROWS, (["a"], None, ["b", "a"]), strict=True)]
    kinds = {"arm": pl.Categorical, "plan": pl.Enum(["NA", "pro"]), "tags": pl.List(pl.Categorical)}
    frame = pl.DataFrame(rows).cast(kinds)
    assert (
        read(frame) == read(frame.select("arm", "won", user=pl.struct(pl.nth(2, 3, 4, 5)))) == rows
    )


def test_json_as_python_writes_it(file):
    lines = json.dumps({"arm": 'a "NaN"', "won": 1, "x": float("nan")}) + "\n"
    lines += json.dumps({"arm": "NaN", "won": 0, "x": 2}) + "\n"
    rows = read(file(lines, "log.jsonl"))
    assert [(row["arm"], row["x"]) for row in rows] == [('a "NaN"', None), ("NaN", 2)]
    for line in '{"x": Infinity}', "[1]", "# the end":
        with pytest.raises(ValueError, match=re.escape(f"one JSON object, not {line!r}")):
            read(file(lines + line, "log.jsonl"))


@pytest.mark.parametrize("odd", [[1, "a", 2], [object()] * 3, pd.cut([1, 2, 3], 2)])
def test_an_odd_column_matters_only_if_it_is_read(odd):
    frame = pd.DataFrame(ROWS).assign(odd=odd)
    assert read(frame, ignore=["odd"]) == read(frame, keep=["age", "plan", "new"]) == ROWS
    with pytest.raises(ValueError, match="column 'odd'"):
        read(frame)


def test_another_encoding_must_be_named(file):
    for encoding in "cp1252", "utf-16":
        path = file(CLEAN.encode(encoding))
        assert read(path, encoding=encoding) == ROWS
        with pytest.raises(ValueError, match="--encoding"):
            read(path)


def test_a_database_with_records_in_json_is_read_as_it_was_when_opened(tmp_path):
    records = [{"age": 3, "tags": ["a"], "at": "2024-01-02"}, {"user": {"zip": "12"}, "won": 5}]
    with closing(sqlite3.connect(tmp_path / "log.db", isolation_level=None)) as writer:
        writer.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE rows(context, arm, won);"
            "CREATE VIEW log AS SELECT * FROM rows"
        )
        for record in records:
            writer.execute("INSERT INTO rows VALUES (?, 'a', 1)", [json.dumps(record, indent=1)])
        with pytest.raises(ValueError, match=r"--table must be one of \['rows', 'log'\]"):
            read(tmp_path / "log.db")
        with TableReader(tmp_path / "log.db", labels=["arm"], numbers=["won"], table="log") as log:
            writer.execute("INSERT INTO rows VALUES ('{}', 'b', 0)")
            (batch,) = log
    assert batch.fields.to_pydict() == {
        "age": [3, None],
        "tags": [["a"], None],
        "at": ["2024-01-02", None],
        "user.zip": [None, "12"],
        "won": [None, 5],
    }


def test_kinds_in_text(file):
    assert column(file, "1,5", "1,250", "-") == [1.5, 1.25, None]
    assert column(file, "1,250", decimal=".") == [1250]
    assert column(file, "1.250", "1e3", "\u22122") == [1.25, 1000, -2]
    assert column(file, "02134", "90210") == ["02134", "90210"]
    assert column(file, "10.0.0.1", "1.2.3") == ["10.0.0.1", "1.2.3"]
    assert column(file, "7.0", "8", "9+", categorical=["X"]) == ["7", "8", "9+"]
    assert column(file, "2024/01/02", "2024-01-02T03:04:05.5+02:00", "") == [
        dt.datetime(2024, 1, 2),
        dt.datetime(2024, 1, 2, 3, 4, 5, 500_000),
        None,
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "row 3, column 'x': 'about 3' is not a number; .*--categorical"),
        (["unknown"] * 9 + ["1", "2"], "row 1, column 'x': 'unknown'"),
        (["$1", "$2"], r"'\$1' is not a number"),
        (["1", "2", "inf"], "row 3.*number"),
        (["1,250", "2"], "fraction or thousands; pass --decimal"),
        (["1.5", "2.5", "3,5"], "'3,5' is not a number with the decimal mark '.'"),
        (["2024-13-01"], "impossible date"),
        (["1", "2\t3"], "4 cells, where the header has 3"),
        ([], "no rows"),
        (["1", '"2', "3"], "never closed"),
    ],
)
def test_numbers_never_turn_into_categories(file, cells, message):
    with pytest.raises(ValueError, match=message):
        column(file, *cells)


@pytest.mark.parametrize("size", range(1, 30, 3))
def test_a_block_may_end_inside_a_quotation(file, monkeypatch, size):
    monkeypatch.setattr(files, "_BLOCK", size)
    rows = [{"arm": 'a\n\n"b",\nc', "won": 1, "x": "d\ne"}, {"arm": "f", "won": 0, "x": '5" g'}] * 3
    text = pd.DataFrame(rows).to_csv(index=False).replace('"5"" g"', '5" g')
    assert read(file(text)) == rows


def test_a_kind_holds_across_batches(file, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 64)
    assert column(file, *[""] * 50, *["2"] * 50, "2,5") == [None] * 50 + [2] * 50 + [2.5]
    with pytest.raises(ValueError, match="row 101, column 'x': 'many'"):
        column(file, *["2.5"] * 100, "many")
    rows = [{"arm": "a", "won": 1}] * 20 + [{"arm": "a", "won": 1, "x": 1}] * 20
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    assert [row["x"] for row in read(file(lines, "log.jsonl"))] == [None] * 20 + [1] * 20
    with pytest.raises(ValueError, match=r"x.*number"):
        read(file(lines + '{"arm": "a", "won": 1, "x": "1"}', "log.jsonl"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("Title\narm;prize\na;1\n", {}, r"no column 'won' among \['arm', 'prize'\]"),
        ("arm,won,x,x\na,1,2,3\n", {}, "repeated"),
        ("arm,WON,Won\na,1,2\n", {}, "could be"),
        (CLEAN, {"ignore": ["colour"]}, "no column 'colour'"),
        (CLEAN, {"encoding": "runes"}, "no encoding"),
    ],
)
def test_mistakes_are_named(file, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(file(text), **options)


@pytest.mark.parametrize("neighbour", ["Rome", "Köln"])
def test_inner_spaces_are_read_alike_beside_any_text(neighbour, file):
    assert read(file(f"arm,won,x\nBig  sale,1,1\n{neighbour},0,1\n"))[0]["arm"] == "Big  sale"


def test_whole_numbers_beyond_64_bits_stay_apart_as_categories():
    table = pa.table({"arm": ["a", "b"], "won": [1, 0], "x": [1e19, 2e19]})
    assert len({row["x"] for row in read(table, categorical=["x"])}) == 2


def test_a_codec_that_is_not_for_text_is_refused(file):
    with pytest.raises(ValueError, match="no encoding 'hex'"):
        read(file(CLEAN), encoding="hex")
