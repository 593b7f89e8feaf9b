"""Column names, which match whatever their case and spacing."""

import re
import unicodedata
from collections.abc import Collection


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_key(name: str) -> str:
    """The same for "Zip Code" and "zip_code"."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def matches(wanted: str, names: Collection[str]) -> list[str]:
    """The name itself if it is there, and otherwise its other spellings."""
    return [wanted] if wanted in names else [n for n in names if name_key(n) == name_key(wanted)]


def find(wanted: str, names: Collection[str]) -> str:
    found = matches(wanted, names)
    if len(found) > 1:
        raise ValueError(f"{wanted!r} could be the column {found[0]!r} or {found[1]!r}")
    if not found:
        raise ValueError(f"there is no column {wanted!r} among {list(names)!r:.600}")
    return found[0]
