"""Where a saved policy goes: a path, which is replaced atomically, or a user's file object."""

import io
import os
import re
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

PathOrFile = str | os.PathLike[str] | IO[bytes] | io.BufferedIOBase | io.RawIOBase

_DRAFT = re.compile(r"\.banditcore-[0-9a-f]{16}\.tmp")

# A folder is listed once in so many saves that each pays for about this many entries.
_ENTRIES_PER_SAVE = 1000
_saves_until_sweep: dict[Path, int] = {}

_WRITE_SIZE = 2**20


def reading(source: PathOrFile) -> IO[bytes]:
    """A seekable file of the source's bytes, for the caller to close."""
    if isinstance(source, str | bytes | os.PathLike):
        return open(source, "rb")
    return io.BytesIO(_binary(source, "read").read())


def writing(target: PathOrFile) -> AbstractContextManager[IO[bytes]]:
    """An empty, seekable file, whose bytes go to the target once they are whole."""
    if isinstance(target, str | bytes | os.PathLike):
        return _replacing(Path(os.fsdecode(target)).resolve())
    return _buffering(_binary(target, "write"))


def _binary(file: Any, method: str) -> Any:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"path must be a path or a file object in binary mode, not {file!r:.80}")
    return file


@contextmanager
def _buffering(target: Any) -> Iterator[IO[bytes]]:
    buffer = io.BytesIO()
    yield buffer
    data, done = buffer.getbuffer(), 0
    while piece := bytes(data[done : done + _WRITE_SIZE]):
        written = target.write(piece)  # an unbuffered file may take only a part
        if written is None and isinstance(target, io.RawIOBase):
            raise BlockingIOError("cannot save to a file in non-blocking mode")
        done += len(piece) if written is None else written


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path` once it is on the disk. Nothing fails after that."""
    if path.exists() and not path.is_file():
        raise (IsADirectoryError if path.is_dir() else OSError)(f"{path} is not a regular file")
    _sweep(path.parent)
    draft, file = _new_draft(path.parent)
    try:
        _copy_access(path, file)
        yield file
        file.flush()
        os.fsync(file.fileno())
        _rename(file, draft, path)
    finally:
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            draft.unlink()
    with suppress(OSError):  # the new name is durable once its folder is, where that can be synced
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _sweep(folder: Path) -> None:
    """Delete the drafts of saves that were killed."""
    if wait := _saves_until_sweep.pop(folder, 0):
        _saves_until_sweep[folder] = wait - 1
        return
    with suppress(OSError):
        names = os.listdir(folder)
        if wait := len(names) // _ENTRIES_PER_SAVE:
            _saves_until_sweep[folder] = wait
        for name in filter(_DRAFT.fullmatch, names):
            with suppress(OSError):
                _delete_if_abandoned(folder / name)


def _new_draft(folder: Path) -> tuple[Path, IO[bytes]]:
    while True:
        draft = folder / f".banditcore-{secrets.token_hex(8)}.tmp"
        file = draft.open("x+b")
        _hold(file)
        if draft.exists():  # or else another save swept it just before it was held
            return draft, file
        file.close()


if sys.platform == "win32":

    def _rename(file: IO[bytes], draft: Path, path: Path) -> None:
        """Neither file may be open, so this waits up to ten seconds for a gap between readers."""
        file.close()
        for _ in range(1000):
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)

    def _hold(file: IO[bytes]) -> None:
        """An open file cannot be deleted."""

    def _delete_if_abandoned(draft: Path) -> None:
        if time.time() - draft.stat().st_mtime > 60:  # a live one is closed before it is renamed
            draft.unlink()

    def _copy_access(path: Path, file: IO[bytes]) -> None:
        """A new file inherits its folder's access list."""

else:
    import fcntl

    def _rename(file: IO[bytes], draft: Path, path: Path) -> None:
        """The file stays open, and so held, until it has its name."""
        draft.replace(path)

    def _hold(file: IO[bytes]) -> None:
        """The lock ends with the process. Where there are no locks, nothing is swept either."""
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX)

    def _delete_if_abandoned(draft: Path) -> None:
        with draft.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            draft.unlink()

    def _copy_access(path: Path, file: IO[bytes]) -> None:
        """Give the file the owner, group and mode of `path`, as far as this user may."""
        try:
            old = path.stat()
        except FileNotFoundError:
            return
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.fchown(file.fileno(), owner, group)
        mode = stat.S_IMODE(old.st_mode)
        if os.fstat(file.fileno()).st_gid != old.st_gid:  # its members had only the others' rights
            mode = (mode & ~stat.S_IRWXG) | (mode & stat.S_IRWXO) << 3
        os.fchmod(file.fileno(), mode)
