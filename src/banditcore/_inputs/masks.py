"""Availability, given as Boolean masks or as collections of labels."""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditcore._inputs.columns import Names, are_default, as_names, fields_of, names_of, positions
from banditcore._inputs.faults import unknown_arm, wrong_shape
from banditcore._inputs.frames import columns_of, has_containers, is_dict, is_pandas, unwrap
from banditcore._inputs.indexes import align_columns, in_order_of, index_of
from banditcore._inputs.labels import as_label
from banditcore._inputs.numbers import is_missing, stack
from banditcore._inputs.sparse import is_sparse

Mask = NDArray[np.bool_]


@dataclass
class _Booleans:
    """A mask before it is matched to the arms, which are along its last axis."""

    values: Mask
    names: Names | None
    from_dict: bool  # whose keys are always labels, even if they are 0, 1, 2...


# What `available` says of a round: a mask, or the labels of the arms on offer.
_Offer = _Booleans | tuple[Any, ...]


def _as_booleans(data: Any) -> Mask:
    if type(data) is np.ndarray and data.dtype == np.bool_:
        return data
    if columns := fields_of(data, "available") or columns_of(data):
        parts = [unwrap(part) for _, part in columns]
        items = np.moveaxis(stack(parts, "available", None), 0, -1)
    elif is_sparse(data):
        items = data.toarray()
    else:
        items = data if isinstance(data, np.ma.MaskedArray) else stack(data, "available")
    if items.dtype == np.bool_ and not np.ma.is_masked(items):
        return np.asarray(items)
    for index in np.ndindex(items.shape):
        if is_missing(items[index]):
            raise ValueError(f"available has a missing value, at {index}")
        if not isinstance(items[index], bool | np.bool_):
            raise TypeError(
                "available must be a Boolean mask, a set of labels or a list of text labels, "
                f"not {data!r:.60}"
            )
    return np.asarray(items, np.bool_)


def _is_text(data: Any) -> bool:
    """Whether it is a list of labels. One of integers alone could be a mask of zeros and ones."""
    if isinstance(data, list | tuple):
        return not data or any(issubclass(kind, str) for kind in set(map(type, data)))
    is_column = getattr(data, "ndim", None) == 1 and data.dtype.kind in "OUT"
    return is_column and _is_text(list(data))


def _read(available: Any) -> _Offer:
    data = unwrap(available)
    if isinstance(data, Set) or _is_text(data):
        return tuple(data)
    if not is_dict(data):
        return _Booleans(_as_booleans(data), names_of(data), from_dict=False)
    keys = (as_label(key, "available") if isinstance(key, str) else key for key in data)
    return _Booleans(_as_booleans(data), as_names(keys), from_dict=True)


def _read_rounds(available: Any, index: Any, n_rounds: int | None) -> _Offer | list[_Offer]:
    """One offer, or a list with one for each round. `index` is the rounds' labels, if any."""
    data = unwrap(available)
    if isinstance(data, list | tuple) and has_containers(data):
        return [_read(item) for item in unwrap(in_order_of(index, available, "available"))]
    if isinstance(data, np.ndarray) and data.ndim == 2 and len(data) and _is_text(data[0]):
        return [tuple(row) for row in data]
    if is_dict(data):
        data = align_columns(data, "available", index)
    elif is_pandas(data) and data.ndim == 2:
        data = in_order_of(index, data, "available")
    offer = _read(data)
    if isinstance(offer, tuple) and len(set(offer)) < len(offer) == n_rounds:
        raise ValueError(
            "available repeats a label, and could be one list for all rounds or a label for each: "
            "pass one set, or a set for each round"
        )
    return offer


def in_order_of_arms(
    table: NDArray[Any], names: Names | None, labels: Names, name: str, *, by_label: bool = False
) -> NDArray[Any]:
    """Reorder the last axis. Unless `by_label`, columns with default names go by position."""
    if not names or names == labels:
        return table
    # Polars and CSV files can only name a column with text.
    if order := positions(names, labels) or positions(names, tuple(map(str, labels))):
        return table.take(order, axis=-1)
    if len(set(labels)) < len(labels) and set(labels) <= set(names):
        raise ValueError(f"{name} cannot be matched to the arms, because a label is repeated")
    if are_default(names) and not by_label:
        return table
    raise ValueError(
        f"{name} is labelled {names!r:.200}, which are not the arms {labels!r:.200}; "
        "an array would be read by position"
    )


def _match_arms(offer: _Offer, labels: Names, position_of: Callable[[Any], int]) -> Mask:
    if isinstance(offer, tuple):
        mask = np.zeros(len(labels), np.bool_)
        for label in offer:
            mask[position_of(label)] = True
        return mask
    return in_order_of_arms(
        offer.values, offer.names, labels, "available", by_label=offer.from_dict
    )


def _match_rows(offer: _Offer, index: Any, n_arms: int) -> Mask:
    """In the shared layout, the arms are the rows, and their labels the round's index, if any."""
    if isinstance(offer, tuple):
        # A choice is a row's number, so an integer here could be that as well as a label.
        if index is None or not all(isinstance(label, str) for label in offer):
            raise TypeError(
                "available must be a Boolean mask: shared arms can be listed only by the text "
                "in a frame's index"
            )
        if absent := set(offer).difference(index):
            raise unknown_arm("available", str(min(absent)), "in the index of X")
        return np.asarray(index.isin(offer))
    if not offer.names:
        return offer.values
    if index is None and not (offer.from_dict or are_default(offer.names)):
        raise ValueError(
            f"available is labelled {offer.names!r:.200}, but X has no index to match that to; "
            "an array would be read by position"
        )
    rows = tuple(range(n_arms)) if index is None else as_names(index.tolist())
    return in_order_of_arms(offer.values, offer.names, rows, "available", by_label=offer.from_dict)


def arm_indexes(rounds: Any) -> list[Any]:
    """The index of each of a batch of shared rounds, or else one that serves for all."""
    rounds = unwrap(rounds)
    if is_dict(rounds):  # a table of rounds by arms for each feature
        return [next((part.columns for part in rounds.values() if is_pandas(part)), None)]
    indexes = [index_of(each) for each in rounds] if isinstance(rounds, list | tuple) else []
    return indexes if any(index is not None for index in indexes) else [None]


def _shared_mask(offers: _Offer | list[_Offer], indexes: list[Any], n_arms: int) -> Mask:
    if not isinstance(offers, list):
        if len(indexes) == 1:
            return _match_rows(offers, indexes[0], n_arms)
        if isinstance(offers, _Booleans) and offers.values.ndim == 2:
            offers = [replace(offers, values=row) for row in offers.values]
        else:
            offers = [offers] * len(indexes)
    if len(indexes) != len(offers):  # if there are several, the mask's shape will be refused
        indexes = indexes[:1] * len(offers)
    pairs = zip(offers, indexes, strict=True)
    return stack([_match_rows(offer, index, n_arms) for offer, index in pairs], "available")


def as_mask(
    available: Any,
    n_rounds: int | None,
    n_arms: int,
    labels: Names | None,
    position_of: Callable[[Any], int],
    X: Any = None,
) -> Mask:
    """One mask for all rounds, or one for each.

    `n_rounds` is None for a single round, and `labels` in the shared layout. `X` is the rounds as
    the user gave them.
    """
    if type(available) is set and labels is not None:  # the commonest, so it skips the rest
        return _match_arms(tuple(available), labels, position_of)
    single = n_rounds is None
    offers = _read_rounds(available, None if single else index_of(X), n_rounds)
    if labels is None:
        mask = _shared_mask(offers, [index_of(X)] if single else arm_indexes(X), n_arms)
    elif isinstance(offers, list):
        mask = stack([_match_arms(offer, labels, position_of) for offer in offers], "available")
    else:
        mask = _match_arms(offers, labels, position_of)
    if single and mask.shape == (1, n_arms):
        mask = mask[0]
    shapes = [(n_arms,)] if single else [(n_arms,), (n_rounds, n_arms)]
    if mask.shape not in shapes:
        raise wrong_shape("available", " or ".join(map(str, shapes)), mask.shape)
    return np.ascontiguousarray(mask)
