"""What a policy has learnt, as arrays under the names that the C core declares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._core import Store
from banditcore._saving.archive import Arrays

_MODEL_PARTS = ("rows", "coefs", "factors")


def export_arrays(store: Store) -> Arrays:
    """The caller holds the lock."""
    arrays: Arrays = {f"state/{name}": store._read(name) for name in store._lengths()}
    for model in range(store._n_models()):
        blocks = np.flatnonzero(store._rows(model)).astype(np.int64)
        if len(blocks):
            arrays[f"model{model}/blocks"] = blocks
            for name in store._lengths(model):
                arrays[f"model{model}/{name}"] = store._read_blocks(name, model, blocks)
    return arrays


def _take(arrays: Arrays, key: str, shape: tuple[int, ...], kind: str = "f") -> NDArray[Any]:
    array = arrays.pop(key)
    if array.shape != shape or array.dtype.kind != kind:
        raise ValueError(f"{key} holds {array.dtype} of shape {array.shape}, not shape {shape}")
    return array


def _require(possible: bool, key: str) -> None:
    if not possible:
        raise ValueError(f"{key} has values that no policy can hold")


def _import_model(store: Store, model: int, arrays: Arrays, migrated: bool) -> None:
    key = f"model{model}/blocks"
    blocks = _take(arrays, key, (arrays[key].size,), "i")
    in_range = np.all((blocks >= 0) & (blocks < len(store._rows(model))))
    _require(bool(in_range and np.all(np.diff(blocks) > 0)), key)
    for name, length in store._lengths(model).items():
        key = f"model{model}/{name}"
        if migrated and key not in arrays and name not in _MODEL_PARTS:
            continue
        values = _take(arrays, key, (len(blocks), length))
        _require(store._write_blocks(name, model, blocks, values), key)


def import_arrays(store: Store, arrays: Arrays, migrated: bool) -> None:
    """Fill a new policy, trusting nothing in the arrays. Migrated ones may lack newer state."""
    arrays = dict(arrays)
    for name, length in store._lengths().items():
        key = f"state/{name}"
        if key in arrays or not migrated:
            _require(store._write(name, _take(arrays, key, (length,))), key)
    for model in range(store._n_models()):
        if f"model{model}/blocks" in arrays:
            _import_model(store, model, arrays, migrated)
    if arrays:
        raise ValueError(f"it has unknown members: {sorted(arrays)!r:.200}")
