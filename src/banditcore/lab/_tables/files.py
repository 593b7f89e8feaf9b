"""A file's bytes, whatever it is packed in."""

import codecs
import io
import lzma
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


class File:
    """A file that can be read again and again, as UTF-8 if it is text.

    What Arrow cannot stream is first copied to a temporary file, which `cleanup` deletes. Arrow
    could read a Python stream, but it does so from threads that may outlive the interpreter.

    Attributes
    ----------
    suffix : str
        In lower case, and without that of the compression.
    """

    def __init__(self, path: Path, encoding: str, cleanup: ExitStack) -> None:
        self._path, self._cleanup, name = path, cleanup, Path(path.name.lower())
        self._codec = _CODECS.get(name.suffix)
        self.suffix = Path(name.stem).suffix if self._codec or name.suffix == ".xz" else name.suffix
        try:
            is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}") from None
        if not path.is_file():  # a pipe, or an error
            self._copy(path.open("rb"), self._codec)
        if name.suffix == ".xz":
            self._copy(lzma.open(self._path))  # noqa: SIM115
        elif name.suffix == ".zip":
            self._unzip()
        if not is_utf8:
            with self.open() as (stream, _):
                self._copy(pa.transcoding_input_stream(stream, encoding, "utf-8"))

    @contextmanager
    def open(self) -> Iterator[tuple[Any, Any]]:
        """The unpacked bytes, and the file beneath them."""
        with pa.OSFile(bytes(self._path)) as raw:
            yield pa.input_stream(raw, compression=self._codec), raw

    @contextmanager
    def text(self) -> Iterator[tuple[IO[str], Any]]:
        with self.open() as (stream, raw):
            yield io.TextIOWrapper(stream, "utf-8-sig"), raw

    def unpacked(self) -> Path:
        """For formats that are not read from front to back."""
        if self._codec:
            with self.open() as (stream, _):
                self._copy(stream)
        return self._path

    def _unzip(self) -> None:
        with zipfile.ZipFile(self._path) as archive:
            names = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX/" not in n]
            if len(names) != 1:
                raise ValueError(f"the archive must hold one file, not {names!r:.200}")
            self.suffix = Path(names[0].lower()).suffix
            self._copy(archive.open(names[0]))

    def _copy(self, stream: Any, codec: str | None = None) -> None:
        with stream:
            folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
            self._path, self._codec = Path(folder, "table"), codec
            with self._path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
