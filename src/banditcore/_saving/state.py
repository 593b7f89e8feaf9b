"""What a policy has learnt, as arrays under the names that the C core declares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._core import Store
from banditcore._saving.archive import Arrays

_MODEL_PARTS = ("rows", "coefs", "factors")


def _export_model(store: Store, model: int) -> Arrays:
    blocks = np.flatnonzero(store._rows(model)).astype(np.int64)
    if not len(blocks):
        return {}
    arrays: Arrays = {"blocks": blocks}
    ranks, lags, low_ranks = store._read_low_ranks(model, blocks)
    if len(low_ranks):
        arrays |= {"ranks": ranks, "lags": lags, "low_ranks": low_ranks}
    for name in store._lengths(model):
        owners = blocks[ranks == 0] if name == "factors" else blocks
        arrays[name] = store._read_blocks(name, model, owners)
    return arrays


def export_arrays(store: Store) -> Arrays:
    """The caller holds the lock."""
    arrays: Arrays = {f"state/{name}": store._read(name) for name in store._lengths()}
    for model in range(store._n_models()):
        arrays |= {f"model{model}/{name}": a for name, a in _export_model(store, model).items()}
    return arrays


def _take(arrays: Arrays, key: str, shape: tuple[int, ...], kind: str = "f") -> NDArray[Any]:
    array = arrays.pop(key)
    if array.shape != shape or array.dtype.kind != kind:
        raise ValueError(f"{key} holds {array.dtype} of shape {array.shape}, not shape {shape}")
    return array


def _require(possible: bool, key: str) -> None:
    if not possible:
        raise ValueError(f"{key} has values that no policy can hold")


def _import_low_ranks(
    store: Store, model: int, blocks: NDArray[Any], arrays: Arrays
) -> NDArray[Any]:
    """Returns the blocks that have a factor instead."""
    key, dim = f"model{model}/low_ranks", store._lengths(model)["coefs"]
    if key not in arrays:
        return blocks
    ranks = _take(arrays, f"model{model}/ranks", blocks.shape, "i")
    lags = _take(arrays, f"model{model}/lags", blocks.shape, "i")
    _require(bool(np.all((ranks >= 0) & (ranks < dim) & (lags >= 0) & (lags <= (ranks > 0)))), key)
    values = _take(arrays, key, (int(ranks.sum()), dim))
    _require(store._write_low_ranks(model, blocks, ranks, lags, values), key)
    return blocks[np.flatnonzero(ranks == 0)]


def _import_model(store: Store, model: int, arrays: Arrays, migrated: bool) -> None:
    key = f"model{model}/blocks"
    blocks = _take(arrays, key, (arrays[key].size,), "i")
    in_range = np.all((blocks >= 0) & (blocks < len(store._rows(model))))
    _require(bool(in_range and np.all(np.diff(blocks) > 0)), key)
    with_factors = _import_low_ranks(store, model, blocks, arrays)
    for name, length in store._lengths(model).items():
        key = f"model{model}/{name}"
        if migrated and key not in arrays and name not in _MODEL_PARTS:
            continue
        owners = with_factors if name == "factors" else blocks
        values = _take(arrays, key, (len(owners), length))
        _require(store._write_blocks(name, model, owners, values), key)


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
