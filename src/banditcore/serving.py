"""One process learns and saves; any number of others decide with what it last saved."""

import json
import logging
import os
import time
from typing import Any, NamedTuple

from banditcore import _checks
from banditcore._saving import archive, files
from banditcore.policies import persistence
from banditcore.policies.base import Policy

__all__ = ["Checkpoint", "Follower", "load_checkpoint", "save_checkpoint"]

_logger = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    """A policy, and how far it has read in a log."""

    policy: Any
    position: Any


def save_checkpoint(policy: Policy, path: files.PathOrFile, position: Any) -> None:
    """Save a policy and its position in a log as one file, which `banditcore.load` also reads.

    A kill leaves either the old pair or the new one. So a trainer that resumes from
    `load_checkpoint` learns every row exactly once.

    Parameters
    ----------
    policy : Policy
    path : path or binary file object
    position : int, float, str, or a list or dict of those
        Anything that JSON gives back unchanged, such as a row's id or a stream's offsets.
    """
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a policy, not {policy!r:.60}")
    try:
        unchanged = json.loads(json.dumps(position, allow_nan=False)) == position
    except TypeError, ValueError:
        unchanged = False
    if not unchanged:
        raise TypeError(
            "position must be a plain number or text, or lists and dicts of them with text keys, "
            f"not {position!r:.60}"
        )
    header, arrays = persistence.snapshot(policy)
    with files.writing(path) as file:
        archive.write(file, header | {"position": position}, arrays)


def load_checkpoint(path: files.PathOrFile) -> Checkpoint:
    """Read what `save_checkpoint` wrote.

    Raises
    ------
    ValueError
        If `banditcore.load` would, or if the file has no position: a guess could count rows twice.
    """
    policy, header = persistence.load_with_header(path)
    if "position" not in header:
        raise ValueError(f"{path} has no position: write it with save_checkpoint, not with save")
    return Checkpoint(policy, header["position"])


class Follower:
    """The newest policy at a path, for a process that only decides.

    It starts no thread, and may be shared by threads and forked. Each policy that it loads takes
    fresh entropy even if it was saved with a seed, so that workers choose independently.

    Parameters
    ----------
    path : path
        The file must be there already.
    interval : float
        The seconds to wait between looks at the file.
    """

    def __init__(self, path: str | os.PathLike[str], interval: float = 1.0) -> None:
        self._path = os.path.abspath(path)
        self._interval = _checks.real(interval, "interval")
        self._last_look = time.monotonic()
        # One attribute, so that threads need no lock to keep a seal with its policy.
        self._loaded = self._seal(), self._load()

    @property
    def policy(self) -> Any:
        """The policy to decide with. Read it anew for each request, and teach it nothing.

        If the file has changed, this loads it. If that fails, it logs a warning and keeps the
        policy that it has.
        """
        if (now := time.monotonic()) - self._last_look >= self._interval:
            self._last_look = now
            try:
                if (seal := self._seal()) != self._loaded[0]:
                    self._loaded = seal, self._load()
            except (OSError, ValueError) as error:
                _logger.warning("keeping the last policy: %s", error)
        return self._loaded[1]

    def _seal(self) -> bytes:
        """Two quick saves can have the same size, time and inode, but not the same checksum."""
        with open(self._path, "rb") as file:
            return archive.stated_seal(file)

    def _load(self) -> Any:
        policy = persistence.load(self._path)
        policy.reseed()
        return policy
