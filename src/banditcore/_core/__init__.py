"""The binding between Python and C: it checks arrays, owns memory and the lock, and raises.

The policies inherit a chain of extension types: Handle (memory, arms and transactions), Store (the
state as arrays), Learner (updates) and Engine (decisions).
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

from banditcore._core import runtime


class _Finder:
    """Every module is linked into the file of `runtime`, as PEP 489 allows, so that they share one
    copy of the C core and of its threads."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_ours = name.startswith(f"{__name__}.")
        return spec_from_file_location(name, runtime.__file__) if is_ours else None


sys.meta_path.insert(0, _Finder)
try:
    from banditcore._core.engine import Engine
    from banditcore._core.reader import read_plain_dict
    from banditcore._core.runtime import MAX_MAGNITUDE
    from banditcore._core.store import Store
finally:
    sys.meta_path.remove(_Finder)

__all__ = [
    "MAX_MAGNITUDE",
    "Engine",
    "Store",
    "read_plain_dict",
    "runtime",
]
