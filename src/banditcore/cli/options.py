"""Options that the commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

_READING = "ignore", "categorical", "table", "encoding", "decimal"


def count(text: str) -> int:
    if not text.replace("_", "").isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def add_columns(add: Callable[..., Any], flag: str, meaning: str) -> None:
    add(flag, nargs="+", action="extend", metavar="COLUMN", help=meaning)


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a table").add_argument
    add_columns(add, "--ignore", "columns to leave out")
    add_columns(add, "--categorical", "columns whose numbers are categories")
    add("--table", metavar="NAME", help="the table or view, in a SQLite file")
    add("--encoding", metavar="NAME", help="of a text file, such as cp1252 (default: UTF-8)")
    add("--decimal", choices=".,", metavar="MARK", help="'.' or ',', if the numbers do not show it")


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_reading` that were given."""
    return {name: value for name in _READING if (value := getattr(options, name)) is not None}


def check_output(flag: str, path: Path, *others: Path | None) -> None:
    """Fail before the work, not after it. The `others` are files that must not be replaced."""
    if not path.parent.is_dir():
        raise ValueError(f"{flag}: there is no directory {path.parent}")
    if path.is_dir():
        raise ValueError(f"{flag}: {path} is a directory")
    for other in filter(None, others):
        both_exist = path.exists() and other.exists()
        if path.samefile(other) if both_exist else path.resolve() == other.resolve():
            raise ValueError(f"{flag} would overwrite {other}")
