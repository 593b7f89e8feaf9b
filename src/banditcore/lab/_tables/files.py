"""A file's contents, whatever it is packed in."""

import codecs
import io
import lzma
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

_BLOCK = 2**22  # characters


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX/" not in name]
    if len(names) != 1:
        raise ValueError(f"the archive must hold one file, not {names!r:.200}")
    return names[0]


def _unzip(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    return archive.open(_only_member(archive))


_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": partial(pa.input_stream, compression="gzip"),
    ".bz2": partial(pa.input_stream, compression="bz2"),
    ".zst": partial(pa.input_stream, compression="zstd"),
    ".lz4": partial(pa.input_stream, compression="lz4"),
    ".xz": lzma.open,
    ".zip": _unzip,
}


class File:
    """A file that can be read again and again. `cleanup` deletes any copy that this takes.

    Attributes
    ----------
    suffix : str
        In lower case, and without that of the compression.
    """

    def __init__(self, path: Path, encoding: str, cleanup: ExitStack) -> None:
        try:
            self._encoding = codecs.lookup(encoding).name.replace("utf-8-sig", "utf-8")
            "".encode(encoding)  # some codecs, such as hex, are not for text
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}") from None
        self._path, self._cleanup, name = path, cleanup, path.name
        self._unpack = _UNPACKERS.get(path.suffix.lower())
        if not path.is_file():  # a pipe, or an error
            with path.open("rb") as stream:
                self._copy(stream)
        if self._unpack is _unzip:
            with zipfile.ZipFile(self._path) as archive:
                name = _only_member(archive)
        elif self._unpack:
            name = path.stem
        self.suffix = Path(name).suffix.lower()

    @contextmanager
    def text(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        """The text, with one kind of line end and no byte-order mark, and the file beneath it."""
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        with (
            self._path.open("rb") as raw,
            io.TextIOWrapper(self._unpack(raw) if self._unpack else raw, encoding) as text,
        ):
            yield text, raw

    def blocks(self, skip: int = 0) -> Iterator[tuple[str, float]]:
        """Whole lines after the first `skip`, with the share of the file that has been read."""
        with self.text() as (text, raw):
            for _ in range(skip):
                text.readline()
            size = self._path.stat().st_size
            while block := text.read(_BLOCK) + text.readline():
                yield block, min(1, raw.tell() / size)

    def unpacked(self) -> Path:
        """For formats that are not read from front to back."""
        if self._unpack:
            with self._path.open("rb") as raw, self._unpack(raw) as stream:
                self._copy(stream)
            self._unpack = None
        return self._path

    def _copy(self, stream: IO[bytes]) -> None:
        self._path = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()), "table")
        with self._path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
