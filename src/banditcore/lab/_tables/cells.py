"""What kind of value a column holds, and its cells as that kind."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from banditcore.lab._tables.names import tidy

MOST_LEVELS = 1000  # distinct values that a column remembers

_BLANKS = pa.array(
    ["", "-", "\u2013", "\u2014", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", r"\n"]
)
_TRUE, _FALSE = pa.array(["true", "yes"]), pa.array(["false", "no"])
_NUMBER = {
    ".": r"^[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$",
    ",": r"^[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$",
}
# What a person would take for a number, though it may have a currency or a per cent sign.
_AMOUNT = (
    r"^[(+\-\x{2212}]?(\p{Sc} ?)?-?(\d{1,3}([., ']\d{3})+|\d+)([.,]\d*)?([eE][+-]?\d+)?"
    r" ?[%\p{Sc}]?\)?$|^-?[.,]\d+$"
)
_CODE = r"^0\d+$"  # such as a postcode
_DATE = r"^\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| ?[+-]\d\d(:?\d\d)?| UTC)?)?$"
_OTHER_DATE = re.compile(
    r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4}\b|(\d\d?[ -]\w{3,9}|\w{3,9} \d\d?,)[ -]\d{4}\b"
)


class Column:
    """Converts one column, a batch at a time. Its first values settle its kind.

    Attributes
    ----------
    kind : str or None
        "number", "boolean", "category", "date", "time", "duration", "tags" or "vector", and None
        while it has had no value. Columns of arms or classes are of the kind "label".
    kind_given : bool
        Whether the caller stated it.
    count : int
        The cells that were not missing.
    levels : set
        A category's or label's values, until there are more than `MOST_LEVELS`.
    """

    def __init__(
        self, name: str, kind: str | None, separator: str | None, decimal: str | None
    ) -> None:
        self.name, self.kind, self.decimal = name, kind, decimal
        self.count, self.levels = 0, set[Any]()
        self._separator, self.kind_given, self._first_row = separator, kind is not None, 0
        self._numbers_as_text = False

    def read(self, cells: Any, first_row: int, usual_decimal: Callable[[], str | None]) -> Any:
        """`usual_decimal` gives the file's mark, for a column whose own numbers do not show it."""
        self._first_row, self._usual_decimal = first_row, usual_decimal
        cells = plain(cells)
        if cells.null_count == len(cells):
            return pa.nulls(len(cells))
        is_text = pa.types.is_string(cells.type)
        if is_text and (self._separator or (self.kind_given and self.kind == "number")):
            values = self._from_text(cells)
        else:
            values = self._from_typed(cells)
        if self.kind == "number":
            self._check(pc.invert(pc.is_inf(values)), cells, "is not a finite number")
            values = pc.if_else(pc.is_nan(values), None, values)
        elif self.kind in ("category", "label") and len(self.levels) <= MOST_LEVELS:
            self.levels.update(pc.unique(values).drop_null()[: MOST_LEVELS + 1].to_pylist())
        self.count += len(values) - values.null_count
        return values

    def remark(self) -> str:
        """What a user might not expect of how it was read."""
        if self.kind == "number":
            return "decimal commas" if self.decimal == "," else ""
        texts = sorted(level for level in self.levels if isinstance(level, str))
        if self._numbers_as_text:
            return "these numbers are stored as text"
        if texts and all(map(_OTHER_DATE.match, texts)):
            return "dates are read as such only from dates' types, or as 2024-12-31 in CSV"
        if twins := self.twins():
            return "{!r:.40} and {!r:.40} count as two".format(*twins)
        numbers = [text for text in texts if re.fullmatch(_NUMBER["."], text)]
        if numbers and self.kind == "category" and not self.kind_given:
            return f"even {numbers[0]!r:.40} is a category"
        return ""

    def twins(self) -> tuple[str, str] | None:
        """Two values that look like spellings of one."""
        seen: dict[str, str] = {}
        for level in sorted(level for level in self.levels if isinstance(level, str)):
            key = tidy(unicodedata.normalize("NFKC", level)).casefold().rstrip(".\0")
            key = key.replace("\u2019", "'").replace("\u2013", "-")
            if seen.setdefault(key, level) != level:
                return seen[key], level
        return None

    def _from_typed(self, cells: Any) -> Any:
        kind = _kind_of(cells)
        if kind is None:
            return pa.nulls(len(cells))
        if kind == "other" or (self.kind == "label" and kind in ("tags", "vector")):
            raise ValueError(f"the column {self.name!r} holds {cells.type}: convert or --ignore it")
        if self.kind_given and self.kind != "number":
            return self._as_given_category(cells, kind)
        if self.kind_given and kind == "boolean":
            kind = "number"
        if self.kind is None:
            self.kind = kind
            self._numbers_as_text = pa.types.is_string(cells.type) and _mostly(
                cells.drop_null(), _AMOUNT
            )
        if kind != self.kind:
            self._check(cells.is_null(), cells, f"is not a {self.kind}")
        if kind == "number":
            return cells.cast(pa.float64(), safe=False)
        return cells.cast(pa.list_(pa.float64()), safe=False) if kind == "vector" else cells

    def _as_given_category(self, cells: Any, kind: str) -> Any:
        if kind == "number":
            if not pa.types.is_integer(cells.type):
                cells = cells.cast(pa.float64())
                cells = pc.if_else(pc.is_nan(cells), None, cells)
                fits = pc.less(pc.abs(cells), 2.0**63)
                if pc.all(pc.and_(fits, pc.equal(cells, pc.floor(cells)))).as_py():
                    cells = cells.cast(pa.int64(), safe=False)
            return cells if self.kind == "label" else cells.cast(pa.string())
        if kind in ("tags", "vector"):
            self.kind = "tags"
        elif self.kind == "label":
            return cells.cast(pa.int64() if kind == "boolean" else pa.string())
        return cells

    def _from_text(self, cells: Any) -> Any:
        if self.kind == "number" and self.decimal != ",":
            # Nearly every batch of a long file takes this short cut.
            try:
                if self.decimal == ".":
                    return cells.cast(pa.float64())
                return cells.cast(pa.int64()).cast(pa.float64(), safe=False)
            except pa.ArrowInvalid:
                pass
        self._cells = cells.dictionary_encode()
        texts = tidy_all(self._cells.dictionary)
        lower = pc.utf8_lower(texts)
        filled = pc.if_else(pc.is_in(lower, _BLANKS), None, texts)
        if self.kind is None:
            self.kind = self._guess_kind(filled)
        if self.kind is None:
            return pa.nulls(len(cells))
        if self.kind == "number":
            values = self._numbers(filled, lower)
        elif self.kind == "boolean":
            values = pc.if_else(filled.is_null(), None, _booleans(lower))
            self._check_texts(pc.equal(values.is_null(), filled.is_null()), "is not true or false")
        elif self.kind == "date":
            values = self._dates(filled)
        else:
            # "None" and "NA" may well be categories.
            values = pc.if_else(pc.equal(texts, ""), None, texts)
            if self.kind_given and self.kind == "category":  # as a policy reads the number 7.0
                values = pc.replace_substring_regex(values, r"^(-?\d+)\.0$", r"\1")
        return values.take(self._cells.indices)

    def _guess_kind(self, filled: Any) -> str | None:
        present = filled.take(self._cells.indices).drop_null()
        if not len(present):
            return None
        if pc.all(_match(present, "(?i)^(true|false)$")).as_py():
            return "boolean"
        if _mostly(present, _DATE):
            return "date"
        if _match(present, _CODE).true_count:
            return "category"
        return "number" if _mostly(present, _AMOUNT) else "category"

    def _numbers(self, texts: Any, lower: Any) -> Any:
        if self.kind_given:  # a reward may be true or false
            texts = pc.coalesce(_booleans(lower).cast(pa.int8()).cast(pa.string()), texts)
        texts = pc.replace_substring(texts, "\u2212", "-")
        fits = {mark: _match(texts, pattern) for mark, pattern in _NUMBER.items()}
        self._check_texts(pc.or_(*fits.values()), "is not a number")
        if self.decimal is None and _match(texts, "[.,]").true_count:
            self.decimal = decimal_mark(texts) or self._usual_decimal()
            if self.decimal is None:
                # Semicolons are the separator where a point may group thousands.
                clear = pc.invert(_match(texts, "[.,]" if self._separator == ";" else ","))
                fix = "pass --decimal . or --decimal ,"
                self._check_texts(clear, "could be a fraction or thousands", fix)
                self.decimal = "."
        mark = self.decimal or "."
        self._check_texts(fits[mark], f"is not a number with the decimal mark {mark!r}")
        digits = pc.replace_substring_regex(texts, "[ ',]" if mark == "." else "[ '.]", "")
        return pc.replace_substring(digits, ",", ".").cast(pa.float64())

    def _dates(self, texts: Any) -> Any:
        self._check_texts(_match(texts, _DATE), "is not a date like 2024-12-31")
        # Policies go by the clock on the wall, so the zone is dropped.
        local = pc.replace_substring_regex(
            texts, r"(:\d\d(\.\d{1,6})?)\d*(Z| ?[+-][\d:]+| UTC)?$", r"\1"
        )
        try:
            return pc.replace_substring(local, "/", "-").cast(pa.timestamp("us"))
        except pa.ArrowInvalid as error:
            raise ValueError(f"the column {self.name!r} has an impossible date: {error}") from None

    def _check_texts(self, valid: Any, fault: str, fix: str | None = None) -> None:
        """`valid` is for each distinct text."""
        if pc.all(valid).as_py() is False:
            self._refuse(valid.take(self._cells.indices), self._cells, fault, fix)

    def _check(self, valid: Any, cells: Any, fault: str) -> None:
        if pc.all(valid).as_py() is False:
            self._refuse(valid, cells, fault, None)

    def _refuse(self, valid: Any, cells: Any, fault: str, fix: str | None) -> NoReturn:
        row = pc.index(valid, False).as_py()
        if fix is None and not self.kind_given:
            fix = "correct it, or name the column in --categorical or --ignore"
        raise ValueError(
            f"row {self._first_row + row + 1:,}, column {self.name!r}: "
            f"{cells[row].as_py()!r:.60} {fault}" + (f"; {fix}" if fix else "")
        )


def plain(cells: Any) -> Any:
    """One array, in one of Arrow's many ways to store its type."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        return plain(cells.dictionary).take(cells.indices)
    if cells.type == pa.uuid():
        return pa.array([value and str(value) for value in cells.to_pylist()], pa.string())
    if isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        cells = cells.cast(pa.list_(cells.type.value_type))
        return pa.ListArray.from_arrays(
            pc.subtract(cells.offsets, cells.offsets[0]),
            plain(cells.values[cells.offsets[0].as_py() : cells.offsets[-1].as_py()]),
            mask=cells.is_null(),
        )
    return cells.cast(pa.string()) if cells.type in (pa.large_string(), pa.string_view()) else cells


def tidy_all(texts: Any) -> Any:
    """Without stray spaces, and with one way to write a space or an accent."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        composed = [text and unicodedata.normalize("NFC", text) for text in texts.to_pylist()]
        texts = pc.replace_substring_regex(pa.array(composed, pa.string()), r"\p{Z}", " ")
    return pc.ascii_trim_whitespace(texts)


def decimal_mark(texts: Any) -> str | None:
    """The mark of most of the numbers that can be read in one way only."""
    point, comma = (_match(texts, pattern) for pattern in _NUMBER.values())
    balance = pc.sum(point, min_count=0).as_py() - pc.sum(comma, min_count=0).as_py()
    return None if not balance else "." if balance > 0 else ","


def _kind_of(cells: Any) -> str | None:
    types, kind = pa.types, cells.type
    if types.is_list(kind):
        items = cells.flatten()
        if items.null_count == len(items):
            return None
        return {"category": "tags", "number": "vector"}.get(str(_kind_of(items)), "other")
    tests = {
        "number": (types.is_integer, types.is_floating, types.is_decimal),
        "boolean": (types.is_boolean,),
        "category": (types.is_string, types.is_binary, types.is_large_binary),
        "date": (types.is_timestamp, types.is_date),
        "time": (types.is_time,),
        "duration": (types.is_duration,),
    }
    return next((name for name, some in tests.items() if any(t(kind) for t in some)), "other")


def _booleans(lower: Any) -> Any:
    return pc.if_else(
        pc.is_in(lower, _TRUE), True, pc.if_else(pc.is_in(lower, _FALSE), False, None)
    )


def _match(texts: Any, pattern: str) -> Any:
    return pc.match_substring_regex(texts, pattern)


def _mostly(texts: Any, pattern: str) -> bool:
    """Whether most cells match, or most distinct ones, as when "unknown" fills most rows."""
    return any(pc.mean(_match(some, pattern)).as_py() > 0.5 for some in (texts, texts.unique()))
